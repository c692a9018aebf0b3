//! Publishing the files that were uploaded, by the way of every other write.

use actix_web::{
    post,
    web::{Data, Json},
};
use bytes::Bytes;
use serde::Deserialize;
use serde_json::{Value, json};
use skillyard_api::{State, Terms};
use skillyard_background as background;
use skillyard_domain::ItemName;
use skillyard_platform::{ApiError, Authorized, rights::Contribute};
use skillyard_skill::{DOCUMENT, Limits, Package, Refusal, intake};
use utoipa::ToSchema;

use super::{
    copy::Installed,
    fingerprint,
    releases::{self, LATEST},
    seen::has_seen,
    staged,
};
use crate::{
    Registry,
    checks::{Checked, inspect},
    error::{Error, Result},
    lookup::Located,
    one_skill::{rules, storing, the_one},
    scanning::Waivers,
};

/// The client's other fields, such as `changelog`, are not kept.
#[derive(Deserialize, ToSchema)]
#[schema(as = ClawHubPublication)]
struct Publication {
    slug: String,
    /// The one after the live version, or `1.0.0` if nothing is live.
    version: String,
    /// Only `latest`.
    #[serde(default)]
    tags: Vec<String>,
    files: Vec<Uploaded>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ClawHubFile)]
struct Uploaded {
    path: String,
    size: u64,
    storage_id: String,
}

/// Store a version and make it live, or propose it.
#[utoipa::path(tag = "clawhub", request_body = Publication, responses((status = 200, body = Object)))]
#[post("/skills")]
pub(super) async fn clawhub_publish(
    proof: Authorized<Contribute>,
    registry: Data<Registry>,
    body: Json<Publication>,
) -> Result<Json<Value>> {
    let limits = registry.limits;
    let files = uploaded(&proof, &body.files, limits).await?;
    let (name, seen) = body.checked()?;
    let waivers = Waivers::load(&proof).await?;
    let (checked, sent) = background::run(move || read(&name, files, limits, &waivers)).await??;
    let name = checked.name().clone();

    let live = match registry.locate(&proof, &name, None).await {
        Err(Error::NotLive { .. }) => None,
        found => Some(found?),
    };
    let (base, expected) = base_of(&registry, &proof, &name, live.as_ref(), &sent, seen).await?;
    let stored = match &base {
        Some(base) => {
            let files = &base.release.skill.content().files;
            Some(
                registry
                    .files(&proof, files.files())
                    .await?
                    .package(files)?,
            )
        }
        None => None,
    };
    let terms = Terms {
        expected_generation: Some(expected),
        propose: false,
    };
    let (request, spool) = background::run(move || {
        let (checked, package) = match base.zip(stored) {
            Some((base, stored)) => restored(&base, &stored, &sent, limits)?,
            None => (checked, sent),
        };
        storing(checked, &package, terms)
    })
    .await??;

    let outcome = registry.publish_one(&proof, spool, request).await?;
    let status = match outcome.state {
        State::Proposed => "pending",
        _ => "published",
    };
    Ok(Json(json!({
        "ok": true,
        "skillId": name.key(),
        "versionId": outcome.version_id,
        "publicationStatus": status,
    })))
}

impl Publication {
    /// The name, and the generation that the client saw.
    fn checked(&self) -> Result<(ItemName, u64), ApiError> {
        if let Some(tag) = self.tags.iter().find(|tag| *tag != LATEST) {
            return Err(ApiError::bad_request(format_args!(
                "a publish here is always `{LATEST}`, and cannot be tagged `{tag}`; leave out --tags"
            )));
        }
        let name = releases::skill_name(&self.slug).ok_or_else(|| {
            ApiError::bad_request(format_args!("`{}` is not a skill's name", self.slug))
        })?;
        let seen = releases::generation_before(&self.version).ok_or_else(|| {
            ApiError::bad_request("this registry numbers versions itself; leave out --version")
        })?;
        Ok((name, seen))
    }
}

