//! What follows every contact with a registry: recalled versions leave this machine, and the
//! registry hears what is left.

mod recall;
mod reporting;
mod state;

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use skillyard_api::Recalled;
use skillyard_domain::TenantId;
use skillyard_installer::{Contact, Item, Report, Target};
use tokio::{task::spawn_blocking, time::error::Elapsed};

use self::state::State;
use crate::{context::Context, error::may_pass};

/// Acts on the contacts in `report`, and adds to it what that removed. `targets` are those of the
/// run, whose locks must have been released. False if a report is worth sending again soon.
pub(crate) async fn settle(ctx: &Context, targets: &BTreeSet<Target>, report: &mut Report) -> bool {
    let mut is_settled = true;
    for contact in merged(mem::take(&mut report.contacts)) {
        is_settled &= settle_with(ctx, contact, targets, report, true).await;
    }
    is_settled
}

/// As [`settle`], with no network.
pub(crate) async fn settle_offline(ctx: &Context, targets: &BTreeSet<Target>, report: &mut Report) {
    for contact in merged(mem::take(&mut report.contacts)) {
        settle_with(ctx, contact, targets, report, false).await;
    }
}

/// The recalls that this machine has heard of.
pub(crate) fn remembered(address: &str, tenant: &TenantId) -> Vec<Recalled> {
    let state = state::store(address, tenant).and_then(|store| store.read::<State>());
    state.unwrap_or_default().recalled
}

/// What this machine has heard from the registries that some items came from.
pub(crate) struct KnownRecalls(Vec<Contact>);

impl KnownRecalls {
    pub fn about<'a>(items: impl IntoIterator<Item = &'a Item>) -> Self {
        let mut contacts = Vec::<Contact>::new();
        for item in items {
            if !contacts.iter().any(|it| it.supplied(item)) {
                contacts.extend(Contact::with_source_of(item).map(|contact| Contact {
                    recalled: remembered(&contact.address, &contact.tenant),
                    ..contact
                }));
            }
        }
        Self(contacts)
    }

    /// Why that version was recalled, if it was.
    pub fn reason(&self, item: &Item) -> Option<&str> {
        let recall = self.0.iter().find_map(|contact| contact.recall_of(item));
        recall.map(|it| it.reason.as_str())
    }
}

fn merged(contacts: Vec<Contact>) -> impl Iterator<Item = Contact> {
    let mut merged = BTreeMap::<_, Contact>::new();
    for contact in contacts {
        let key = (contact.address.clone(), contact.tenant.clone());
        if let Some(first) = merged.get_mut(&key) {
            first.is_partial |= contact.is_partial;
            first.recalled.extend(contact.recalled);
        } else {
            merged.insert(key, contact);
        }
    }
    merged.into_values()
}

async fn settle_with(
    ctx: &Context,
    contact: Contact,
    targets: &BTreeSet<Target>,
    report: &mut Report,
    is_online: bool,
) -> bool {
    // Held throughout, so that a machine's reports arrive in order. With no place to keep its
    // state a machine has no id to report under, but it still gives up what is recalled.
    let store = state::store(&contact.address, &contact.tenant);
    let open = move || store.and_then(|it| Ok((it.lock()?, it.read::<State>()?)));
    let (held, before) = spawn_blocking(open).await.ok().and_then(Result::ok).unzip();
    let before = before.unwrap_or_default();
    let mut state = before.clone();
    targets.iter().for_each(|target| state.include(target));
    recall::forget_lifted(&mut state, &contact, &report.placed);
    recall::learn(&mut state, &contact.recalled);
    recall::sweep(ctx, &contact, &mut state, report, is_online).await;

    if held.is_some() && !state.folders.is_empty() {
        let random = || format!("{:032x}", fastrand::u128(..));
        state.machine.get_or_insert_with(random);
    }
    let mut sent = Ok(Vec::new());
    if is_online && reporting::is_on() {
        sent = reporting::send(ctx, &contact, &mut state, contact.is_partial).await;
        if let Some(heard) = sent.as_ref().ok().filter(|it| !it.is_empty()) {
            recall::learn(&mut state, heard);
            recall::sweep(ctx, &contact, &mut state, report, is_online).await;
            sent = reporting::send(ctx, &contact, &mut state, false).await;
        }
    }
    let recalled = state.recalled.clone();
    recall::announce(
        &Contact {
            recalled,
            ..contact
        },
        report,
    );
    if let Some(held) = held.filter(|_| state != before) {
        // The next run finds the same out again.
        _ = held.update(|stored: &mut State| *stored = state);
    }
    !sent.is_err_and(|error| error.is::<Elapsed>() || may_pass(&error))
}
