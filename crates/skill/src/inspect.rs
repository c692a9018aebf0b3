//! The one place that judges a skill's content. Intake and the server both call it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::clutter::is_dotenv;
use crate::document::{Document, SPEC_DESCRIPTION_CHARS, listed_words};
use crate::text::{fold, one_line, printable};
use crate::{
    CodeReason, DOCUMENT, KERNEL, Package, Refusal, SkillName, Warning, code, is_clutter, python,
};

/// Origins that only the registry may claim.
const RESERVED_ORIGINS: [&str; 2] = ["builtin", "skillyard"];
const NETWORK_MODES: [&str; 3] = ["none", "host_only", "raw_required"];
const SPEC_COMPATIBILITY_CHARS: usize = 500;
/// Bounds on the lists that are copied into every catalog entry.
const MAX_WORDS: usize = 256;
const MAX_WORD_CHARS: usize = 256;
const MAX_LICENCE_CHARS: usize = 400;

/// The code of the warning that a name is not its folder's.
pub(crate) const NAME_DIFFERS: &str = "name_differs_from_folder";

/// What a package says about itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inspection {
    pub name: SkillName,
    /// One line, which depends on the package's bytes alone.
    pub description: String,
    /// The frontmatter's `license`, on one line.
    pub licence: Option<String>,
    /// Empty for a recipe.
    pub code: Vec<CodeReason>,
    /// Whether every `kernel.py` compiles. A draft may fail this; what goes live may not.
    pub gate: Result<(), Refusal>,
    pub network: Option<Network>,
    pub traits: crate::Traits,
    pub warnings: Vec<Warning>,
}

impl Inspection {
    pub fn has_code(&self) -> bool {
        !self.code.is_empty()
    }
}

/// `capabilities.network`, which declares a need and grants nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Network {
    pub mode: String,
    pub domains: Vec<String>,
}

/// Judges a skill. `fallback_name` is its folder's name, used where the document declares none.
pub fn inspect_skill(package: &Package, fallback_name: &str) -> Result<Inspection, Refusal> {
    refuse_left_out_files(package)?;
    let bytes = package.file(DOCUMENT).ok_or_else(|| {
        Refusal::new(
            DOCUMENT,
            "document_missing",
            "is missing from the root of the skill",
        )
    })?;
    let document = Document::from_bytes(bytes).map_err(|error| error.refusal(DOCUMENT))?;
    refuse_reserved_origin(&document)?;
    let name = name_of(DOCUMENT, document.name.as_deref(), fallback_name)?;
    let network = network(&document);

    let mut warnings = form_warnings(&document);
    warnings.extend(name_warnings(&document, &name, fallback_name));
    warnings.extend(value_warnings(&document, network.as_ref()));
    let mut code = code::in_document(DOCUMENT, &document);
    code.extend(code::in_files(package));
    Ok(Inspection {
        name,
        description: document.summary(),
        licence: licence(&document),
        code,
        gate: gate(package),
        traits: crate::Traits::of(&document, package, network.as_ref(), &mut warnings),
        network,
        warnings,
    })
}

pub(crate) fn name_of(
    path: &str,
    declared: Option<&str>,
    fallback: &str,
) -> Result<SkillName, Refusal> {
    let written = declared.unwrap_or(fallback);
    SkillName::normalize(written).map_err(|error| {
        let written = one_line(written, 100);
        let cause = match declared {
            Some(_) => format!("declares the name `{written}`, but {error}"),
            None => format!("declares no name, and `{written}` cannot be one: {error}"),
        };
        Refusal::new(path, "name_invalid", cause)
    })
}

fn refuse_left_out_files(package: &Package) -> Result<(), Refusal> {
    for file in package.manifest().files() {
        if let Some(name) = file
            .path
            .segments()
            .find(|name| is_clutter(name) || is_dotenv(name))
        {
            let cause = format!("may not be stored: `{name}` is always left out of a skill");
            return Err(Refusal::new(&file.path, "path_left_out", cause));
        }
    }
    Ok(())
}

fn refuse_reserved_origin(document: &Document) -> Result<(), Refusal> {
    let mut origins = document
        .values("origin")
        .filter_map(Value::as_str)
        .map(|o| fold(o.trim()));
    match origins.find(|origin| RESERVED_ORIGINS.contains(&origin.as_ref())) {
        Some(origin) => {
            let cause = format!("claims `origin: {origin}`, which is reserved for the registry");
            Err(Refusal::new(DOCUMENT, "origin_reserved", cause))
        }
        None => Ok(()),
    }
}

