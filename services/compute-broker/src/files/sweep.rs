//! Deleting what has expired.

pub(crate) fn start(_: &actix_web::web::Data<crate::Broker>) {}
