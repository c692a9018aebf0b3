//! The measurements of one backend.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::backend::Backend;
use crate::cli::Cli;
use crate::corpus::Corpus;
use crate::nginx::Nginx;
use crate::process::{self, fresh_folder};
use crate::server::Server;
use crate::tarball::Tarball;
use crate::wrk::Load;

pub const PUSH_RUNS: usize = 5;
pub const INSTALL_RUNS: usize = 9;
pub const READ_RUNS: usize = 5;
pub const READ_SECONDS: u32 = 3;

pub const EVERYTHING: &[&str] = &["--all", "--with-collections"];

/// One figure from each run.
#[derive(Default)]
pub struct Samples(Vec<f64>);

impl Samples {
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

/// Times are in seconds, reads per second.
#[derive(Default)]
pub struct Figures {
    pub push: Samples,
    pub repeated_push: Samples,
    pub installs: Installs,
    pub reads: Samples,
    pub nginx: Samples,
    pub resident_bytes: u64,
}

pub struct Bench {
    pub binary: PathBuf,
    pub scratch: PathBuf,
    pub corpus: Corpus,
}

impl Bench {
    pub fn run(&self, backend: Backend) -> Result<Figures> {
        let mut figures = Figures::default();

        eprintln!("{}: pushing", backend.title());
        for _ in 1..PUSH_RUNS {
            self.push(backend, &mut figures)?;
        }
        let server = self.push(backend, &mut figures)?;

        eprintln!("{}: installing", backend.title());
        // This warms the server, and gives tar and nginx exactly the tree that an install writes.
        let tree = fresh_folder(&self.scratch)?;
        process::output(&mut self.new_user()?.install(&server, EVERYTHING, &tree))?;
        self.corpus.verify_in(&tree)?;
        let tarball = Tarball::of(&tree, &self.corpus.names(), &self.scratch)?;
        for _ in 0..INSTALL_RUNS {
            self.install(&server, &tarball, &mut figures.installs)?;
        }

        eprintln!("{}: reading", backend.title());
        self.read(&server, &tree, &mut figures)?;

        figures.resident_bytes = server.daemon.resident_bytes()?;
        Ok(figures)
    }

    pub fn new_user(&self) -> Result<Cli> {
        Cli::new(&self.binary, &self.scratch)
    }

    /// A new server with the embedded database, which holds the corpus.
    pub fn loaded_server(&self) -> Result<Server> {
        let server = Server::start(&self.binary, Backend::Embedded, &self.scratch)?;
        process::output(&mut self.new_user()?.push(&server, &self.corpus.folder))?;
        Ok(server)
    }

    /// Each push gets a new server, which has none of the blobs.
    fn push(&self, backend: Backend, figures: &mut Figures) -> Result<Server> {
        let server = Server::start(&self.binary, backend, &self.scratch)?;
        let mut push = self.new_user()?.push(&server, &self.corpus.folder);
        figures.push.add(process::seconds(&mut push)?);
        figures.repeated_push.add(process::seconds(&mut push)?);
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
        let mut install = self.new_user()?.install(server, EVERYTHING, &folder);
        times.all.add(process::seconds(&mut install)?);
        self.corpus.verify_in(&folder)?;

        let (one, folder) = (self.corpus.median_skill(), fresh_folder(&self.scratch)?);
        let mut install = self.new_user()?.install(server, &[&one.name], &folder);
        times.one.add(process::seconds(&mut install)?);
        one.verify_in(&folder)
    }

    fn read(&self, server: &Server, tree: &Path, figures: &mut Figures) -> Result<()> {
        let names = self.corpus.names();
        let nginx = Nginx::serve_documents(tree, &names, &self.scratch)?;
        let load = Load::over(tree, &names, &server.token, &self.scratch)?;
        load.verify(&nginx.url)?;
        load.verify(&server.url)?;
        for _ in 0..READ_RUNS {
            figures
                .nginx
                .add(load.rotation.rate(&nginx.url, READ_SECONDS)?);
            figures
                .reads
                .add(load.rotation.rate(&server.url, READ_SECONDS)?);
        }
        Ok(())
    }
}
