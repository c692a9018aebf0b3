//! The client inside another program, with the command line's logins, cache and checks.

mod imports;
mod patience;
mod pins;

use std::path::Path;

use anyhow::Result;
use skillyard_api::{HOST_USER_AGENT, Job, SubmitJob, Viewpoint};
use skillyard_client::{Client, Jobs};
use skillyard_mcp::{Server, Session};

pub(crate) use self::imports::unwritable;
pub use self::{
    imports::Unpacked,
    pins::{PinSource, Pinned, Pinning},
};
use crate::{
    Globals,
    commands::job,
    context::Context,
    machine::Machine,
    script,
    spec::{ScopeArgs, ViewArgs},
};
pub use crate::{
    error::Failure,
    script::{Run as Script, run as run_script},
};

/// One caller of one registry.
pub struct Embedded {
    ctx: Context,
    session: Session,
}

impl Embedded {
    /// What is not given is found as the command line finds it. Sends nothing.
    pub fn new(
        url: Option<String>,
        token: Option<String>,
        from: Option<Viewpoint>,
    ) -> Result<Self> {
        let globals = Globals {
            url: url.or_else(|| std::env::var("SKILLYARD_URL").ok()),
            quiet: true,
            ..Globals::default()
        };
        let ctx = Context::new(&globals).with_token(token.map(|it| it.trim().into()));
        let from = from.map(|from| {
            let scope = ScopeArgs {
                scope: from.scope,
                project: from.project,
                agent: from.agent,
            };
            ViewArgs {
                scope,
                names: from.names,
            }
            .viewpoint(&ctx)
        });
        let from = from.transpose()?.unwrap_or_default();
        let session =
            Session::of_program(HOST_USER_AGENT, ctx.client()?, from).judging(Machine::judge);
        Ok(Self { ctx, session })
    }

    /// With all the rights of the token. A saved login has its person confirm each change.
    pub fn client(&self) -> Result<&Client> {
        self.ctx.client()
    }

    /// With an agent's rights, whatever the token.
    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn tools(&self) -> Server {
        Server::new(self.session.clone(), vec![script::tool()])
    }

    /// Of the session's project, or else the caller's only one.
    pub async fn jobs(&self) -> Result<Jobs> {
        let named = self.session.viewpoint().project.clone();
        Ok(self
            .session
            .client()
            .jobs(job::project(named, &self.ctx).await?))
    }

    /// Each of `uploads` is `PATH[:AS]`, as for `job run --input`.
    pub async fn submit(
        &self,
        mut request: SubmitJob,
        uploads: &[String],
        key: Option<String>,
    ) -> Result<Job> {
        let (jobs, printer) = (self.jobs().await?, &self.ctx.printer);
        let uploaded = job::inputs::upload(uploads, &jobs, printer).await?;
        request.inputs.extend(uploaded);
        job::submit::submit(&jobs, &request, key, printer).await
    }

    pub async fn save_outputs(&self, job: &Job, dir: &Path, force: bool) -> Result<()> {
        job::download::save_all(&self.jobs().await?, job, dir, force, &self.ctx.printer).await
    }
}
