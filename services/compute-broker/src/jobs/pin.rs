//! Fetching a job's skill, with what it depends on, through the public API as the caller.

use actix_web::{
    HttpRequest,
    http::{StatusCode, header},
};
use skillyard_api::{BundleRequest, Bundled, PinnedSkill, Refused, channel_of, code};
use skillyard_background as background;
use skillyard_client::{BundleStream, Client, Credential};
use skillyard_domain::{ProjectId, Scope, SkillSpec};
use skillyard_installer::Download;
use skillyard_platform::{ApiError, ApiResult, Platform};
use skillyard_skill::{Package, SkillPath, inspect_skill};

const USER_AGENT: &str = concat!("skillyard-compute-broker/", env!("CARGO_PKG_VERSION"));
/// A skill and its dependencies are held in memory until they are stored.
const MAX_BYTES: u64 = 128 << 20;

/// A version that is laid out for a job.
#[derive(Clone)]
pub(crate) struct JobSkill {
    pub pin: PinnedSkill,
    pub package: Package,
}

/// What the registry listed, and the packages with the named skill first.
pub(crate) type Fetched = (Vec<Bundled>, Vec<JobSkill>);

impl JobSkill {
    pub(super) fn requires_gpu(&self) -> bool {
        // The document alone, so that no kernel is compiled for this.
        let requirements = || {
            let path = SkillPath::document();
            let bytes = self.package.file(path.as_str())?.clone();
            let document = Package::from_files(vec![(path, bytes, false)]).ok()?;
            let inspection = inspect_skill(&document, &self.pin.name.folder()).ok()?;
            Some(inspection.traits.needs.requirements)
        };
        requirements().is_some_and(|all| all.iter().any(|it| it == "gpu"))
    }
}

/// The connections to the API, which every caller shares.
#[derive(Default)]
pub(crate) struct Pinner(std::sync::OnceLock<Client>);

impl Pinner {
    /// A client with the rights of whoever sent `request`.
    pub fn client(&self, platform: &Platform, request: &HttpRequest) -> ApiResult<Client> {
        let shared = match self.0.get() {
            Some(client) => client,
            None => {
                let address = platform.internal_url.as_str().parse();
                let address = address.map_err(ApiError::internal)?;
                let client = Client::new(address, Credential::Anonymous, USER_AGENT);
                let client = client.map_err(ApiError::internal)?;
                self.0.get_or_init(|| client)
            }
        };
        let text = |name| request.headers().get(name)?.to_str().ok();
        let token = text(header::AUTHORIZATION).and_then(|it| it.split_once(' '));
        let token = token.unwrap_or_default().1.trim();
        let client = shared.with_credential(Credential::Token(token.into()));
        // It keeps the rights of an agent, which is all that a model has whatever its token.
        let is_a_models =
            |agent: &&str| channel_of(agent.as_bytes()).is_some_and(|it| it.is_a_models());
        let model = text(header::USER_AGENT).filter(is_a_models);
        Ok(model.map_or(client.clone(), |agent| client.unattended(agent)))
    }
}

/// The skill that `spec` names in the project's view, and those that it depends on.
pub(crate) async fn fetch(
    client: &Client,
    project: &ProjectId,
    spec: &SkillSpec,
) -> ApiResult<Fetched> {
    fetch_all(client, project, vec![spec.clone()], None).await
}

/// With `needed_in`, the registry resolves them as the `depends` of a skill in that scope.
pub(crate) async fn fetch_all(
    client: &Client,
    project: &ProjectId,
    specs: Vec<SkillSpec>,
    needed_in: Option<Scope>,
) -> ApiResult<Fetched> {
    if specs.iter().any(|spec| spec.name.is_collection()) {
        return Err(ApiError::bad_request(
            "a job's skill cannot be a collection",
        ));
    }
    let request = BundleRequest {
        project: Some(project.clone()),
        skills: specs.into_iter().map(Into::into).collect(),
        needed_in,
        ..BundleRequest::default()
    };
    let stream = client.bundle(&request).await.map_err(passed_on)?;
    let address = client.address().to_string();
    background::run(move || read(&address, &request, stream)).await?
}

fn read(address: &str, request: &BundleRequest, stream: BundleStream) -> ApiResult<Fetched> {
    let mut download = Download::open(address, request, None, stream).map_err(unavailable)?;
    if let Some(refused) = download.refused().first() {
        return Err(refusal(refused));
    }
    let listed = download.listed().to_vec();
    if listed.iter().map(|it| it.files.total_size()).sum::<u64>() > MAX_BYTES {
        return Err(ApiError::too_large(format_args!(
            "a job's skill and its dependencies may have {MAX_BYTES} bytes together"
        )));
    }
    let mut skills = Vec::new();
    for (index, skill) in listed.iter().enumerate() {
        let package = download.take(index, |_| None).map_err(unavailable)?;
        let pin = PinnedSkill {
            name: skill.name.bare().clone(),
            scope: skill.scope.clone(),
            version_id: skill.version_id,
            number: skill.number,
        };
        let is_dependency = download.offers()[index].is_dependency;
        let at = if is_dependency { skills.len() } else { 0 };
        skills.insert(at, JobSkill { pin, package });
    }
    if skills.is_empty() {
        return Err(unavailable("its bundle was empty"));
    }
    Ok((listed, skills))
}

fn refusal(refused: &Refused) -> ApiError {
    let status = match &*refused.code {
        code::SKILL_NOT_FOUND | code::VERSION_NOT_FOUND | code::NOT_FOUND => StatusCode::NOT_FOUND,
        _ => StatusCode::CONFLICT,
    };
    ApiError::new(status, refused.code.clone(), &refused.message)
}

pub(crate) fn passed_on(error: skillyard_client::Error) -> ApiError {
    let problem = error.problem().and_then(|problem| {
        let status = StatusCode::from_u16(problem.status).ok()?;
        Some(ApiError::new(status, problem.code.clone(), &problem.error))
    });
    problem.unwrap_or_else(|| unavailable(error))
}

fn unavailable(cause: impl std::fmt::Display) -> ApiError {
    ApiError::unavailable("registry", cause)
}
