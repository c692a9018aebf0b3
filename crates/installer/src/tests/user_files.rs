//! What the user has done to a target, and what becomes of it.

use super::*;

#[test]
fn an_edit_made_during_the_download_is_kept() {
    let home = Home::with(&[version("a", 1), version("b", 1)]);
    let stream = frames(&[version("a", 2), version("b", 2)], &[]).concat();
    let edited = home.path("b/SKILL.md");
    let edit = move |_: Event| fs::write(&edited, "mine").unwrap();
    let installer = Installer::open(home.options.clone(), edit).unwrap();
    let report = home.answer(installer, everything(), |_| stream);
    assert_eq!(codes(&report.unwrap()), ["edited"]);
    assert_eq!(home.read("b/SKILL.md"), "mine");
    home.assert_no_staging();
}

#[test]
fn what_one_target_holds_unedited_is_copied_to_another() {
    let skills = [version("a", 1), version("b", 1)];
    let mut home = Home::with(&skills);
    home.write("b/SKILL.md", "b 2");
    let second = Target::new(&home.root.path().join("second")).unwrap();
    home.options.targets.insert(second.clone());
    let have = home.open().unwrap().prepare(REGISTRY, everything()).have;
    assert_eq!(
        Vec::from_iter(have.iter().map(|held| held.name.key())),
        ["a"]
    );

    assert_eq!(codes(&home.install(&skills)), ["edited"]);
    home.target = second;
    skills.iter().for_each(|skill| home.assert_holds(skill));
}

#[test]
fn a_skill_stays_until_its_last_owner_lets_go() {
    let home = Home::with(&[version("pdf", 1)]);
    let project = Owner::Project("lab".into());
    let mut installer = home.open().unwrap();
    let offer = crate::Offer {
        item: installer.receipts().next().unwrap().item.clone(),
        explicit: true,
        is_dependency: false,
        owner: Some(project.clone()),
    };
    installer.place(&[offer], |_| unreachable!()).unwrap();
    installer.release(&Owner::User, |_| true).unwrap();
    home.assert_holds(&version("pdf", 1));
    installer.release(&project, |_| true).unwrap();
    assert!(!home.path("pdf").exists());
}

#[test]
fn extras_move_to_the_new_version_unless_it_needs_their_place() {
    let home = Home::with(&[version("pdf", 1)]);
    home.write("pdf/bin/node_modules/x/index.js", "mine");
    home.write("pdf/bin/__pycache__/run.cpython-312.pyc", "cache");

    let report = home.install(&[skill("pdf", 2, &[("SKILL.md", ""), ("bin", "a file")])]);
    assert_eq!(codes(&report), ["edited"]);

    let report = home.install(&[skill("pdf", 3, &[("SKILL.md", "")])]);
    assert_eq!(outcomes(&report), [Outcome::Updated]);
    assert_eq!(home.read("pdf/bin/node_modules/x/index.js"), "mine");
    assert!(!home.path("pdf/bin/__pycache__").exists());
}

#[test]
fn a_note_among_bytecode_is_an_added_file() {
    let home = Home::with(&[version("pdf", 1)]);
    home.write("pdf/__pycache__/notes.txt", "mine");
    assert_eq!(codes(&home.install(&[version("pdf", 2)])), ["edited"]);
}

#[test]
fn another_registry_needs_force_and_the_same_bytes_need_no_backup() {
    let mut home = Home::with(&[version("a", 1), version("b", 1)]);
    home.registry = "https://other.example";
    let offered = [version("a", 1), version("b", 2)];
    assert_eq!(codes(&home.install(&offered)), ["other_source"; 2]);

    home.options.force = true;
    let report = home.install(&offered);
    assert_eq!(outcomes(&report), [Outcome::Unchanged, Outcome::Replaced]);
    home.options.force = false;
    assert_eq!(outcomes(&home.install(&offered)), [Outcome::Unchanged; 2]);
}

#[cfg(unix)]
#[test]
fn links_are_not_followed_and_pipes_are_not_opened() {
    let [old, new] = [1, 2].map(|number| ["a", "b", "c"].map(|name| version(name, number)));
    let mut home = Home::with(&old);
    let outside = ["a", "b/bin"].map(|path| {
        let moved = home.root.path().join(path.replace('/', "-"));
        fs::rename(home.path(path), &moved).unwrap();
        std::os::unix::fs::symlink(&moved, home.path(path)).unwrap();
        (tree(&moved), moved)
    });
    fs::remove_file(home.path("c/SKILL.md")).unwrap();
    let mut mkfifo = std::process::Command::new("mkfifo");
    assert!(
        mkfifo
            .arg(home.path("c/SKILL.md"))
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(codes(&home.install(&new)), ["foreign", "edited", "edited"]);

    home.options.force = true;
    let report = home.install(&new);
    assert!(report.placed[0].backup.as_ref().unwrap().is_symlink());
    new.iter().for_each(|skill| home.assert_holds(skill));
    for (files, dir) in outside {
        assert_eq!(tree(&dir), files);
    }
    home.assert_no_staging();
}

#[cfg(target_os = "linux")]
#[test]
fn a_data_folder_on_another_file_system_gets_a_copy() {
    let data = TempDir::new_in("/dev/shm").unwrap();
    let mut home = Home::new();
    home.options.data_dir = Some(data.path().to_owned());
    home.options.force = true;
    home.write("pdf/notes/mine.md", "mine");
    let before = tree(&home.path("pdf"));

    let report = home.install(&[version("pdf", 1)]);
    assert_eq!(tree(report.placed[0].backup.as_ref().unwrap()), before);
    home.assert_holds(&version("pdf", 1));
    home.assert_no_staging();
}
