//! Making a stored draft live, or proposing it.

use anyhow::Result;
use skillyard_api::{Choice, History, Outcome, Proposal, State, WhoAmI, code};
use skillyard_cli::embedded::Failure;
use skillyard_client::Client;
use skillyard_domain::{ProposalState, VersionRef};
use skillyard_skill::VersionId;

use super::subject::Subject;

impl Subject {
    pub async fn publish(&self) -> Result<Outcome> {
        let me = self.client.whoami().await?;
        let history = self.recent(Client::HISTORY_PAGE).await?;
        let proposals = self
            .client
            .own_proposals(&me, self.scope(), &self.name, true)
            .await?;
        let (live, generation) = (history.status.active_version_id, history.status.generation);
        let terms = self.terms(live, generation)?;
        // Proposing it again would close the proposal that a reviewer may be reading.
        let is_open =
            |it: &&Proposal| it.state == ProposalState::Open && it.change.version_id().is_some();
        let open = proposals.iter().find(is_open).filter(|_| terms.propose);
        let draft = standing_draft(&me, &history, &proposals);
        if let Some(open) = open.filter(|it| draft.is_none() || draft == it.change.version_id()) {
            return Ok(outcome_of(open.clone(), live));
        }
        let id = draft.or(live.filter(|_| !terms.propose)).ok_or_else(|| {
            let message = format!(
                "you have no draft of `{}`, or it was turned down, or the skill has changed since",
                self.name
            );
            Failure::new(code::NOT_FOUND, message)
        })?;
        let choice = Choice {
            version_id: VersionRef::Id(id),
            terms,
        };
        let activation = self
            .client
            .activate(self.scope(), &self.name, &choice)
            .await?;
        Ok(activation.outcome)
    }
}

/// The caller's own newest version, if nobody has turned it down or moved the skill since. An
/// administrator sees everyone's drafts, and a model's under their own name.
fn standing_draft(me: &WhoAmI, history: &History, proposals: &[Proposal]) -> Option<VersionId> {
    let newest = history
        .versions
        .iter()
        .find(|it| me.wrote(&it.author, it.author_kind))?;
    let last_proposal = proposals
        .iter()
        .rfind(|it| it.change.version_id() == Some(newest.version_id));
    let is_closed = last_proposal.is_some_and(|it| it.state != ProposalState::Open);
    let is_overtaken = history
        .events
        .first()
        .is_some_and(|it| it.created_at > newest.created_at);
    (newest.draft && !is_closed && !is_overtaken).then_some(newest.version_id)
}

fn outcome_of(open: Proposal, live: Option<VersionId>) -> Outcome {
    Outcome {
        name: open.name,
        state: State::Proposed,
        changed: false,
        version_id: open.change.version_id(),
        number: open.number,
        previous_version_id: live,
        never_live_before: false,
        generation: open.generation,
        proposal_id: Some(open.id),
        push_id: Some(open.push_id),
        event_id: None,
        shadowed_by: None,
        warnings: Vec::new(),
    }
}
