//! Running it for a team: separate services, TLS, shutdown and overload, and the Helm chart.

#![cfg(target_os = "linux")]

mod apart;
mod chart;
mod cluster;
mod lifetime;
mod node;
mod settings;
mod tls;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
