//! The compute broker.

mod cli;
mod contract;
mod endpoints;
mod evaluations;
mod files;
mod kubernetes;
mod local;
mod queue;
mod remote;
mod secrets;
