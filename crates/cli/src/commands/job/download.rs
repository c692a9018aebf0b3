//! Saving a job's outputs. Their paths are [`SkillPath`]s, so none can leave the folder by name.
//!
//! [`SkillPath`]: skillyard_skill::SkillPath

use std::{
    io::{ErrorKind, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result};
use indicatif::ProgressBar;
use sha2::{Digest as _, Sha256};
use skillyard_api::{Job, JobOutput};
use skillyard_client::{Chunks, Jobs};
use skillyard_skill::Digest;

use super::{command, interrupted};
use crate::{
    Exit,
    error::Failure,
    printer::Printer,
    text::{count, some_of},
};

/// As [`save_all`], until Ctrl-C, and says what it did.
pub(super) async fn all(
    jobs: &Jobs,
    job: &Job,
    dir: &Path,
    force: bool,
    printer: &Printer,
) -> Result<()> {
    tokio::select! {
        saved = save_all(jobs, job, dir, force, printer) => saved?,
        // Dropping the download removes its temporary file.
        () = interrupted() => {
            let stopped = Failure::new("interrupted", "the download was stopped");
            return Err(Failure { exit: Exit::INTERRUPTED, ..stopped }.into());
        }
    }
    printer.note(format_args!(
        "saved {} in {}: {}",
        count(job.outputs.len(), "output"),
        dir.display(),
        some_of(job.outputs.iter().map(|output| &output.path)),
    ));
    Ok(())
}

/// Writes nothing if anything is in the way. A file that is there already is not fetched again.
pub(crate) async fn save_all(
    jobs: &Jobs,
    job: &Job,
    dir: &Path,
    force: bool,
    printer: &Printer,
) -> Result<()> {
    if job.outputs.is_empty() {
        let message = format!("job {} has no outputs; its state is {}", job.id, job.state);
        let hint = format!("See {}", command("show", job));
        return Err(Failure::new("no_outputs", message).hint(hint).into());
    }
    let mut missing = Vec::new();
    for output in &job.outputs {
        missing.extend(destination(dir, output, force)?.map(|path| (output, path)));
    }
    let total = (missing.iter()).fold(0, |sum, (output, _)| output.size.saturating_add(sum));
    let bar = printer.progress("Downloading", total);
    for (output, path) in missing {
        let stream = jobs.output(&job.id, &output.path).await?;
        let saved = save(stream, output, &path, force, &bar).await;
        saved.with_context(|| format!("cannot save {}", path.display()))?;
    }
    Ok(())
}

/// Where to write it, unless it is there already.
fn destination(dir: &Path, output: &JobOutput, force: bool) -> Result<Option<PathBuf>> {
    let whole: PathBuf = dir.join(output.path.segments().collect::<PathBuf>());
    let mut path = dir.to_owned();
    for segment in output.path.segments() {
        path.push(segment);
        let found = match fs_err::symlink_metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => break,
            found => found?,
        };
        let in_the_way = |what| Failure::new("exists", format!("{} {what}", path.display()));
        let is_last = path == whole;
        if found.is_symlink() {
            return Err(in_the_way("is a link, and nothing is written through one").into());
        } else if found.is_dir() == is_last {
            return Err(in_the_way("is in the way").into());
        } else if is_last {
            if found.is_file() && found.len() == output.size && hash(&path)? == output.sha256 {
                return Ok(None);
            } else if !force {
                let hint = "Replace it with `--force`, or name another folder";
                return Err(in_the_way("exists, and differs").hint(hint).into());
            }
        }
    }
    Ok(Some(whole))
}

fn hash(path: &Path) -> Result<Digest> {
    let (mut file, mut hasher) = (fs_err::File::open(path)?, Sha256::new());
    let mut buffer = vec![0; 256 << 10];
    while let read @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..read]);
    }
    Ok(Digest::from_bytes(hasher.finalize().into()))
}

/// The file appears whole and checked, or not at all.
async fn save(
    mut stream: Chunks,
    output: &JobOutput,
    path: &Path,
    force: bool,
    bar: &ProgressBar,
) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs_err::create_dir_all(folder)?;
    // Made so, it has the permissions of any new file, where a temporary one is private.
    let create = |path: &Path| std::fs::File::create_new(path);
    let mut staged = tempfile::Builder::new().make_in(folder, create)?;
    let (mut hasher, mut size) = (Sha256::new(), 0);
    while size <= output.size
        && let Some(chunk) = stream.chunk().await?
    {
        hasher.update(&chunk);
        staged.write_all(&chunk)?;
        size += chunk.len() as u64;
        bar.inc(chunk.len() as u64);
    }
    if Digest::from_bytes(hasher.finalize().into()) != output.sha256 {
        return Err(Failure::new("wrong_hash", "it arrived with the wrong hash").into());
    }
    staged.as_file().sync_all()?;
    if force {
        staged.persist(path)?;
    } else {
        staged.persist_noclobber(path)?;
    }
    Ok(())
}
