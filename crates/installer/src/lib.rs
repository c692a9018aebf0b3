//! Puts skills into the folders that agents read.
//!
//! An [`Installer`] trusts no server, never overwrites or removes a byte that it did not write, and
//! leaves each skill wholly old or wholly new wherever it is killed. It does no networking: the
//! caller hands it [`Offer`]s with their files, or a registry's answer as a [`Download`].

mod agents;
mod backup;
mod cache;
mod contact;
mod diagnosis;
mod download;
mod error;
mod footprint;
mod inspect;
mod install;
mod item;
mod leftovers;
mod lockfile;
mod manifest;
mod packages;
mod plan;
mod receipts;
mod report;
mod signatures;
mod site;
mod slot;
mod staging;
mod sys;
mod target;
#[cfg(test)]
mod tests;
mod trust;
mod verify;

pub use agents::{AGENTS, Agent};
pub use cache::Cache;
pub use contact::Contact;
pub use diagnosis::{Diagnosis, Finding, Trouble};
pub use download::Download;
pub use error::{BundleError, Error, KeyChange, Reason};
pub use footprint::Footprint;
pub use inspect::Edit;
pub use install::{Installer, Options};
pub use item::{Item, Listing, Offer, Origin, Owner};
pub use lockfile::{Locked, LockedKey, Lockfile, Mismatch, Provenance, Withdrawn};
pub use manifest::{FormatError, Part, ProjectManifest, Requirement, Subscription};
pub use packages::{PythonSkill, package_names};
pub use receipts::Receipt;
pub use report::{Event, Outcome, Placed, Report, Stopped};
pub use slot::Condition;
pub use target::{Layout, Target, data_dir};
pub use trust::{Approval, Trust};
