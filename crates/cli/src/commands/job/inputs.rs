//! From `--input PATH[:AS]` to uploaded files.

use std::{
    collections::BTreeMap,
    fs::Metadata,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context as _, Result};
use futures_util::{StreamExt, TryStreamExt, stream};
use skillyard_api::{InputContent, JobInput};
use skillyard_client::Jobs;
use skillyard_skill::SkillPath;

use crate::{error::Failure, printer::Printer};

const MAX_FILES: usize = 1000;
const UPLOADS_AT_ONCE: usize = 4;

/// The files to send, by their path in the job's folder.
type Found = BTreeMap<SkillPath, (PathBuf, Metadata)>;

pub(crate) async fn upload(
    arguments: &[String],
    jobs: &Jobs,
    printer: &Printer,
) -> Result<Vec<JobInput>> {
    let mut found = Found::new();
    for argument in arguments {
        let (source, name) = split(argument);
        collect(
            source,
            fs_err::metadata(source)?,
            &name,
            &mut found,
            printer,
        )?;
    }
    let total = found.values().map(|(_, metadata)| metadata.len()).sum();
    let bar = &printer.progress("Uploading", total);
    let uploads = stream::iter(found).map(|(path, (source, metadata))| async move {
        let uploaded = jobs.upload(&source).await;
        let uploaded = uploaded.with_context(|| format!("cannot upload {}", source.display()))?;
        bar.inc(uploaded.size);
        anyhow::Ok(JobInput {
            path,
            executable: is_executable(&metadata),
            content: InputContent::Upload(uploaded.id),
        })
    });
    uploads.buffered(UPLOADS_AT_ONCE).try_collect().await
}

/// Without `AS`, a path below the working folder keeps its place, and any other its last name.
fn split(argument: &str) -> (&Path, PathBuf) {
    let whole = Path::new(argument);
    if let Some((source, name)) = argument.rsplit_once(':')
        && !whole.exists()
    {
        return (Path::new(source), name.into());
    }
    let is_below = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if whole.components().all(is_below) {
        return (whole, whole.into());
    }
    (whole, whole.file_name().unwrap_or_default().into())
}

fn collect(
    source: &Path,
    metadata: Metadata,
    name: &Path,
    found: &mut Found,
    printer: &Printer,
) -> Result<()> {
    if metadata.is_dir() {
        for entry in fs_err::read_dir(source)? {
            let entry = entry?;
            // A link could lead to what nobody meant to send, and this does not follow one.
            let (metadata, file_name) = (entry.metadata()?, entry.file_name());
            if !metadata.is_dir() && !metadata.is_file() {
                let path = entry.path();
                printer.warn(format_args!(
                    "left out {}: not a plain file",
                    path.display()
                ));
            } else if file_name != ".git" {
                collect(
                    &entry.path(),
                    metadata,
                    &name.join(file_name),
                    found,
                    printer,
                )?;
            }
        }
        return Ok(());
    }
    let refusal = |why: &str| Failure::usage(format!("cannot send {}: {why}", source.display()));
    if !metadata.is_file() {
        return Err(refusal("it is not a file or a folder").into());
    }
    let parts = name.iter().filter(|part| *part != ".");
    let parts: Option<Vec<_>> = parts.map(|part| part.to_str()).collect();
    let name = parts.ok_or_else(|| refusal("its name is not UTF-8"))?;
    let path: SkillPath = name.join("/").parse().map_err(|error| {
        refusal(&format!("{error}")).hint("Give it another name with `--input PATH:AS`")
    })?;
    if found.len() == MAX_FILES {
        let many = refusal(&format!("a job takes at most {MAX_FILES} files"));
        return Err(many
            .hint("Send an archive, and unpack it in the job")
            .into());
    }
    match found.insert(path.clone(), (source.into(), metadata)) {
        Some((other, _)) if other != source => {
            Err(refusal(&format!("{} is `{path}` too", other.display())).into())
        }
        _ => Ok(()),
    }
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}
