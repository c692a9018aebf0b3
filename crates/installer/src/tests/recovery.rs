//! Runs that end at the worst moments. Forgetting a value stands for being killed: no destructor
//! runs.

use std::mem::forget;

use super::*;
use crate::receipts::{Receipt, Receipts};
use crate::staging::Staging;

fn announce(home: &Home, skill: &Skill) {
    let download = home.download(&everything(), list_of(&[&skill.listed]).into());
    let pending = [Receipt {
        item: download.unwrap().offers()[0].item.clone(),
        owners: [Owner::User].into(),
    }];
    let mut receipts = Receipts::load(&home.target).unwrap();
    receipts.announce(&pending).unwrap();
}

fn staging(home: &Home) -> Staging {
    Staging::new(&home.target, home.options.data_dir.as_deref()).unwrap()
}

#[test]
fn killed_before_the_swap_the_old_version_is_all_that_an_agent_finds() {
    let (old, new) = (version("pdf", 1), version("pdf", 2));
    let home = Home::with(&[version("pdf", 1)]);
    announce(&home, &new);
    let mut staging = staging(&home);
    forget((staging.stage(&new.package).unwrap(), staging));

    home.assert_holds(&old);
    let files = tree(home.target.dir()).into_keys();
    assert_eq!(files.filter(|path| path.ends_with("SKILL.md")).count(), 1);
    assert_eq!(outcomes(&home.install(&[new])), [Outcome::Updated]);
    home.assert_no_staging();
}

#[test]
fn killed_after_the_swap_the_new_version_is_known_as_ours() {
    for swap in [Staging::swap, Staging::swap_by_renames] {
        let new = version("pdf", 2);
        let home = Home::with(&[version("pdf", 1)]);
        announce(&home, &new);
        let mut staging = staging(&home);
        let staged = staging.stage(&new.package).unwrap();
        swap(&staging, staged, "pdf").unwrap();
        forget(staging);

        home.assert_holds(&new);
        let report = home.install(&[version("pdf", 3)]);
        assert_eq!(outcomes(&report), [Outcome::Updated]);
        assert_eq!(report.placed[0].previous.as_ref().unwrap().version(), "2");
        home.assert_no_staging();
    }
}

#[test]
fn killed_between_two_renames_the_old_folder_comes_back() {
    for stage_outside in [true, false] {
        let mut home = Home::with(&[version("pdf", 1)]);
        home.options.data_dir.take_if(|_| !stage_outside);
        home.write("pdf/.env", "KEY=1");
        announce(&home, &version("pdf", 2));
        let staging = staging(&home);
        staging.park("pdf").unwrap();
        forget(staging);

        let report = home.install(&[version("pdf", 1)]);
        assert_eq!(outcomes(&report), [Outcome::Unchanged]);
        assert_eq!(home.read("pdf/.env"), "KEY=1");
        home.assert_no_staging();
    }
}

#[test]
fn a_parked_folder_whose_place_is_taken_is_backed_up() {
    let home = Home::with(&[version("pdf", 1)]);
    home.write("pdf/.env", "KEY=1");
    let staging = staging(&home);
    staging.park("pdf").unwrap();
    forget(staging);
    home.write("pdf/SKILL.md", "mine");

    let (sender, rescued) = std::sync::mpsc::channel();
    let notify = move |event: Event| {
        if let Event::Rescued { backup, .. } = event {
            sender.send(backup.to_owned()).unwrap();
        }
    };
    Installer::open(home.options.clone(), notify).unwrap();
    let backup = rescued.try_recv().unwrap();
    assert_eq!(fs::read(backup.join(".env")).unwrap(), b"KEY=1");
    assert_eq!(home.read("pdf/SKILL.md"), "mine");
    home.assert_no_staging();
}

#[test]
fn a_pending_receipt_adopts_no_other_bytes() {
    // The second holds only bytes of that version, but not all of them.
    for text in ["mine", "pdf 1"] {
        let home = Home::with(&[version("other", 1)]);
        announce(&home, &version("pdf", 1));
        home.write("pdf/SKILL.md", text);
        assert_eq!(codes(&home.install(&[version("pdf", 1)])), ["foreign"]);
        assert_eq!(home.read("pdf/SKILL.md"), text);
    }
}

#[test]
fn receipts_that_cannot_be_read_stop_the_install() {
    let home = Home::with(&[version("pdf", 1)]);
    let error = |json| {
        home.write(".skillyard/receipts.json", json);
        home.open().err().unwrap()
    };
    assert!(matches!(error(""), Error::DamagedReceipts { .. }));
    assert!(matches!(
        error(r#"{"format": 1}"#),
        Error::DamagedReceipts { .. }
    ));
    assert!(matches!(
        error(r#"{"format": 2}"#),
        Error::NewerReceipts { format: 2, .. }
    ));
}
