//! The protocol's methods. `rmcp` marks every result private and not to be cached.

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse,
        GetSkillRequestParams, GetSkillResult, Implementation, JsonObject, ListPromptsResult,
        ListResourcesResult, ListSkillsResult, ListToolsResult, PaginatedRequestParams,
        ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};

use crate::{Error, Session, Tool, tools};

const INSTRUCTIONS: &str = "\
Skillyard holds your team's skills: recipes for particular tasks, some with scripts and references.
Before a specialised task, call search_skills with a short description of it.
Call load_skill on the best match only, and follow it.
Read its other files with read_skill_file when the recipe points to them.
edit_skill and rollback_skill_version only propose: a person approves before anything changes.";

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;
type Answer<T> = Result<T, ErrorData>;

#[derive(Clone)]
pub struct Server {
    session: Session,
    added: Vec<Tool>,
}

impl Server {
    /// `added` are offered beside the tools that every transport has.
    pub fn new(session: Session, added: Vec<Tool>) -> Self {
        Self { session, added }
    }

    /// The tools that are of use to this caller.
    pub async fn listings(&self) -> Vec<rmcp::model::Tool> {
        let tools = self.tools(self.session.can_run_jobs().await);
        tools.map(|tool| tool.listing.clone()).collect()
    }

    /// A tool's whole answer, for a program. For a model, pass it through [`crate::for_model`].
    pub async fn run(&self, name: &str, arguments: JsonObject) -> crate::Result<String> {
        self.tool(name)?.run(self.session.clone(), arguments).await
    }

    fn tool(&self, name: &str) -> crate::Result<&Tool> {
        let tool = self.tools(true).find(|tool| tool.listing.name == name);
        tool.ok_or_else(|| Error::refused(format_args!("there is no tool `{name}`")))
    }

    fn tools(&self, with_jobs: bool) -> impl Iterator<Item = &Tool> {
        let jobs = tools::JOBS.iter().filter(move |_| with_jobs);
        tools::COMMON.iter().chain(&self.added).chain(jobs)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_prompts()
            .enable_resources()
            .enable_tools()
            .enable_skills();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("skillyard", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Page, _: Context) -> Answer<ListToolsResult> {
        Ok(ListToolsResult::with_all_items(self.listings().await))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Answer<CallToolResponse> {
        let tool = self.tool(&request.name)?;
        let call = tool.call(self.session.clone(), request.arguments.unwrap_or_default());
        let result = context.ct.run_until_cancelled(call).await;
        result
            .map(Into::into)
            .ok_or_else(|| ErrorData::internal_error("the call was cancelled", None))
    }

    async fn list_prompts(&self, page: Page, _: Context) -> Answer<ListPromptsResult> {
        Ok(self.session.prompts(page).await?)
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Answer<GetPromptResponse> {
        Ok(self.session.prompt(request).await?.into())
    }

    async fn list_resources(&self, page: Page, _: Context) -> Answer<ListResourcesResult> {
        Ok(self.session.resources(page).await?)
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Answer<ReadResourceResponse> {
        Ok(self.session.resource(&request.uri).await?.into())
    }

    async fn list_skills(&self, page: Page, _: Context) -> Answer<ListSkillsResult> {
        Ok(self.session.entries(page).await?)
    }

    async fn get_skill(
        &self,
        request: GetSkillRequestParams,
        _: Context,
    ) -> Answer<GetSkillResult> {
        Ok(GetSkillResult::new(
            self.session.entry_at(&request.uri).await?,
        ))
    }
}
