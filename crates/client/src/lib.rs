//! A typed client for Skillyard's HTTP API.

mod address;
mod advice;
mod bundle;
mod catalog;
mod chunks;
mod confirm;
mod credential;
mod endpoints;
mod error;
mod evaluations;
mod events;
mod http;
mod identity;
mod inventory;
mod jobs;
mod links;
mod mirrors;
mod oauth;
mod prompt;
mod proposals;
mod providers;
mod push;
mod recall;
mod retry;
mod scanning;
mod search;
mod secrets;
mod sign_in;
mod signatures;
mod skills;
mod transfer;
mod upload;
mod usage;
mod view;
mod workloads;

pub use address::{Address, AddressError};
pub use bundle::BundleStream;
pub use chunks::Chunks;
pub use confirm::Waiting;
pub use credential::{
    AccessToken, Credential, SaveSignIn, SignIn, SignInStore, Source, is_workload_token,
};
pub use endpoints::EndpointAnswer;
pub use error::{Cause, Error, Result};
pub use events::{Feed, FeedEvent};
pub use jobs::Jobs;
pub use oauth::DeviceCode;

pub use self::http::Client;
