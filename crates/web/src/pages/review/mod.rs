//! Proposals: the queue, and deciding them.

mod proposals;

use actix_web::web::{Path, ServiceConfig, get, post};
use askama::Template;
use serde::Deserialize;
use skillyard_api::{Decide, Evaluate, NewComment, Proposal, QueueFilter, QueuedPush, Ruling};
use skillyard_domain::{Change, ProjectId, ProposalState, RowId};

use crate::{
    error::{Result, invalid},
    frame::Section,
    paths::Pager,
    visit::{Visit, Visitor},
    words::{Amount, Badge, Moment, badge},
};

const PUSHES_A_PAGE: u64 = 30;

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
    pushes: Vec<QueuedPush>,
    pager: Pager,
}

fn unlisted(push: &QueuedPush) -> Option<u64> {
    Some(push.count.saturating_sub(push.first.len() as u64)).filter(|&more| more > 0)
}

async fn queue(visit: Visitor) -> Result {
    let Asked { closed, offset } = visit.query()?;
    let filter = QueueFilter { closed };
    let queue = visit
        .api
        .review_queue(filter, offset, PUSHES_A_PAGE)
        .await?;
    let content = Queue {
        visit: &visit,
        closed,
        pushes: queue.pushes,
        pager: visit.pager(offset, PUSHES_A_PAGE, queue.next_offset),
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
