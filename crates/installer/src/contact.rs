//! What a registry has said of recalls.

use skillyard_api::{Recalled, Refused, code};
use skillyard_domain::TenantId;

use crate::{Item, Receipt};

/// One exchange with a tenant of a registry.
#[derive(Debug, Clone)]
pub struct Contact {
    pub address: String,
    pub tenant: TenantId,
    pub recalled: Vec<Recalled>,
    /// The caller may have lost a scope, whose recalls `recalled` would then leave out.
    pub is_partial: bool,
}

impl Contact {
    /// With the registry that `item` came from, which has said nothing.
    pub fn with_source_of(item: &Item) -> Option<Self> {
        let listing = item.origin.listing()?;
        Some(Self {
            address: listing.address.clone(),
            tenant: listing.tenant.clone(),
            recalled: Vec::new(),
            is_partial: true,
        })
    }

    /// For the registry at `address` when it has refused a whole request, if it supplied any of
    /// `receipts`.
    pub fn held_from<'a>(
        address: &str,
        receipts: impl IntoIterator<Item = &'a Receipt>,
    ) -> Option<Self> {
        let mut items = receipts.into_iter().map(|receipt| &receipt.item);
        Self::with_source_of(items.find(|item| item.origin.source() == address)?)
    }

    pub(crate) fn may_hide_a_scope(refused: &Refused) -> bool {
        [code::NOT_FOUND, code::SKILL_NOT_FOUND].contains(&refused.code.as_str())
    }

    pub fn supplied(&self, item: &Item) -> bool {
        let listing = item.origin.listing();
        listing.is_some_and(|it| it.address == self.address && it.tenant == self.tenant)
    }

    /// A registry recalls only what came from it.
    pub fn recall_of(&self, item: &Item) -> Option<&Recalled> {
        let listing = item.origin.listing().filter(|_| self.supplied(item))?;
        let mut of_scope = self.recalled.iter().filter(|it| it.scope == listing.scope);
        of_scope.find(|it| it.version_id == item.files.id())
    }
}
