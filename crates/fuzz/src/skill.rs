//! Frontmatter with its repair, and the compile gate.

use bytes::Bytes;
use serde_json::Value;
use skillyard_skill::{Inspection, KERNEL, Package, body_of, inspect_skill, strict_rendition};

use crate::{RECIPE, Target, texts};

pub const DOCUMENT: Target = Target {
    seeds: || {
        texts(&[
            RECIPE,
            "\u{feff}---\r\nname: My Skill\r\ndescription: Use when: asked\r\n---\r\n# Title\r\n",
            "<!-- note -->\n---\ndescription: >\n  Two\n  lines\nmetadata:\n  a: [1, no]\n---\nText",
            "---\n{\"name\": \"a\", \"description\": \"it's \\\"b\\\"\"}\n---\n",
            "---\nname: 'no'\nallowed-tools: Bash\nx: &a [b]\ny: *a\n---\n!`date`\n",
            "# Bare\n\nNo frontmatter.\n",
        ])
    },
    check: document,
};

pub const GATE: Target = Target {
    seeds: || {
        texts(&[
            "import os\n\nasync def f(a, /, *b, c=1, **d):\n    async with a as e:\n        yield e\n",
            "class A(B):\n    x: int = [i for i in range(3) if i]\n    y = lambda: f'{x!r:>{y}}'\n",
            "def f(x):\n    global g\n    match x:\n        case [1, *r] | {'a': r}:\n            return r\n",
            "# -*- coding: utf-8 -*-\nwhile 1:\n    try:\n        break\n    except E as e:\n        del e\n",
        ])
    },
    check: gate,
};

fn inspect(files: &[(&str, &[u8])]) -> Option<Inspection> {
    let file = |(path, bytes): &(&str, &[u8])| {
        (path.parse().unwrap(), Bytes::copy_from_slice(bytes), false)
    };
    let package = Package::from_files(files.iter().map(file).collect()).unwrap();
    inspect_skill(&package, "folder").ok()
}

/// Whatever is accepted has a strict form, which says the same and needs no repair.
fn document(input: &[u8]) -> Option<()> {
    let read = inspect(&[(skillyard_skill::DOCUMENT, input)])?;
    assert!(!read.description.contains(['\n', '\r']));

    let (text, name) = (str::from_utf8(input).unwrap(), read.name.as_str());
    let Some(strict) = strict_rendition(text, name, &read.description) else {
        return Some(());
    };
    let again = inspect(&[(skillyard_skill::DOCUMENT, strict.as_bytes())]);
    let again = again.unwrap_or_else(|| panic!("its strict form is refused: {strict:?}"));
    assert_eq!(again.name, read.name, "{strict:?}");
    // A description that is taken from the body may read as syntax, where no agent expands it.
    let mut gained = again.code.iter().map(|code| &code.reason);
    let has_key = gained.any(|why| !why.contains("`!`") && !why.contains("`@`"));
    let body = format!("{RECIPE}{}", body_of(&strict));
    let body = inspect(&[(skillyard_skill::DOCUMENT, body.as_bytes())]).unwrap();
    let is_code = has_key || body.has_code();
    assert!(read.has_code() || !is_code, "it gained code: {strict:?}");
    assert!(
        strict.ends_with(body_of(text)),
        "its body changed: {strict:?}"
    );

    let head = strict.strip_suffix(body_of(&strict)).unwrap().trim_end();
    let yaml = head
        .strip_prefix("---")
        .and_then(|it| it.strip_suffix("---"));
    let fields: Value =
        serde_saphyr::from_str(yaml.unwrap()).unwrap_or_else(|cause| panic!("{cause}: {strict:?}"));
    assert_eq!(fields["name"], name, "{strict:?}");
    Some(())
}

/// A kernel is always code, and nothing that compiles hides an error that follows it.
fn gate(kernel: &[u8]) -> Option<()> {
    let judge = |kernel: &[u8]| {
        let document = (skillyard_skill::DOCUMENT, RECIPE.as_bytes());
        let read = inspect(&[document, (KERNEL, kernel)]).unwrap();
        assert!(read.has_code());
        read.gate
    };
    judge(kernel).ok()?;
    assert!(judge(&[kernel, b"\n\nreturn\n"].concat()).is_err());
    Some(())
}
