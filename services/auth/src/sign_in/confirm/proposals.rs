//! The proposals that a request decides: fixing which they are, and showing what they change.

use std::collections::HashSet;

use serde::Deserialize;
use skillyard_api::{Decide, FileDiff, FileStatus, Proposal, ProposalDetail, ProposalList};
use skillyard_domain::Change;
use skillyard_page::Shown;
use skillyard_platform::{ApiError, ApiResult};

use super::{relay::Relay, request::Request};

const MAX_PROPOSALS: usize = 5000;
/// How many proposals a page shows the content of, and how much text in all.
const MAX_DETAILED: usize = 100;
const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Review {
    pub proposals: Vec<Entry>,
    /// How many of those named are no longer open.
    pub closed: usize,
}

pub(super) struct Entry {
    pub id: String,
    pub change: Shown,
    pub author: Shown,
    pub code: Vec<Shown>,
    pub findings: Vec<Shown>,
    pub files: Vec<File>,
    /// Some of its content is not on the page.
    pub is_partial: bool,
}

pub(super) struct File {
    pub heading: Shown,
    /// Each with its class in the style sheet.
    pub lines: Vec<(&'static str, Shown)>,
}

impl Review {
    pub fn partial(&self) -> usize {
        self.proposals
            .iter()
            .filter(|entry| entry.is_partial)
            .count()
    }
}

/// The body of a `POST /api/v1/decisions`.
pub(super) fn decision(request: &Request) -> ApiResult<Option<Decide>> {
    if request.route() != ["decisions"] {
        return Ok(None);
    }
    let decide = Decide::deserialize(request.body.as_ref().unwrap_or_default());
    decide
        .map(Some)
        .map_err(|cause| ApiError::bad_request(format_args!("`body` is not valid: {cause}")))
}

/// Replaces each push in a decision by its open proposals, so that none joins after the person
/// has looked.
pub(super) async fn pin(relay: &Relay, request: &mut Request) -> ApiResult<()> {
    let Some(mut decide) = decision(request)? else {
        return Ok(());
    };
    let ids: HashSet<_> = decide.ids.iter().map(|id| id.as_str()).collect();
    let open = open(relay, |proposal| {
        ids.contains(&*proposal.id) || ids.contains(&*proposal.push_id)
    })
    .await?;
    let found: HashSet<_> = open
        .iter()
        .flat_map(|proposal| [&*proposal.id, &*proposal.push_id])
        .collect();
    if let Some(id) = decide.ids.iter().find(|id| !found.contains(id.as_str())) {
        return Err(ApiError::no_such("open proposal", id));
    }
    let pinned = open.iter().map(|proposal| proposal.id.parse());
    decide.ids = pinned
        .collect::<Result<_, _>>()
        .map_err(ApiError::internal)?;
    request.body = Some(serde_json::to_value(decide).map_err(ApiError::internal)?);
    Ok(())
}

pub(super) async fn review(relay: &Relay, request: &Request) -> ApiResult<Review> {
    let ids: HashSet<String> = match (decision(request)?, &request.route()[..]) {
        (Some(decide), _) => decide.ids.iter().map(ToString::to_string).collect(),
        (_, ["proposals", id, ..]) => [(*id).to_owned()].into(),
        _ => return Ok(Review::default()),
    };
    let open = open(relay, |proposal| ids.contains(&proposal.id)).await?;
    let (mut proposals, mut room) = (Vec::new(), MAX_TEXT_BYTES);
    for (place, proposal) in open.iter().enumerate() {
        let mut entry = Entry::of(proposal);
        // One that is too large to fetch is marked as left out, like those past the bound.
        if place < MAX_DETAILED
            && room > 0
            && let Ok(detail) = relay
                .get(&format!("/api/v1/proposals/{}", proposal.id))
                .await
        {
            entry.fill(detail, &mut room);
        }
        proposals.push(entry);
    }
    Ok(Review {
        proposals,
        closed: ids.len().saturating_sub(open.len()),
    })
}

async fn open(relay: &Relay, is_wanted: impl Fn(&Proposal) -> bool) -> ApiResult<Vec<Proposal>> {
    let (mut wanted, mut next) = (Vec::new(), Some(0));
    while let Some(offset) = next {
        let path = format!("/api/v1/proposals?limit={MAX_PROPOSALS}&offset={offset}");
        let page: ProposalList = relay.get(&path).await?;
        wanted.extend(page.proposals.into_iter().filter(&is_wanted));
        if wanted.len() > MAX_PROPOSALS {
            return Err(ApiError::too_large(format_args!(
                "one confirmation decides at most {MAX_PROPOSALS} proposals"
            )));
        }
        next = page.next_offset;
    }
    Ok(wanted)
}

impl Entry {
    fn of(proposal: &Proposal) -> Self {
        let Proposal {
            name,
            scope,
            author,
            author_kind,
            ..
        } = proposal;
        let version = proposal
            .number
            .map_or_else(|| "a version".into(), |number| format!("version {number}"));
        let change = match &proposal.change {
            Change::Publish {
                collection: Some(collection),
                ..
            } => format!("Publish {version} of {name}, in the collection {collection},"),
            Change::Publish { .. } => format!("Publish {version} of {name}"),
            Change::Activate { .. } => format!("Activate {version} of {name}"),
            Change::Rollback { .. } => format!("Roll {name} back to {version}"),
            Change::Delete => format!("Delete {name}"),
            Change::Rename { to } => format!("Rename {name} to {to}"),
            Change::Tag {
                tag,
                version_id: Some(_),
            } => format!("Tag {version} of {name} as {tag}"),
            Change::Tag { tag, .. } => format!("Remove the tag {tag} from {name}"),
        };
        let owner = proposal
            .owner
            .as_ref()
            .map(|owner| format!(" ({owner})"))
            .unwrap_or_default();
        Self {
            id: proposal.id.clone(),
            change: Shown::line(format!("{change} in {scope}{owner}")),
            author: Shown::line(format!("{author} ({author_kind} token)")),
            code: Vec::new(),
            findings: Vec::new(),
            files: Vec::new(),
            is_partial: true,
        }
    }

