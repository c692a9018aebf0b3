//! An OpenAI4S data folder, turned into an archive.
//!
//! The database holds the history. The folders hold what OpenAI4S really serves, which may have
//! been copied in or edited by hand.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    io::{self, Seek, Write},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use anyhow::{Context, Result, ensure};
use skillyard_api::Refused;
use skillyard_archive::{FORMAT, Index, Item, Origin, Piece, Section, Version};
use skillyard_domain::{Cause, Channel, Imported, ItemName, Move, ScopeId, TokenKind, UserId};
use skillyard_skill::{
    DOCUMENT, Digest, Limits, Package, VersionId,
    intake::{self, Found, Options, Report},
};
use tempfile::NamedTempFile;

use super::store::{Event, Installation, Store};
use crate::error::Failure;

const DATABASE: &str = "openai4s.db";
const PERSONAL: &str = "user-skills";
const PROJECTS: &str = "project-skills";

pub(super) struct Converted {
    pub archive: NamedTempFile,
    /// The skills that are not in it.
    pub refused: Vec<Refused>,
}

/// OpenAI4S records no user, so `user` stands for all of them.
pub(super) fn convert(folder: &Path, user: &UserId, limits: Limits) -> Result<Converted> {
    let holds = |name: &&str| folder.join(name).exists();
    if ![DATABASE, PERSONAL, PROJECTS].iter().any(holds) {
        let message = format!("{} is not an OpenAI4S data folder", folder.display());
        let hint = "To publish a folder of skills, use `skillyard push`";
        return Err(Failure::usage(message).hint(hint).into());
    }
    let database = folder.join(DATABASE);
    let store = database.exists().then(|| Store::copy_of(&database));
    let store = (store.transpose()).with_context(|| format!("cannot read {DATABASE}"))?;
    let mut converter = Converter {
        user,
        options: Options {
            limits,
            allow_broken_kernel: true,
            ..Options::default()
        },
        sections: BTreeMap::new(),
        blobs: tempfile::tempfile()?,
        written: HashSet::new(),
    };

    let (mut refused, mut projects) = (Vec::new(), BTreeSet::new());
    let mut note = |name: &str, result: Result<()>| {
        refused.extend(result.err().map(|error| Failure::of(&error).about(name)));
    };
    if let Some(store) = &store {
        projects.extend(store.projects.iter().cloned());
        for installation in &store.installations {
            note(&installation.name, converter.history(store, installation));
            projects.insert(installation.project.clone());
        }
    }
    let folder_of = |id: &String| (Digest::of(id.as_bytes()).to_string(), id.clone());
    let projects: HashMap<_, _> = projects.iter().map(folder_of).collect();
    let mut roots = vec![(folder.join(PERSONAL), Some(""))];
    for root in folders_in(&folder.join(PROJECTS))? {
        let project = root.file_name().and_then(|it| projects.get(it.to_str()?));
        roots.push((root, project.map(String::as_str)));
    }
    for (root, project) in roots {
        for skill in folders_in(&root)? {
            if skill.join(DOCUMENT).exists() {
                let project = project.context("the database does not know its project");
                let added = project.and_then(|project| converter.folder(&skill, project));
                note(&skill.to_string_lossy(), added);
            }
        }
    }
    Ok(Converted {
        archive: converter.finish()?,
        refused,
    })
}

/// OpenAI4S stages its writes in folders whose names begin with a dot.
fn folders_in(root: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let mut folders = BTreeSet::new();
    if root.is_dir() {
        for entry in fs_err::read_dir(root)? {
            let entry = entry?;
            if entry.path().is_dir() && !entry.file_name().to_string_lossy().starts_with('.') {
                folders.insert(entry.path());
            }
        }
    }
    Ok(folders)
}

struct Converter<'a> {
    user: &'a UserId,
    options: Options,
    /// By key within each scope.
    sections: BTreeMap<ScopeId, BTreeMap<String, (Item, Vec<Move>)>>,
    /// The pieces that follow the index, which is known last.
    blobs: std::fs::File,
    written: HashSet<Digest>,
}

