//! The way of every write by a contributor: the blobs first, durably, then one transaction.

use std::sync::Arc;

use skillyard_api::{Outcome, PushReport};
use skillyard_background::Pace;
use skillyard_blobs::{Spool, Upload};
use skillyard_domain::{ItemName, ScopeId, TokenKind, policy::Denial};
use skillyard_platform::{
    ApiError, Authorized, Transaction,
    rights::{Contribute, denied},
};

use crate::{
    Registry,
    error::{Error, Result, the_only},
    ledger::{Intent, Ledger, Request},
};

#[derive(Default)]
pub(crate) struct Publication {
    pub requests: Vec<Request>,
    /// What failed its checks already.
    pub refused: Vec<Refusal>,
    pub keep_going: bool,
    pub dry_run: bool,
}

impl Publication {
    pub fn add(&mut self, name: &ItemName, checked: Result<Request>) {
        match checked {
            Ok(request) => self.requests.push(request),
            Err(error) => self.refused.push((name.clone(), error.into())),
        }
    }
}

pub(crate) type Refusal = (ItemName, ApiError);

/// Unless the publication keeps going, either list is empty.
pub(crate) struct Published {
    pub outcomes: Vec<Outcome>,
    pub refused: Vec<Refusal>,
}

impl From<Published> for PushReport {
    fn from(published: Published) -> Self {
        let refused = published
            .refused
            .iter()
            .map(|(name, error)| error.about(name));
        Self {
            refused: refused.collect(),
            results: published.outcomes,
        }
    }
}

impl Registry {
    /// One request, whose refusal is the error.
    pub(crate) async fn publish_one(
        &self,
        proof: &Authorized<Contribute>,
        spool: Spool,
        request: Request,
    ) -> Result<Outcome> {
        let publication = Publication {
            requests: vec![request],
            ..Publication::default()
        };
        let mut published = self.publish(proof, Arc::new(spool), publication).await?;
        match published.refused.pop() {
            Some((_, error)) => Err(error.into()),
            None => the_only(published.outcomes),
        }
    }

    pub(crate) async fn publish(
        &self,
        proof: &Authorized<Contribute>,
        spool: Arc<Spool>,
        publication: Publication,
    ) -> Result<Published> {
        self.publish_with(proof, spool, publication, async |_, _| Ok(()))
            .await
    }

    /// `also` adds to the transaction, if there is one to commit.
    pub(crate) async fn publish_with(
        &self,
        proof: &Authorized<Contribute>,
        spool: Arc<Spool>,
        publication: Publication,
        also: impl AsyncFnOnce(&Transaction, &Published) -> Result<()>,
    ) -> Result<Published> {
        // Policy never sees a draft, which could be activated later.
        let stores = |request: &Request| matches!(request.intent, Intent::Store { .. });
        if matches!(proof.scope(), ScopeId::Mirror(_))
            && proof.actor.kind != TokenKind::Mirror
            && publication.requests.iter().any(stores)
        {
            return Err(denied(Denial::Mirrored, proof.scope()).into());
        }
        let above = self.view_above(proof).await?;
        // One that is bound to fail still goes through the ledger, to report all its faults at once.
        let may_commit =
            !publication.dry_run && (publication.keep_going || publication.refused.is_empty());
        // The ledger refuses what is recalled, and purged bytes must not reach the store meanwhile.
        let recalls = proof.recalls().await?;
        let files = publication
            .requests
            .iter()
            .flat_map(|request| match &request.intent {
                Intent::Store { checked, .. }
                    if may_commit && recalls.get(proof.scope(), checked.content().id).is_none() =>
                {
                    checked.content().files.files()
                }
                _ => &[],
            });
        let room = if spool.is_empty() {
            0
        } else {
            self.quotas.room(proof.reader(), proof.tenant()).await?
        };
        let upload = self
            .blobs
            .upload(proof.tenant(), spool, files.map(|file| file.sha256), room)
            .await?;

        let prepared = prepare(proof, self, &upload, publication, also).await;
        let (mut published, transaction) = match prepared {
            Ok(prepared) => prepared,
            Err(error) => {
                upload.abandon().await;
                return Err(error);
            }
        };
        match transaction {
            // A commit that reports a failure may still have happened, so its packs stay.
            Some(transaction) => transaction.commit().await?,
            None => upload.abandon().await,
        }
        for outcome in &mut published.outcomes {
            outcome.shadowed_by = above
                .first(&outcome.name.key())
                .map(|entry| entry.scope.clone());
        }
        Ok(published)
    }
}

/// Decides every request, and gives the transaction back if it should commit.
async fn prepare(
    proof: &Authorized<Contribute>,
    registry: &Registry,
    upload: &Upload,
    publication: Publication,
    also: impl AsyncFnOnce(&Transaction, &Published) -> Result<()>,
) -> Result<(Published, Option<Transaction>), Error> {
    let Publication {
        requests,
        mut refused,
        keep_going,
        dry_run,
    } = publication;
    let mut transaction = proof.write().await?;
    let mut ledger = Ledger::open(&mut transaction, proof.scope(), &requests).await?;
    let (mut outcomes, mut pace) = (Vec::with_capacity(requests.len()), Pace::start());
    for request in &requests {
        match ledger.apply(request) {
            Ok(outcome) => outcomes.push(outcome),
            Err(error) => refused.push((request.name.clone(), error.into())),
        }
        pace.share().await;
    }
    if !keep_going && !refused.is_empty() {
        outcomes.clear();
    }
    // Blobs with nothing changed are a repair.
    if outcomes.is_empty() || (upload.is_empty() && !outcomes.iter().any(|outcome| outcome.changed))
    {
        return Ok((Published { outcomes, refused }, None));
    }
    ledger.save(registry, upload.bytes(), &mut outcomes).await?;
    if dry_run {
        for outcome in outcomes.iter_mut().filter(|outcome| outcome.changed) {
            (outcome.proposal_id, outcome.push_id, outcome.event_id) = (None, None, None);
        }
        return Ok((Published { outcomes, refused }, None));
    }
    upload.index(&transaction).await?;
    let published = Published { outcomes, refused };
    also(&transaction, &published).await?;
    Ok((published, Some(transaction)))
}
