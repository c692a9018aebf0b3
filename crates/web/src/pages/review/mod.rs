//! Proposals: the queue, and deciding them.

mod proposals;

use actix_web::web::{Path, ServiceConfig, get, post};
use askama::Template;
use serde::Deserialize;
use skillyard_api::{Decide, Evaluate, NewComment, Proposal, ProposalFilter, Ruling};
use skillyard_domain::{Change, ProjectId, ProposalState, RowId};

use crate::{
    error::{Result, invalid},
    frame::Section,
    paths::Pager,
    visit::{Visit, Visitor},
    words::{Amount, Badge, Moment, badge},
};

const PUSHES_A_PAGE: u64 = 30;
/// Of each push, in the queue.
const LISTED: usize = 5;

pub(crate) fn routes(config: &mut ServiceConfig) {
    config
        .route("", get().to(queue))
        .route("/decide", post().to(decide))
        .route("/pushes/{id}", get().to(proposals::show_push))
        .route("/{id}", get().to(proposals::show_one))
        .route("/{id}/comments", post().to(comment))
        .route("/{id}/evaluate", post().to(evaluate));
}

#[derive(Deserialize)]
struct Asked {
    #[serde(default)]
    closed: bool,
    #[serde(default)]
    offset: u64,
}

#[derive(Template)]
#[template(path = "review/queue.html")]
struct Queue<'a> {
    visit: &'a Visit,
    closed: bool,
    pushes: Vec<&'a [Proposal]>,
    pager: Pager,
}

async fn queue(visit: Visitor) -> Result {
    let Asked { closed, offset } = visit.query()?;
    let filter = ProposalFilter {
        all: closed,
        push_id: None,
        scope: None,
    };
    let mut proposals = visit.api.proposals(&filter).await?.proposals;
    proposals.retain(|it| (it.state != ProposalState::Open) == closed);
    proposals.sort_by(|a, b| b.push_id.cmp(&a.push_id));
    let mut pushes = proposals
        .chunk_by(|a, b| a.push_id == b.push_id)
        .skip(offset as usize);
    let content = Queue {
        visit: &visit,
        closed,
        pushes: pushes.by_ref().take(PUSHES_A_PAGE as usize).collect(),
        pager: visit.pager(
            offset,
            PUSHES_A_PAGE,
            pushes.next().map(|_| offset + PUSHES_A_PAGE),
        ),
    };
    visit.page(Section::Review, "Review", content)
}

/// How a proposal reads.
trait Described {
    fn headline(&self) -> String;
    fn badges(&self) -> Vec<Badge>;
    fn place(&self) -> String;
}

impl Described for Proposal {
    fn headline(&self) -> String {
        let version = self
            .number
            .map(|number| format!(" v{number}"))
            .unwrap_or_default();
        let name = &self.name;
        match &self.change {
            Change::Publish {
                collection: Some(id),
                ..
            } => format!("Publish {name}{version} in {id}"),
            Change::Publish { .. } | Change::Activate { .. } => format!("Publish {name}{version}"),
            Change::Rollback { .. } => format!("Roll back to {name}{version}"),
            Change::Delete => format!("Delete {name}"),
            Change::Rename { to } => format!("Rename {name} to {to}"),
            Change::Tag {
                tag,
                version_id: Some(_),
            } => format!("Tag {name}{version} as {tag}"),
            Change::Tag { tag, .. } => format!("Remove the tag {tag} from {name}"),
        }
    }

    fn badges(&self) -> Vec<Badge> {
        let tone = match self.state {
            ProposalState::Open => "warn",
            ProposalState::Approved => "good",
            ProposalState::Rejected => "bad",
            ProposalState::Withdrawn | ProposalState::Superseded => "",
        };
        let by_model = self.author_kind.only_proposes();
        let by_model =
            by_model.then(|| badge("violet", format_args!("{} token", self.author_kind)));
        [badge(tone, self.state)]
            .into_iter()
            .chain(by_model)
            .collect()
    }

    fn place(&self) -> String {
        let owner = self.owner.as_ref().map(|owner| format!(":{owner}"));
        format!("{}{}", self.scope, owner.unwrap_or_default())
    }
}

#[derive(Deserialize)]
struct Decided {
    ruling: Ruling,
    /// Those that the page showed, so that none joins after the person has looked.
    ids: String,
    comment: Option<String>,
}

async fn decide(visit: Visitor) -> Result {
    let Decided {
        ruling,
        ids,
        comment,
    } = visit.form()?;
    let ids = ids
        .split(' ')
        .map(str::parse)
        .collect::<std::result::Result<_, _>>();
    let decide = Decide {
        ruling,
        ids: ids.map_err(invalid)?,
        comment: comment.map(|it| it.replace("\r\n", "\n")),
    };
    let decided = visit.api.decide(&decide).await?.proposals;
    let verb = match ruling {
        Ruling::Approve => "Approved",
        Ruling::Reject => "Rejected",
        Ruling::Withdraw => "Withdrew",
        Ruling::Confirm => "Confirmed",
    };
    let text = match &decided[..] {
        [one] => format!("{verb}: {}.", one.proposal.headline()),
        several => format!("{verb} {}.", several.len().of("proposal")),
    };
    visit.done(&format!("{}/review", visit.root()), text)
}

async fn comment(visit: Visitor, id: Path<RowId>) -> Result {
    #[derive(Deserialize)]
    struct Written {
        #[serde(default)]
        comment: String,
    }
    let text = visit.form::<Written>()?.comment.replace("\r\n", "\n");
    visit.api.comment(id.as_str(), &NewComment { text }).await?;
    visit.done(
        &format!("{}/review/{id}", visit.root()),
        "Your comment was added.",
    )
}

async fn evaluate(visit: Visitor, id: Path<RowId>) -> Result {
    #[derive(Deserialize)]
    struct Where {
        project: ProjectId,
    }
    let asked = Evaluate {
        proposal: Some(id.clone()),
        ..Evaluate::default()
    };
    visit
        .api
        .evaluate(&visit.form::<Where>()?.project, &asked)
        .await?;
    visit.done(
        &format!("{}/review/{id}", visit.root()),
        "The evaluations have started.",
    )
}