impl Converter<'_> {
    fn history(&mut self, store: &Store, installation: &Installation) -> Result<()> {
        let scope = self.scope(&installation.project)?;
        let mut steps = Vec::new();
        for event in &installation.events {
            let read = |id| self.stored(store, id, &installation.slug);
            let found = event.to.as_deref().map(read).transpose()?;
            steps.push((found, event));
        }
        let Some(last) = steps.iter().rev().find_map(|(found, _)| found.as_ref()) else {
            return Ok(());
        };
        let name = ItemName::Skill(last.inspection.name.clone());
        let is_taken = (self.sections.get(&scope)).is_some_and(|it| it.contains_key(&name.key()));
        ensure!(!is_taken, "another skill there has the same portable name");
        for (found, event) in &steps {
            self.record(&scope, &name, found.as_ref().map(|it| &it.package), event)?;
        }
        Ok(())
    }

    fn stored(&self, store: &Store, version: &str, slug: &str) -> Result<Found> {
        let mut files = Vec::new();
        for (path, hash) in store.versions.get(version).into_iter().flatten() {
            let bytes = store.blob(hash);
            let bytes = bytes.with_context(|| format!("`{path}` of {version} is damaged"))?;
            files.push((path.clone(), bytes, false));
        }
        the_skill(intake::read_files(files, slug, &self.options))
    }

    /// Adds a step only if the folder is not what the history leaves live.
    fn folder(&mut self, folder: &Path, project: &str) -> Result<()> {
        let scope = self.scope(project)?;
        let found = the_skill(intake::read_paths(&[folder.to_owned()], &self.options))?;
        let name = ItemName::Skill(found.inspection.name.clone());
        let known = self.sections.get(&scope).and_then(|it| it.get(&name.key()));
        let live = known.and_then(|(item, _)| item.live);
        if live == Some(found.package.manifest().id()) {
            return Ok(());
        }
        let modified = fs_err::metadata(folder.join(DOCUMENT))?.modified()?;
        let event = Event {
            kind: live
                .map_or(Cause::Installed, |_| Cause::Upgraded)
                .to_string(),
            to: None,
            at: (modified.duration_since(UNIX_EPOCH)).map_or(0, |it| it.as_millis() as i64),
            metadata: String::new(),
        };
        self.record(&scope, &name, Some(&found.package), &event)
    }

    fn scope(&self, project: &str) -> Result<ScopeId> {
        Ok(match project {
            "" => ScopeId::Personal(self.user.clone()),
            id => ScopeId::Project(id.parse()?),
        })
    }

    fn record(
        &mut self,
        scope: &ScopeId,
        name: &ItemName,
        package: Option<&Package>,
        event: &Event,
    ) -> Result<()> {
        let cause: Cause = event.kind.parse()?;
        package.map(|it| self.write_blobs(it)).transpose()?;
        // What no person is proven to have written may be a model's work.
        let kind = match event.by_person() {
            true => TokenKind::Human,
            false => TokenKind::Agent,
        };
        let section = self.sections.entry(scope.clone()).or_default();
        let (item, moves) = section.entry(name.key()).or_insert_with(|| {
            let item = Item {
                name: name.clone(),
                live: None,
                generation: 0,
                collection: None,
                versions: Vec::new(),
                tags: BTreeMap::new(),
            };
            (item, Vec::new())
        });
        let to: Option<VersionId> = package.map(|package| package.manifest().id());
        if let Some(files) = package.map(Package::manifest)
            && item.versions.iter().all(|known| known.id != files.id())
        {
            item.versions.push(Version {
                id: files.id(),
                number: item.versions.len() as u32 + 1,
                created_at: event.at,
                author: self.user.clone(),
                author_kind: kind,
                draft: false,
                rolled_back: false,
                git: None,
                mirrored: None,
                recall: None,
                files: Some(files.clone()),
            });
        }
        for version in &mut item.versions {
            if Some(version.id) == to {
                version.rolled_back = false;
                if event.by_person() {
                    version.author_kind = kind;
                }
            } else if Some(version.id) == item.live && cause == Cause::RolledBack {
                version.rolled_back = true;
            }
        }
        item.generation += 1;
        moves.push(Move {
            scope: scope.clone(),
            name: item.name.clone(),
            cause,
            from: std::mem::replace(&mut item.live, to),
            to,
            generation: item.generation,
            collection: None,
            other_name: None,
            proposal_id: None,
            source: None,
            promoted_from: None,
            imported: Some(Imported {
                at: event.at,
                user: self.user.clone(),
                kind,
                channel: Channel::Api,
            }),
        });
        Ok(())
    }

    fn write_blobs(&mut self, package: &Package) -> io::Result<()> {
        let mut piece = Piece::default();
        for (file, bytes) in package.iter() {
            if self.written.insert(file.sha256) {
                piece.add_blob(file.sha256, bytes)?;
            }
        }
        self.blobs.write_all(&piece.compress()?)
    }

    fn finish(mut self) -> Result<NamedTempFile> {
        let section = |(scope, names): (_, BTreeMap<_, _>)| {
            let (items, moves): (_, Vec<Vec<_>>) = names.into_values().unzip();
            Section {
                scope,
                items,
                moves: moves.concat(),
                signatures: Vec::new(),
            }
        };
        let index = serde_json::to_vec(&Index {
            format: FORMAT,
            origin: Origin::Openai4s,
            created_at: UNIX_EPOCH.elapsed()?.as_millis() as i64,
            scopes: self.sections.into_iter().map(section).collect(),
        })?;
        let mut archive = NamedTempFile::new()?;
        archive.write_all(&Piece::opening(&index, None)?.compress()?)?;
        self.blobs.rewind()?;
        io::copy(&mut self.blobs, &mut archive)?;
        archive.write_all(&Piece::closing().compress()?)?;
        Ok(archive)
    }
}

fn the_skill(mut report: Report) -> Result<Found> {
    if let Some(refusal) = report.refused.first() {
        return Err(Failure::new(&refusal.code, refusal.to_string()).into());
    }
    let found = report.skills.pop().filter(|_| report.skills.is_empty());
    found.context("it is not one skill")
}
