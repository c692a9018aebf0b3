//! `skillyard job list` and `skillyard job show`

use anyhow::Result;
use indicatif::HumanBytes;
use serde_json::json;
use skillyard_api::{Job, JobHistory, JobList};
use skillyard_client::Jobs;

use super::follow::announce;
use crate::{
    printer::Printer,
    render::{self, author, field},
    text::{count, reveal, shell_word, when},
};

pub(super) fn list(list: &JobList, printer: &Printer) {
    let rows = list.jobs.iter().map(|job| {
        [
            job.id.to_string(),
            state(job),
            job.provider.to_string(),
            author(&job.submitted_by, job.submitter_kind),
            when(job.created_at),
            words(job),
        ]
    });
    let header = ["JOB", "STATE", "PROVIDER", "BY", "SUBMITTED", "COMMAND"];
    render::list(printer, list, header, rows, "there are no such jobs");
    if let Some(next) = list.next_offset {
        printer.hint(format_args!("See older ones with `--offset {next}`"));
    }
}

pub(super) fn job(job: &Job, history: &JobHistory, printer: &Printer) {
    let mut document = json!(job);
    document["events"] = json!(history.events);
    printer.json(&document);

    let optional = |label, value: &Option<String>| {
        if let Some(value) = value {
            field(printer, label, reveal(value));
        }
    };
    field(printer, "Job", &job.id);
    field(printer, "State", state(job));
    optional("Reason", &job.message);
    field(printer, "Command", words(job));
    optional("Intent", &job.intent);
    if let Some(skill) = &job.skill {
        let pinned = format!("{}@{} in {}", skill.name, skill.number, skill.scope);
        field(printer, "Skill", pinned);
    }
    field(printer, "By", author(&job.submitted_by, job.submitter_kind));
    field(printer, "Provider", &job.provider);
    optional("Image", &job.image);
    let resources = format!(
        "{}, {} MiB, {}, up to {} s",
        count(job.resources.cpus as usize, "CPU"),
        job.resources.memory_mb,
        count(job.resources.gpus as usize, "GPU"),
        job.timeout_s,
    );
    field(printer, "Resources", resources);
    for secret in &job.secrets {
        field(printer, "Secret", secret);
    }
    for input in &job.inputs {
        field(printer, "Input", reveal(input.as_str()));
    }
    for output in &job.outputs {
        let size = HumanBytes(output.size);
        field(printer, "Output", format_args!("{} ({size})", output.path));
    }
    printer.line("");
    let events = history.events.iter().map(|event| {
        let message = event.message.clone().unwrap_or_default();
        [when(event.at), event.state.to_string(), message]
    });
    printer.table(["WHEN", "STATE", "MESSAGE"], events);
    announce(job);
}

/// The command of a job may be no more than the name of one of these.
pub(super) async fn inputs(jobs: &Jobs, job: &Job, printer: &Printer) -> Result<()> {
    if printer.is_json() || job.inputs.is_empty() {
        return Ok(());
    }
    for input in jobs.inputs(&job.id).await?.inputs {
        printer.line("");
        field(printer, "Input", reveal(&input.path));
        match input.text {
            Some(text) => {
                text.lines()
                    .for_each(|line| printer.line(format_args!("  | {}", reveal(line))));
            }
            None => printer.line("  not shown, since it is long or not text"),
        }
    }
    Ok(())
}

/// Its command as a shell would read it back, with nothing hidden from whoever approves it.
pub(super) fn words(job: &Job) -> String {
    let quoted = |word: &String| match word.as_str() {
        "" => "''".to_owned(),
        word => shell_word(reveal(word)),
    };
    job.command.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

fn state(job: &Job) -> String {
    match job.exit_code {
        Some(code) if code != 0 => format!("{} ({code})", job.state),
        _ if job.cancel_requested && !job.state.is_final() => format!("{} (cancelling)", job.state),
        _ => job.state.to_string(),
    }
}
