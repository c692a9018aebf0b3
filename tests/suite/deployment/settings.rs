//! The documented settings are the real ones.

use std::{collections::BTreeSet, path::Path};

use super::ROOT;
use crate::support::{Home, Service};

fn variables_in(text: &str) -> BTreeSet<String> {
    let words = text.split(|letter: char| !letter.is_ascii_uppercase() && letter != '_');
    let names = words.filter(|word| word.starts_with("SKILLYARD_") && !word.ends_with('_'));
    names.map(str::to_owned).collect()
}

fn variables_of(program: &str, args: &[&str]) -> BTreeSet<String> {
    let help = Home::new().command_of(program, args).output().unwrap();
    let help = String::from_utf8(help.stdout).unwrap();
    let named = help.split("[env:").skip(1);
    named
        .flat_map(|rest| variables_in(rest.split(']').next().unwrap()))
        .collect()
}

fn of_services() -> BTreeSet<String> {
    let programs = Service::ALL.map(|service| format!("skillyard-{}", service.name()));
    (programs.iter())
        .flat_map(|program| variables_of(program, &["--help"]))
        .collect()
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

#[test]
fn the_manual_has_a_row_for_every_setting_and_for_no_other() {
    let manual = read("docs/server.md");
    let rows = manual.lines().filter_map(|line| line.strip_prefix("| `"));
    let documented: BTreeSet<_> = rows
        .flat_map(|row| variables_in(row.split('|').next().unwrap()))
        .collect();
    let real = of_services();
    let differing: Vec<_> = real.symmetric_difference(&documented).collect();
    assert!(differing.is_empty(), "{differing:?}");
    assert!(real.contains("SKILLYARD_LISTEN"));
    assert!(variables_of("skillyard", &["serve", "--help"]).is_superset(&real));
}

#[test]
fn the_deployment_files_name_only_real_settings() {
    let templates = Path::new(ROOT).join("deploy/helm/skillyard/templates");
    let templates = templates.read_dir().unwrap().map(|it| it.unwrap().path());
    let others = ["deploy/Dockerfile", "deploy/compose.yaml"].map(Into::into);
    let text: String = templates.chain(others).map(read).collect();
    let (named, real) = (variables_in(&text), of_services());
    assert!(named.is_subset(&real), "{:?}", named.difference(&real));
}
