//! A newcomer's questions. Without a terminal each has its default answer.

use std::io::{self, IsTerminal};

use anyhow::Result;
use clap::ValueEnum;
use console::Term;

use super::Keep;
use crate::context::Context;

/// All of them by default.
pub(super) fn some<T: Clone>(
    ctx: &Context,
    what: &str,
    options: Vec<T>,
    label: impl Fn(&T) -> String,
) -> Result<Vec<T>> {
    if options.len() < 2 {
        return Ok(options);
    }
    let rows = options.iter().zip(1..);
    let rows: Vec<_> = rows
        .map(|(it, n)| format!("  {n}. {}", label(it)))
        .collect();
    let question = format!(
        "{}\nWhich {what}? Numbers, or Enter for all: ",
        rows.join("\n")
    );
    let picked = ask(ctx, &question, |answer| pick(answer, &options))?;
    Ok(picked.unwrap_or(options))
}

pub(super) fn keep(ctx: &Context) -> Result<Keep> {
    let question = "Keep the skills current by a `hook` at Claude Code's start, or a `service`? \
                    Enter for neither: ";
    let chosen = ask(ctx, question, |answer| Keep::from_str(answer, true).ok())?;
    Ok(chosen.unwrap_or(Keep::Manual))
}

/// Until the answer is understood, or empty.
fn ask<T>(ctx: &Context, question: &str, read: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let terminal = Term::stderr();
    if !io::stdin().is_terminal() || !terminal.is_term() || ctx.printer.is_json() {
        return Ok(None);
    }
    loop {
        terminal.write_str(question)?;
        let mut line = String::new();
        io::stdin().read_line(&mut line)?;
        match (line.trim(), read(line.trim())) {
            ("", _) => return Ok(None),
            (_, Some(answer)) => return Ok(Some(answer)),
            (_, None) => {}
        }
    }
}

fn pick<T: Clone>(answer: &str, options: &[T]) -> Option<Vec<T>> {
    let words = answer.split([' ', ',']).filter(|word| !word.is_empty());
    let option = |word: &str| options.get(word.parse::<usize>().ok()?.checked_sub(1)?);
    words.map(|word| option(word).cloned()).collect()
}

#[cfg(test)]
mod tests {
    use super::pick;

    #[test]
    fn only_listed_numbers_are_understood() {
        assert_eq!(pick("3, 1", &['a', 'b', 'c']), Some(vec!['c', 'a']));
        for answer in ["0", "2", "a", "1 x"] {
            assert_eq!(pick(answer, &['a']), None);
        }
    }
}