    /// Adds what fits in `room`, the files that count as code first.
    fn fill(&mut self, detail: ProposalDetail, room: &mut usize) {
        // What the markup around each piece of text costs.
        const MARKUP_BYTES: usize = 32;
        let mut is_partial = false;
        let mut fits = |text: &str| {
            *room = room.saturating_sub(text.len() + MARKUP_BYTES);
            is_partial |= *room == 0;
            *room > 0
        };
        let own = detail.findings.iter().map(ToString::to_string);
        let tenants = detail.scan.iter().flat_map(|scan| {
            let state = format!("The tenant's scanner {}", scan.state);
            [state]
                .into_iter()
                .chain(scan.findings.iter().map(ToString::to_string))
        });
        self.findings = own
            .chain(tenants)
            .take_while(|finding| fits(finding))
            .map(Shown::line)
            .collect();
        let reasons = detail.code.iter().map(ToString::to_string);
        self.code = reasons
            .take_while(|reason| fits(reason))
            .map(Shown::line)
            .collect();
        let mut files = detail.diff.files;
        files.sort_by_cached_key(|file| {
            !detail
                .code
                .iter()
                .any(|reason| reason.path == file.path.as_str())
        });
        for file in &files {
            let heading = heading(file);
            if !fits(&heading) {
                break;
            }
            // Not `lines`, which would swallow a carriage return.
            let lines = file
                .patch
                .iter()
                .flat_map(|patch| patch.split_terminator('\n'));
            let lines = lines
                .take_while(|line| fits(line))
                .map(|line| (class(line), Shown::block(line)));
            self.files.push(File {
                heading: Shown::line(heading),
                lines: lines.collect(),
            });
        }
        self.is_partial = is_partial;
    }
}

fn heading(file: &FileDiff) -> String {
    let status = match file.status {
        FileStatus::Added => "added",
        FileStatus::Removed => "removed",
        FileStatus::Modified => "changed",
    };
    let mode = match file.executable {
        Some(true) => ", made executable",
        Some(false) => ", no longer executable",
        None => "",
    };
    let binary = if file.patch.is_none() {
        "; not text, so not shown"
    } else {
        ""
    };
    format!("{} ({status}{mode}{binary})", file.path)
}

fn class(line: &str) -> &'static str {
    match line.as_bytes().first() {
        Some(b'+') => "added",
        Some(b'-') => "removed",
        _ => "same",
    }
}
