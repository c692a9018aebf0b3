//! Fetching skills from places that are not this registry.
//!
//! [`Fetcher::list`] is the cheap step, and [`Fetcher::download`] takes the artifacts that the
//! caller picks. All HTTP goes through the caller's [`Transport`], and all content through intake.

mod clawhub;
mod download;
mod error;
mod fetched;
mod fetcher;
mod git;
mod http;
mod index;
mod secret;
mod source;

pub use clawhub::Match;
pub use error::Error;
pub use fetched::{Arrived, Fetched, licence_of};
pub use fetcher::{Artifact, Fetcher, Listing, Settings};
pub use http::{Credential, Transport};
pub use source::{Source, SourceError};
