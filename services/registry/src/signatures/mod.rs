//! Placeholder.

use utoipa_actix_web::service_config::ServiceConfig;

pub(crate) fn routes(_: &mut ServiceConfig) {}

#[derive(Default)]
pub(crate) struct Signer {}

impl crate::Registry {
    /// Signs the moves that make a version live, in the transaction that makes them.
    pub(crate) async fn sign_activations(
        &self,
        _: &mut skillyard_platform::Transaction,
        _: &[skillyard_domain::Move],
    ) -> crate::error::Result<()> {
        Ok(())
    }
}
