//! What travels between servers and clients. Times are milliseconds since the Unix epoch.

mod advice;
mod audit;
mod bundle;
mod catalog;
mod endpoints;
mod evaluations;
mod events;
mod git;
mod history;
mod identity;
mod inventory;
mod job_pod;
mod jobs;
mod links;
mod mirrors;
mod outcomes;
mod problem;
mod prompt;
mod proposal;
mod providers;
mod push;
mod quota;
mod recall;
mod scanning;
mod schema;
mod search;
mod secrets;
mod sign_in;
mod signatures;
mod skills;
pub mod stream;
mod transfer;
mod usage;
mod view;
mod workloads;

pub use advice::*;
pub use audit::*;
pub use bundle::*;
pub use catalog::*;
pub use endpoints::*;
pub use evaluations::*;
pub use events::*;
pub use git::*;
pub use history::*;
pub use identity::*;
pub use inventory::*;
pub use job_pod::*;
pub use jobs::*;
pub use links::*;
pub use mirrors::*;
pub use outcomes::*;
pub use problem::*;
pub use prompt::*;
pub use proposal::*;
pub use providers::*;
pub use push::*;
pub use quota::*;
pub use recall::*;
pub use scanning::*;
pub use search::*;
pub use secrets::*;
pub use sign_in::*;
pub use signatures::*;
pub use skills::*;
pub use transfer::*;
pub use usage::*;
pub use view::*;
pub use workloads::*;

/// How the command line's `User-Agent` starts; the log records it as the channel.
pub const CLI_USER_AGENT: &str = "skillyard-cli/";

/// How the MCP server's `User-Agent` starts. With it, any token has only an agent's rights.
pub const MCP_USER_AGENT: &str = "skillyard-mcp/";

/// Likewise for the Python package's `Host`.
pub const HOST_USER_AGENT: &str = "skillyard-python-host/";

/// The channel of one of our own programs, by its `User-Agent`.
pub fn channel_of(user_agent: &[u8]) -> Option<skillyard_domain::Channel> {
    use skillyard_domain::Channel::{Cli, Mcp, Python};
    [
        (CLI_USER_AGENT, Cli),
        (MCP_USER_AGENT, Mcp),
        (HOST_USER_AGENT, Python),
    ]
    .into_iter()
    .find_map(|(start, channel)| user_agent.starts_with(start.as_bytes()).then_some(channel))
}
