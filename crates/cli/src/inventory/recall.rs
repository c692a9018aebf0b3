//! Taking recalled versions off this machine.

use skillyard_api::{BundleRequest, Recalled};
use skillyard_installer::{Cache, Contact, Item, Outcome, Owner, Placed, Receipt, Report, Target};

use super::state::State;
use crate::{
    context::{Context, parse_address},
    error::Failure,
    installing::{Installing, Manner},
    printer::Printer,
};

/// Remembers the recalls that are news, and takes them out of the content cache.
pub(super) fn learn(state: &mut State, heard: &[Recalled]) {
    let cache = Cache::of_user();
    for recalled in heard {
        if !state.recalled.contains(recalled) {
            let is_other =
                |it: &Recalled| it.version_id != recalled.version_id || it.scope != recalled.scope;
            state.recalled.retain(is_other);
            state.recalled.push(recalled.clone());
            // A file that stays is harmless, since the recall is remembered.
            _ = cache.as_ref().map(|it| it.forget(recalled.version_id));
        }
    }
}

/// A recall that is no longer listed may only be out of sight. One whose version the registry
/// serves again was lifted.
pub(super) fn forget_lifted(state: &mut State, contact: &Contact, placed: &[Placed]) {
    state.recalled.retain(|recalled| {
        let is_served = |it: &Placed| {
            it.outcome != Outcome::Removed
                && it.item.files.id() == recalled.version_id
                && contact.supplied(&it.item)
                && (it.item.origin.listing()).is_some_and(|from| from.scope == recalled.scope)
        };
        contact.recalled.contains(recalled) || !placed.iter().any(is_served)
    });
}

/// Removes what is recalled from every folder that holds some.
pub(super) async fn sweep(
    ctx: &Context,
    contact: &Contact,
    state: &mut State,
    report: &mut Report,
    is_online: bool,
) {
    state.look(contact);
    let mut has_swept = false;
    for folder in &mut state.folders {
        if state.recalled.iter().any(|it| folder.holds(it))
            && let Some(target) = folder.target()
        {
            let known = Contact {
                recalled: state.recalled.clone(),
                ..contact.clone()
            };
            match clear(ctx, target, known, is_online).await {
                Ok(done) => report.absorb(done),
                Err(error) => {
                    report.refuse(Failure::of(&error).about(&folder.dir.to_string_lossy()));
                }
            }
            (folder.stamp, has_swept) = (None, true);
        }
    }
    if has_swept {
        state.look(contact);
    }
}

/// What the user installed to follow what is live gets that in its place, or the wish would go
/// with the receipt. A manifest remembers its own.
async fn clear(
    ctx: &Context,
    target: Target,
    known: Contact,
    is_online: bool,
) -> anyhow::Result<Report> {
    let (printer, address) = (&ctx.printer, parse_address(&known.address)?);
    let mut installing = Installing::open(printer, [target].into(), Manner::default()).await?;
    let skills = installing.with(move |it| {
        let follows = |it: &&Receipt| it.owners.contains(&Owner::User) && it.item.pin.is_none();
        let items = it.receipts().filter(follows).map(|it| &it.item);
        let wanted: Vec<_> = items
            .filter(|it| known.recall_of(it).is_some())
            .map(Item::wanted)
            .collect();
        it.remove_recalled(&known).map(|()| wanted)
    });
    let request = BundleRequest {
        skills: skills.await?,
        ..BundleRequest::default()
    };
    if is_online
        && !request.skills.is_empty()
        && let Ok(client) = ctx.client_for(address)
    {
        // The copy is gone either way, which is all that a recall needs.
        _ = installing
            .take_from_registry(&client, request, Some(Owner::User))
            .await;
    }
    let mut report = installing.finish(printer)?;
    report.stopped.retain(|it| it.path.is_some());
    report.contacts.clear();
    Ok(report)
}

/// Says what became of each recalled copy, on stderr and even with `--quiet` or `--json`.
pub(super) fn announce(known: &Contact, report: &Report) {
    let printer = Printer::new(false, false);
    for placed in &report.placed {
        let (gone, verb) = match placed.outcome {
            Outcome::Removed => (Some(&placed.item), "removed"),
            _ => (placed.previous.as_ref(), "replaced"),
        };
        let Some((item, recalled)) = gone.and_then(|it| Some((it, known.recall_of(it)?))) else {
            continue;
        };
        let (name, version, path) = (&item.name, item.version(), placed.path.display());
        let kept = (placed.backup.as_ref())
            .map(|backup| format!(", and your copy is kept in `{}`", backup.display()));
        printer.warn(format_args!(
            "`{name}@{version}` was recalled ({}); `{path}` is {verb}{}",
            recalled.reason,
            kept.unwrap_or_default()
        ));
    }
}
