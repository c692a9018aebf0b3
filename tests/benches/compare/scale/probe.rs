//! The everyday work whose time should not follow a server's size.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::api::{self, Api};
use crate::cli::Cli;
use crate::generated::Shape;
use crate::measure::{Bench, Samples};
use crate::process::{self, timed};
use crate::report::{megabytes, milliseconds};
use crate::server::{BASE, SCOPE, Server, document_path};

const NAME: &str = "probe";
const READS: usize = 201;
const WRITES: usize = 11;

pub struct Probe {
    admin: Api,
    member: Api,
    author: Cli,
    source: PathBuf,
    edits: usize,
}

impl Probe {
    pub fn new(bench: &Bench, admin: &Api) -> Result<Self> {
        let author = bench.new_user()?;
        let source = author.home.join(NAME);
        Shape::USUAL.write(NAME, &source)?;
        process::output(&mut author.push(admin, &source))?;
        Ok(Self {
            admin: admin.clone(),
            member: admin.add_user("prober", "member")?,
            author,
            source,
            edits: 0,
        })
    }

    /// The times, in milliseconds, and the server's memory.
    pub fn measure(&mut self, server: &Server) -> Result<Vec<(&'static str, String)>> {
        let admin = self.admin.clone();
        let read = |path: &str| Samples::of(READS, || timed(|| admin.fetch(path)));
        let (mut pushes, mut approvals) = (Samples::default(), Samples::default());
        for _ in 0..WRITES {
            let (push, approval) = self.change()?;
            pushes.add(push);
            approvals.add(approval);
        }
        let newcomers = Samples::of(WRITES, || self.push_new())?;
        let rows = [
            ("Read a `SKILL.md`", read(&document_path(NAME))?),
            ("Push an edit, by the command line", pushes),
            ("Approve it", approvals),
            ("Push a new skill", newcomers),
            (
                "Its history",
                read(&format!("{BASE}/{NAME}/versions?limit=10"))?,
            ),
            (
                "A page of the list",
                read(&format!("/api/v1/view/skills?scope={SCOPE}&limit=1"))?,
            ),
            ("A page of the audit log", read("/api/v1/audit?limit=10")?),
        ];
        let mut rows = Vec::from(rows.map(|(work, runs)| (work, milliseconds(runs.median()))));
        let memory = megabytes(server.daemon.resident_bytes()?);
        rows.push(("Resident memory", memory));
        Ok(rows)
    }

    /// The seconds of a member's push and of its approval.
    pub fn change(&mut self) -> Result<(f64, f64)> {
        self.edits += 1;
        fs::write(self.source.join("notes.md"), self.edits.to_string())?;
        let mut push = self.author.push(&self.member, &self.source);
        let mut printed = String::new();
        let pushed = timed(|| process::output(push.arg("--json")).map(|it| printed = it))?;
        let report: serde_json::Value = serde_json::from_str(&printed)?;
        let id = api::text(&report["skills"][0], "proposal_id")?;
        let approval = format!("/api/v1/proposals/{id}/approve");
        Ok((pushed, timed(|| self.admin.post(&approval, json!({})))?))
    }

    /// Its description is compared with all others.
    fn push_new(&mut self) -> Result<f64> {
        self.edits += 1;
        let name = format!("newcomer-{}", self.edits);
        let folder = self.author.home.join(&name);
        Shape::TINY.write(&name, &folder)?;
        timed(|| process::output(&mut self.author.push(&self.admin, &folder)))
    }

    pub fn first_read(&self) -> Result<String> {
        timed(|| self.admin.fetch(&document_path(NAME))).map(milliseconds)
    }
}
