//! Placeholder.

use utoipa_actix_web::service_config::ServiceConfig;

pub(crate) fn routes(_: &mut ServiceConfig) {}

#[derive(Default)]
pub(crate) struct Scanners {}

/// Starts what runs in the background.
pub(crate) fn start(_: &actix_web::web::Data<crate::Registry>) {}

/// The versions that a tenant's own scanner has not cleared.
pub(crate) struct Holds {}

impl Holds {
    /// Under the tenant's lock. `ids` have never been live in the ledger's scope.
    pub async fn load(
        _: &skillyard_platform::Transaction,
        _: &[skillyard_skill::VersionId],
    ) -> crate::error::Result<Self> {
        Ok(Self {})
    }

    /// The error says what the version waits for.
    pub fn require_clear(&self, _: skillyard_skill::VersionId) -> crate::error::Result<()> {
        Ok(())
    }
}
