//! What agents report of real runs. Reports are statistics, so they stay out of the event log.

mod insights;
mod report;
mod tables;

use skillyard_catalog::{Entry, View};
use skillyard_domain::QualifiedName;
use skillyard_platform::ApiError;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{error::Result, view::named};

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .service(report::report_outcome)
        .service(insights::show_insights);
}

fn skill<'a>(view: &'a View, name: &QualifiedName) -> Result<Entry<'a>> {
    if name.name.is_collection() {
        return Err(ApiError::bad_request(format_args!("`{name}` is not a skill")).into());
    }
    named(view, name)
}
