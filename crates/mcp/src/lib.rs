//! The MCP server. It is written over the public API, so it serves any transport, and can do
//! nothing that its caller could not.

mod error;
mod paging;
mod prompts;
mod resources;
mod server;
mod session;
mod tools;

pub use error::{Error, Result};
pub use server::Server;
pub use session::Session;
pub use tools::{Effect, Tool, for_model};
