use std::path::Path;

use super::Source;

fn parse(text: &str) -> Source {
    let parsed = text.parse();
    parsed.unwrap_or_else(|cause| panic!("{text}: {cause}"))
}

#[test]
fn every_form_reads_back_and_says_whether_a_server_may_read_it() {
    for (text, is_http) in [
        ("github:o/r", true),
        ("github:o/r/skills/a@release/1", true),
        ("git+https://h.test/r//a/b@v1", true),
        ("clawhub:", true),
        ("clawhub:@acme/pdf@1.0.0", true),
        ("https://h.test/@a/b.zip?v=1", true),
        ("skillyard+https://h.test#project:lab", true),
        ("git@h.test:o/r.git//a@main", false),
        ("ssh://git@h.test:22/o/r.git@main", false),
        ("file:///srv/r//a", false),
        ("../a b", false),
    ] {
        assert!(Source::is_spelled(text), "{text}");
        assert_eq!(parse(text).to_string(), text);
        assert_eq!(parse(text).is_remote_http(), is_http, "{text}");
    }
}

#[test]
fn other_spellings_settle_on_one_with_no_secret() {
    let token = format!("sky_acme_{}", "0".repeat(40));
    for (text, settled) in [
        (
            "https://github.com/o/r/archive/x.zip#a",
            "https://github.com/o/r/archive/x.zip",
        ),
        ("github://o/r.git/a/SKILL.md", "github:o/r/a"),
        ("https://u:p@h.test/r.git@v", "git+https://h.test/r.git@v"),
        (
            "https://github.com/o/r/tree/main/a",
            "git+https://github.com/o/r//a@main",
        ),
        (
            "https://github.com/o/r/tree/v%2B1/a%20b/技能",
            "git+https://github.com/o/r//a b/技能@v+1",
        ),
        (
            &format!("https://h.test/{token}/a.zip?X-Sig=1&v=2"),
            "https://h.test/REDACTED/a.zip?X-Sig=REDACTED&v=2",
        ),
    ] {
        assert_eq!(format!("{:?}", parse(text)), format!("Source({settled})"));
        assert_eq!(parse(settled).to_string(), settled);
    }
}

#[test]
fn names_of_skills_are_not_sources() {
    for text in ["pdf", "org/pdf@3", "pdf@sha256:ab", "github::issues"] {
        assert!(!Source::is_spelled(text), "{text}");
    }
}

#[test]
fn what_git_could_misread_is_refused() {
    for text in [
        "git+ext::sh -c x",
        "ssh://-oProxyCommand=x/r",
        "github:o/r@--upload-pack=x",
        "github:o/r@a:b",
        "github:o/r/../x",
        "github:../r",
        "https://github.com/o/r/tree/main/a%2F..%2Fb",
        "https://github.com/o/r/tree/%2Dx",
        "https://github.com/o/r/tree/main/a@b",
        "file:ssh://git@h.test/r",
        "ssh://h.test/",
        "file:///r/./",
        "clawhub:a/b/c",
        "ftp://h.test/a.zip",
        "skillyard+https://u:p@h.test",
    ] {
        assert!(text.parse::<Source>().is_err(), "{text}");
    }
}

#[test]
fn a_path_moves_between_absolute_and_relative() {
    let folder = Path::new("/a/b");
    for (relative, absolute) in [("./c/d", "/a/b/c/d"), ("../c", "/a/c"), (".", "/a/b")] {
        assert_eq!(parse(relative).resolved_in(folder).to_string(), absolute);
        assert_eq!(parse(absolute).relative_to(folder).to_string(), relative);
    }
}
