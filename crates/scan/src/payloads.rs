//! Code that a reviewer cannot read where it stands: downloaded, or encoded.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use skillyard_api::Severity;

use crate::rule::{Hit, Rule, warn};

/// A pipe into a program that runs its input. `python -m json.tool` and `sha256sum` do not.
macro_rules! into_interpreter {
    () => {
        r#"\|[ \t]*(?:\\\r?\n[ \t]*)?(?:sudo[ \t]+(?:-\w+[ \t]+)*)?(?:env[ \t]+)?(?:\w+=\S*[ \t]+)*(?:[\w/]*/)?(?:(?:ba|z|da|k|fi|pw)?sh\b|(?:python[\d.]*|node|perl|ruby|php)(?:[ \t]+-(?:\s|$)|[ \t]*(?:[\r\n;&)`"']|$)))"#
    };
}

pub(crate) const RULES: &[Rule] = &[
    Rule {
        id: "download_and_run",
        message: "runs what it downloads, so the code that runs is not the code that was reviewed",
        triggers: &[b"curl", b"wget"],
        pattern: concat!(
            r"(?-u)\b(?:curl|wget)[ \t](?:[^\n`]|\\\r?\n)*?",
            r"(?:",
            into_interpreter!(),
            r"|(?:&&|;)[ \t]*(?:sudo[ \t]+)?(?:(?:ba|z)?sh[ \t]|chmod[ \t]+[ua]?\+x))",
            r#"|(?:\b(?:(?:ba|z)?sh|source|eval|python3?)|\s\.)[ \t]+(?:-\w+[ \t]+)*["']?[<$]\([ \t]*(?:curl|wget)\b"#,
        ),
        judge: warn,
    },
    Rule {
        id: "download_and_run",
        message: "has PowerShell run what it downloads, so the code that runs is not the code that was reviewed",
        triggers: &[b"iex", b"invoke-expression"],
        pattern: concat!(
            r"(?i-u)\b(?:iwr|irm|curl|invoke-webrequest|invoke-restmethod|downloadstring)\b[^\n]*?\|[ \t]*(?:iex|invoke-expression)\b",
            r"|\b(?:iex|invoke-expression)\b[^\n]*?\b(?:iwr|irm|invoke-webrequest|invoke-restmethod|downloadstring)\b",
        ),
        judge: warn,
    },
    Rule {
        id: "download_and_run",
        message: "evaluates what it downloads, so the code that runs is not the code that was reviewed",
        triggers: &[b"exec(", b"eval(", b"source("],
        pattern: r#"(?-u)\b(?:exec|eval)\([^\n]*?\b(?:urlopen|requests\.get|httpx\.get|fetch)\(|\bsource\(["']https?://"#,
        judge: warn,
    },
    Rule {
        id: "decode_and_run",
        message: "decodes text and runs it, which hides the code from a reviewer",
        triggers: &[
            b"base64 ",
            b"xxd ",
            b"exec(",
            b"eval(",
            b"powershell",
            b"pwsh",
        ],
        pattern: concat!(
            r"(?-u)\b(?:base64 +(?:-d|-D|--decode)|xxd +-r)[^\n`]*?",
            into_interpreter!(),
            r#"|\beval[ \t]+"?\$\([^\n]*?\bbase64 +(?:-d|-D|--decode)"#,
            r#"|\b(?:exec|eval)\([^\n]*?(?:\b(?:b(?:16|32|64|85)decode|atob|fromhex|unhexlify|decompress|marshal\.loads)\(|["']base64["'])"#,
            r"|(?i:\b(?:powershell|pwsh)\b[^\n]*? -e(?:c|nc\w*)? +)[A-Za-z0-9+/]{20}",
        ),
        judge: warn,
    },
    Rule {
        id: "encoded_payload",
        message: "holds text, a program or an archive as base64, which a reviewer cannot read",
        triggers: &[],
        pattern: r"(?-u)[A-Za-z0-9+/]{60,}(?:\r?\n[A-Za-z0-9+/]{60,})*",
        judge: base64_payload,
    },
    Rule {
        id: "encoded_payload",
        message: "holds a long run of escaped bytes, which a reviewer cannot read",
        triggers: &[b"\\x"],
        pattern: r"(?-u)(?:\\x[0-9A-Fa-f]{2}){40,}",
        judge: warn,
    },
];

const MIN_BASE64_BYTES: usize = 120;
/// How much is decoded to learn what it is. Whole groups of four.
const SAMPLE_BYTES: usize = 116;

/// ELF, Windows and Mach-O programs; gzip, zip, xz and bzip2.
const MAGIC: &[&[u8]] = &[
    b"\x7fELF",
    b"MZ\x90",
    b"\xcf\xfa\xed\xfe",
    b"\x1f\x8b\x08",
    b"PK\x03\x04",
    b"\xfd7zXZ",
    b"BZh",
];

/// Most pictures, hashes and biological sequences decode to neither text nor a program. SVG is
/// text, but runs no script where it is shown as an image.
fn base64_payload(hit: &Hit<'_>) -> Option<Severity> {
    let is_svg = hit.before().ends_with(b"data:image/svg+xml;base64,");
    if is_svg || hit.group.len() < MIN_BASE64_BYTES {
        return None;
    }
    let letters = hit.group.iter().filter(|it| !it.is_ascii_whitespace());
    let sample: Vec<_> = letters.copied().take(SAMPLE_BYTES).collect();
    let bytes = BASE64_STANDARD_NO_PAD.decode(sample).ok()?;
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    (bytes.iter().all(is_text) || MAGIC.iter().any(|magic| bytes.starts_with(magic)))
        .then_some(Severity::Warning)
}
