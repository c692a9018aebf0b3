//! What the manual points at is there.

use std::{collections::BTreeSet, fs, path::Path};

use super::{ROOT, page::Page};

fn resolves(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let path = match file {
        "" => page.path.clone(),
        _ => page.path.with_file_name(file),
    };
    Path::new(ROOT).join(&path).exists()
        && (anchor.is_empty() || Page::at(path).anchors().iter().any(|it| it == anchor))
}

#[test]
fn every_link_and_anchor_resolves() {
    let mut dead = Vec::new();
    for page in Page::all() {
        for link in page.links() {
            if !link.starts_with("https://") && !resolves(&page, &link) {
                dead.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert!(dead.is_empty(), "{dead:#?}");
}

#[test]
fn the_readme_links_to_every_page() {
    let links = Page::at("README.md").links();
    for page in Page::all().iter().filter(|it| it.path.starts_with("docs")) {
        let is_linked = links.iter().any(|link| page.path == Path::new(link));
        assert!(is_linked, "{}", page.path.display());
    }
}

fn variables_in(text: &str) -> BTreeSet<String> {
    let is_part = |it: char| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_';
    let starts = text.match_indices("SKILLYARD_");
    let names = starts.filter_map(|(at, _)| text[at..].split(|it| !is_part(it)).next());
    names
        .filter(|name| !name.ends_with('_'))
        .map(str::to_owned)
        .collect()
}

fn variables_under(path: &Path) -> BTreeSet<String> {
    if path.is_dir() {
        let inside = path.read_dir().unwrap().map(|entry| entry.unwrap().path());
        inside.flat_map(|path| variables_under(&path)).collect()
    } else if path.extension().is_none_or(|it| it == "rs" || it == "py") {
        variables_in(&String::from_utf8_lossy(&fs::read(path).unwrap()))
    } else {
        BTreeSet::new()
    }
}

#[test]
fn every_variable_is_in_the_source() {
    let sources = [
        "crates",
        "services",
        "scripts",
        "tests/benches",
        "tests/suite/support",
    ];
    let real: BTreeSet<_> = (sources.iter())
        .flat_map(|folder| variables_under(&Path::new(ROOT).join(folder)))
        .collect();
    let pages = Page::all();
    let named: BTreeSet<_> = pages.iter().flat_map(|it| variables_in(&it.text)).collect();
    assert!(named.contains("SKILLYARD_URL"));
    let unknown: Vec<_> = named.difference(&real).collect();
    assert!(unknown.is_empty(), "{unknown:?}");
}

/// A path starts at the root, in its section's folder, or in a folder that its row names.
#[test]
fn every_path_in_the_architectures_table_exists() {
    let (page, root) = (Page::at("docs/architecture.md"), Path::new(ROOT));
    let (mut section, mut count, mut missing) = (root.to_owned(), 0, Vec::new());
    for row in page.text.lines().filter(|line| line.starts_with("| ")) {
        let (subject, places) = row[1..].split_once('|').unwrap();
        if subject.starts_with(" **") {
            section = root.join(subject.split('`').nth(1).unwrap_or_default());
        }
        let spans = places.split('`').skip(1).step_by(2);
        // A capital starts a type's name.
        let paths: Vec<_> = spans
            .filter(|it| it.starts_with(char::is_lowercase))
            .collect();
        let named = paths.iter().map(|path| root.join(path));
        let mut bases: Vec<_> = named.flat_map(|it| [it.join("src"), it]).collect();
        bases.extend([root.to_owned(), section.clone()]);
        count += paths.len();
        let is_there = |path: &&str| bases.iter().any(|base| base.join(path).exists());
        missing.extend(paths.into_iter().filter(|path| !is_there(path)));
    }
    assert!(missing.is_empty(), "{missing:?}");
    assert!(count > 30, "only {count} paths were found");
}
