//! The prompt block, as an agent gets it.

use askama::Template;
use serde::Deserialize;
use skillyard_api::{Prompt, PromptFormat, PromptOptions};

use crate::{
    error::Result,
    fields::{Choice, choices},
    frame::{self, Section},
    visit::{Visit, Visitor},
    words::{Amount, Prose},
};

const FORMATS: [(&str, &str); 3] = [
    ("markdown", "Markdown"),
    ("xml", "XML"),
    ("tagged", "Tagged"),
];

#[derive(Deserialize)]
struct Asked {
    #[serde(default)]
    format: PromptFormat,
    budget: Option<usize>,
    /// The cost alone, for the catalog.
    #[serde(default)]
    brief: bool,
}

#[derive(Template)]
#[template(path = "prompt.html")]
struct Page<'a> {
    visit: &'a Visit,
    prompt: Prompt,
    formats: Vec<Choice>,
    budget: Option<usize>,
}

#[derive(Template)]
#[template(
    source = "<strong>{{ tokens.grouped() }}</strong> tokens",
    ext = "html"
)]
struct Cost {
    tokens: usize,
}

pub(crate) async fn show(visit: Visitor) -> Result {
    let Asked {
        format,
        budget,
        brief,
    } = visit.query()?;
    let options = PromptOptions {
        format,
        budget,
        tag: None,
        q: None,
    };
    let prompt = visit.api.prompt(&visit.viewpoint(None), &options).await?;
    if brief {
        return frame::fragment(Cost {
            tokens: prompt.tokens,
        });
    }
    let format = serde_json::to_value(format).unwrap_or_default();
    let formats = choices(FORMATS, format.as_str());
    visit.page(
        Section::Catalog,
        "Prompt block",
        Page {
            visit: &visit,
            prompt,
            formats,
            budget,
        },
    )
}