fn gate(package: &Package) -> Result<(), Refusal> {
    package
        .iter()
        .filter(|(file, _)| fold(file.path.file_name()) == KERNEL)
        .try_for_each(|(file, bytes)| {
            python::compile(bytes).map_err(|error| {
                Refusal::new(
                    &file.path,
                    Refusal::KERNEL_INVALID,
                    format!("does not compile: {error}"),
                )
            })
        })
}

fn form_warnings(document: &Document) -> Vec<Warning> {
    let layout = &document.layout;
    let keys = printable(&document.repaired.join("`, `"));
    [
        (layout.bom, "byte_order_mark", "starts with a byte order mark".to_owned()),
        (!layout.has_frontmatter(), "frontmatter_missing", "has no frontmatter".to_owned()),
        (
            !layout.preamble.is_empty() || layout.open.starts_with([' ', '\t']),
            "frontmatter_not_first",
            "does not start with its frontmatter".to_owned(),
        ),
        (!keys.is_empty(), "frontmatter_not_strict", format!("is not strict YAML at `{keys}`")),
    ]
    .into_iter()
    .filter(|(applies, ..)| *applies)
    .map(|(_, code, what)| {
        Warning::new(code, format!("{DOCUMENT} {what}, so some agents skip or misread it; `skillyard check --fix` mends it"))
    })
    .collect()
}

fn name_warnings(document: &Document, name: &SkillName, folder: &str) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let mut warn = |code, message: String| warnings.push(Warning::new(code, message));
    let portable = name.portable();
    match &document.name {
        None if document.layout.has_frontmatter() => {
            warn(
                "name_missing",
                format!("{DOCUMENT} declares no name, so the skill is `{name}`"),
            );
        }
        Some(written) if written != name.as_str() => {
            warn(
                "name_normalized",
                format!("The name `{written}` is stored as `{name}`"),
            );
        }
        _ => {}
    }
    if portable != name.as_str() {
        warn(
            "name_not_portable",
            format!(
                "The specification allows only a-z, 0-9 and `-` in a name, so strict clients see `{name}` as `{portable}`"
            ),
        );
    }
    if !SkillName::normalize(folder).is_ok_and(|folder| folder.portable() == portable) {
        warn(
            NAME_DIFFERS,
            format!("The name `{name}` differs from the folder's, `{folder}`"),
        );
    }
    warnings
}

fn value_warnings(document: &Document, network: Option<&Network>) -> Vec<Warning> {
    let mut warnings = Vec::new();
    if document.description.is_none() && document.layout.has_frontmatter() {
        let message =
            format!("{DOCUMENT} declares no description, so its first line of prose is used");
        warnings.push(Warning::new("description_missing", message));
    }
    for (key, code, limit) in [
        (
            "description",
            "description_too_long",
            SPEC_DESCRIPTION_CHARS,
        ),
        (
            "compatibility",
            "compatibility_too_long",
            SPEC_COMPATIBILITY_CHARS,
        ),
    ] {
        let text = document
            .fields
            .get(key)
            .and_then(Value::as_str)
            .unwrap_or_default();
        let length = text.trim().chars().count();
        if length > limit {
            let message =
                format!("`{key}` has {length} characters, and the specification allows {limit}");
            warnings.push(Warning::new(code, message));
        }
    }
    if let Some(Network { mode, .. }) = network.filter(|n| !NETWORK_MODES.contains(&&*n.mode)) {
        let known = NETWORK_MODES.join("`, `");
        let message = format!("`capabilities.network.mode` is `{mode}`, not one of `{known}`");
        warnings.push(Warning::new("network_mode_unknown", message));
    }
    warnings
}

fn licence(document: &Document) -> Option<String> {
    let written = document.values("license").find_map(Value::as_str)?;
    Some(one_line(written, MAX_LICENCE_CHARS)).filter(|line| !line.is_empty())
}

fn network(document: &Document) -> Option<Network> {
    let network = document.values("capabilities").next()?.get("network")?;
    let mode = network.get("mode").unwrap_or(network).as_str()?;
    let domains = listed_words(network.get("domains"), MAX_WORD_CHARS);
    Some(Network {
        mode: one_line(mode, MAX_WORD_CHARS),
        domains: domains.take(MAX_WORDS).collect(),
    })
}
