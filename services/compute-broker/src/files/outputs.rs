//! Which files a job must leave, and those that it left.

use std::{collections::BTreeMap, fmt::Display, sync::Arc};

use bytes::Bytes;
use futures_util::Stream;
use globset::{GlobBuilder, GlobSet};
use skillyard_api::JobOutput;
use skillyard_db::{Text, insert_new};
use skillyard_skill::{Digest, SkillPath};

use super::{
    FilesError, JobFiles, in_seconds,
    rows::file::{self, Kind},
};

const MAX_GLOBS: usize = 64;
const MAX_GLOB_BYTES: usize = 512;
/// As many as a message can name.
const MAX_SKIPPED: usize = 10;

/// A job's output globs; cheap to clone. `*` stays within a folder, and `**` crosses them.
#[derive(Clone, Default)]
pub(crate) struct Globs(Arc<(Vec<String>, GlobSet)>);

impl Globs {
    pub fn new(patterns: &[String]) -> Result<Self, FilesError> {
        let invalid = FilesError::Invalid;
        if patterns.len() > MAX_GLOBS || patterns.iter().any(|glob| glob.len() > MAX_GLOB_BYTES) {
            return Err(invalid(format!(
                "a job may have {MAX_GLOBS} output globs, of {MAX_GLOB_BYTES} bytes each"
            )));
        }
        let mut set = GlobSet::builder();
        for pattern in patterns {
            let glob = pattern.strip_prefix("./").unwrap_or(pattern);
            let strays = glob.split('/').any(|part| matches!(part, "" | "." | ".."));
            if strays || glob.contains(char::is_control) {
                return Err(invalid(format!(
                    "the output {pattern:?} must name files below the working folder, like \
                     `out.txt` or `results/**`"
                )));
            }
            let glob = GlobBuilder::new(glob).literal_separator(true).build();
            set.add(glob.map_err(|cause| invalid(cause.to_string()))?);
        }
        let set = set.build().map_err(|cause| invalid(cause.to_string()))?;
        Ok(Self(Arc::new((patterns.to_vec(), set))))
    }
}

/// Why a wanted path is not among the outputs.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub(crate) enum Skipped {
    #[error("is a link, and links are not followed")]
    Link,
    #[error("is not a plain file that can be read")]
    Unreadable,
    #[error("has a name that not every system can hold")]
    Name,
}

/// What a job left.
pub(crate) struct Harvest {
    /// In the order of their paths.
    pub outputs: Vec<JobOutput>,
    /// The globs that matched nothing and the wanted paths that were left out, as a sentence. A job
    /// that has one has not succeeded.
    pub problem: Option<String>,
}

impl JobFiles {
    pub fn wants_outputs(&self) -> bool {
        !self.globs.0.0.is_empty()
    }

    /// `path` is from the working folder, with or without `./`.
    pub fn wants(&self, path: &str) -> bool {
        self.globs.0.1.is_match(relative(path))
    }

    /// Stores a wanted file, in place of any earlier copy. If no output may have that name, it notes
    /// that and leaves `bytes` unread. A stream that breaks off must end in an error.
    pub async fn put_output(
        &self,
        path: &str,
        bytes: impl Stream<Item = Result<Bytes, impl Display>>,
    ) -> Result<(), FilesError> {
        let Ok(path) = relative(path).parse::<SkillPath>() else {
            return self.skip_output(path, Skipped::Name).await;
        };
        let (earlier, others): (Vec<_>, Vec<_>) =
            (self.rows(Kind::Output).await?.into_iter()).partition(|row| row.name == path.as_str());
        self.files.check_count("outputs", others.len() + 1)?;
        let held = others.iter().map(|row| row.size as u64).sum();
        let limit = self.files.max_bytes().saturating_sub(held);
        let row = self.owner.new_row(Kind::Output, path.as_str());
        let seconds = self.files.settings.job_retention_s;
        self.files.put(row, bytes, limit, seconds).await?;
        for row in earlier {
            self.files.delete(&row).await?;
        }
        Ok(())
    }

    /// Notes that a wanted path was left out.
    pub async fn skip_output(&self, path: &str, why: Skipped) -> Result<(), FilesError> {
        let shown: String = relative(path).chars().take(200).collect();
        let note = format!("{shown:?} {why}");
        let notes = self.rows(Kind::Skipped).await?;
        if notes.len() < MAX_SKIPPED && notes.iter().all(|row| row.name != note) {
            let row = file::Model {
                sha256: Some(Text(Digest::of(b""))),
                expires_at: in_seconds(self.files.settings.job_retention_s),
                ..self.owner.new_row(Kind::Skipped, &note)
            };
            insert_new(self.files.db.writer(), [row]).await?;
        }
        Ok(())
    }

    /// After `collect`.
    pub async fn harvest(&self) -> Result<Harvest, FilesError> {
        let mut outputs = BTreeMap::new();
        for row in self.rows(Kind::Output).await? {
            if let (Ok(path), Some(Text(sha256))) = (row.name.parse(), row.sha256) {
                let size = row.size as u64;
                outputs.insert(row.name, JobOutput { path, size, sha256 });
            }
        }
        let (patterns, set) = &*self.globs.0;
        let matched: Vec<usize> = outputs.keys().flat_map(|path| set.matches(path)).collect();
        let missing = (patterns.iter().enumerate())
            .filter(|(index, _)| !matched.contains(index))
            .map(|(_, pattern)| format!("no output matches `{pattern}`"));
        let skipped = self.rows(Kind::Skipped).await?.into_iter();
        let problems: Vec<String> = skipped.map(|row| row.name).chain(missing).collect();
        Ok(Harvest {
            outputs: outputs.into_values().collect(),
            problem: (!problems.is_empty()).then(|| problems.join("; ")),
        })
    }

    async fn rows(&self, kind: Kind) -> Result<Vec<file::Model>, FilesError> {
        let rows = self.owner.files(&[kind]);
        Ok(rows.all(self.files.db.reader()).await?)
    }
}

fn relative(path: &str) -> &str {
    path.strip_prefix("./").unwrap_or(path)
}
