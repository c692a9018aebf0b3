//! Placeholder.

pub(super) fn open(
    _: super::Opening<'_>,
) -> skillyard_platform::ApiResult<std::sync::Arc<dyn super::Provider>> {
    Err(skillyard_platform::ApiError::bad_request(
        "this kind is not built yet",
    ))
}
#[derive(Debug, Clone, clap::Args)]
#[group(id = "local-provider")]
pub(crate) struct Settings {}
pub(crate) struct Host {}
impl Host {
    pub fn new(_: &skillyard_platform::Settings, _: &Settings) -> anyhow::Result<Self> {
        Ok(Self {})
    }
}
