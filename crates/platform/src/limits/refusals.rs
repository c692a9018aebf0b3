//! Refused attempts at a change go to the tenant's log, too slowly to flood it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use actix_web::{dev::ServiceResponse, http::StatusCode};
use moka::sync::Cache;
use skillyard_api::code;
use skillyard_db::{Db, DbErr};
use skillyard_domain::Event;

use super::Buckets;
use crate::{ApiError, Caller, token};

const WINDOW: Duration = Duration::from_secs(300);
const PER_USER: u64 = 30;
const PER_TENANT: u64 = 300;
/// How many users' omitted refusals are remembered.
const COUNTED_USERS: u64 = 10_000;
const MAX_PATH_CHARS: usize = 256;
/// Routes that only read, and are POSTs for the size of the question. A push's plan is not among
/// them: a push that is refused there leaves no other trace.
const READING_POSTS: [&str; 2] = ["/api/v1/bundles", "/git/{repository}/git-upload-pack"];

pub(crate) struct Refusals {
    pub(super) users: Buckets,
    pub(super) tenants: Buckets,
    omitted: Cache<String, Arc<AtomicU64>>,
}

impl Refusals {
    pub(super) fn new() -> Self {
        Self {
            users: Buckets::new("user-refusal", PER_USER, WINDOW),
            tenants: Buckets::new("tenant-refusal", PER_TENANT, WINDOW),
            omitted: Cache::new(COUNTED_USERS),
        }
    }

    /// Logs the answer if it refuses a change. The caller gets it whether or not that works.
    pub async fn record(&self, db: &Db, caller: &Caller, response: &ServiceResponse) {
        let Some(code) = refusal_code(response) else {
            return;
        };
        let user = format!("{}/{}", caller.tenant(), caller.user());
        let omitted = self.omitted.get_with_by_ref(&user, Arc::default);
        if !self.has_room(caller.tenant().as_str(), &user) {
            omitted.fetch_add(1, Ordering::Relaxed);
            return;
        }
        let earlier = omitted.swap(0, Ordering::Relaxed);
        let path = token::redacted_path(response.request().path());
        let event = Event::Refused {
            method: response.request().method().to_string(),
            path: path.chars().take(MAX_PATH_CHARS).collect(),
            status: response.status().as_u16(),
            code: code.to_owned(),
            omitted: earlier,
        };
        if let Err(cause) = append(db, caller, event).await {
            tracing::warn!(%cause, "a refusal was not logged");
            omitted.fetch_add(earlier + 1, Ordering::Relaxed);
        }
    }

    fn has_room(&self, tenant: &str, user: &str) -> bool {
        let now = Instant::now();
        if self.users.take(user, now).is_err() {
            return false;
        }
        let taken = self.tenants.take(tenant, now);
        taken.inspect_err(|_| self.users.give_back(user)).is_ok()
    }
}

async fn append(db: &Db, caller: &Caller, event: Event) -> Result<(), DbErr> {
    let mut write = db.write(caller.tenant(), caller.origin()).await?;
    write.append(event);
    write.commit().await
}

fn refusal_code(response: &ServiceResponse) -> Option<&str> {
    let request = response.request();
    // An unknown method changes nothing, and its name is the caller's own text.
    let changes = matches!(
        request.method().as_str(),
        "POST" | "PUT" | "PATCH" | "DELETE"
    );
    let only_reads = |route: String| READING_POSTS.contains(&&*route);
    if !changes || request.match_pattern().is_some_and(only_reads) {
        return None;
    }
    let error = response.response().error();
    let error = error.and_then(|error| error.as_error::<ApiError>());
    if error.is_some_and(|error| error.involves(code::QUOTA_EXCEEDED)) {
        return Some(code::QUOTA_EXCEEDED);
    }
    let plain = match response.status() {
        StatusCode::FORBIDDEN => code::FORBIDDEN,
        StatusCode::NOT_FOUND => code::NOT_FOUND,
        _ => return None,
    };
    Some(error.map_or(plain, ApiError::code)).filter(|&code| code != code::CONFIRMATION_REQUIRED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_users_together_cannot_flood_a_tenant_or_silence_another() {
        let refusals = Refusals::new();
        let logged = (0..1000).filter(|user| refusals.has_room("a", &format!("a/{user}")));
        assert!((300..400).contains(&logged.count()));
        assert!(refusals.has_room("b", "b/0"));
    }
}
