//! `skillyard export`

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result};
use serde_json::json;
use skillyard_archive::Verified;
use skillyard_domain::Scope;
use skillyard_signing::Fingerprint;
use tempfile::NamedTempFile;

use crate::{Exit, context::Context, error::Failure, printer::Printer, text::count};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The archive, a .tar.zst
    file: PathBuf,

    /// What to export [default: where a push would go]
    #[arg(long, conflicts_with = "tenant")]
    scope: Option<Scope>,

    /// Export every scope, everyone's personal one included
    #[arg(long)]
    tenant: bool,

    /// Check an archive that exists, with no server
    #[arg(long, conflicts_with_all = ["scope", "tenant"])]
    verify: bool,

    /// Require that this key, or one that it handed over to, signed the archive
    #[arg(long, value_name = "FINGERPRINT")]
    key: Option<Fingerprint>,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let (path, key) = (&args.file, args.key);
    if args.verify {
        describe(&ctx.printer, "Verified", path, &verify(path, key)?);
        return Ok(Exit::Success);
    }
    let scope = match args.scope {
        None if !args.tenant => Some(ctx.default_scope()?),
        named => named,
    };
    let unwritable = || format!("cannot write {}", path.display());
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
    let mut staged =
        NamedTempFile::new_in(folder.unwrap_or(Path::new("."))).with_context(unwritable)?;
    let mut export = ctx.client()?.export(scope.as_ref()).await?;
    while let Some(chunk) = export.chunk().await? {
        staged.write_all(&chunk).with_context(unwritable)?;
    }
    let verified = verify(staged.path(), key)?;
    staged.as_file().sync_all().with_context(unwritable)?;
    staged.persist(path).with_context(unwritable)?;
    describe(&ctx.printer, "Exported", path, &verified);
    Ok(Exit::Success)
}

/// Reads all of a signed archive.
pub(super) fn verify(path: &Path, key: Option<Fingerprint>) -> Result<Verified> {
    let invalid = |message: String| Failure::new("invalid_archive", message);
    let verified = skillyard_archive::read(fs_err::File::open(path)?, u64::MAX, |_, _| Ok(()))
        .map_err(|error| invalid(error.to_string()))?;
    let Some(signer) = verified.keys.last() else {
        return Err(invalid("the archive is not signed".to_owned()).into());
    };
    if let Some(key) = key.filter(|key| !verified.keys.contains(key)) {
        let message =
            format!("the archive is signed by {signer}, which does not follow from {key}");
        return Err(invalid(message).into());
    }
    Ok(verified)
}

pub(super) fn describe(printer: &Printer, verb: &str, path: &Path, verified: &Verified) {
    let Verified { index, keys } = verified;
    let scopes: Vec<_> = index.scopes.iter().map(|it| it.scope.to_string()).collect();
    let names: usize = index.scopes.iter().map(|it| it.items.len()).sum();
    let signatures: usize = index.scopes.iter().map(|it| it.signatures.len()).sum();
    let versions = index.versions().count();
    let recalled = index.versions().filter(|it| it.recall.is_some()).count();
    printer.json(&json!({
        "file": path.to_string_lossy(),
        "origin": index.origin,
        "created_at": index.created_at,
        "scopes": scopes,
        "names": names,
        "versions": versions,
        "recalled": recalled,
        "signatures": signatures,
        "keys": keys,
    }));
    let counts = [
        count(scopes.len(), "scope"),
        count(names, "name"),
        count(versions, "version"),
        count(signatures, "signature"),
    ];
    printer.status(
        verb,
        format_args!("{}: {}", path.display(), counts.join(", ")),
    );
    if let Some(signer) = keys.last() {
        printer.line(format_args!("Signed by {signer}"));
    }
    if recalled > 0 {
        let recalled = count(recalled, "recalled version");
        printer.note(format_args!("the files of {recalled} are left out"));
    }
}
