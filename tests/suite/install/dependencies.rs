//! `depends:` in frontmatter.

use super::{install, results, results_of};
use crate::support::{Home, LAB, Server};

fn publish(home: &Home, scope: &str, name: &str, depends: &str, body: &str) {
    let folder = format!("{}/{name}", scope.replace(':', "-"));
    let recipe = format!("---\nname: {name}\ndescription: d\ndepends: {depends}\n---\n{body}\n");
    home.write(&format!("{folder}/SKILL.md"), recipe);
    home.ok(&["push", &folder, "--scope", scope]);
}

#[test]
fn the_closure_comes_from_the_skills_own_scope_and_then_from_the_view() {
    let server = Server::start();
    let home = server.admin.home();
    publish(&home, LAB, "report", "[charts, Fonts]", "one");
    publish(&home, LAB, "charts", "palette@1", "one");
    publish(&home, LAB, "fonts", "[]", "the lab's");
    publish(&home, "org", "fonts", "[]", "the org's");
    publish(&home, "org", "palette", "[]", "one");
    publish(&home, "org", "palette", "[]", "two");

    assert_eq!(
        results(&home, &["project:lab/report", "--no-deps"]),
        ["report installed"]
    );
    assert_eq!(
        results(&home, &["project:lab/report"]),
        [
            "charts installed",
            "fonts installed",
            "palette installed",
            "report unchanged"
        ]
    );
    assert!(home.read("out/fonts/SKILL.md").contains("the lab's"));
    assert!(home.read("out/palette/SKILL.md").ends_with("one\n"));

    publish(&home, LAB, "charts", "palette@2", "two");
    assert_eq!(
        results_of(&home, "update", &["report"]),
        [
            "charts updated",
            "fonts unchanged",
            "palette updated",
            "report unchanged"
        ]
    );
    let said = home.ok(&["uninstall", "fonts", "--dir", "out"]).stderr;
    assert!(said.contains("`report` depends on fonts"), "{said}");
}

#[test]
fn a_cycle_or_a_missing_skill_is_named_and_the_rest_go_on() {
    let server = Server::start();
    let home = server.admin.home();
    for (name, depends) in [
        ("a", "b"),
        ("b", "a"),
        ("c", "[d, e]"),
        ("d", "nope"),
        ("e", "[]"),
    ] {
        publish(&home, LAB, name, depends, "one");
    }
    let args = |name| install(&[name, "--scope", LAB]);
    home.refused(&args("a"), &["cycle: `a` -> `b` -> `a`"]);
    home.refused(&args("c"), &["`c` -> `d` depends on `nope`", "--no-deps"]);
    assert!(!home.path().join("out").exists());
    assert_eq!(
        results(&home, &["--all", "--scope", LAB]),
        [
            "e installed",
            "a dependency_cycle",
            "b dependency_cycle",
            "c dependency_missing",
            "d dependency_missing"
        ]
    );
}

#[test]
fn a_hidden_dependency_reads_as_an_absent_one() {
    let server = Server::start();
    let (admin, outsider) = (
        server.admin.home(),
        server.admin.user("outsider", None).home(),
    );
    publish(&admin, "org", "report", "project:lab/fonts", "one");
    let absent = outsider.refused(&install(&["report"]), &["project:lab/fonts"]);
    publish(&admin, LAB, "fonts", "[]", "one");
    assert_eq!(outsider.run(&install(&["report"])).stderr, absent.stderr);
    assert_eq!(
        results(&admin, &["report"]),
        ["fonts installed", "report installed"]
    );
}

#[test]
fn a_dependent_lifts_no_pin_and_an_update_adds_no_dependency_that_was_left_out() {
    let server = Server::start();
    let home = server.admin.home();
    publish(&home, "org", "fonts", "[]", "one");
    publish(&home, "org", "fonts", "[]", "two");
    publish(&home, "org", "report", "fonts", "one");
    publish(&home, "org", "poster", "fonts@2", "one");
    home.ok(&install(&["report", "--no-deps"]));
    assert_eq!(
        results_of(&home, "update", &["--all"]),
        ["report unchanged"]
    );

    home.ok(&install(&["fonts@1"]));
    assert_eq!(
        results(&home, &["report"]),
        ["fonts unchanged", "report unchanged"]
    );
    assert_eq!(
        results(&home, &["poster"]),
        ["poster installed", "fonts dependency_conflict"]
    );
    assert!(home.read("out/fonts/SKILL.md").ends_with("one\n"));
}
