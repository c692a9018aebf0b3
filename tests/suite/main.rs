//! Black-box suites: the real programs, driven as users drive them.
//!
//! They run on the embedded default or, with `SKILLYARD_TEST_BACKEND=postgres`, on Postgres and
//! S3, or with `replicas` on separate services behind nginx. The ignored ones need those servers or the corpus; `make test-real` runs both kinds.

#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod access;
mod advice;
mod clawhub;
mod compute;
mod corpus;
mod deployment;
mod directory;
mod durability;
mod eligibility;
mod events;
mod faults;
mod first_run;
mod git;
mod identity;
mod install;
mod intake;
mod inventory;
mod library;
mod lifecycle;
mod limits;
mod links;
mod manual;
mod mcp;
mod mirrors;
mod model;
mod openapi;
mod projects;
mod prompt;
mod proposals;
mod push;
mod quotas;
mod races;
mod recall;
mod review_cli;
mod scanning;
mod scopes;
mod search;
mod sign_in;
mod signatures;
mod skills;
mod sources;
mod stream;
mod support;
mod targets;
mod telemetry;
mod transfer;
mod upkeep;
mod view;
mod web;
mod workloads;
