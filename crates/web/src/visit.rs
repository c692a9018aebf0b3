//! One request of a person who is signed in.

use std::{rc::Rc, sync::OnceLock};

use actix_web::{
    HttpRequest,
    web::{Data, ReqData},
};
use serde::de::DeserializeOwned;
use skillyard_api::Viewpoint;
use skillyard_client::{Client, Credential};
use skillyard_domain::{ProjectId, Scope, ScopeId, UserId, policy::Action};
use skillyard_page::{Session, root};
use skillyard_platform::{ApiError, Platform};

use crate::{error::Result, fields, notice::Notice};

/// Remembers the project last seen, for the pages whose address names none.
pub(crate) const PROJECT_COOKIE: &str = "skillyard_project";
const USER_AGENT: &str = concat!("skillyard-web/", env!("CARGO_PKG_VERSION"));

pub(crate) type Visitor = ReqData<Rc<Visit>>;

pub(crate) struct Visit {
    pub platform: Data<Platform>,
    pub session: Session,
    /// The API, as this person. Pages read and change everything through it.
    pub api: Client,
    pub project: Option<ProjectId>,
    /// What the form before this page has to tell.
    pub notice: Option<Notice>,
    pub raw_query: String,
    form: String,
}

/// The connections to the API, which every visitor shares.
#[derive(Default)]
pub(crate) struct Pool(OnceLock<Client>);

impl Pool {
    fn shared(&self, platform: &Platform) -> Result<&Client> {
        if let Some(client) = self.0.get() {
            return Ok(client);
        }
        let address = platform.internal_url.clone().try_into();
        let address = address.map_err(ApiError::internal)?;
        let client = Client::new(address, Credential::Anonymous, USER_AGENT)?;
        Ok(self.0.get_or_init(|| client))
    }
}

impl Visit {
    pub fn new(
        platform: &Data<Platform>,
        pool: &Pool,
        session: Session,
        request: &HttpRequest,
        form: String,
    ) -> Result<Self> {
        let pass = Credential::Token(session.pass(platform)?);
        let mut visit = Self {
            platform: Data::clone(platform),
            api: pool.shared(platform)?.with_credential(pass),
            project: None,
            notice: Notice::waiting(platform, &session, request),
            raw_query: request.query_string().to_owned(),
            session,
            form,
        };
        let remembered = request.cookie(PROJECT_COOKIE);
        let wanted = [
            request.match_info().get("project"),
            remembered.as_ref().map(|it| it.value()),
        ];
        let visible = visit.projects();
        let mut wanted = wanted.into_iter().flatten();
        let known = wanted.find_map(|id| visible.iter().find(|own| own.as_str() == id));
        visit.project = known.or(visible.first()).cloned();
        Ok(visit)
    }

    /// A project that is hidden is absent, in the API's words.
    pub fn require_project_of(&self, request: &HttpRequest) -> Result<()> {
        match request.match_info().get("project") {
            Some(id) if self.project.as_ref().is_none_or(|own| own.as_str() != id) => {
                Err(ApiError::no_such("project", id).into())
            }
            _ => Ok(()),
        }
    }

    pub fn query<T: DeserializeOwned>(&self) -> Result<T> {
        fields::parse(&self.raw_query)
    }

    pub fn form<T: DeserializeOwned>(&self) -> Result<T> {
        fields::parse(&self.form)
    }

    pub fn root(&self) -> &str {
        root(&self.platform)
    }

    /// The registry's address, as a client is told it.
    pub fn public_url(&self) -> &str {
        self.platform.public_base()
    }

    pub fn user(&self) -> &UserId {
        self.session.proof.user()
    }

    pub fn projects(&self) -> Vec<ProjectId> {
        let all = self.session.proof.access().projects();
        all.filter(|&id| self.may(Action::Read(&ScopeId::Project(id.clone()))))
            .cloned()
            .collect()
    }

    /// The scopes that a person works with in the present project.
    pub fn scopes(&self) -> Vec<Scope> {
        let access = self.session.proof.access();
        let agents = access
            .agents()
            .filter(|(_, owner)| Some(*owner) == self.project.as_ref());
        (self.project.clone().map(Scope::Project).into_iter())
            .chain([Scope::Personal, Scope::Org])
            .chain(agents.map(|(agent, _)| Scope::Agent(agent.clone())))
            .chain(access.mirrors().cloned().map(Scope::Mirror))
            .chain([Scope::Builtin])
            .filter(|scope| self.may_in(scope, |scope| Action::Read(scope)))
            .collect()
    }

    /// The present project's view, with `scope` in it.
    pub fn viewpoint(&self, scope: Option<&Scope>) -> Viewpoint {
        Viewpoint {
            project: self.project.clone(),
            agent: match scope {
                Some(Scope::Agent(agent)) => Some(agent.clone()),
                _ => None,
            },
            ..Viewpoint::default()
        }
    }
}
