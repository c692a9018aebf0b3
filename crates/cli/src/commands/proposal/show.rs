//! What a reviewer reads: first what makes it code, then its scores, the diffs and the comments.

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use skillyard_api::{Comment, Proposal, ProposalDetail, ProposalFilter};
use skillyard_client::Client;
use skillyard_domain::{ProposalState, RowId};

use super::{describe, place};
use crate::{
    commands::eval::print_comparison,
    context::Context,
    printer::{BOLD, Printer},
    render::{self, author, field},
    text::{reveal, some_of, when},
};

const DETAILS_AT_ONCE: usize = 8;

pub(super) async fn run(id: RowId, ctx: &Context) -> Result<()> {
    let (client, printer) = (ctx.client()?, &ctx.printer);
    let details = match client.proposal(id.as_str()).await {
        Ok(detail) => {
            printer.json(&detail);
            vec![detail]
        }
        Err(error) if error.status() == Some(404) => {
            let details = of_push(&id, client).await?;
            if details.is_empty() {
                return Err(error.into());
            }
            printer.json(&json!({ "push_id": id, "proposals": details }));
            details
        }
        Err(error) => return Err(error.into()),
    };

    for (index, detail) in details.iter().enumerate() {
        if index > 0 {
            printer.line("");
        }
        print_summary(printer, detail);
        if let Some(comparison) = &detail.comparison {
            print_comparison(printer, comparison);
        }
    }
    for ProposalDetail { proposal, diff, .. } in
        details.iter().filter(|it| !it.diff.files.is_empty())
    {
        printer.line("");
        printer.styled(BOLD, format_args!("Changes to {}", proposal.name));
        render::diff(printer, diff);
    }
    print_comments(printer, &details);
    if details
        .iter()
        .any(|detail| detail.proposal.state == ProposalState::Open)
    {
        printer.hint(render::how_to_approve(id.as_str()));
    }
    Ok(())
}

async fn of_push(id: &RowId, client: &Client) -> skillyard_client::Result<Vec<ProposalDetail>> {
    let filter = ProposalFilter {
        all: true,
        push_id: Some(id.clone()),
        scope: None,
    };
    let list = client.proposals(&filter).await?;
    stream::iter(&list.proposals)
        .map(|proposal| client.proposal(&proposal.id))
        .buffered(DETAILS_AT_ONCE)
        .try_collect()
        .await
}

fn print_summary(printer: &Printer, detail: &ProposalDetail) {
    let ProposalDetail {
        proposal,
        code,
        findings,
        scan,
        ..
    } = detail;
    let Proposal {
        id, push_id, state, ..
    } = proposal;
    field(printer, "Proposal", id);
    field(printer, "Push", push_id);
    field(printer, "Change", describe(proposal));
    field(printer, "Scope", place(proposal));
    let by = author(&proposal.author, proposal.author_kind);
    field(
        printer,
        "Proposed",
        format_args!("{} by {by}", when(proposal.created_at)),
    );
    match &proposal.decided_by {
        Some(user) => field(printer, "State", format_args!("{state} by {user}")),
        None => field(printer, "State", state),
    }
    for reason in code {
        field(printer, "Code", reveal(&reason.to_string()));
        if let (Some(line), Some(quote)) = (reason.line, &reason.quote) {
            printer.line(format_args!("{line:>10} | {}", reveal(quote)));
        }
    }
    for finding in findings {
        field(printer, "Finding", reveal(&finding.to_string()));
    }
    if let Some((scan, id)) = scan.as_ref().zip(proposal.change.version_id()) {
        field(printer, "Version", id);
        field(printer, "Scanner", reveal(&scan.state.to_string()));
        for finding in &scan.findings {
            field(printer, "Finding", reveal(&finding.to_string()));
        }
    }
}

/// A comment on the decision of a whole push is on each of its proposals, and is shown once.
fn print_comments(printer: &Printer, details: &[ProposalDetail]) {
    let mut comments: Vec<(&Comment, &Proposal)> = details
        .iter()
        .flat_map(|detail| {
            detail
                .comments
                .iter()
                .map(|comment| (comment, &detail.proposal))
        })
        .collect();
    comments.sort_by_key(|(comment, _)| comment.created_at);
    let is_repeat = |(a, _): &(&Comment, _), (b, _): &(&Comment, _)| {
        (a.created_at, &a.author, &a.text) == (b.created_at, &b.author, &b.text)
    };
    for alike in comments.chunk_by(is_repeat) {
        let Some((comment, _)) = alike.first() else {
            continue;
        };
        printer.line("");
        let names = alike.iter().map(|(_, proposal)| &proposal.name);
        printer.styled(BOLD, format_args!("Comment on {}", some_of(names)));
        render::comment(comment).for_each(|line| printer.line(line));
    }
}
