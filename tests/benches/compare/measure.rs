//! What every part of the benchmark starts from.

use std::path::PathBuf;

use anyhow::Result;

use crate::backend::Backend;
use crate::cli::Cli;
use crate::corpus::Corpus;
use crate::process::{self, fresh_folder};
use crate::server::Server;
use crate::tarball::Tarball;

pub const READ_SECONDS: u32 = 3;

pub const EVERYTHING: &[&str] = &["--all", "--with-collections"];

/// One figure from each run.
#[derive(Default)]
pub struct Samples(Vec<f64>);

impl Samples {
    pub fn of(runs: usize, mut run: impl FnMut() -> Result<f64>) -> Result<Self> {
        let mut samples = Self::default();
        for _ in 0..runs {
            samples.add(run()?);
        }
        Ok(samples)
    }

    pub fn add(&mut self, sample: f64) {
        self.0
            .insert(self.0.partition_point(|&other| other < sample), sample);
    }

    pub fn median(&self) -> f64 {
        self.0[self.0.len() / 2]
    }

    pub fn range(&self) -> (f64, f64) {
        (self.0[0], self.0[self.0.len() - 1])
    }
}

/// In seconds.
#[derive(Default)]
pub struct Installs {
    pub all: Samples,
    pub one: Samples,
    pub tar: Samples,
}

pub struct Bench {
    pub binary: PathBuf,
    pub scratch: PathBuf,
    pub corpus: Corpus,
}

impl Bench {
    pub fn new_user(&self) -> Result<Cli> {
        Cli::new(&self.binary, &self.scratch)
    }

    /// A new server with the embedded database, which holds the corpus.
    pub fn loaded_server(&self) -> Result<Server> {
        let server = Server::start(&self.binary, Backend::Embedded, &self.scratch)?;
        process::output(&mut self.new_user()?.push(&server.api, &self.corpus.folder))?;
        Ok(server)
    }

    /// One run of each.
    pub fn install(&self, server: &Server, tarball: &Tarball, times: &mut Installs) -> Result<()> {
        let folder = fresh_folder(&self.scratch)?;
        times
            .tar
            .add(process::seconds(&mut tarball.extract(&folder))?);
        self.corpus.verify_in(&folder)?;

        let folder = fresh_folder(&self.scratch)?;
        let mut install = self.new_user()?.install(&server.api, EVERYTHING, &folder);
        times.all.add(process::seconds(&mut install)?);
        self.corpus.verify_in(&folder)?;

        let (one, folder) = (self.corpus.median_skill(), fresh_folder(&self.scratch)?);
        let mut install = self.new_user()?.install(&server.api, &[&one.name], &folder);
        times.one.add(process::seconds(&mut install)?);
        one.verify_in(&folder)
    }
}
