//! Search queries, and how well they were answered.

use anyhow::{Context, Result, ensure};
use reqwest::Url;
use serde_json::Value;

use crate::corpus::Corpus;
use crate::setting;

/// About the length of a prompt.
const WORDS: usize = 24;

pub struct Query {
    pub text: String,
    /// The names that answer it.
    relevant: Vec<String>,
}

pub struct Queries {
    pub all: Vec<Query>,
    /// Otherwise they quote the skills, and say nothing of quality.
    pub are_labelled: bool,
}

impl Queries {
    /// From the file that `SKILLYARD_BENCH_QUERIES` names, else from the skills' descriptions.
    pub fn read(corpus: &Corpus) -> Result<Self> {
        let Ok(path) = setting("SKILLYARD_BENCH_QUERIES") else {
            let all = corpus.skills.iter().map(|skill| {
                let words: Vec<_> = skill.description.split(' ').take(WORDS).collect();
                Query {
                    text: words.join(" "),
                    relevant: Vec::new(),
                }
            });
            return Ok(Self {
                all: all.collect(),
                are_labelled: false,
            });
        };
        let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
        let all = text.lines().map(|line| {
            Query::parse(line)
                .with_context(|| format!("{path}: no `query` and `relevant` in {line}"))
        });
        let all = all.collect::<Result<Vec<_>>>()?;
        ensure!(!all.is_empty(), "{path} is empty");
        Ok(Self {
            all,
            are_labelled: true,
        })
    }

    /// The path and query of each request.
    pub fn targets(&self) -> Result<Vec<String>> {
        self.all.iter().map(Query::target).collect()
    }

    /// Hit@1 and Recall@5, given the names that were found for each query.
    pub fn quality(&self, answers: &[Vec<String>]) -> String {
        let percent = |depth| {
            let hits = self.all.iter().zip(answers).filter(|(query, names)| {
                let mut names = names.iter().take(depth);
                names.any(|name| query.relevant.contains(name))
            });
            100.0 * hits.count() as f64 / self.all.len() as f64
        };
        format!("{:.1} and {:.1}", percent(1), percent(5))
    }
}

impl Query {
    fn parse(line: &str) -> Option<Self> {
        let mut row: Value = serde_json::from_str(line).ok()?;
        Some(Self {
            text: row.get("query")?.as_str()?.to_owned(),
            relevant: serde_json::from_value(row.get_mut("relevant")?.take()).ok()?,
        })
    }

    fn target(&self) -> Result<String> {
        let route = "http://localhost/api/v1/view/search?scope=project:lab&limit=5";
        let url = Url::parse_with_params(route, [("q", &self.text)])?;
        Ok(format!(
            "{}?{}",
            url.path(),
            url.query().unwrap_or_default()
        ))
    }
}
