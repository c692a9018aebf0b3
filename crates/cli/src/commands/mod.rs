//! One module for each command.

mod activate;
mod add;
mod agent;
mod audit;
mod check;
mod completions;
mod connect;
mod cost;
mod delete;
mod diff;
mod doctor;
mod endpoint;
mod eval;
mod export;
mod git_credential;
mod history;
mod import;
mod insights;
mod install;
mod installed;
mod inventory;
pub(crate) mod job;
#[cfg(unix)]
mod job_pod;
mod key;
mod link;
mod list;
mod login;
mod logout;
mod mcp;
mod member;
mod mirror;
mod new;
mod open;
mod outdated;
mod policy;
mod project;
mod promote;
mod prompt;
mod proposal;
mod provider;
mod purge;
mod push;
mod python;
mod quota;
mod recall;
mod remove;
mod rename;
mod rollback;
mod scanner;
mod search;
mod secret;
mod setup;
mod show;
mod sign_in;
mod status;
mod switch;
mod sync;
mod tag;
mod targets;
mod tenant;
mod token;
mod trust;
mod uninstall;
mod update;
mod user;
mod verify;
pub(crate) mod watch;
mod webhook;
mod whoami;

use crate::{Exit, context::Context};

/// It ends the help, which is too long to find the first steps in.
const FIRST_STEPS: &str = "\
First steps:
  skillyard new NAME         Start a skill
  skillyard push NAME        Publish it
  skillyard install NAME     Give it to an agent
  skillyard proposal list    See what waits for approval
  skillyard COMMAND --help   See a command's options";

