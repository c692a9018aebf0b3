//! Properties of the format, and what only a caller of the library can reach.

use bytes::Bytes;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::document::Document;
use crate::intake::{self, Options};
use crate::*;

const RECIPE: &str = "---\nname: rain\ndescription: Reads rain.\n---\nBody\n";

fn package(files: &[(&str, &str)]) -> Result<Package, Refusal> {
    let file =
        |(path, text): &(&str, &str)| (path.parse().unwrap(), Bytes::from(text.to_string()), false);
    Package::from_files(files.iter().map(file).collect())
}

fn upload(files: &[(&str, &str)], options: &Options) -> intake::Report {
    let file =
        |(path, text): &(&str, &str)| (path.to_string(), Bytes::from(text.to_string()), false);
    intake::read_files(files.iter().map(file).collect(), "upload", options)
}

fn name(text: &str) -> SkillName {
    text.parse().unwrap()
}

#[test]
fn the_version_id_is_pinned() {
    let files = vec![
        ("run.sh".parse().unwrap(), Bytes::new(), true),
        (SkillPath::document(), Bytes::from("Hi\n"), false),
    ];
    let id = Package::from_files(files).unwrap().manifest().id();
    assert_eq!(
        id.to_string(),
        "sha256:e59ad7144eac946b36d9038642a38072c007d55122e7f340ea9c5fd1526c148d"
    );
}

#[test]
fn portable_names_and_folders_are_pinned() {
    for (written, portable, folder) in [
        ("example_stats", "example-stats", "example_stats"),
        ("trading::risk", "trading-risk", "trading-risk"),
        ("_node.js", "node-js", "_node.js"),
        ("con", "con", "con_"),
        ("aux.v2", "aux-v2", "aux_.v2"),
        ("node_modules", "node-modules", "node_modules_"),
        ("雨量", "skill-35ab594296ee", "雨量"),
        ("météo::pluie", "m-t-o-pluie-88373c7841ac", "météo-pluie"),
    ] {
        assert_eq!(
            (&*name(written).portable(), &*name(written).folder()),
            (portable, folder)
        );
    }
}

#[test]
fn unsafe_paths_are_refused() {
    let paths = [
        "",
        "/a",
        "a/",
        "a//b",
        "./a",
        "a/../b",
        "a\\b",
        "C:/x",
        "a\0",
        "a\nb",
        "a\u{202e}b",
        "CON",
        "lib/aux.txt",
        "com1.tar.gz",
        "a.",
        "a ",
        ".GIT/config",
        ".g\u{200c}it/x",
        "GIT~1/x",
    ];
    for path in paths {
        assert!(path.parse::<SkillPath>().is_err(), "{path:?}");
    }
    for path in [".gitignore", "console.md", "a b/雨.md", "com10"] {
        assert!(path.parse::<SkillPath>().is_ok(), "{path:?}");
    }
}

#[test]
fn paths_that_one_file_system_would_merge_are_refused() {
    for (a, b) in [
        ("a", "a"),
        ("a", "A"),
        ("Dir/a", "dir/b"),
        ("a", "a/b"),
        ("é", "e\u{301}"),
        ("ß", "ss"),
    ] {
        assert_eq!(
            package(&[(a, ""), (b, "")]).unwrap_err().code,
            "path_clash",
            "{a} {b}"
        );
    }
}

#[test]
fn the_wire_is_validated() {
    let manifest = package(&[("a", ""), ("b", "")]).unwrap().manifest().clone();
    let json = serde_json::to_string(&manifest).unwrap();
    assert_eq!(serde_json::from_str::<Manifest>(&json).unwrap(), manifest);
    for bad in ["\"A\"", "\"../b\""] {
        assert!(serde_json::from_str::<Manifest>(&json.replace("\"b\"", bad)).is_err());
    }
    assert!(serde_json::from_str::<SkillName>("\"Rain\"").is_err());
}

