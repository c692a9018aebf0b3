//! What a tool is, and the ones that every transport has.

mod edit;
mod jobs;
mod outcome;
mod read;
mod versions;

use std::{
    fmt::Display,
    str::FromStr,
    sync::{Arc, LazyLock},
};

use futures_util::{FutureExt, future::BoxFuture};
use rmcp::{
    handler::server::common::schema_for_type,
    model::{self, CallToolResult, ContentBlock, JsonObject, ToolAnnotations},
    schemars::JsonSchema,
};
use serde::de::DeserializeOwned;
use skillyard_api::MAX_EXCERPT_CHARS;

pub(crate) use self::jobs::JOBS;
use crate::{Error, Result, Session};

pub(crate) static COMMON: LazyLock<[Tool; 9]> = LazyLock::new(|| {
    use Effect::{Adds, Reads};
    [
        Tool::new(
            "search_skills",
            Reads,
            read::search,
            "Find the skills that fit a task, best first. Start here.",
        ),
        Tool::new(
            "load_skill",
            Reads,
            read::load,
            "Load a skill's recipe and the list of its files. `collection:ID` loads a collection's guide.",
        ),
        Tool::new(
            "read_skill_file",
            Reads,
            read::file,
            "Read one file of a skill as text.",
        ),
        Tool::new(
            "list_skills",
            Reads,
            read::list,
            "List skill names and collections, or the members of one collection. To find a skill for a task, use search_skills.",
        ),
        Tool::new(
            "skill_status",
            Reads,
            versions::status,
            "Show which version of a skill is live, what it needs, and whether it can be rolled back.",
        ),
        Tool::new(
            "skill_history",
            Reads,
            versions::history,
            "List a skill's versions and changes, newest first.",
        ),
        Tool::new(
            "rollback_skill_version",
            Adds,
            versions::rollback,
            "Propose making an earlier version live. Nothing changes until a person approves.",
        ),
        Tool::new(
            "edit_skill",
            Adds,
            edit::edit,
            "Propose a change to one file of a skill, or a new skill by writing its SKILL.md. Your edits add up in one proposal, and nothing changes until a person approves it.",
        ),
        Tool::new(
            "report_skill_outcome",
            Adds,
            outcome::report,
            "After using a skill, report whether it worked, so that it can be improved.",
        ),
    ]
});

/// What a tool does to the world, which clients use to decide whether to ask first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// It writes, and loses nothing.
    Adds,
    /// It runs a program, which may do anything.
    Runs,
}

type Run = dyn Fn(Session, JsonObject) -> Result<BoxFuture<'static, Result<String>>> + Send + Sync;

#[derive(Clone)]
pub struct Tool {
    pub(crate) listing: model::Tool,
    run: Arc<Run>,
}

impl Tool {
    pub fn new<A, F>(
        name: &'static str,
        effect: Effect,
        run: impl Fn(Session, A) -> F + Send + Sync + 'static,
        description: &'static str,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        F: Future<Output = Result<String>> + Send + 'static,
    {
        let annotations = ToolAnnotations::new()
            .read_only(effect == Effect::Reads)
            .destructive(effect == Effect::Runs)
            .open_world(effect == Effect::Runs);
        let mut schema = Arc::unwrap_or_clone(schema_for_type::<A>());
        // These would cost tokens in every conversation.
        schema.retain(|key, _| !matches!(key.as_str(), "title" | "$schema"));
        Self {
            listing: model::Tool::new(name, description, schema).annotate(annotations),
            run: Arc::new(move |session, arguments| {
                let arguments = serde_json::from_value(arguments.into()).map_err(Error::refused)?;
                Ok(run(session, arguments).boxed())
            }),
        }
    }

    pub(crate) async fn run(&self, session: Session, arguments: JsonObject) -> Result<String> {
        (self.run)(session, arguments)?.await
    }

    pub(crate) async fn call(&self, session: Session, arguments: JsonObject) -> CallToolResult {
        let answer = self.run(session, arguments).await;
        let result = match answer {
            Ok(_) => CallToolResult::success,
            Err(_) => CallToolResult::error,
        };
        result(vec![ContentBlock::text(for_model(answer))])
    }
}

/// A failure is text too, so that the model reads it.
pub fn for_model(answer: Result<String>) -> String {
    clip(
        answer.unwrap_or_else(|error| error.to_string()),
        MAX_EXCERPT_CHARS,
    )
}

/// At most `limit` characters, the marker included.
fn clip(text: String, limit: usize) -> String {
    const MARKER: &str = "\n… [truncated]";
    if text.chars().count() <= limit {
        return text;
    }
    let kept = text.chars().take(limit - MARKER.chars().count());
    kept.chain(MARKER.chars()).collect()
}

fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T> {
    text.parse().map_err(Error::refused)
}
