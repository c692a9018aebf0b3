//! Placeholder.

#[derive(Debug, Clone, clap::Args)]
#[group(id = "queue")]
pub(crate) struct Settings {}
pub(crate) fn start(_: &actix_web::web::Data<crate::Broker>) {}
pub(crate) struct Queue {}
impl Queue {
    pub fn new(_: &Settings) -> Self {
        Self {}
    }
}
