//! `skillyard admin backup`, `restore`, `verify`, `gc` and `migrate`: their arguments and their words.

use std::{
    fmt::Display,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use skillyard_blobs::{Store, StoreSettings};
use skillyard_platform::Settings;
use skillyard_upkeep::{self as upkeep, Findings, Header, Terms, Totals};

use crate::admin::let_in;

#[derive(clap::Args)]
#[command(next_help_heading = "The server's settings")]
pub struct Storage {
    #[command(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    store: StoreSettings,
}

#[derive(clap::Args)]
pub struct Backup {
    /// The new file
    file: PathBuf,

    /// Go on though the store has lost some files, which the backup then lists
    #[arg(long)]
    skip_damaged: bool,

    #[command(flatten)]
    pub storage: Storage,
}

#[derive(clap::Args)]
pub struct Restore {
    /// What `admin backup` made
    file: PathBuf,

    /// Discard the registry that is there
    #[arg(long)]
    replace: bool,

    /// Let the backup's tokens, sessions and links work, even those that were revoked since
    #[arg(long)]
    keep_tokens: bool,

    #[command(flatten)]
    pub storage: Storage,
}

#[derive(clap::Args)]
pub struct Verify {
    /// Check that this backup is whole, in place of the registry
    file: Option<PathBuf>,

    #[command(flatten)]
    pub storage: Storage,
}

#[derive(clap::Args)]
pub struct Gc {
    /// Also remove objects that this database has no record of. No other may use this store
    #[arg(long)]
    strays: bool,

    #[command(flatten)]
    pub storage: Storage,
}

impl Storage {
    fn store(&self) -> Result<Store> {
        self.store.open(|| {
            let folder = self.settings.create_data_dir()?.join("blobs");
            // Or a restore would put a team's blobs where no server looks, and verify them there.
            ensure!(
                self.settings.embedded_folder()?.is_some() || folder.try_exists()?,
                "with Postgres, name the servers' store in SKILLYARD_BLOB_URL, such as s3://BUCKET or file://{}",
                folder.display()
            );
            Ok(folder)
        })
    }
}

pub async fn migrate(settings: &Settings, json: bool) -> Result<()> {
    let _held = settings.hold_embedded()?;
    let steps = upkeep::migrate(&settings.connect(true).await?).await?;
    let line = match steps.last() {
        Some(last) => format!("Migrated to {last}"),
        None => "The schema is up to date".to_owned(),
    };
    print(json, &json!({ "steps": steps }), line)
}

pub async fn backup(args: &Backup, json: bool) -> Result<()> {
    let (settings, file) = (&args.storage.settings, &args.file);
    let (db, store) = (settings.connect(false).await?, args.storage.store()?);
    let totals = upkeep::backup(&db, &store, file, args.skip_damaged).await?;
    let line = format!("Backed up {} to {}", contents(&totals), file.display());
    print(json, &json!(totals), line)?;
    warn_of_damage(&totals)?;
    let key = settings.key_file()?;
    let key = key.map_or("SKILLYARD_SECRET_KEY".into(), |it| it.display().to_string());
    say(format_args!(
        "note: a restore also needs {key}, which is not in the backup; keep a copy apart"
    ))
}

pub async fn restore(args: &Restore, json: bool) -> Result<()> {
    let (settings, file) = (&args.storage.settings, &args.file);
    let held = settings.hold_embedded()?;
    let (header, totals) = upkeep::inspect(file)?;
    require_its_key(settings, &header)?;
    warn_of_damage(&totals)?;
    let (store, db) = (args.storage.store()?, settings.connect(true).await?);
    let terms = Terms {
        replace: args.replace,
        keep_tokens: args.keep_tokens,
    };
    let tenants = upkeep::restore(&db, &store, file, terms).await?;
    say(format_args!(
        "Restored {} from {}",
        contents(&totals),
        file.display()
    ))?;
    say(
        "warning: all that followed the backup is undone, recalls, purges and erased tenants too; \
         do those again, then have each tenant run `skillyard key rotate`",
    )?;
    drop(held);

    let mut document = json!({ "taken_at": header.taken_at, "tenants": tenants, "token": null });
    if !args.keep_tokens {
        // The command line is left to `serve`: after a rehearsal it must still reach the original.
        let operator = let_in(settings, &Default::default(), None).await;
        let operator = operator.context(
            "the registry is restored, but has no token yet; get one with `skillyard admin recover`",
        )?;
        let token = operator.secret.expose_secret();
        document["token"] = token.into();
        if !json {
            writeln!(io::stdout(), "{token}")?;
        }
        say(format_args!(
            "note: every earlier token, session and link is off; that new token is {}'s, and is shown only this once",
            operator.user
        ))?;
        if tenants.len() > 1 {
            say(
                "hint: Let each other tenant's administrator in with `skillyard admin recover --tenant ID`",
            )?;
        }
    }
    if json {
        writeln!(io::stdout(), "{document}")?;
    }
    if settings.embedded_folder()?.is_some() && settings.key_file()?.is_none() {
        say("note: start the server with this same SKILLYARD_SECRET_KEY")?;
    }
    let findings = upkeep::verify(&db, &store).await?;
    require_no_faults(&findings)?;
    say(verified(&findings))
}

fn require_its_key(settings: &Settings, header: &Header) -> Result<()> {
    let (tenant, sealed) = &header.sealed_key;
    let cause = match settings.existing_secrets()? {
        Some(secrets) if skillyard_auth::opens_signing_key(&secrets, tenant, sealed) => {
            return Ok(());
        }
        Some(_) => "this is not the secret key of the server that was backed up",
        None => "it needs the secret key of the server that was backed up",
    };
    match settings.key_file()? {
        Some(file) => bail!(
            "nothing was restored, since {cause}; put that key in {}, or in SKILLYARD_SECRET_KEY",
            file.display()
        ),
        None => bail!(
            "nothing was restored, since {cause}; put that key in SKILLYARD_SECRET_KEY (the embedded \
             default keeps its own in its data folder, as `secret-key`)"
        ),
    }
}

pub async fn verify(args: &Verify, json: bool) -> Result<()> {
    if let Some(file) = &args.file {
        return verify_file(file, json);
    }
    let db = args.storage.settings.connect(false).await?;
    let findings = upkeep::verify(&db, &args.storage.store()?).await?;
    require_no_faults(&findings)?;
    print(json, &json!(findings), verified(&findings))
}

fn verify_file(file: &Path, json: bool) -> Result<()> {
    let (header, totals) = upkeep::inspect(file)?;
    warn_of_damage(&totals)?;
    ensure!(
        totals.damage.is_empty(),
        "the backup was made of a damaged store"
    );
    let document =
        json!({ "taken_at": header.taken_at, "rows": totals.rows, "objects": totals.objects });
    print(
        json,
        &document,
        format_args!("The backup is whole, with {}", contents(&totals)),
    )
}

pub async fn gc(args: &Gc, json: bool) -> Result<()> {
    let db = args.storage.settings.connect(false).await?;
    let it = upkeep::gc(&db, &args.storage.store()?, args.strays).await?;
    let line = format!(
        "Removed {} rows and {} objects ({} bytes)",
        it.rows, it.objects, it.bytes
    );
    print(json, &json!(it), line)?;
    if it.strays > 0 {
        say(format_args!(
            "note: left {} objects that this database has no record of; if no other database uses \
             this store, remove them with `--strays`",
            it.strays
        ))?;
    }
    Ok(())
}

fn contents(it: &Totals) -> String {
    format!(
        "{} rows and {} objects ({} bytes)",
        it.rows, it.objects, it.bytes
    )
}

fn verified(it: &Findings) -> String {
    format!(
        "Verified {} events, {} manifests and {} objects ({} bytes)",
        it.events, it.manifests, it.objects, it.bytes
    )
}

fn require_no_faults(findings: &Findings) -> Result<()> {
    for fault in &findings.listed {
        say(format_args!("damage: {fault}"))?;
    }
    ensure!(
        findings.faults == 0,
        "the registry is damaged; faults found: {}",
        findings.faults
    );
    Ok(())
}

fn warn_of_damage(totals: &Totals) -> Result<()> {
    let warn = |damage| {
        say(format_args!(
            "warning: the backup is not complete: {damage}"
        ))
    };
    totals.damage.iter().try_for_each(warn)
}

fn print(json: bool, document: &Value, line: impl Display) -> Result<()> {
    let shown: &dyn Display = if json { document } else { &line };
    Ok(writeln!(io::stdout(), "{shown}")?)
}

fn say(line: impl Display) -> Result<()> {
    Ok(writeln!(io::stderr(), "{line}")?)
}
