use serde_json::json;

use super::*;
use crate::{Inspection, inspect_skill};

fn inspect(frontmatter: &str) -> Inspection {
    let document = format!("---\nname: a\ndescription: Does it.\n{frontmatter}\n---\nBody\n");
    let files = [
        (DOCUMENT, document),
        ("b.md", "B".into()),
        ("c/d.md", "D".into()),
    ];
    let files = files.map(|(path, text)| (path.parse().unwrap(), text.into(), false));
    inspect_skill(&Package::from_files(files.into()).unwrap(), "a").unwrap()
}

fn codes(inspection: &Inspection) -> Vec<&str> {
    inspection.warnings.iter().map(|w| &*w.code).collect()
}

/// A Mac with `git`, `HOME` and the setting `on`.
struct Mac;

impl Probes for Mac {
    fn os(&self) -> Option<&str> {
        Some("macos")
    }

    fn has_program(&self, name: &str) -> Option<bool> {
        assert!(name.starts_with(char::is_alphabetic) && !name.contains(['/', '\\']));
        Some(name == "git")
    }

    fn has_env(&self, name: &str) -> Option<bool> {
        Some(name == "HOME")
    }

    fn has_config(&self, path: &str) -> Option<bool> {
        Some(path == "on")
    }
}

#[test]
fn a_skill_that_declares_nothing_stores_nothing() {
    assert_eq!(json!(inspect("metadata: {author: x}").traits), json!({}));
}

#[test]
fn tags_are_gathered_once_each_and_bounded() {
    let tags = "tags: a, b\ncategory: c\nmetadata: {tags: [b, \"d\\ne\"], agentos: {category: f}}";
    assert_eq!(inspect(tags).traits.tags, ["a", "b", "d e", "c", "f"]);
    let many: Vec<_> = (0..99).map(|n| format!("{n}{}", "x".repeat(99))).collect();
    let tags = inspect(&format!("tags: {many:?}")).traits.tags;
    assert_eq!((tags.len(), tags[0].chars().count()), (32, 64));
}

#[test]
fn auto_load_keeps_the_files_that_the_skill_has() {
    let inspection = inspect(
        "auto_load: [./b.md, SKILL.md, ../x.md]\nmetadata: {auto_load: b.md}\n\
         references: [{path: c/d.md, auto_load: true}, {path: e.md}]",
    );
    assert_eq!(
        json!(inspection.traits.auto_load),
        json!(["b.md", "c/d.md"])
    );
    assert_eq!(codes(&inspection), ["auto_load_missing"]);
}

#[test]
fn hiding_is_read_in_either_spelling() {
    for (frontmatter, hidden) in [
        ("disable-model-invocation: true", (true, false)),
        ("disableModelInvocation: 'true'", (true, false)),
        ("user-invocable: false", (false, true)),
        ("userInvocable: false", (false, true)),
        (
            "user-invocable: true\ndisable-model-invocation: false",
            (false, false),
        ),
    ] {
        let traits = inspect(frontmatter).traits;
        assert_eq!((traits.hidden_from_model, traits.hidden_from_user), hidden);
    }
}

#[test]
fn needs_are_judged_in_order() {
    for (frontmatter, verdict) in [
        (
            "os: [Mac]\nrequires: {bins: [git], anyBins: [x, git], env: [HOME], config: ['on']}",
            "ready",
        ),
        (
            "os: [windows]\nalways: true\nrequires: {bins: [x]}",
            "missing os:win32",
        ),
        ("always: true\nrequires: {bins: [x]}", "ready"),
        (
            "requires: {bins: [git, x], anyBins: [p, q], env: [KEY], config: [a.b]}",
            "missing bin:x, any_bin:p|q, env:KEY, config:a.b",
        ),
        (
            "requires: {bins: [./git, 'a\\git', .git]}",
            "missing bin:./git, bin:a\\git, bin:.git",
        ),
        ("requirements: [GPU, r]", "missing gpu; cannot check r"),
        (
            "capabilities: {network: {mode: raw_required}}",
            "blocked on raw_network",
        ),
        (
            "metadata: {agentos: {os: c}, wunderland: {os: b}, openclaw: {os: a}}",
            "missing os:a",
        ),
        (
            "metadata: {os: d, agentos: {os: c}, wunderland: {os: b}}",
            "missing os:b",
        ),
        (
            "os: e\nmetadata: '{\"os\": \"d\", \"agentos\": {\"os\": \"c\"}}'",
            "missing os:c",
        ),
        ("os: e\nmetadata: {os: d}", "missing os:d"),
    ] {
        let readiness = inspect(frontmatter).traits.needs.judge(&Mac);
        assert_eq!(readiness.to_string(), verdict, "{frontmatter}");
    }
}

#[test]
fn with_no_probes_only_a_path_is_known_to_be_missing() {
    let inspection = inspect("os: linux\nrequires: {bins: [git, /bin/sh], anyBins: [./a, b]}");
    let readiness = inspection.traits.needs.judge(&Unprobed);
    assert_eq!(readiness.missing, ["bin:/bin/sh"]);
    assert_eq!(
        readiness.unverifiable,
        ["os:linux", "bin:git", "any_bin:./a|b"]
    );
    assert_eq!(codes(&inspection), ["bin_name_invalid"; 2]);
}

#[test]
fn an_installer_is_code_wherever_it_is_read_from() {
    // The escape hides the key from a scan of the raw text.
    for key in ["install", r"\u0069nstall"] {
        let entry = format!(r#""{key}": [{{"kind": "brew", "formula": "jq"}}]"#);
        let mut mappings = vec![format!("{{{entry}}}")];
        for vendor in ["openclaw", "wunderland", "agentos"] {
            mappings.push(format!(r#"{{"{vendor}": {{{entry}}}}}"#));
            mappings.push(format!("{{{vendor}: {{{entry},}}}}"));
        }
        let nested = mappings.iter().flat_map(|mapping| {
            [
                format!("metadata: {mapping}"),
                format!("Metadata: '{mapping}'"),
            ]
        });
        for frontmatter in nested.chain([entry]) {
            let inspection = inspect(&frontmatter);
            assert_eq!(inspection.traits.needs.install.len(), 1, "{frontmatter}");
            assert!(inspection.has_code(), "{frontmatter}");
        }
    }
}

#[test]
fn a_licence_is_one_plain_line_however_it_is_written() {
    for (written, licence) in [
        ("license: MIT # see LICENSE", Some("MIT")),
        ("License: MIT", Some("MIT")),
        (
            "license: |\n  Ours.\n  Ask first.",
            Some("Ours. Ask first."),
        ),
        ("license: Terms: see LICENSE", Some("Terms: see LICENSE")),
        ("license: ' '", None),
        ("tags: [a]", None),
    ] {
        assert_eq!(inspect(written).licence.as_deref(), licence, "{written}");
    }
}