// The arguments are opaque to the binary, which only hands a command back to `run`.
#[expect(private_interfaces)]
#[derive(clap::Subcommand, strum::IntoStaticStr)]
#[command(about = None, long_about = None, after_help = FIRST_STEPS)]
#[strum(prefix = "skillyard ", serialize_all = "kebab-case")]
pub enum Command {
    /// Sign in to a registry, and save the login
    Login(login::Args),
    /// Forget the saved login
    Logout,
    /// Show the registry, and who you are there
    Whoami,
    /// Open the web catalog in a browser
    Open(open::Args),
    /// Start a skill in a new folder
    New(new::Args),
    /// Read skills as `push` would, with no server
    Check(check::Args),
    /// Publish every skill and collection found
    Push(push::Args),
    /// Install skills for an agent, or into a folder
    Install(install::Args),
    /// List what is installed, by source
    Installed(installed::Args),
    /// List the installed skills that have a newer version
    Outdated(outdated::Args),
    /// Bring installed skills up to date
    Update(update::Args),
    /// Remove installed skills
    Uninstall(uninstall::Args),
    /// Find edited, missing, shadowed, linked and unreadable skills
    Doctor(doctor::Args),
    /// List the agents that skills can be installed for
    Targets,
    /// Sign in, choose projects and agents, and keep their skills current
    Connect(connect::Args),
    /// Add skills to skillyard.toml, and install them
    Add(add::Args),
    /// Take skills out of skillyard.toml, and uninstall them
    Remove(remove::Args),
    /// Make the targets match skillyard.toml and skillyard.lock
    Sync(sync::Args),
    /// Manage read-only links, for clients that send no token
    Link(link::Args),
    /// Give git the token for a registry, as its credential helper
    GitCredential(git_credential::Args),
    /// List the live skills
    List(list::Args),
    /// Show a skill, or print one of its files
    Show(show::Args),
    /// Find the skills for a task
    Search(search::Args),
    /// Print the block that tells an agent which skills it has
    Prompt(prompt::Args),
    /// Say which skills can run on this machine, and what is missing
    Status(status::Args),
    /// Install what a skill needs on this machine
    Setup(setup::Args),
    /// Show what skills cost in an agent's context, and how often they are used
    Cost(cost::Args),
    /// Serve the view to an agent over MCP, on standard input and output
    Mcp(mcp::Args),
    /// Run Python, with the installed skills importable
    Python(python::Args),
    /// Put a skill back in the view
    Enable(switch::Enable),
    /// Take a skill out of the view, for yourself, a project or the tenant
    Disable(switch::Disable),
    /// List a skill's versions, and who made which live
    History(history::Args),
    /// Compare two versions of a skill
    Diff(diff::Args),
    /// Make a stored version live
    Activate(activate::Args),
    /// Go back to an earlier version, or bring a deleted skill back
    Rollback(rollback::Args),
    /// Move a skill and its history to another name
    Rename(rename::Args),
    /// Take skills out of use; their versions stay
    Delete(delete::Args),
    /// Point a tag at a version, or remove it
    Tag(tag::Args),
    /// Copy an exact version to another scope
    Promote(promote::Args),
    /// Follow sources outside the registry, with review
    Mirror(mirror::Args),
    /// Waive findings, and set up the tenant's own scanner
    Scanner(scanner::Args),
    /// Prove that installed folders are what was approved
    Verify(verify::Args),
    /// Show, rotate or trust the key that signs activations
    Key(key::Args),
    /// Take a version back from every scope and machine
    Recall(recall::Args),
    /// Erase a recalled version's bytes
    Purge(purge::Args),
    /// Show which version is on which machine
    Inventory(inventory::Args),
    /// Write a scope or a tenant, with its history, as one archive
    Export(export::Args),
    /// Read an export, or an OpenAI4S data folder
    Import(import::Args),
    /// Review, approve or reject the changes that wait for an administrator
    #[command(subcommand)]
    Proposal(proposal::Command),
    /// Create and list projects
    #[command(subcommand)]
    Project(project::Command),
    /// Manage who is in a project
    #[command(subcommand)]
    Member(member::Command),
    /// Manage people and service accounts
    #[command(subcommand)]
    User(user::Command),
    /// Manage API tokens
    #[command(subcommand)]
    Token(token::Command),
    /// Create, suspend and erase tenants, as the operator
    #[command(subcommand)]
    Tenant(tenant::Command),
    /// Create and list agents that have skills of their own
    #[command(subcommand)]
    Agent(agent::Command),
    /// Let CI jobs and Kubernetes pods in with their own OIDC tokens
    #[command(subcommand)]
    Trust(trust::Command),
    /// Set up sign-in through the tenant's identity provider
    #[command(subcommand)]
    SignIn(sign_in::Command),
    /// Show or set the tenant's rules of review
    Policy(policy::Args),
    /// Show what the tenant uses, or set a tenant's quota
    Quota(quota::Args),
    /// Read, export or verify the tenant's log
    Audit(audit::Args),
    /// Print changes as they happen
    Watch(watch::Args),
    /// Send changes to other systems
    #[command(subcommand)]
    Webhook(webhook::Command),
    /// Run commands on the team's machines
    Job(job::Args),
    /// Manage where jobs run, and how much they may use
    Provider(provider::Args),
    /// Manage a project's secrets
    Secret(secret::Args),
    /// Register, probe and call model endpoints
    Endpoint(endpoint::Args),
    /// Run a skill's evaluations, on what is live and on a proposal
    Eval(eval::Args),
    /// Show how a skill's real runs went, by version
    Insights(insights::Args),
    /// The steps of a job's pod on Kubernetes
    #[cfg(unix)]
    #[command(subcommand, hide = true)]
    JobPod(job_pod::Command),
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    pub(crate) async fn run(
        self,
        ctx: &Context,
        root: impl FnOnce() -> clap::Command,
    ) -> anyhow::Result<Exit> {
        match self {
            Self::Login(args) => login::run(args, ctx).await,
            Self::Logout => logout::run(ctx).await,
            Self::Whoami => whoami::run(ctx).await,
            Self::Open(args) => open::run(&args, ctx).await,
            Self::New(args) => new::run(args, ctx),
            Self::Check(args) => check::run(args, ctx),
            Self::Push(args) => push::run(args, ctx).await,
            Self::Install(args) => install::run(args, ctx).await,
            Self::Installed(args) => installed::run(&args, ctx),
            Self::Outdated(args) => outdated::run(args, ctx).await,
            Self::Update(args) => update::run(args, ctx).await,
            Self::Uninstall(args) => uninstall::run(args, ctx).await,
            Self::Doctor(args) => doctor::run(&args, ctx),
            Self::Targets => Ok(targets::run(ctx)),
            Self::Connect(args) => connect::run(args, ctx).await,
            Self::Add(args) => add::run(args, ctx).await,
            Self::Remove(args) => remove::run(args, ctx).await,
            Self::Sync(args) => sync::run(args, ctx).await,
            Self::Link(args) => link::run(args, ctx).await,
            Self::GitCredential(args) => git_credential::run(args, ctx).await,
            Self::List(args) => list::run(args, ctx).await,
            Self::Show(args) => show::run(args, ctx).await,
            Self::Search(args) => search::run(args, ctx).await,
            Self::Prompt(args) => prompt::run(args, ctx).await,
            Self::Status(args) => status::run(args, ctx).await,
            Self::Setup(args) => setup::run(args, ctx).await,
            Self::Cost(args) => cost::run(args, ctx).await,
            Self::Mcp(args) => mcp::run(args, ctx).await,
            Self::Python(args) => python::run(&args, ctx),
            Self::Enable(args) => switch::enable(args, ctx).await,
            Self::Disable(args) => switch::disable(args, ctx).await,
            Self::History(args) => history::run(args, ctx).await,
            Self::Diff(args) => diff::run(args, ctx).await,
            Self::Activate(args) => activate::run(args, ctx).await,
            Self::Rollback(args) => rollback::run(args, ctx).await,
            Self::Rename(args) => rename::run(args, ctx).await,
            Self::Delete(args) => delete::run(args, ctx).await,
            Self::Tag(args) => tag::run(args, ctx).await,
            Self::Mirror(args) => mirror::run(args, ctx).await,
            Self::Scanner(args) => scanner::run(args, ctx).await,
            Self::Verify(args) => verify::run(args, ctx).await,
            Self::Key(args) => key::run(args, ctx).await,
            Self::Recall(args) => recall::run(args, ctx).await,
            Self::Purge(args) => purge::run(args, ctx).await,
            Self::Inventory(args) => inventory::run(args, ctx).await,
            Self::Export(args) => export::run(args, ctx).await,
            Self::Import(args) => import::run(args, ctx).await,
            Self::Proposal(command) => proposal::run(command, ctx).await,
            Self::Project(command) => project::run(command, ctx).await,
            Self::Member(command) => member::run(command, ctx).await,
            Self::User(command) => user::run(command, ctx).await,
            Self::Token(command) => token::run(command, ctx).await,
            Self::Tenant(command) => tenant::run(command, ctx).await,
            Self::Promote(args) => promote::run(args, ctx).await,
            Self::Agent(args) => agent::run(args, ctx).await,
            Self::Trust(args) => trust::run(args, ctx).await,
            Self::SignIn(args) => sign_in::run(args, ctx).await,
            Self::Policy(args) => policy::run(args, ctx).await,
            Self::Quota(args) => quota::run(args, ctx).await,
            Self::Audit(args) => audit::run(args, ctx).await,
            Self::Watch(args) => watch::run(args, ctx).await,
            Self::Webhook(args) => webhook::run(args, ctx).await,
            Self::Job(args) => job::run(args, ctx).await,
            Self::Provider(args) => provider::run(args, ctx).await,
            Self::Secret(args) => secret::run(args, ctx).await,
            Self::Endpoint(args) => endpoint::run(args, ctx).await,
            Self::Eval(args) => eval::run(args, ctx).await,
            Self::Insights(args) => insights::run(args, ctx).await,
            #[cfg(unix)]
            Self::JobPod(command) => job_pod::run(command).await,
            Self::Completions(args) => completions::run(args, ctx, root()),
        }
    }
}
