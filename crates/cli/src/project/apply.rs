//! Making one target hold what was resolved. Nothing here uses the network.

use std::collections::{BTreeMap, BTreeSet};

use skillyard_installer::{Cache, Error, Installer, Item, Offer, Owner, Reason, Receipt};

/// `listed` has the keys of the offers, and of what is to stay as it is.
pub(super) fn apply(
    installer: &mut Installer,
    owner: &Owner,
    mut offers: Vec<Offer>,
    listed: &BTreeSet<String>,
    cache: &Cache,
) -> Result<(), Error> {
    let receipts: BTreeMap<_, _> = (installer.receipts())
        .map(|receipt| (key(&receipt.item), receipt.clone()))
        .collect();
    let is_ours_alone = |it: &&Receipt| it.owners.iter().eq([owner]);
    let mut reassigned = BTreeSet::new();
    for offer in &mut offers {
        offer.owner = Some(owner.clone());
        // The manifest and its lockfile say what comes along.
        (offer.is_dependency, offer.item.alone) = (false, false);
        if let Some(Receipt { item, .. }) = receipts.get(&key(&offer.item)).filter(is_ours_alone) {
            offer.explicit = true;
            if !item.origin.is_same_source(&offer.item.origin)
                || item.name.key() != offer.item.name.key()
            {
                reassigned.insert(key(item));
            }
        }
    }
    // The manifest has given these names to other skills.
    installer.release(owner, |item| reassigned.contains(&key(item)))?;
    installer.survey(|item| listed.contains(&key(item)));
    installer.place(&offers, |index| {
        let package = cache.get(offers[index].item.files.id());
        package.ok_or(Reason::NotSent)
    })?;
    let needed = needed_by_others(&receipts, owner);
    installer.release(owner, |item| {
        !listed.contains(&key(item)) && !needed.contains(&key(item))
    })
}

/// What the skills of the user, and of other manifests, depend on.
fn needed_by_others(receipts: &BTreeMap<String, Receipt>, owner: &Owner) -> BTreeSet<String> {
    let is_others = |it: &&Receipt| it.owners.iter().any(|other| other != owner);
    let mut pending: Vec<_> = receipts.values().filter(is_others).collect();
    let mut needed = BTreeSet::new();
    while let Some(receipt) = pending.pop() {
        for key in &receipt.item.depends {
            if needed.insert(key.clone()) {
                pending.extend(receipts.get(key));
            }
        }
    }
    needed
}

fn key(item: &Item) -> String {
    item.local_name().key()
}
