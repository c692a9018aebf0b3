//! Fetching skills from places that are not this registry.
//!
//! [`Fetcher::list`] is the cheap step, and [`Fetcher::download`] takes the artifacts that the
//! caller picks. All HTTP goes through the caller's [`Transport`], and all content through intake.

mod clawhub;
mod credential;
mod download;
mod error;
mod fetched;
mod fetcher;
mod git;
mod http;
mod index;
mod listing;
mod secret;
mod settings;
mod source;

pub use clawhub::Match;
pub use credential::Credential;
pub use error::Error;
pub use fetched::{Arrived, Fetched, licence_of};
pub use fetcher::Fetcher;
pub use http::Transport;
pub use listing::{Artifact, Listing};
pub use settings::Settings;
pub use source::{Source, SourceError};
