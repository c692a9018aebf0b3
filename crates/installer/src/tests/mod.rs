//! The installer on real folders, fed by a registry in memory.

mod hostile;
mod recovery;
mod user_files;

use std::collections::BTreeMap;
use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use serde_json::json;
use skillyard_api::stream::Frame;
use skillyard_api::{BundlePart, BundleRequest, Bundled, Held};
use skillyard_domain::Scope;
use skillyard_signing::{Envelope, SigningKey, Statement};
use skillyard_skill::Package;
use tempfile::TempDir;

use crate::{Download, Error, Event, Installer, Options, Outcome, Owner, Report, Target};

const REGISTRY: &str = "https://yard.example";

#[derive(Clone)]
struct Skill {
    listed: Bundled,
    package: Package,
}

fn skill(name: &str, number: u32, files: &[(&str, &str)]) -> Skill {
    let files = files.iter().map(|(path, text)| {
        let bytes = Bytes::copy_from_slice(text.as_bytes());
        (path.parse().unwrap(), bytes, path.ends_with(".sh"))
    });
    let package = Package::from_files(files.collect()).unwrap();
    let listed = Bundled {
        name: name.parse().unwrap(),
        alias: None,
        pin: None,
        depends: Vec::new(),
        delta: None,
        scope: Scope::Personal,
        version_id: package.manifest().id(),
        number,
        generation: number.into(),
        collection: None,
        files: package.manifest().clone(),
        sent: true,
        envelope: None,
    };
    Skill { listed, package }
}

/// Version `number` of a skill in which every file changes with the version.
fn version(name: &str, number: u32) -> Skill {
    let text = format!("{name} {number}");
    skill(name, number, &[("SKILL.md", &text), ("bin/run.sh", &text)])
}

/// An honest answer, as one frame for the list and one for each skill that is sent.
fn frames(skills: &[Skill], have: &[Held]) -> Vec<Bytes> {
    let mut listed = Vec::new();
    let mut parts = Vec::new();
    for skill in skills {
        let is_it = |held: &Held| {
            held.name == skill.listed.name && held.version_id == skill.listed.version_id
        };
        let sent = skill.listed.sent && !have.iter().any(is_it);
        listed.push(Bundled {
            sent,
            ..skill.listed.clone()
        });
        if sent {
            let mut part = Frame::default();
            part.record(&BundlePart::Files).unwrap();
            skill.package.iter().for_each(|(_, bytes)| part.blob(bytes));
            parts.push(part.compress().unwrap());
        }
    }
    let list = list_of(&listed);
    [list].into_iter().chain(parts).collect()
}

fn list_of(skills: &[impl serde::Serialize]) -> Bytes {
    let key = SigningKey::from_seed(&[7; 32]).unwrap();
    let mut skills = json!(skills);
    for skill in skills.as_array_mut().unwrap() {
        let mut said = skill.clone();
        (said["tenant"], said["epoch"]) = (json!("default"), json!(1));
        if said["scope"] == "personal" {
            said["scope"] = json!("personal:admin");
        }
        // What is too malformed to sign is refused before any signature is looked at.
        if let Ok(statement) = serde_json::from_value::<Statement>(said) {
            skill["envelope"] = json!(Envelope::sign(&statement, &key).unwrap());
        }
    }
    let keys = json!({"first": key.public(), "handovers": []});
    record(
        &json!({"tenant": "default", "user": "admin", "keys": keys, "skills": skills, "refused": []}),
    )
}

fn record(record: &impl serde::Serialize) -> Bytes {
    let mut frame = Frame::default();
    frame.record(record).unwrap();
    frame.compress().unwrap()
}

fn everything() -> BundleRequest {
    BundleRequest {
        all: true,
        ..BundleRequest::default()
    }
}

/// A home folder with one target.
struct Home {
    root: TempDir,
    target: Target,
    options: Options,
    registry: &'static str,
}

impl Home {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        let target = Target::new(&root.path().join("skills")).unwrap();
        let options = Options {
            targets: [target.clone()].into(),

            data_dir: Some(root.path().join("data")),
            force: false,
            dry_run: false,
        };
        Self {
            root,
            target,
            options,
            registry: REGISTRY,
        }
    }

    fn with(skills: &[Skill]) -> Self {
        let home = Self::new();
        assert!(home.install(skills).stopped.is_empty());
        home
    }

    fn path(&self, path: &str) -> PathBuf {
        self.target.dir().join(path)
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn open(&self) -> Result<Installer, Error> {
        Installer::open(self.options.clone(), |_| ())
    }

    fn download(&self, request: &BundleRequest, stream: Vec<u8>) -> Result<Download, Error> {
        Download::open(
            self.registry,
            request,
            Some(&Owner::User),
            Cursor::new(stream),
        )
    }

    fn answer(
        &self,
        mut installer: Installer,
        request: BundleRequest,
        stream: impl FnOnce(&[Held]) -> Vec<u8>,
    ) -> Result<Report, Error> {
        let request = installer.prepare(self.registry, request);
        installer.receive(self.download(&request, stream(&request.have))?)?;
        Ok(installer.finish())
    }

    fn feed(&self, request: BundleRequest, stream: &[u8]) -> Result<Report, Error> {
        self.answer(self.open()?, request, |_| stream.to_vec())
    }

    fn install(&self, skills: &[Skill]) -> Report {
        let stream = |have: &[Held]| frames(skills, have).concat();
        self.answer(self.open().unwrap(), everything(), stream)
            .unwrap()
    }

    #[track_caller]
    fn assert_holds(&self, skill: &Skill) {
        let files = skill.package.iter();
        let expected = files.map(|(file, bytes)| (file.path.as_str().into(), bytes.to_vec()));
        assert_eq!(
            tree(&self.path(&skill.listed.name.bare().folder())),
            expected.collect()
        );
    }

    #[track_caller]
    fn assert_no_staging(&self) {
        let outside = fs::read_dir(self.root.path().join("data/staging"));
        assert_eq!(outside.map_or(0, Iterator::count), 0);
        assert_eq!(fs::read_dir(self.target.state_dir()).unwrap().count(), 2);
    }
}

/// The plain files below `dir`.
fn tree(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(dir).unwrap().map(Result::unwrap) {
        let (name, kind) = (PathBuf::from(entry.file_name()), entry.file_type().unwrap());
        if kind.is_dir() {
            let inner = tree(&entry.path()).into_iter();
            files.extend(inner.map(|(path, bytes)| (name.join(path), bytes)));
        } else if kind.is_file() {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

fn outcomes(report: &Report) -> Vec<Outcome> {
    report.placed.iter().map(|placed| placed.outcome).collect()
}

fn codes(report: &Report) -> Vec<&str> {
    report.stopped.iter().map(|it| it.reason.code()).collect()
}
