//! Whether a folder has seen what its push would replace.

use skillyard_api::{History, Outcome, State, Summary};
use skillyard_domain::{Cause, Pointer, UserId};
use skillyard_skill::VersionId;

use crate::memory::Seen;

/// How many of a folder's drafts and proposals are remembered.
const MAX_PENDING: usize = 16;

/// What a folder has missed.
#[derive(Debug)]
pub(super) struct Behind {
    /// The number of the version that the folder is based on.
    pub base: Option<u32>,
    /// The number of the version that is live, or was last.
    pub latest: u32,
    /// Who made that one live.
    pub by: UserId,
    /// The name has been deleted or renamed since.
    pub is_gone: bool,
}

/// Whether the folder is plainly up to date, so that the history need not be read.
pub(super) fn is_current(seen: &Seen, live: Option<&Summary>) -> bool {
    live.is_some_and(|live| {
        seen.pending.contains(&live.version_id)
            || (seen.generation, seen.version_id) == (live.generation, Some(live.version_id))
    })
}

/// What the folder has missed of a name's whole history, if anything.
pub(super) fn behind(seen: &Seen, history: &History) -> Option<Behind> {
    let History {
        status,
        events,
        versions,
        ..
    } = history;
    let version = |id: VersionId| versions.iter().find(|version| version.version_id == id);
    let base = seen.version_id.and_then(version);
    // A memory may be of another database that had the same URL.
    let is_of_history = seen.generation <= status.generation
        && match seen.version_id {
            Some(_) => base.is_some(),
            None => seen.pending.iter().any(|&id| version(id).is_some()),
        };
    let last_live = status
        .active_version_id
        .or(events.first()?.from_version_id)?;
    // The folder's version was lost in a restore, and someone has moved the name since.
    let is_overtaken = seen.generation < status.generation
        && Pointer::has_moved_since_a_restore(status.generation);
    if !(is_of_history || is_overtaken) || seen.pending.contains(&last_live) {
        return None;
    }
    let latest = version(last_live)?;
    let has_moved = seen.generation < status.generation;
    let is_behind = match base {
        None => has_moved,
        // A colleague's move counts even if it was undone, unless the name is free now.
        Some(base) if base.version_id == last_live => {
            let then = events
                .iter()
                .find(|event| event.metadata.generation <= seen.generation);
            status.active
                && has_moved
                && then.is_some_and(|event| event.to_version_id == Some(last_live))
        }
        // Of the versions that were installed while another was live, only a newer draft is ahead.
        Some(base) => has_moved || !base.draft || base.number < latest.number,
    };
    let made_live = events
        .iter()
        .find(|event| event.to_version_id == Some(last_live) && event.event != Cause::Renamed);
    is_behind.then(|| Behind {
        base: base.map(|base| base.number),
        latest: latest.number,
        by: made_live
            .map_or(&latest.author, |event| &event.metadata.actor)
            .clone(),
        is_gone: !status.active,
    })
}

/// What a folder that is not behind has seen: what is live now.
pub(super) fn caught_up(live: Option<&Summary>, remembered: Option<&Seen>) -> Seen {
    Seen {
        generation: live.map_or(0, |live| live.generation),
        version_id: live.map(|live| live.version_id),
        pending: remembered
            .map(|seen| seen.pending.clone())
            .unwrap_or_default(),
    }
}

/// What the folder has seen once its push is answered.
pub(super) fn after(basis: &Seen, is_behind: bool, outcome: &Outcome) -> Seen {
    if outcome.state == State::Active {
        return Seen {
            generation: outcome.generation,
            version_id: outcome.version_id,
            pending: Vec::new(),
        };
    }
    let older = basis
        .pending
        .iter()
        .copied()
        .filter(|&id| Some(id) != outcome.version_id);
    Seen {
        generation: if is_behind {
            basis.generation
        } else {
            outcome.generation
        },
        version_id: basis.version_id,
        pending: outcome
            .version_id
            .into_iter()
            .chain(older)
            .take(MAX_PENDING)
            .collect(),
    }
}