async fn uploaded(
    proof: &Authorized<Contribute>,
    files: &[Uploaded],
    limits: Limits,
) -> Result<Vec<(String, Bytes, bool)>> {
    limits.check_sizes(files.iter().map(|file| (file.path.as_str(), file.size)))?;
    let sizes = files.iter().map(|it| (it.storage_id.as_str(), it.size));
    let sizes = sizes.filter(|(id, _)| !id.contains('\0')).collect();
    let held = staged::spend(proof, &sizes).await?;
    let with_bytes = |file: &Uploaded| match held.get(&file.storage_id) {
        Some(bytes) => Ok((file.path.clone(), bytes.clone(), false)),
        None => Err(Error::Api(ApiError::bad_request(format_args!(
            "`{}` was not uploaded here, or its upload has expired; publish again",
            file.path
        )))),
    };
    files.iter().map(with_bytes).collect()
}

fn read(
    name: &ItemName,
    files: Vec<(String, Bytes, bool)>,
    limits: Limits,
    waivers: &Waivers,
) -> Result<(Checked, Package)> {
    let report = intake::read_files(files, name.bare().as_str(), &rules(limits));
    let found = the_one(name, report)?;
    let checked = Checked::new(
        name,
        &found.package,
        &found.inspection,
        false,
        waivers,
        |_| true,
    )?;
    Ok((checked, found.package))
}

/// The version that `sent` is a copy or an edit of, and the generation to publish over.
async fn base_of(
    registry: &Registry,
    proof: &Authorized<Contribute>,
    name: &ItemName,
    live: Option<&Located>,
    sent: &Package,
    seen: u64,
) -> Result<(Option<Installed>, u64)> {
    let recent = releases::recent(registry, proof, name, live).await?;
    let mut copies = Installed::all(registry, proof, recent).await?;
    let fingerprint = fingerprint::of(sent.manifest().files());
    let same = copies.iter().position(|it| it.has_fingerprint(fingerprint));
    let Some(live) = live else {
        return Ok((same.map(|at| copies.swap_remove(at)), seen));
    };
    let generation = live.live.generation;
    let conflict = |message| Err(ApiError::conflict(message).into());
    match same {
        // What is live already, as when a request is retried, conflicts with nothing.
        Some(0) => Ok((copies.into_iter().next(), generation)),
        Some(older) => conflict(format!(
            "these are the files of {}, which is no longer live, and a publish does not bring it back; run `clawhub update`, or `skillyard activate` it",
            copies[older].release.version.version
        )),
        None if seen != generation => conflict(format!(
            "`{name}` has changed: its next version is {}, not {}; run `clawhub update` first",
            releases::after(generation),
            releases::after(seen)
        )),
        None if !has_seen(proof, live).await? => conflict(format!(
            "this would replace {} of `{name}`, which you have not downloaded; set your edit aside, run `clawhub install {} --force`, and make it again there",
            releases::after(generation.saturating_sub(1)),
            live.portable_name()
        )),
        None => Ok((copies.into_iter().next(), seen)),
    }
}

/// The edit keeps the skill's name as it is spelled here, whichever spelling its files declare.
fn restored(
    base: &Installed,
    stored: &Package,
    sent: &Package,
    limits: Limits,
) -> Result<(Checked, Package)> {
    let skill = &base.release.skill;
    let package = base.restore(stored, sent)?;
    limits.check(package.manifest())?;
    let inspection = inspect(&skill.live.name, &package)?;
    let (whole, served) = (
        skill.content().description.trim(),
        skill.strict_description(),
    );
    if inspection.description == served && served != whole && !whole.is_empty() {
        let cause = "has the description as it was cut for this client, so its end would be lost; write a new one, or leave the frontmatter as it was";
        return Err(Refusal::new(DOCUMENT, "description_cut", cause).into());
    }
    let checked = Checked::copy(skill.live.name.clone(), package.manifest(), &inspection)?;
    Ok((checked, package))
}