#[test]
fn a_package_that_skipped_intake_is_judged_as_strictly() {
    let code = |files: &[(&str, &str)]| {
        inspect_skill(&package(files).unwrap(), "rain")
            .unwrap_err()
            .code
    };
    assert_eq!(code(&[("skill.md", RECIPE)]), "document_missing");
    for path in [".env", "a/.env.local", "__pycache__/a.pyc", ".skillignore"] {
        assert_eq!(code(&[(DOCUMENT, RECIPE), (path, "")]), "path_left_out");
    }
    let stray = package(&[(GUIDE, "Guide"), ("run.sh", "")]).unwrap();
    assert_eq!(
        inspect_collection(&stray, "set").unwrap_err().path,
        "run.sh"
    );
}

#[test]
fn a_draft_may_hold_a_broken_kernel() {
    let files = [(DOCUMENT, RECIPE), (KERNEL, "def f(:")];
    assert_eq!(
        upload(&files, &Options::default()).refused[0].code,
        Refusal::KERNEL_INVALID
    );
    let draft = upload(
        &files,
        &Options {
            allow_broken_kernel: true,
            ..Options::default()
        },
    );
    assert_eq!(
        draft.skills[0].inspection.gate.as_ref().unwrap_err().path,
        KERNEL
    );
}

#[test]
fn requirements_and_network_are_read() {
    let text = "---\nrequirements: gpu, r\ncapabilities:\n  network:\n    mode: host_only\n    domains: [example.org]\n---\n";
    let inspection = inspect_skill(&package(&[(DOCUMENT, text)]).unwrap(), "rain").unwrap();
    assert_eq!(inspection.traits.needs.requirements, ["gpu", "r"]);
    assert_eq!(
        inspection.network,
        Some(Network {
            mode: "host_only".into(),
            domains: vec!["example.org".into()]
        })
    );
}

#[test]
fn a_code_reason_gives_its_line() {
    let text = "---\nname: rain\nhooks: {}\n---\n\n!`date`\n";
    let inspection = inspect_skill(&package(&[(DOCUMENT, text)]).unwrap(), "rain").unwrap();
    assert_eq!(
        inspection
            .code
            .iter()
            .map(|reason| reason.line)
            .collect::<Vec<_>>(),
        [Some(3), Some(6)]
    );
}

#[test]
fn skills_join_the_nearest_collection_or_their_domain() {
    let json = r#"{"id": "sky", "prompt_line": "{count}  recipes"}"#;
    let files = [
        ("set/COLLECTION.json", json),
        ("set/a/rain/SKILL.md", RECIPE),
        ("docs/manifest.md", "Stray"),
    ];
    let report = upload(&files, &Options::default());
    assert_eq!(report.collections.len(), 1);
    assert_eq!(
        report.collections[0].inspection.description,
        "{count} recipes"
    );
    assert_eq!(report.skills[0].collection, Some(name("sky")));

    let files = [
        ("skills/rivers/flood.md", "Floods."),
        ("skill_domains/rivers/manifest.md", "# R\n\nRivers !`date`"),
    ];
    let report = upload(&files, &Options::default());
    assert_eq!(report.skills[0].collection, Some(name("rivers")));
    assert!(report.collections[0].inspection.has_code());
}

#[test]
fn an_archive_is_not_unpacked_past_its_bound() {
    let zeros = vec![0; 40_000];
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        Default::default(),
    ));
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for path in ["a", "b"] {
        let mut header = tar::Header::new_gnu();
        header.set_size(zeros.len() as u64);
        header.set_mode(0o644);
        tar.append_data(&mut header, path, &zeros[..]).unwrap();
        zip.start_file(path, zip::write::SimpleFileOptions::default())
            .unwrap();
        std::io::Write::write_all(&mut zip, &zeros).unwrap();
    }
    let options = Options {
        max_archive_bytes: 64 * 1024,
        ..Options::default()
    };
    for archive in [
        tar.into_inner().unwrap().finish().unwrap(),
        zip.finish().unwrap().into_inner(),
    ] {
        let refusal = &intake::read_archive(archive.into(), "upload", &options).refused[0];
        assert_eq!(
            (&*refusal.code, &*refusal.path),
            (Refusal::TOO_LARGE, "upload/b")
        );
    }
}

