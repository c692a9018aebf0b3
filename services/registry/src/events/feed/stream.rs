//! One open stream.

use std::{convert::Infallible, time::Duration};

use actix_web::web::{Bytes, Data};
use futures_util::{Stream, StreamExt, stream};
use skillyard_api::feed_event;
use skillyard_db::{Head, log, now};
use skillyard_domain::{
    Channel, Scope, ScopeId, Timestamp,
    policy::{Action, allows},
};
use skillyard_platform::{ApiError, ApiResult, Caller, Platform};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at};

use super::{position, tail::Seat};
use crate::events::{
    head::HeadWatch,
    notice::{Audience, changes_view, notice},
};

/// Never shifted by events, so that its rhythm tells nothing of hidden ones.
pub(super) const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub(super) struct Follower {
    platform: Data<Platform>,
    seat: Seat,
    scope: Option<ScopeId>,
    expires_at: Option<Timestamp>,
    /// All up to here has been sent, or is not for this caller.
    position: Head,
    is_behind: bool,
    head: HeadWatch,
    keep_alive: Interval,
}

impl Follower {
    /// Fails if the token has all the streams that it may.
    pub fn new(
        platform: Data<Platform>,
        caller: &Caller,
        scope: Option<ScopeId>,
        position: Head,
    ) -> ApiResult<Self> {
        let mut keep_alive = interval_at(Instant::now() + KEEP_ALIVE, KEEP_ALIVE);
        keep_alive.set_missed_tick_behavior(MissedTickBehavior::Skip);
        Ok(Self {
            seat: Seat::take(caller.tenant(), &caller.token.id)?,
            head: HeadWatch::new(&platform, caller.tenant()),
            platform,
            scope,
            expires_at: caller.token.expires_at,
            position,
            // The log may have moved before the subscription.
            is_behind: true,
            keep_alive,
        })
    }

    pub fn into_stream(
        self,
        greeting: &str,
    ) -> ApiResult<impl Stream<Item = Result<Bytes, Infallible>> + use<>> {
        let first = self.frame(greeting, self.position.sequence, "{}")?;
        let rest = stream::unfold(self, async |mut follower| {
            Some((follower.next_chunk().await?, follower))
        });
        Ok(stream::iter([first])
            .chain(rest)
            .map(|text| Ok(text.into())))
    }

    /// None ends the stream. The caller learns why when they connect again.
    async fn next_chunk(&mut self) -> Option<String> {
        loop {
            tokio::select! {
                biased;
                () = self.platform.stopping() => return None,
                _ = self.keep_alive.tick() => {
                    let is_in_force = self.expires_at.is_none_or(|end| now() < end);
                    return is_in_force.then(|| ": keep-alive\n\n".to_owned());
                }
                () = async {}, if self.is_behind => {}
                () = self.head.moved() => {}
            }
            let frames = self.advance().await.ok()??;
            if !frames.is_empty() {
                return Some(frames);
            }
        }
    }

    /// The frames of the next batch; none if the history has changed or the scope is lost.
    async fn advance(&mut self) -> ApiResult<Option<String>> {
        let (
            platform,
            Seat {
                tenant, token_id, ..
            },
        ) = (&self.platform, &self.seat);
        let head = platform.db.head(tenant).await?;
        let Some(head) = head.filter(|head| head.epoch == self.position.epoch) else {
            return Ok(None);
        };
        // A shared batch can have carried this stream past the head that it reads.
        self.is_behind = self.position.sequence < head.sequence;
        if !self.is_behind {
            return Ok(Some(String::new()));
        }
        let batch = self.seat.read(&platform.db, self.position, head).await?;
        // After the read, so that the rights are no older than any event of the batch.
        let holder = platform.holder_of(tenant, token_id, Channel::Api).await?;
        let actor = &holder.actor;
        let stored = |scope: &Scope| holder.access().scope(scope, holder.user());
        let scope = self.scope.as_ref();
        if scope.is_some_and(|scope| !allows(actor, Action::Read(scope))) {
            return Ok(None);
        }

        let mut frames = String::new();
        for record in &batch.records {
            if record.sequence > self.position.sequence
                && scope.is_none_or(|scope| log::scope_of(&record.event) == Some(scope))
                && let Some(notice) = notice(record, Audience::Caller(actor))
            {
                let data = serde_json::to_string(&notice).map_err(ApiError::internal)?;
                frames += &self.frame(feed_event::CHANGE, record.sequence, &data)?;
            } else if record.sequence > self.position.sequence
                && scope.is_none()
                && changes_view(&record.event, actor, stored)
            {
                frames += &self.frame(feed_event::VIEW, record.sequence, "{}")?;
            }
        }
        self.position.sequence = batch.through;
        self.is_behind = batch.through < head.sequence;
        Ok(Some(frames))
    }

    fn frame(&self, event: &str, sequence: i64, data: &str) -> ApiResult<String> {
        let position = Head {
            sequence,
            ..self.position
        };
        let id = position::seal(&self.platform.keys.registry, &self.seat.tenant, position)?;
        Ok(format!("id: {id}\nevent: {event}\ndata: {data}\n\n"))
    }
}
