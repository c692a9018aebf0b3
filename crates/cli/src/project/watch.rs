//! Syncing whenever a registry or the manifest changes.

use std::{convert::Infallible, time::Duration};

use anyhow::Result;
use futures_util::future::try_join_all;
use skillyard_api::NoticeKind;
use skillyard_client::Client;
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use super::{Location, Mode, Syncer, Which, files, places::Supplier};
use crate::{
    commands::watch::Backoff,
    error::{Failure, may_pass},
};

const FILE_POLL: Duration = Duration::from_millis(250);
/// Lets the changes of one push, or of several quick ones, share a sync.
const SETTLE: Duration = Duration::from_millis(50);
/// For what no feed tells of: other sources, and a folder that was deleted.
const RESYNC: Duration = Duration::from_secs(15 * 60);

/// Ends only if the first sync fails for good, or a registry turns the token away.
pub(crate) async fn watch(syncer: &Syncer<'_>, which: Which) -> Result<Infallible> {
    let location = which.existing()?;
    let mut is_first = true;
    loop {
        let seen = contents(&location, syncer.mode);
        let clients = match clients(syncer, &location) {
            Err(error) if is_first => return Err(error),
            // The sync meets it too, and says so.
            found => found.unwrap_or_default(),
        };
        let due = Notify::new();
        let followers = clients.iter().map(|client| follow(client, &due));
        tokio::select! {
            Err(error) = try_join_all(followers) => return Err(error),
            edited = keep_synced(syncer, &location, &seen, &due, &mut is_first) => edited?,
        }
    }
}

fn clients(syncer: &Syncer<'_>, location: &Location) -> Result<Vec<Client>> {
    let (project, mut clients) = (location.load()?, Vec::new());
    for source in project.manifest.sources() {
        if syncer.mode != Mode::Offline
            && let Supplier::Registry(address, _) = project.supplier(syncer.ctx, source)?
        {
            clients.push(syncer.ctx.client_for(address)?);
        }
    }
    Ok(clients)
}

/// Returns between two syncs, once the files are no longer as `seen`.
async fn keep_synced(
    syncer: &Syncer<'_>,
    location: &Location,
    seen: &[Option<String>],
    due: &Notify,
    is_first: &mut bool,
) -> Result<()> {
    let (printer, mut backoff) = (&syncer.ctx.printer, Backoff::default());
    loop {
        let attempt = async {
            let _held = location.hold().await?;
            // An editor may save by deleting first, and an empty manifest would remove everything.
            let project = location.load()?;
            anyhow::ensure!(!project.text.is_empty(), "the manifest is missing or empty");
            if *is_first {
                syncer.announce(&project)?;
            }
            syncer.sync(&project).await
        };
        let retries = match attempt.await {
            Ok(synced) => {
                let retries = synced.is_worth_retrying();
                let is_repeat = retries && !synced.is_complete() && !backoff.is_fresh();
                if *is_first || (synced.is_eventful() && !is_repeat) {
                    synced.print(printer);
                }
                retries
            }
            Err(error) if *is_first && !may_pass(&error) => return Err(error),
            Err(error) => {
                if backoff.is_fresh() {
                    Failure::of(&error).print(printer);
                    printer.note("the skills stay as they are; trying again");
                }
                true
            }
        };
        *is_first = false;
        if !retries {
            backoff = Backoff::default();
        }
        let pause = if retries { backoff.next_wait() } else { RESYNC };
        let edited = async {
            while contents(location, syncer.mode) == seen {
                sleep(FILE_POLL).await;
            }
        };
        tokio::select! {
            biased;
            () = edited => return Ok(()),
            _ = timeout(pause, due.notified()) => sleep(SETTLE).await,
        }
    }
}

/// Every connection's greeting asks for a sync, which covers all that came before the stream.
async fn follow(client: &Client, due: &Notify) -> Result<Infallible> {
    let mut backoff = Backoff::default();
    loop {
        let connection = async {
            let mut feed = client.feed(None, None).await?;
            while let Some(event) = feed.next().await? {
                backoff = Backoff::default();
                let kind = event.notice.map(|notice| notice.kind);
                if matches!(
                    kind,
                    None | Some(
                        NoticeKind::PointerMoved
                            | NoticeKind::TagMoved
                            | NoticeKind::VersionRecalled
                            | NoticeKind::RecallLifted
                    )
                ) {
                    due.notify_one();
                }
            }
            anyhow::Ok(())
        };
        match connection.await {
            Err(error) if !may_pass(&error) => return Err(error),
            _ => sleep(backoff.next_wait()).await,
        }
    }
}

fn contents(location: &Location, mode: Mode) -> Vec<Option<String>> {
    let lock = (mode != Mode::Live).then(|| location.lock_path());
    let paths = [location.manifest_path()].into_iter().chain(lock);
    paths.map(|path| files::read(&path).ok()?).collect()
}
