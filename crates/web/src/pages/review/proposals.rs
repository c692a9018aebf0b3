//! One proposal, or all those of a push, with everything that a reviewer needs.

use actix_web::web::Path;
use askama::Template;
use futures_util::future::try_join_all;
use skillyard_api::{Proposal, ProposalDetail, ProposalFilter, ScanState};
use skillyard_background as background;
use skillyard_domain::{Measure, ProposalState, RowId, ScopeId, TokenKind, policy::Action};
use skillyard_platform::ApiError;

use super::Described;
use crate::{
    error::Result,
    frame::Section,
    paths::{Offset, Pager},
    render::diff,
    visit::{Visit, Visitor},
    words::{Amount, Moment, Prose},
};

const PAGE_SIZE: u64 = 10;

/// What this person may do with some proposals, all at once.
#[derive(Default)]
struct Rulings {
    ids: String,
    count: usize,
    approve: bool,
    reject: bool,
    withdraw: bool,
    confirm: bool,
    comment: bool,
}

struct Card {
    detail: ProposalDetail,
    diff: Option<Vec<diff::File>>,
}

#[derive(Template)]
#[template(path = "review/proposals.html")]
struct Page<'a> {
    visit: &'a Visit,
    title: &'a str,
    /// How many the push has. None on the page of one proposal.
    in_push: Option<usize>,
    cards: Vec<Card>,
    rulings: Rulings,
    pager: Pager,
}

pub(super) async fn show_one(visit: Visitor, id: Path<RowId>) -> Result {
    let cards = cards(vec![visit.api.proposal(id.as_str()).await?]).await?;
    let proposal = cards[0].detail.proposal.clone();
    let (title, rulings) = (
        proposal.headline(),
        Rulings::on(&visit, &[proposal], &cards),
    );
    let content = Page {
        visit: &visit,
        title: &title,
        in_push: None,
        cards,
        rulings,
        pager: Pager::default(),
    };
    visit.page(Section::Review, &title, content)
}

pub(super) async fn show_push(visit: Visitor, id: Path<RowId>) -> Result {
    let Offset { offset } = visit.query()?;
    let filter = ProposalFilter {
        all: true,
        push_id: Some(id.clone()),
        scope: None,
    };
    let all = visit.api.proposals(&filter).await?.proposals;
    let first = all.first().ok_or_else(|| ApiError::no_such("push", &*id))?;
    let mut rest = all.iter().skip(offset as usize);
    let shown = rest
        .by_ref()
        .take(PAGE_SIZE as usize)
        .map(|it| visit.api.proposal(&it.id));
    let cards = cards(try_join_all(shown).await?).await?;
    let title = format!("A push by {}", first.author);
    let content = Page {
        visit: &visit,
        title: &title,
        in_push: Some(all.len()),
        rulings: Rulings::on(&visit, &all, &cards),
        cards,
        pager: visit.pager(offset, PAGE_SIZE, rest.next().map(|_| offset + PAGE_SIZE)),
    };
    visit.page(Section::Review, &title, content)
}

async fn cards(details: Vec<ProposalDetail>) -> Result<Vec<Card>> {
    let render = move || {
        let mut renderer = diff::Renderer::new();
        let card = |detail: ProposalDetail| Card {
            diff: Some(renderer.files(&detail.diff, &detail.code)),
            detail,
        };
        details.into_iter().map(card).collect()
    };
    Ok(background::run(render).await?)
}

impl Page<'_> {
    fn is_partial(&self) -> bool {
        let mut files = self.cards.iter().flat_map(|it| it.diff.iter().flatten());
        files.any(|file| file.is_cut || file.is_binary)
    }
}

impl Card {
    /// The tenant's scanner or its ratchet would refuse an approval.
    fn is_held(&self) -> bool {
        let ProposalDetail {
            scan,
            comparison,
            proposal,
            ..
        } = &self.detail;
        let shortfalls = comparison.as_ref().and_then(|it| it.ratchet.as_ref());
        let scan = scan.as_ref().map(|it| &it.state);
        proposal.state == ProposalState::Open
            && (shortfalls.is_some_and(|it| !it.is_empty())
                || matches!(scan, Some(ScanState::Pending { .. } | ScanState::Failed)))
    }

    /// The proposed version's own page. Another person's personal skills have none.
    fn version_url(&self, visit: &Visit) -> Option<String> {
        let Proposal {
            scope,
            name,
            owner,
            number,
            ..
        } = &self.detail.proposal;
        let number = number.filter(|_| owner.as_ref().is_none_or(|it| it == visit.user()))?;
        Some(format!("{}?version={number}", visit.skill_url(scope, name)))
    }
}

impl Rulings {
    fn on(visit: &Visit, proposals: &[Proposal], cards: &[Card]) -> Self {
        let open: Vec<_> = proposals
            .iter()
            .filter(|it| it.state == ProposalState::Open)
            .collect();
        let Some(first) = open.first() else {
            return Self::default();
        };
        // A push has one scope.
        let owned = first.owner.clone().map(ScopeId::Personal);
        let Some(scope) = &owned.or_else(|| visit.stored(&first.scope)) else {
            return Self::default();
        };
        let is_own = |proposal: &&Proposal| proposal.author == *visit.user();
        let (own, rules) = (
            open.iter().any(is_own),
            visit.session.proof.access().rules(),
        );
        let comment = visit.may(Action::Contribute(scope));
        let withdraw = comment && open.iter().all(is_own);
        Self {
            ids: Vec::from_iter(open.iter().map(|it| &*it.id)).join(" "),
            count: open.len(),
            approve: visit.may(Action::Approve { scope, own, rules })
                && !cards.iter().any(Card::is_held),
            reject: visit.may(Action::Administer(scope)),
            withdraw,
            confirm: withdraw && open.iter().all(|it| it.author_kind == TokenKind::Login),
            comment,
        }
    }
}

trait Scored {
    fn words(&self) -> String;
}

impl Scored for Measure {
    fn words(&self) -> String {
        let score = self.score.map(|score| format!("{score:.3}"));
        score
            .or(self.fault.clone())
            .unwrap_or_else(|| "running".to_owned())
    }
}
