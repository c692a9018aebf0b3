//! Judges a collection: its prompt line and its guide.

use serde::Deserialize;

use crate::document::{Document, DocumentError, MAX_DESCRIPTION_CHARS};
use crate::inspect::name_of;
use crate::text::{one_line, without_bom};
use crate::{COLLECTION, GUIDE, Inspection, Package, Refusal, Warning, code};

const INVALID: &str = "collection_invalid";

#[derive(Default, Deserialize)]
#[serde(expecting = "an object with `id` and `prompt_line`")]
struct Declaration {
    id: Option<String>,
    prompt_line: Option<String>,
}

/// Judges a package of `COLLECTION.json`, `manifest.md` or both. `fallback_name` is its folder's
/// name, used where no id is declared.
pub fn inspect_collection(package: &Package, fallback_name: &str) -> Result<Inspection, Refusal> {
    let files = package.manifest().files();
    if let Some(stray) = files
        .iter()
        .find(|f| ![COLLECTION, GUIDE].contains(&f.path.as_str()))
    {
        let cause = format!("has no place in a collection, which is `{COLLECTION}` and `{GUIDE}`");
        return Err(Refusal::new(&stray.path, INVALID, cause));
    }
    let Some(first) = files.first() else {
        return Err(Refusal::new(
            COLLECTION,
            INVALID,
            format!("is missing, and so is `{GUIDE}`"),
        ));
    };
    let declared = package
        .file(COLLECTION)
        .map(|bytes| declaration(bytes))
        .transpose()?;
    let Declaration { id, prompt_line } = declared.unwrap_or_default();
    let guide = package
        .file(GUIDE)
        .map(|bytes| Document::from_bytes(bytes))
        .transpose();
    let guide = guide.map_err(|error| error.refusal(GUIDE))?;
    let name = name_of(first.path.as_str(), id.as_deref(), fallback_name)?;

    let line = one_line(&prompt_line.unwrap_or_default(), MAX_DESCRIPTION_CHARS);
    let mut code = code::in_prompt_text(COLLECTION, &line);
    // The line was decoded from JSON, so its line number says nothing about the file.
    code.iter_mut().for_each(|reason| reason.line = None);
    code.extend(
        guide
            .iter()
            .flat_map(|guide| code::in_document(GUIDE, guide)),
    );
    code.extend(code::in_files(package));

    let description = match &guide {
        Some(guide) if line.is_empty() => guide.summary(),
        _ => line,
    };
    let mut warnings = Vec::new();
    if description.is_empty() {
        let message =
            format!("The collection `{name}` has no `prompt_line` and no guide to take one from");
        warnings.push(Warning::new("description_missing", message));
    }
    Ok(Inspection {
        name,
        description,
        licence: None,
        code,
        gate: Ok(()),
        network: None,
        traits: crate::Traits::default(),
        warnings,
    })
}

fn declaration(bytes: &[u8]) -> Result<Declaration, Refusal> {
    let text = str::from_utf8(bytes).map_err(|_| DocumentError::NotUtf8.refusal(COLLECTION))?;
    serde_json::from_str(without_bom(text))
        .map_err(|error| Refusal::new(COLLECTION, INVALID, format!("cannot be read: {error}")))
}
