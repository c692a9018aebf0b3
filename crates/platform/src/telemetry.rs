//! Logs on standard error, and traces and metrics to a collector if one is named.

use std::{
    io::{IsTerminal, stderr},
    path::PathBuf,
};

use anyhow::Context;
use skillyard_telemetry::Export;
use tracing_subscriber::{
    Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt,
};

#[derive(Debug, Clone, clap::Args)]
pub(crate) struct LogSettings {
    /// What to log; `skillyard=debug` adds a line for each read
    #[arg(
        long,
        env = "SKILLYARD_LOG",
        default_value = "warn,skillyard=info",
        value_name = "FILTER"
    )]
    log: String,

    /// The form of a log line
    #[arg(
        long,
        env = "SKILLYARD_LOG_FORMAT",
        default_value = "text",
        value_name = "FORMAT"
    )]
    log_format: Format,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(crate) fn start(settings: &LogSettings) -> anyhow::Result<Export> {
    start_log(settings)?;
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let service = program.file_stem().and_then(|name| name.to_str());
    Ok(Export::traces_and_metrics(service.unwrap_or("skillyard"))?)
}

fn start_log(settings: &LogSettings) -> anyhow::Result<()> {
    let filter: Targets = settings
        .log
        .parse()
        .context("SKILLYARD_LOG is not a valid filter")?;
    let lines = fmt::layer().with_writer(stderr);
    let lines = match settings.log_format {
        Format::Text => lines
            .with_ansi(stderr().is_terminal())
            .with_target(false)
            .boxed(),
        Format::Json => lines
            .json()
            .flatten_event(true)
            .with_span_list(false)
            .boxed(),
    };
    Ok(tracing_subscriber::registry()
        .with(lines)
        .with(filter)
        .try_init()?)
}
