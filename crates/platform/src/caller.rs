//! From a token to who is calling.

use std::sync::{Arc, atomic::Ordering};

use actix_web::http::header::{self, HeaderMap};
use base64::{Engine, prelude::BASE64_STANDARD};
use sea_orm::{ColumnTrait, QueryFilter};
use secrecy::{ExposeSecret, SecretString};
use skillyard_api::channel_of;
use skillyard_catalog::{Access, Grant, Snapshot, Token};
use skillyard_db::{TenantTable, entities, now};
use skillyard_domain::{Actor, Channel, Origin, TenantId, Timestamp, TokenForm, TokenKind, UserId};

use crate::{
    ApiError, ApiResult, Platform,
    jwt::{Audience, Presented},
    request::{RequestId, is_git},
    token,
};

/// How exact a token's last-used time is.
const LAST_USED_MILLIS: Timestamp = 60_000;

/// How long a refused token is told of a restore.
const RECENT_RESTORE_MILLIS: Timestamp = 30 * 86_400_000;

/// Someone whose token was in force when their request arrived.
pub struct Caller {
    pub actor: Actor,
    pub token: Arc<Token>,
    channel: Channel,
    pub(crate) snapshot: Snapshot,
    pub(crate) access: Arc<Access>,
}

impl Platform {
    /// For an API token, a page's pass, or a JWT that is meant for the API.
    pub async fn authenticate(&self, secret: &SecretString, channel: Channel) -> ApiResult<Caller> {
        if let Some(cookie) = self.open_pass(secret) {
            return Box::pin(self.authenticate_browser(&cookie)).await;
        }
        match Presented::parse(secret.expose_secret()) {
            Some(jwt) => self.admit_jwt(&jwt, Audience::Api, channel).await,
            None => {
                let grant = |access: &Access| access.grant_by_secret(token::hash(secret));
                self.admit(&token::tenant_of(secret), channel, grant).await
            }
        }
    }

    /// For the cookie of a page.
    pub async fn authenticate_browser(&self, cookie: &str) -> ApiResult<Caller> {
        let jwt = Presented::parse(cookie).ok_or_else(invalid_token)?;
        self.admit_jwt(&jwt, Audience::Browser, Channel::Web).await
    }

    /// The holder of a token who has proved that already, with their rights of this moment.
    pub async fn holder_of(
        &self,
        tenant: &TenantId,
        token_id: &str,
        channel: Channel,
    ) -> ApiResult<Caller> {
        self.admit(tenant, channel, |access| access.grant_by_id(token_id))
            .await
    }

    /// The registry itself, for the sync of a mirror that holds `lease`.
    pub async fn syncing(&self, tenant: &TenantId, lease: &str) -> ApiResult<Caller> {
        self.admit(tenant, Channel::Mirror, |_| Some(Grant::to_sync(lease)))
            .await
    }

    async fn admit_jwt(
        &self,
        jwt: &Presented<'_>,
        audience: Audience,
        channel: Channel,
    ) -> ApiResult<Caller> {
        let grant =
            |access: &Access| access.grant_by_id(&self.verifier.verify(jwt, access, audience)?.sid);
        self.admit(&jwt.tenant, channel, grant).await
    }

    async fn admit(
        &self,
        tenant: &TenantId,
        channel: Channel,
        grant: impl FnOnce(&Access) -> Option<Grant>,
    ) -> ApiResult<Caller> {
        let snapshot = self
            .catalog
            .snapshot(tenant)
            .await?
            .ok_or_else(invalid_token)?;
        let access = snapshot.access().await?;
        let Grant { token, mut actor } = grant(&access).ok_or_else(|| unknown_to(&access))?;
        if access.is_suspended() {
            return Err(suspended());
        }
        if actor.kind != TokenKind::Mirror {
            self.note_use(tenant, &token);
        }
        if channel.is_a_models() && actor.kind != TokenKind::Scim {
            actor.kind = TokenKind::Agent;
        }
        let channel = match (token.form, actor.kind) {
            (TokenForm::Browser, _) => Channel::Web,
            (_, TokenKind::Scim) => Channel::Scim,
            _ => channel,
        };
        Ok(Caller {
            actor,
            token,
            channel,
            snapshot,
            access,
        })
    }

