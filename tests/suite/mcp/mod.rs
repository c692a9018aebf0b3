//! MCP, as plain JSON-RPC and through the official clients.

mod clients;
mod http;
mod local;
pub mod peer;
mod proposing;
mod reading;
mod resources;
