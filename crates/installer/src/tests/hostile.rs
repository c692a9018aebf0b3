//! Answers that are wrong, by fault or by design.

use skillyard_api::{Refused, Wanted};

use super::*;

fn asking(name: &str, scope: Option<Scope>, version: Option<&str>) -> BundleRequest {
    BundleRequest {
        skills: vec![Wanted {
            name: name.parse().unwrap(),
            scope,
            alias: None,
            version: version.map(|version| version.parse().unwrap()),
        }],
        ..BundleRequest::default()
    }
}

#[track_caller]
fn assert_rejected(request: BundleRequest, stream: &[u8], cause: &str) {
    let home = Home::new();
    let error = home.feed(request, stream).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
    assert_eq!(fs::read_dir(&home.root).unwrap().count(), 0);
}

#[test]
fn names_and_paths_that_leave_the_folder_create_nothing() {
    let cases = [
        ("/name", "../pdf"),
        ("/name", "a/b"),
        ("/files/0/path", "../outside"),
        ("/files/0/path", "/outside"),
        ("/files/0/path", "a\\..\\..\\outside"),
        ("/files/0/path", ".git/config"),
        ("/files/0/path", "BIN/run.sh"),
        ("/files/0/path", "bin"),
    ];
    for (pointer, text) in cases {
        let mut listed = json!(version("pdf", 1).listed);
        *listed.pointer_mut(pointer).unwrap() = json!(text);
        let stream = list_of(&[listed]);
        assert_rejected(everything(), &stream, "not valid");
    }
}

#[test]
fn files_must_add_up_to_the_version_id() {
    let mut forged = version("pdf", 2);
    forged.listed.version_id = version("pdf", 1).listed.version_id;
    let stream = frames(&[forged], &[]).concat();
    assert_rejected(everything(), &stream, "do not match its version id");
}

#[test]
fn only_what_was_asked_for_is_taken() {
    let stream = frames(&[version("pdf", 2)], &[]).concat();
    let other_id = version("pdf", 1).listed.version_id.to_string();
    let other_scope = BundleRequest {
        scope: Some(Scope::Org),
        ..everything()
    };
    for request in [
        asking("pptx", None, None),
        asking("pdf", None, Some("1")),
        asking("pdf", None, Some(&other_id)),
        asking("pdf", Some(Scope::Org), None),
        other_scope,
    ] {
        assert_rejected(request, &stream, "not what was asked for");
    }
    let silence = frames(&[], &[]).concat();
    assert_rejected(asking("pdf", None, None), &silence, "neither sent nor");
}

#[test]
fn a_dependency_is_taken_only_through_a_skill_that_was_asked_for() {
    let (mut pdf, mut fonts) = (version("pdf", 1), version("fonts", 1));
    fonts.listed.depends = vec!["fonts".into(), "pdf".into()];
    let stream = frames(&[fonts.clone(), pdf.clone()], &[]).concat();
    assert_rejected(asking("pdf", None, None), &stream, "not what was asked for");

    pdf.listed.depends = vec!["fonts".into()];
    let stream = frames(&[fonts, pdf], &[]).concat();
    let report = Home::new().feed(asking("pdf", None, None), &stream);
    assert_eq!(outcomes(&report.unwrap()), [Outcome::Installed; 2]);
    let alone = BundleRequest {
        without_dependencies: true,
        ..asking("pdf", None, None)
    };
    assert_rejected(alone, &stream, "not what was asked for");
}

#[test]
fn a_delta_cannot_leave_out_a_file_that_changed() {
    let home = Home::with(&[version("pdf", 1)]);
    let mut listed = version("pdf", 2).listed;
    listed.delta = Some(skillyard_api::Delta {
        base: version("pdf", 1).listed.version_id,
        omitted: [0, 1].into(),
    });
    let stream = [list_of(&[listed]), record(&BundlePart::Files)].concat();
    assert_eq!(
        codes(&home.feed(everything(), &stream).unwrap()),
        ["broken_stream"]
    );
    home.assert_holds(&version("pdf", 1));
}

#[test]
fn two_skills_may_not_share_a_folder() {
    let stream = frames(&[version("a::b", 1), version("a-b", 1)], &[]).concat();
    assert_rejected(everything(), &stream, "would share the folder `a-b`");
}

#[test]
fn a_huge_claim_is_refused_before_it_is_read() {
    let mut listed = version("pdf", 1).listed;
    let mut files = listed.files.files().to_vec();
    files[0].size = u64::MAX;
    listed.files = skillyard_skill::Manifest::new(files).unwrap();
    listed.version_id = listed.files.id();
    let stream = list_of(&[listed]);
    assert_rejected(everything(), &stream, "too large");
}

#[test]
fn a_skill_that_arrives_wrong_stays_old_and_the_rest_go_on() {
    let names = ["a", "b", "c", "d"];
    let home = Home::with(&names.map(|name| version(name, 1)));
    let mut new = names.map(|name| version(name, 2));
    new[0].package = version("x", 2).package;
    new[2].listed.sent = false;
    let mut frames = frames(&new, &[]);
    frames[2] = record(&BundlePart::Failed(Refused {
        name: "b".into(),
        code: "blob_corrupt".into(),
        message: "a blob is corrupt".into(),
    }));

    let report = home.feed(everything(), &frames.concat()).unwrap();
    assert_eq!(
        codes(&report),
        ["wrong_hash", "blob_corrupt", "broken_stream"]
    );
    for name in ["a", "b", "c"] {
        home.assert_holds(&version(name, 1));
    }
    home.assert_holds(&new[3]);
    home.assert_no_staging();
}

#[test]
fn a_stream_cut_anywhere_leaves_each_skill_old_or_new() {
    let [old, new] = [1, 2].map(|number| ["a", "b"].map(|name| version(name, number)));
    let frames = frames(&new, &[]);
    let stream = frames.concat();
    for cut in (0..stream.len()).rev().step_by(7) {
        let home = Home::with(&old);
        let placed = home.feed(everything(), &stream[..cut]);
        let placed = placed.map_or(0, |report| report.placed.len());
        assert!(placed < 2);
        for skill in new[..placed].iter().chain(&old[placed..]) {
            home.assert_holds(skill);
        }
        home.assert_no_staging();
        assert!(home.install(&new).stopped.is_empty());
    }
}

#[test]
fn an_answer_for_another_tenant_is_no_first_use() {
    let home = Home::new();
    let trust = crate::Trust::load(home.options.data_dir.as_deref(), REGISTRY).unwrap();
    let trust = trust.expecting("acme".parse().unwrap());
    let stream = Cursor::new(frames(&[version("pdf", 1)], &[]).concat());
    let refused = Download::open_trusting(&trust, &everything(), None, stream);
    let error = refused.err().unwrap().to_string();
    assert!(error.contains("not your token's"), "{error}");
}