    /// Off the request's path, and at most once a minute for each token and replica.
    fn note_use(&self, tenant: &TenantId, token: &Token) {
        let (at, noted) = (now(), &token.last_used_at);
        let is_due = |before: Timestamp| at - before >= LAST_USED_MILLIS;
        if noted
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |before| {
                is_due(before).then_some(at)
            })
            .is_err()
        {
            return;
        }
        let update = entities::token::Entity::update_in(tenant)
            .col_expr(entities::token::Column::LastUsedAt, at.into())
            .filter(entities::token::Column::Id.eq(&*token.id));
        let db = self.db.clone();
        tokio::spawn(async move {
            if let Err(cause) = update.exec(db.writer()).await {
                tracing::warn!(%cause, "a token's last use was not recorded");
            }
        });
    }

    /// None if the request carries no credentials. Basic is for git alone: a browser sends what it
    /// was once given with every later request, whichever site causes it.
    pub(crate) async fn caller_of(
        &self,
        headers: &HeaderMap,
        path: &str,
    ) -> Option<ApiResult<Caller>> {
        let is_git = is_git(path);
        let credentials = headers
            .get(header::AUTHORIZATION)?
            .to_str()
            .unwrap_or_default();
        let secret = match credentials.split_once(' ') {
            Some((scheme, secret)) if scheme.eq_ignore_ascii_case("bearer") => {
                Some(secret.trim().into())
            }
            Some((scheme, pair)) if is_git && scheme.eq_ignore_ascii_case("basic") => {
                password(pair)
            }
            _ => None,
        };
        let Some(secret) = secret else {
            return Some(Err(missing_token()));
        };
        let program = headers.get(header::USER_AGENT);
        let channel = match program.and_then(|agent| channel_of(agent.as_bytes())) {
            _ if is_git => Channel::Git,
            Some(channel) => channel,
            _ if path.starts_with("/clawhub/") => Channel::ClawHub,
            _ => Channel::Api,
        };
        Some(self.authenticate(&secret, channel).await)
    }
}

impl Caller {
    pub fn tenant(&self) -> &TenantId {
        self.snapshot.tenant()
    }

    pub fn user(&self) -> &UserId {
        &self.actor.user.id
    }

    /// The tenant's users, projects and rules, as they were when the request arrived.
    pub fn access(&self) -> &Access {
        &self.access
    }

    /// The token whose standing counts for what they make: their own or, in a browser that was
    /// signed in with an API token, that one.
    pub fn credential(&self) -> Arc<Token> {
        let parent = self.token.parent.as_deref();
        let parent = parent.filter(|_| self.token.form == TokenForm::Browser);
        let grant = parent.and_then(|id| self.access.grant_by_id(id));
        grant.map_or_else(|| Arc::clone(&self.token), |grant| grant.token)
    }

    /// How the log names them.
    pub fn origin(&self) -> Origin {
        Origin {
            user: self.user().clone(),
            kind: self.actor.kind,
            token_id: (self.actor.kind != TokenKind::Mirror).then(|| self.token.id.to_string()),
            channel: self.channel,
            request_id: RequestId::current().map(|id| id.to_string()),
        }
    }
}

/// Of Basic credentials, whatever their user name.
fn password(encoded: &str) -> Option<SecretString> {
    let pair = BASE64_STANDARD.decode(encoded.trim()).ok()?;
    let (_, password) = str::from_utf8(&pair).ok()?.split_once(':')?;
    Some(password.into())
}

pub(crate) fn missing_token() -> ApiError {
    ApiError::unauthorized("this needs a token, sent as `Authorization: Bearer TOKEN`")
}

pub(crate) fn invalid_token() -> ApiError {
    ApiError::unauthorized("the token is not valid here, or has expired or been revoked")
}

fn unknown_to(access: &Access) -> ApiError {
    match access.restored_at() {
        Some(at) if now() - at < RECENT_RESTORE_MILLIS => ApiError::unauthorized(
            "the token is not valid here; this registry was restored from a backup, so sign in \
             again or ask an administrator for a new token",
        ),
        _ => invalid_token(),
    }
}

pub(crate) fn suspended() -> ApiError {
    ApiError::forbidden("the server's operator has suspended this tenant")
        .with_code(skillyard_api::code::TENANT_SUSPENDED)
}
