//! What `doctor` finds, and that its remedies work. No test here has a server.

use std::{
    fs::{self, Permissions},
    os::unix::{
        fs::{MetadataExt, PermissionsExt, symlink},
        net::UnixListener,
        process::CommandExt,
    },
    process::Command,
};

use super::{doctor, ok};
use crate::support::{Home, Outcome, tree};

const OUT: &[&str] = &["--dir", "out"];

/// A home with these skills installed in `out`, each with a second file.
fn with_installed(names: &[&str]) -> Home {
    let home = Home::new();
    for name in names {
        home.skill(&format!("from/{name}"), "Works.");
        home.write(&format!("from/{name}/notes.txt"), "Notes.");
    }
    ok(&home, "install ./from --dir out");
    home
}

fn make_pipe(home: &Home, path: &str) {
    let path = home.write(path, "");
    fs::remove_file(&path).unwrap();
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

/// Runs the command that each remedy quotes.
fn follow_remedies(home: &Home) {
    let report = home.run(&["doctor", "--json", "--dir", "out"]).json();
    for finding in report["findings"].as_array().unwrap() {
        let quoted = finding["remedy"].as_str().unwrap().split('`').nth(1);
        ok(home, quoted.unwrap().strip_prefix("skillyard ").unwrap());
    }
}

#[test]
fn a_sound_target_passes_and_is_left_as_it_was() {
    let home = with_installed(&["pdf"]);
    home.write("out/pdf/__pycache__/kernel.cpython-312.pyc", "");
    home.write("out/README.md", "Mine.");
    home.skill("out/mine", "Mine.");
    home.skill("out/games/chess", "Nested.");
    let before = tree(home.path());
    let said = ok(&home, "doctor --dir out --dir absent");
    assert!(said.stdout.ends_with("3 skills: 0 faults, 0 notes\n"));
    assert_eq!(said.stderr, "");
    assert_eq!(tree(home.path()), before);
    assert!(!home.path().join("absent").exists());
}

#[test]
fn each_harm_to_an_installed_skill_is_named_and_its_remedy_mends_it() {
    let home = with_installed(&["a", "b", "c", "d", "e", "f", "g", "h", "sound"]);
    let at = |path| home.path().join(path);
    home.write("out/a/notes.txt", "Nodes.");
    home.write("out/b/mine.txt", "Added.");
    fs::remove_dir_all(at("out/c")).unwrap();
    fs::remove_file(at("out/d/SKILL.md")).unwrap();
    fs::rename(at("out/e"), at("e")).unwrap();
    symlink("../e", at("out/e")).unwrap();
    fs::rename(at("out/f/SKILL.md"), at("f.md")).unwrap();
    symlink("../../f.md", at("out/f/SKILL.md")).unwrap();
    make_pipe(&home, "out/g/SKILL.md");
    fs::remove_dir_all(at("out/h")).unwrap();
    home.write("out/h", "A file.");

    let (code, found) = doctor(&home, OUT);
    let expected = [
        "edited out/a/notes.txt",
        "edited out/b/mine.txt",
        "edited out/h",
        "incomplete out/d",
        "linked out/e",
        "linked out/f/SKILL.md",
        "missing out/c",
        "unreadable out/g/SKILL.md",
    ];
    assert_eq!(found, expected);
    assert_eq!(code, 1);
    let words = ["notes.txt` was edited", "hint: Restore it with `skillyard"];
    home.refused(&["doctor", "--quiet", "--dir", "out"], &words);

    follow_remedies(&home);
    assert_eq!(doctor(&home, OUT), (0, vec![]));
}

#[test]
fn folders_that_others_put_there_are_examined_too() {
    let home = Home::new();
    let at = |path| home.path().join(path);
    home.write("out/bare/SKILL.md", "No frontmatter.");
    home.write("out/empty/notes.txt", "");
    home.write("out/group/latin/SKILL.md", b"caf\xe9");
    home.write(
        "out/loose/SKILL.md",
        "---\nname: a\ndescription: b: c\n---\n",
    );
    home.write("out/open/SKILL.md", "---\nname: open\n");
    let huge = fs::File::create(home.write("out/huge/SKILL.md", "")).unwrap();
    huge.set_len(1 << 30).unwrap();
    make_pipe(&home, "out/pipe/SKILL.md");
    fs::create_dir(at("out/socket")).unwrap();
    let _socket = UnixListener::bind(at("out/socket/SKILL.md")).unwrap();
    symlink("loop", at("out/loop")).unwrap();
    symlink("..", at("out/group/up")).unwrap();

    let (code, found) = doctor(&home, OUT);
    let expected = [
        "incomplete out/empty",
        "linked out/group/up",
        "linked out/loop",
        "unreadable out/bare/SKILL.md",
        "unreadable out/group/latin/SKILL.md",
        "unreadable out/huge/SKILL.md",
        "unreadable out/loose/SKILL.md",
        "unreadable out/open/SKILL.md",
        "unreadable out/pipe/SKILL.md",
        "unreadable out/socket/SKILL.md",
    ];
    assert_eq!(found, expected);
    assert_eq!(code, 1);
    let causes = [
        "loop` is a link that leads nowhere",
        "bare/SKILL.md` has no frontmatter",
        "latin/SKILL.md` is not UTF-8",
        "huge/SKILL.md` is larger than 10 MiB",
        "loose/SKILL.md` is not strict YAML",
        "open/SKILL.md` opens its frontmatter",
        "pipe/SKILL.md` is not a plain file",
    ];
    home.refused(&["doctor", "--dir", "out"], &causes);
}

#[test]
fn loose_frontmatter_that_was_published_so_is_only_a_note() {
    let home = Home::new();
    home.write("from/a/SKILL.md", "---\nname: a\ndescription: b: c\n---\n");
    ok(&home, "install ./from --dir out");
    let noted = vec!["unreadable out/a/SKILL.md".to_owned()];
    assert_eq!(doctor(&home, OUT), (0, noted));
}

#[test]
fn a_name_is_shadowed_only_for_an_agent_that_sees_it_twice() {
    let home = Home::new();
    home.skill("from/pdf", "Reads.");
    ok(&home, "install ./from --target cursor --target claude");
    assert_eq!(doctor(&home, &[]), (0, vec![]));

    // Cursor reads this folder of a project, and Claude does not.
    home.skill(".agents/skills/pdf", "The project's.");
    let noted = vec!["shadowed .cursor/skills/pdf".to_owned()];
    assert_eq!(doctor(&home, &[]), (0, noted.clone()));
    let both = ["--target", "cursor", "--target", "cursor-project"];
    assert_eq!(doctor(&home, &both), (0, noted));
    assert_eq!(doctor(&home, &["--target", "claude"]), (0, vec![]));

    let twin = home.read("from/pdf/SKILL.md");
    home.write(".claude/skills/twin/SKILL.md", twin);
    let said = ok(&home, "doctor --target claude").stderr;
    assert!(
        said.contains("twin` has the name `pdf`, and so has"),
        "{said}"
    );
}

#[test]
fn a_dependency_is_missing_until_any_folder_meets_it() {
    let home = Home::new();
    let needy = "---\nname: report\ndescription: Writes.\ndepends: [pdf_tools@2]\n---\n";
    home.write("out/report/SKILL.md", needy);
    let words = ["depends on `pdf-tools`", "skillyard install pdf-tools"];
    home.refused(&["doctor", "--dir", "out"], &words);
    home.skill("out/pdf_tools", "Reads.");
    assert_eq!(doctor(&home, OUT), (0, vec![]));
}

#[test]
fn damaged_receipts_stop_no_other_check() {
    let home = with_installed(&["pdf"]);
    home.write("out/pdf/SKILL.md", [0xff]);
    let expected = [
        "damaged_receipts out/.skillyard",
        "unreadable out/pdf/SKILL.md",
    ];
    home.write("out/.skillyard/receipts.json", "{");
    assert_eq!(doctor(&home, OUT).1, expected);
    make_pipe(&home, "out/.skillyard/receipts.json");
    assert_eq!(doctor(&home, OUT).1, expected);
}

#[test]
fn what_may_not_be_read_is_unreadable() {
    let home = with_installed(&["pdf"]);
    home.skill("out/mine", "Mine.");
    let mut command = home.command(&["doctor", "--dir", "out"]);
    // Permissions do not bind root, and nobody else may reach root's build folder.
    if home.path().metadata().unwrap().uid() == 0 {
        let (built, copy) = (command.get_program(), home.path().join("skillyard"));
        if fs::hard_link(built, &copy).is_err() {
            fs::copy(built, &copy).unwrap();
        }
        fs::set_permissions(home.path(), Permissions::from_mode(0o755)).unwrap();
        command = home.inside(copy, &["doctor", "--dir", "out"]);
        command.uid(65534);
    }
    for file in ["out/pdf/notes.txt", "out/mine/SKILL.md"] {
        fs::set_permissions(home.path().join(file), Permissions::from_mode(0o000)).unwrap();
    }
    let Outcome { code, stderr, .. } = Outcome::of(&mut command);
    assert_eq!(code, 1, "{stderr}");
    for path in ["out/pdf", "out/mine/SKILL.md"] {
        let line = format!("{path}` cannot be read: permission denied");
        assert!(stderr.contains(&line), "{stderr}");
    }
}