#[test]
fn a_rendition_changes_only_what_it_must() {
    assert_eq!(strict_rendition(RECIPE, "rain", "Reads rain."), None);
    let render = |text: &str| strict_rendition(text, "a-b", "yes").unwrap();
    assert_eq!(
        render("---\r\n# Note\r\nname: a_b\r\ndescription: yes\r\nv: 1.10\r\n---\r\nBody"),
        "---\r\n# Note\r\nname: a-b\r\ndescription: \"yes\"\r\nv: 1.10\r\n---\r\nBody"
    );
    assert_eq!(
        render("\u{feff}# Title\n---\nname: x\n---\nBody"),
        "---\nname: a-b\ndescription: \"yes\"\n---\n# Title\nBody"
    );
    assert_eq!(
        render("Body"),
        "---\nname: a-b\ndescription: \"yes\"\n---\nBody"
    );
}

fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(7433),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_normal_name_is_stable_and_its_forms_are_safe(text in "(\\PC|[a-zA-Z0-9_. -]|::|\u{301}){1,40}") {
        if let Ok(normal) = SkillName::normalize(&text) {
            prop_assert_eq!(&name(normal.as_str()), &normal);
            let portable = normal.portable();
            prop_assert!(text::pattern!("^[a-z0-9]+(-[a-z0-9]+)*$").is_match(&portable));
            prop_assert_eq!(&name(&portable).portable(), &portable);
            let folder = normal.folder();
            prop_assert!(folder.parse::<SkillPath>().is_ok() && !folder.starts_with('.'));
            prop_assert_eq!(SkillName::normalize(&folder).unwrap().portable(), portable);
        }
    }

    #[test]
    fn an_accepted_path_stays_below_its_folder(text in r"([a-c]|\.|\.\.|/|\\|:| ){1,8}") {
        if let Ok(path) = text.parse::<SkillPath>() {
            let mut parts = std::path::Path::new(path.as_str()).components();
            prop_assert!(parts.all(|part| matches!(part, std::path::Component::Normal(_))));
            prop_assert!(!text.contains(['\\', ':']));
        }
    }

    #[test]
    fn the_id_ignores_order_and_nothing_else(
        files in prop::collection::btree_map("[a-d]{1,3}\\.md", any::<(u8, bool)>(), 1..6),
    ) {
        let entries: Vec<_> = files.iter().map(|(path, &(byte, executable))| {
            FileEntry { path: path.parse().unwrap(), sha256: Digest::of(&[byte]), size: 1, executable }
        }).collect();
        let id = |entries| Manifest::new(entries).unwrap().id();
        prop_assert_eq!(id(entries.iter().rev().cloned().collect()), id(entries.clone()));
        let changes: [fn(&mut FileEntry); 4] = [
            |file| file.path = "other".parse().unwrap(),
            |file| file.sha256 = Digest::of(b""),
            |file| file.size += 1,
            |file| file.executable ^= true,
        ];
        for change in changes {
            let mut changed = entries.clone();
            change(&mut changed[0]);
            prop_assert_ne!(id(changed), id(entries.clone()));
        }
    }

    #[test]
    fn a_rendition_keeps_the_values_and_is_strict(
        lead in "(\u{feff})?(\n|# Title\n)?",
        description in r#"([a-c1é ]|: | #|\n  |["'\[\]{}&*!|>%@`\\-]){0,10}"#,
        other in r#"([a-c1 ]|: | #|["'\[\]{}]){0,8}"#,
        crlf: bool,
    ) {
        let text = format!("{lead}---\nname: Old_Name\ndescription: {description}\nx: {other}\nm:\n  k: [1]\n---\nBody\n");
        let text = if crlf { text.replace('\n', "\r\n") } else { text };
        if let Ok(before) = Document::parse(&text) {
            let rendition = strict_rendition(&text, "new", &before.summary()).unwrap();
            let after = Document::parse(&rendition).unwrap();
            prop_assert!(after.repaired.is_empty() && rendition.starts_with("---"));
            prop_assert!(rendition.ends_with(before.layout.body));
            prop_assert_eq!(after.name.as_deref(), Some("new"));
            prop_assert_eq!(after.summary(), before.summary());
            for key in ["x", "m"] {
                prop_assert_eq!(after.fields.get(key), before.fields.get(key));
            }
            prop_assert_eq!(strict_rendition(&rendition, "new", &before.summary()), None);
        }
    }
}
