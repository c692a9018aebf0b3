//! One skill on one server, in each of the situations that a feature is timed in.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::blocking::RequestBuilder;
use serde_json::json;

use super::slow_link;
use crate::api::{self, Api};
use crate::backend::Backend;
use crate::cli::Cli;
use crate::generated::Shape;
use crate::measure::Bench;
use crate::python::Python;
use crate::server::{BASE, Server};
use crate::{process, setting};

pub const NAME: &str = "tide_table";
const MANY_VERSIONS: u64 = 5_000;
const S3_DELAY: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Situation {
    Tiny,
    AtTheLimits,
    ManyVersions,
    /// Beside the corpus, on a server that has just started.
    Cold,
    /// The same, on Postgres and a distant S3.
    DistantStore,
}

impl Situation {
    pub const ALL: [(Self, &str); 5] = [
        (Self::Tiny, "Tiny"),
        (Self::AtTheLimits, "At the limits"),
        (Self::ManyVersions, "5,000 versions"),
        (Self::Cold, "Cold start"),
        (Self::DistantStore, "Cold, S3 at 20 ms"),
    ];

    fn is_cold(self) -> bool {
        matches!(self, Self::Cold | Self::DistantStore)
    }

    fn settings(self) -> Result<Vec<(String, String)>> {
        if self != Self::DistantStore {
            return Backend::Embedded.fresh_storage();
        }
        let mut settings = Backend::Team.fresh_storage()?;
        let distant = slow_link::to(&setting("AWS_ENDPOINT")?, S3_DELAY)?;
        settings.push(("AWS_ENDPOINT".to_owned(), distant));
        Ok(settings)
    }
}

pub struct Case<'a> {
    pub bench: &'a Bench,
    pub python: &'a Python,
    pub admin: Api,
    pub member: Api,
    /// The administrator's own command line, which has pushed `source`.
    pub author: Cli,
    pub source: PathBuf,
    server: Server,
    situation: Situation,
    recipe: String,
    edits: u64,
}

impl<'a> Case<'a> {
    pub fn new(bench: &'a Bench, python: &'a Python, situation: Situation) -> Result<Self> {
        let server = Server::start_with(&bench.binary, situation.settings()?, &bench.scratch)?;
        let source = process::fresh_folder(&bench.scratch)?.join(NAME);
        let shape = match situation {
            Situation::AtTheLimits => Shape::AT_THE_LIMITS,
            Situation::Tiny | Situation::ManyVersions => Shape::TINY,
            Situation::Cold | Situation::DistantStore => Shape::USUAL,
        };
        shape.write(NAME, &source)?;
        let mut case = Self {
            bench,
            python,
            admin: server.api.clone(),
            member: server.api.add_user("member", "member")?,
            author: bench.new_user()?,
            recipe: fs::read_to_string(source.join("SKILL.md"))?,
            source,
            server,
            situation,
            edits: 0,
        };
        if situation.is_cold() {
            process::output(&mut case.author.push(&case.admin, &bench.corpus.folder))?;
        }
        if situation == Situation::ManyVersions {
            for _ in 0..MANY_VERSIONS {
                let files = json!({ "SKILL.md": case.edit()?, "kernel.py": "" });
                (case.admin).put(&format!("{BASE}/{NAME}"), json!({ "files": files }))?;
            }
        }
        // Twice, so that there is something to compare and to go back to.
        case.publish_edit()?;
        case.publish_edit()?;
        Ok(case)
    }

    /// Changes a line of the recipe in `source`, and gives the new text.
    pub fn edit(&mut self) -> Result<String> {
        self.edits += 1;
        let text = format!("{}\nRevised {} times.\n", self.recipe, self.edits);
        fs::write(self.source.join("SKILL.md"), &text)?;
        Ok(text)
    }

    pub fn publish_edit(&mut self) -> Result<()> {
        self.edit()?;
        process::output(&mut self.push_as(&self.admin)?).map(drop)
    }

    /// From a new checkout, which no other change can have left behind.
    pub fn push_as(&self, user: &Api) -> Result<Command> {
        Ok(self.bench.new_user()?.push(user, &self.source))
    }

    /// Has the member propose an edit, and gives the proposal's id.
    pub fn propose_edit(&mut self) -> Result<String> {
        self.edit()?;
        let printed = process::output(self.push_as(&self.member)?.arg("--json"))?;
        let report: serde_json::Value = serde_json::from_str(&printed)?;
        Ok(api::text(&report["skills"][0], "proposal_id")?.to_owned())
    }

    pub fn live_number(&self) -> Result<u64> {
        let live = self.admin.get(&format!("{BASE}/{NAME}"))?;
        live["number"].as_u64().context("no `number`")
    }

    /// Comes between a feature's preparations and what is timed.
    pub fn settle(&mut self) -> Result<()> {
        match self.situation.is_cold() {
            true => self.server.restart(),
            false => Ok(()),
        }
    }

    pub fn time_restart(&mut self) -> Result<f64> {
        self.server.daemon.stop("INT");
        process::timed(|| self.server.restart())
    }

    pub fn time_command(&mut self, command: &mut Command) -> Result<f64> {
        self.settle()?;
        process::seconds(command)
    }

    pub fn time_request(&mut self, request: RequestBuilder) -> Result<f64> {
        self.settle()?;
        process::timed(|| api::drain(request))
    }
}
