//! What the commands that change a target share: naming targets, driving the installer from async
//! code, and saying what happened.

mod described;
mod printing;
mod refresh;
mod targets;

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use anyhow::{Context as _, Result};
pub(crate) use described::{Described, other_version};
use indicatif::ProgressBar;
pub(crate) use printing::{print, print_stopped, refused};
pub(crate) use refresh::{Named, Refresh};
use skillyard_api::BundleRequest;
use skillyard_client::Client;
use skillyard_installer::{
    Contact, Download, Error, Event, Installer, Options, Owner, Report, Target, Trust,
};
use skillyard_sources::Source;
pub(crate) use targets::{AgentParser, TargetArgs};

use crate::{
    context::Context,
    error::Failure,
    memory,
    printer::Printer,
    sources::{self, Obtained},
    text::shell_word,
};

/// `--dry-run` and `--force`, to be flattened into a command's arguments.
#[derive(Debug, Clone, Copy, Default, clap::Args)]
pub(crate) struct Manner {
    /// Say what would happen, and write nothing
    #[arg(long)]
    pub dry_run: bool,

    /// Replace or remove an edited or foreign folder, and keep it as a backup
    #[arg(long)]
    pub force: bool,
}

/// An installer that holds its targets' locks until it is finished.
pub(crate) struct Installing {
    installer: Arc<Mutex<Installer>>,
    dry_run: bool,
    refusals: Report,
}

impl Installing {
    pub async fn open(
        printer: &Printer,
        targets: BTreeSet<Target>,
        manner: Manner,
    ) -> Result<Self> {
        let options = Options {
            targets,
            data_dir: skillyard_installer::data_dir(),
            force: manner.force,
            dry_run: manner.dry_run,
        };
        let notify = observer(printer.clone());
        let installer = blocking(move || Installer::open(options, notify)).await?;
        Ok(Self {
            installer: Arc::new(Mutex::new(installer)),
            dry_run: manner.dry_run,
            refusals: Report::default(),
        })
    }

    /// Runs a step on a blocking thread, so that a download can go on beside it.
    pub async fn with<T: Send + 'static>(
        &mut self,
        step: impl FnOnce(&mut Installer) -> Result<T, Error> + Send + 'static,
    ) -> Result<T> {
        let installer = Arc::clone(&self.installer);
        blocking(move || step(&mut installer.lock().unwrap_or_else(PoisonError::into_inner))).await
    }

    /// Installs what `request` selects from a registry, in one request.
    pub async fn take_from_registry(
        &mut self,
        client: &Client,
        request: BundleRequest,
        owner: Option<Owner>,
    ) -> Result<()> {
        let address = client.address().to_string();
        let trust = trust_in(&address)?.expecting(client.tenant().await?);
        let mut request = self
            .with(move |it| Ok(it.prepare(&address, request)))
            .await?;
        request.have_envelopes = trust.marks(&request.have);
        let stream = match client.bundle(&request).await {
            Err(error) if Failure::of_client(&error).status == Some(404) => {
                let address = client.address().to_string();
                let held =
                    move |it: &mut Installer| Ok(Contact::held_from(&address, it.receipts()));
                let contacts = self.with(held).await?;
                self.refusals.contacts.extend(contacts);
                return Err(error.into());
            }
            answered => answered?,
        };
        self.with(move |it| {
            it.receive(Download::open_trusting(
                &trust,
                &request,
                owner.as_ref(),
                stream,
            )?)
        })
        .await
    }

    pub async fn take_from_source(
        &mut self,
        ctx: &Context,
        source: &Source,
        mut request: BundleRequest,
        owner: Option<Owner>,
    ) -> Result<()> {
        if let Some(client) = sources::registry_client(ctx, source)? {
            let scope = source.registry().and_then(|(_, scope)| scope);
            request.scope = request.scope.or(scope.cloned());
            return self.take_from_registry(&client, request, owner).await;
        }
        // A folder that has no place for a guide passes it over.
        request.with_guides = true;
        let Obtained {
            offers,
            packages,
            refused,
        } = sources::obtain(ctx, source, &request, None, owner.as_ref()).await?;
        refused.into_iter().for_each(|it| self.refusals.refuse(it));
        self.with(move |it| it.place(&offers, |index| Ok(packages[index].clone())))
            .await
    }

    /// Releases the locks, and remembers each folder's generation for a later push.
    pub fn finish(self, printer: &Printer) -> Result<Report> {
        let installer = Arc::into_inner(self.installer).context("an install is still running")?;
        let installer = installer
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let mut report = self.refusals;
        report.absorb(installer.finish());
        if !self.dry_run {
            memory::remember(printer, &report.placed);
        }
        Ok(report)
    }
}

/// The installer reads disks, and may wait for another's lock.
pub(crate) async fn blocking<T: Send + 'static>(
    step: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T> {
    Ok(tokio::task::spawn_blocking(step).await?.map_err(failure)?)
}

/// What this machine knows of the registry at `address`.
pub(crate) fn trust_in(address: &str) -> Result<Trust> {
    Ok(Trust::load(skillyard_installer::data_dir().as_deref(), address).map_err(failure)?)
}

pub(crate) fn failure(error: Error) -> Failure {
    let hint = match &error {
        Error::KeyChanged(change) => Some(format!(
            "If the server's data was wiped or restored, or an admin's `skillyard key` shows the \
             new key, run `skillyard key trust {} --url {}`",
            change.offered,
            shell_word(&change.address)
        )),
        other => other.hint().map(str::to_owned),
    };
    Failure {
        hint,
        ..Failure::new(error.code(), error.to_string())
    }
}

/// Its bar is cleared when it is dropped.
fn observer(printer: Printer) -> impl Fn(Event) {
    let bar = OnceLock::<ProgressBar>::new();
    move |event| match event {
        Event::Waiting(dir) => {
            printer.note(format_args!(
                "waiting for another install into {}",
                dir.display()
            ));
        }
        Event::Rescued { folder, backup } => printer.warn(format_args!(
            "an interrupted install had set `{}` aside; it is kept in `{}`",
            folder.display(),
            backup.display()
        )),
        Event::Progress { done, total } => bar
            .get_or_init(|| printer.progress("Installing", total))
            .set_position(done),
    }
}
