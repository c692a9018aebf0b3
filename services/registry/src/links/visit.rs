//! One request through a link: what it may see, and how it is answered.

use actix_web::{
    HttpRequest, HttpResponse,
    http::{StatusCode, header},
    web::Data,
};
use bytes::Bytes;
use sea_orm::{ColumnTrait, QueryFilter};
use secrecy::SecretString;
use serde::Serialize;
use skillyard_api::Viewpoint;
use skillyard_catalog::{Entry, View};
use skillyard_db::TenantTable;
use skillyard_domain::{Channel, ItemName, Level, Names};
use skillyard_platform::{
    ApiError, ApiResult, Authorized, LinkUse, Platform, note_failed_sign_in, rights::Read, token,
};
use skillyard_skill::SkillName;

use super::{
    manage::is_vouched_for,
    table::{Column, Entity},
};
use crate::{Registry, error::Result, lookup::Located};

/// The address is the secret and the body is users' text: a browser is to run nothing, and nobody
/// is to keep or pass on either.
const GUARDS: [(header::HeaderName, &str); 4] = [
    (header::CACHE_CONTROL, "no-store"),
    (header::REFERRER_POLICY, "no-referrer"),
    (
        header::CONTENT_SECURITY_POLICY,
        "sandbox; default-src 'none'",
    ),
    (header::HeaderName::from_static("x-robots-tag"), "noindex"),
];

pub(super) struct Visit {
    pub proof: Authorized<Read>,
    platform: Data<Platform>,
    view: View,
    /// The skill or collection that the address narrows the link to.
    only: Option<ItemName>,
}

impl Visit {
    /// `address` is `SECRET`, `SECRET/NAME` or `SECRET/collection:ID`.
    pub async fn begin(
        platform: Data<Platform>,
        registry: &Registry,
        request: &HttpRequest,
        address: &str,
        purpose: LinkUse,
    ) -> Result<Self> {
        let (secret, only) = address.split_once('/').unzip();
        let Some(proof) = holder(&platform, &secret.unwrap_or(address).into()).await? else {
            note_failed_sign_in(request);
            return Err(ApiError::not_found(
                "there is no such link; it may have expired or been revoked",
            )
            .into());
        };
        platform.admit_link(&proof, purpose)?;

        let from = Viewpoint {
            scope: Some(proof.scope().name()),
            ..Viewpoint::default()
        };
        // Others hold the link, so what its maker has switched for themselves does not count.
        let project = proof.scope().project().cloned().map(Level::Project);
        let levels = [Level::Tenant].into_iter().chain(project);
        let layers = proof.switches().await?.layers(levels);
        let view = registry.view(&proof, &from).await?;
        let view = view.switched(layers, Names::Shadow);

        let offered = |name: &str| {
            let item = name.parse::<ItemName>().ok();
            item.filter(|item| view.first(&item.key()).is_some())
                .ok_or_else(not_offered)
        };
        Ok(Self {
            only: only.map(offered).transpose()?,
            proof,
            platform,
            view,
        })
    }

    /// Every skill at this address.
    pub fn skills(&self) -> Vec<Located> {
        let entries = match &self.only {
            Some(skill @ ItemName::Skill(_)) => Vec::from_iter(self.view.first(&skill.key())),
            _ => self.view.entries().collect(),
        };
        let offered = entries.into_iter().filter(|entry| self.offers(entry));
        offered.map(Located::from).collect()
    }

    pub fn skill(&self, name: &str) -> ApiResult<Located> {
        let name = name.parse::<ItemName>().ok();
        name.and_then(|name| self.view.first(&name.key()))
            .filter(|entry| self.offers(entry))
            .map(Located::from)
            .ok_or_else(not_offered)
    }

    pub fn answer(&self, media_type: &'static str, body: Bytes) -> HttpResponse {
        self.platform.charge_link(&self.proof, body.len());
        let mut response = HttpResponse::Ok();
        for guard in GUARDS {
            response.insert_header(guard);
        }
        response.content_type(media_type).body(body)
    }

    pub fn answer_json(&self, body: &impl Serialize) -> Result<HttpResponse> {
        let body = serde_json::to_vec(body).map_err(ApiError::internal)?;
        Ok(self.answer("application/json", body.into()))
    }

    fn offers(&self, entry: &Entry<'_>) -> bool {
        !entry.live.name.is_collection()
            && match &self.only {
                None => true,
                Some(ItemName::Skill(name)) => entry.key == name.portable(),
                Some(ItemName::Collection(id)) => {
                    entry.collection().map(SkillName::portable) == Some(id.portable())
                }
            }
    }
}

/// None, whatever the reason, unless the link works.
async fn holder(platform: &Platform, secret: &SecretString) -> ApiResult<Option<Authorized<Read>>> {
    let tenant = token::tenant_of(secret);
    let row = Entity::of(&tenant).filter(Column::SecretHash.eq(token::hash(secret).to_string()));
    let Some(row) = row.one(platform.db.reader()).await? else {
        return Ok(None);
    };
    match platform.holder_of(&tenant, &row.id, Channel::Link).await {
        Ok(caller) if is_vouched_for(&caller.actor, &row.scope) => {
            Authorized::of(caller, &row.scope.name()).map(Some)
        }
        Err(error) if error.status() != StatusCode::UNAUTHORIZED => Err(error),
        _ => Ok(None),
    }
}

/// Like every refusal here, it repeats no part of the address.
fn not_offered() -> ApiError {
    ApiError::not_found("this link offers nothing by that name")
}
