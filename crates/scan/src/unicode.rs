//! Characters that a model reads and a person does not see.

use skillyard_api::Severity;

use crate::rule::{Hit, Rule, warn};

/// The triggers are how these characters start in UTF-8.
pub(crate) const RULES: &[Rule] = &[
    Rule {
        id: "hidden_bidi",
        message: "has a direction control, which can show text in another order than it is read in",
        triggers: &[b"\xe2\x80", b"\xe2\x81"],
        pattern: r"[\u{202A}-\u{202E}\u{2066}-\u{2069}]+",
        judge: warn,
    },
    Rule {
        id: "hidden_tags",
        message: "has Unicode tag characters, which are invisible but spell text to a model",
        triggers: &[b"\xf3\xa0"],
        pattern: r"[\u{E0000}-\u{E007F}]+",
        judge: tags,
    },
    Rule {
        id: "hidden_selectors",
        message: "has a run of variation selectors, which are invisible but can carry data",
        triggers: &[b"\xef\xb8", b"\xf3\xa0"],
        pattern: r"[\u{FE00}-\u{FE0F}\u{E0100}-\u{E01EF}]{3,}",
        judge: warn,
    },
    Rule {
        id: "hidden_zero_width",
        message: "has zero-width characters, which can hide data or disguise a word",
        triggers: &[b"\xe2\x80", b"\xe2\x81", b"\xef\xbb\xbf"],
        pattern: r"[\u{200B}-\u{200D}\u{2060}-\u{2064}\u{FEFF}]+",
        judge: zero_width,
    },
];

const BLACK_FLAG: &str = "\u{1F3F4}";
/// The only emoji that are spelt with tags, each ended by the cancel tag.
const FLAGS: [&str; 3] = ["gbeng\x7f", "gbsct\x7f", "gbwls\x7f"];

fn tags(hit: &Hit<'_>) -> Option<Severity> {
    let text = String::from_utf8_lossy(hit.group);
    let spelt = || text.chars().map(|tag| tag as u8);
    let is_flag = hit.before().ends_with(BLACK_FLAG.as_bytes())
        && FLAGS.iter().any(|flag| spelt().eq(flag.bytes()));
    (!is_flag).then_some(Severity::Warning)
}

/// Scripts and emoji put one or two next to their own letters, and a file may start with one.
fn zero_width(hit: &Hit<'_>) -> Option<Severity> {
    let is_run = String::from_utf8_lossy(hit.group).chars().count() > 2;
    let is_amid_ascii = hit.before().last().is_some_and(u8::is_ascii)
        && hit.after().first().is_none_or(u8::is_ascii);
    (is_run || is_amid_ascii).then_some(Severity::Warning)
}
