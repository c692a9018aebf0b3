//! Every command in the manual is one that the program has.

use std::collections::{BTreeMap, BTreeSet};

use clap::{CommandFactory, Parser, error::ErrorKind};

use super::{page::Page, shell::invocations};
use crate::support::Home;

#[derive(Parser)]
struct Client {
    #[command(subcommand)]
    command: skillyard_cli::Command,
    #[command(flatten)]
    globals: skillyard_cli::Globals,
}

/// Their parsers are in the binary alone.
const OF_THE_SERVER: [&str; 2] = ["serve", "admin"];

fn commands() -> Vec<String> {
    let client = Client::command();
    let shown = client.get_subcommands().filter(|it| !it.is_hide_set());
    let names = shown.map(clap::Command::get_name).chain(OF_THE_SERVER);
    names.map(str::to_owned).collect()
}

/// `--help` ends the program once it has parsed what comes before.
fn help(words: &[&str]) -> Result<String, String> {
    let outcome = Home::new().run(&[words, &["--help"]].concat());
    match outcome.code {
        0 => Ok(outcome.stdout),
        _ => Err(outcome.stderr),
    }
}

fn parse(arguments: &[String]) -> Result<(), String> {
    let digest = "ab".repeat(32);
    let (id, head) = (format!("sha256:{digest}"), format!("1:{digest}"));
    let filled = arguments.iter().map(|word| match word.as_str() {
        "ID" => "some-id",
        "FINGERPRINT" => &digest,
        "VERSION_ID" => &id,
        "SEQUENCE:HASH" => &head,
        word => word,
    });
    let filled: Vec<_> = filled.collect();
    if filled.first().is_some_and(|it| OF_THE_SERVER.contains(it)) {
        return help(&filled).map(drop);
    }
    match Client::try_parse_from([&["skillyard"], &filled[..]].concat()) {
        Err(error) if error.kind() != ErrorKind::DisplayHelp => Err(error.to_string()),
        _ => Ok(()),
    }
}

#[test]
fn every_command_in_a_block_parses() {
    let (mut count, mut faults) = (0, Vec::new());
    for page in Page::all() {
        for line in page.blocks().into_iter().flat_map(|block| block.lines) {
            // A bare `skillyard` is a name in YAML.
            for arguments in invocations(&line).iter().filter(|it| !it.is_empty()) {
                count += 1;
                let fault = parse(arguments).err();
                faults.extend(fault.map(|it| format!("{}: {line}\n{it}", page.path.display())));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(count > 100, "only {count} commands were found");
}

/// Prose leaves out the program's name and required arguments, so only the names are checked.
#[test]
fn the_commands_and_flags_in_prose_exist() {
    let (commands, mut helps, mut faults) = (commands(), BTreeMap::new(), Vec::new());
    let is_name = |word: &&str| {
        word.starts_with(char::is_lowercase)
            && word.chars().all(|it| it.is_lowercase() || it == '-')
    };
    for page in Page::all() {
        for span in page.spans() {
            let named = span.strip_prefix("skillyard ");
            let words: Vec<_> = named.unwrap_or(&span).split(' ').collect();
            let command: Vec<_> = words.iter().copied().take_while(is_name).take(2).collect();
            let is_command = command.first().is_some_and(|first| {
                named.is_some() || (words.len() > 1 && commands.iter().any(|it| it == first))
            });
            if !is_command {
                continue;
            }
            // What follows a bar belongs to another subcommand.
            let own = words.iter().take_while(|word| **word != "\\|");
            let mut flags = own.map(|word| word.trim_matches(['[', ']', '…']));
            let help = (helps.entry(command.join(" "))).or_insert_with(|| help(&command));
            let fault = match help {
                Ok(help) => flags.find(|it| it.starts_with("--") && !help.contains(it)),
                Err(error) => Some(error.as_str()),
            };
            faults.extend(fault.map(|it| format!("{}: `{span}`: {it}", page.path.display())));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(helps.len() > 50, "only {} were found", helps.len());
}

#[test]
fn the_command_lines_page_has_every_command() {
    let spans = Page::at("docs/cli.md").spans();
    let listed: BTreeSet<_> = spans.iter().filter_map(|it| it.split(' ').next()).collect();
    let mut missing = commands();
    missing.retain(|name| !listed.contains(name.as_str()));
    assert!(missing.is_empty(), "{missing:?}");
}
