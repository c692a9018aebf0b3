//! Taking in one scope of an archive. Every version is first stored as a draft. What the archive
//! says of its past is believed only where an administrator imports it and could make each of its
//! versions live by hand; anything else becomes a proposal.

use std::collections::{BTreeMap, HashMap};

use sea_orm::{ColumnTrait, QueryFilter};
use skillyard_api::{ImportState, ImportedItem};
use skillyard_archive::{Item, Version};
use skillyard_db::{
    DbErr, Json, TenantTable, Text,
    entities::{tag, version},
    find_in,
};
use skillyard_domain::{
    Cause, Change, ItemName, Move, TokenKind,
    policy::{self, Action, Verdict},
};
use skillyard_skill::VersionId;

use super::{Ledger, Request, records::live};
use crate::{error::Result, publish::Refusal};

/// One name of an archive, with the requests that the ledger was opened with for it.
pub(crate) struct Arrival<'a> {
    pub item: &'a Item,
    /// Asks for nothing but the name's pointer.
    pub request: &'a Request,
    /// The versions that passed their checks, each to be stored as a draft.
    pub drafts: &'a [Request],
}

impl Ledger<'_> {
    pub async fn import(
        &mut self,
        arrivals: &[Arrival<'_>],
        moves: &[Move],
        refused: &mut Vec<Refusal>,
    ) -> Result<Vec<ImportedItem>> {
        let tags = self.tags_here(arrivals).await?;
        let mut moves_of = HashMap::<_, Vec<_>>::new();
        for moved in moves {
            moves_of.entry(moved.name.key()).or_default().push(moved);
        }

        let (mut results, mut accepted) = (Vec::new(), HashMap::new());
        for arrival in arrivals {
            let name = &arrival.item.name;
            let new_versions = match self.store_drafts(arrival) {
                Ok(count) => count,
                Err(error) => {
                    refused.push((name.clone(), error.into()));
                    continue;
                }
            };
            let own_moves = moves_of.get(&name.key()).map_or(&[][..], Vec::as_slice);
            let pointer = self.pointer(name);
            let here = (pointer.generation as u64, live(&pointer));
            let follows = here.0 == 0 || own_moves.iter().any(|it| (it.generation, it.to) == here);
            let is_behind = follows && here.0 < arrival.item.generation;
            let state = if is_behind && self.may_replay(arrival.item) {
                accepted.insert(name.key(), arrival);
                ImportState::Replayed
            } else {
                ImportState::Kept
            };
            let result = ImportedItem {
                scope: self.scope.to_string(),
                name: name.clone(),
                state,
                new_versions,
                push_id: None,
            };
            results.push((arrival, is_behind, result));
        }

        let last_live = self.replay_all(moves, &accepted);
        let mut outcomes = Vec::new();
        for (arrival, is_behind, result) in &mut results {
            let mut changes = Vec::new();
            match result.state {
                ImportState::Replayed => self.accept_versions(arrival.item, &last_live),
                _ => changes.extend(self.change_to_catch_up(arrival.item, *is_behind)),
            }
            changes.extend(self.restore_tags(arrival.item, &tags));
            for change in changes {
                let pointer = self.pointer(&arrival.item.name);
                let subject = change.version_id().or(live(&pointer));
                let version = subject.and_then(|id| self.version(&pointer.key, id));
                let outcome = self.propose(arrival.request, &pointer, &change, version.as_ref());
                result.state = ImportState::Proposed;
                result.push_id.clone_from(&outcome.push_id);
                outcomes.push(outcome);
            }
        }
        self.regroup(&mut outcomes);
        let is_regrouped = (outcomes.iter()).any(|it| it.push_id.as_ref() == Some(&self.push_id));
        let finish = |(_, _, mut result): (_, _, ImportedItem)| {
            if let Some(push_id) = result.push_id.as_mut().filter(|_| is_regrouped) {
                push_id.clone_from(&self.push_id);
            }
            result
        };
        Ok(results.into_iter().map(finish).collect())
    }

    async fn tags_here(&self, arrivals: &[Arrival<'_>]) -> Result<Tags, DbErr> {
        let select = tag::Entity::of(self.transaction.tenant())
            .filter(tag::Column::Scope.eq(self.scope.to_string()));
        let tagged = arrivals.iter().filter(|it| !it.item.tags.is_empty());
        let keys: Vec<_> = tagged.map(|it| it.item.name.key()).collect();
        let db = self.transaction.connection();
        let rows = find_in(db, select, tag::Column::Key, keys).await?;
        let entry = |row: tag::Model| ((row.key, row.tag.0), row.version_id.0);
        Ok(rows.into_iter().map(entry).collect())
    }

    fn is_administrator(&self) -> bool {
        policy::allows(&self.transaction.actor, Action::Administer(self.scope))
    }

    /// Gives how many were new here. An administrator's keep their numbers, where those are free.
    fn store_drafts(&mut self, arrival: &Arrival<'_>) -> Result<usize> {
        let (name, mut count) = (&arrival.item.name, 0);
        self.within_allowlist(&name.key())?;
        let claims: HashMap<_, _> = arrival.item.versions.iter().map(|it| (it.id, it)).collect();
        for request in arrival.drafts {
            let last_number = self.pointer(name).last_number;
            let stored = self.apply(request)?.version_id;
            let row = stored.and_then(|id| self.version(&name.key(), id));
            let Some(mut row) = row.filter(|row| row.number > last_number) else {
                continue;
            };
            let claim = claims[&*row.version_id];
            // Nobody here has seen who wrote it, so it needs an administrator to go live.
            if *row.author_kind != TokenKind::Agent {
                row.author_kind = Text(match claim.author_kind {
                    TokenKind::Agent => TokenKind::Agent,
                    _ => TokenKind::Login,
                });
            }
            if self.is_administrator() {
                row.number = row.number.max(claim.number.into());
                credit(&mut row, claim);
            }
            let mut pointer = self.pointer(name);
            pointer.last_number = row.number;
            self.rows.pointers.put(pointer.key.clone(), pointer);
            self.put_version(row);
            count += 1;
        }
        Ok(count)
    }

    /// The rows of the versions that the archive says have been live, as they would be if believed.
    fn once_live(&self, item: &Item) -> Vec<version::Model> {
        let believed = |claim: &Version| {
            let mut row = self.version(&item.name.key(), claim.id)?;
            if row.last_active.is_none() && *row.author_kind != TokenKind::Agent {
                credit(&mut row, claim);
                row.author_kind = Text(claim.author_kind);
            }
            row.rolled_back = claim.rolled_back && item.live != Some(claim.id);
            Some(row)
        };
        let claims = item.versions.iter().filter(|claim| claim.was_live());
        claims.filter_map(believed).collect()
    }

    fn may_replay(&self, item: &Item) -> bool {
        let versions = self.once_live(item);
        let may_activate = |row: &version::Model| {
            let version_id = *row.version_id;
            self.verdict(&Change::Activate { version_id }, Some(row), false) == Verdict::Allow
        };
        // Without its last version, a replay would leave an older one live.
        let arrives = |id| versions.iter().any(|row| *row.version_id == id);
        self.is_administrator()
            && item.live.is_none_or(arrives)
            && versions.iter().all(may_activate)
    }

    /// In the archive's order, so that a renamed skill's history reads as it did.
    fn replay_all<'m>(
        &mut self,
        moves: &'m [Move],
        accepted: &HashMap<String, &Arrival<'_>>,
    ) -> LastLive<'m> {
        let rows = accepted.values().flat_map(|it| self.once_live(it.item));
        let believed: HashMap<_, _> = rows
            .map(|row| ((row.key.clone(), *row.version_id), row))
            .collect();
        let mut last_live = HashMap::new();
        for moved in moves {
            let pointer = self.pointer(&moved.name);
            let to = (moved.to).and_then(|id| believed.get(&(pointer.key.clone(), id)));
            if !accepted.contains_key(&pointer.key)
                || moved.generation <= pointer.generation as u64
                || to.is_some() != moved.to.is_some()
            {
                continue;
            }
            if let (Cause::Renamed, None, Some(heir)) = (moved.cause, to, &moved.other_name)
                && accepted.contains_key(&heir.key())
            {
                self.hand_down(&moved.name, heir);
            }
            self.replay(pointer, to.cloned(), moved);
            last_live.extend(
                moved
                    .to
                    .map(|id| (id, (self.transaction.sequence(), moved))),
            );
        }
        last_live
    }

    /// The heir's history takes in that of its former names, up to now.
    fn hand_down(&mut self, former: &ItemName, heir: &ItemName) {
        let (former, mut heir) = (self.pointer(former), self.pointer(heir));
        let own = (former.key, self.transaction.sequence());
        for (key, until) in former.former_names.0.into_iter().chain([own]) {
            let known = heir.former_names.0.entry(key).or_default();
            *known = until.max(*known);
        }
        self.rows.pointers.put(heir.key.clone(), heir);
    }

    /// Some were live only under a former name. Those are signed for this one too, as a rename has
    /// it; one that no move made live stays a draft.
    fn accept_versions(&mut self, item: &Item, last_live: &LastLive<'_>) {
        for mut row in self.once_live(item) {
            if row.last_active.is_none() {
                let Some(&(sequence, moved)) = last_live.get(&*row.version_id) else {
                    continue;
                };
                row.last_active = Some(sequence);
                self.moves.push(Move {
                    scope: self.scope.clone(),
                    name: item.name.clone(),
                    other_name: None,
                    ..moved.clone()
                });
            }
            self.put_version(row);
        }
    }

    /// What to propose for a name whose moves are not replayed. One that has gone its own way here
    /// is offered only a version that it has never had live.
    fn change_to_catch_up(&self, item: &Item, is_behind: bool) -> Option<Change> {
        let pointer = self.pointer(&item.name);
        if item.live == live(&pointer) {
            return None;
        }
        let Some(version_id) = item.live else {
            return is_behind.then_some(Change::Delete);
        };
        let is_fit = |claim: &Version| claim.id == version_id && claim.was_live();
        let row = self.version(&pointer.key, version_id)?;
        let is_wanted = is_behind || row.last_active.is_none();
        (is_wanted && item.versions.iter().any(is_fit)).then(|| Change::Publish {
            version_id,
            collection: item.collection.clone(),
        })
    }

    /// An administrator's import sets the tags that are free. Gives the rest, to be proposed.
    fn restore_tags(&mut self, item: &Item, here: &Tags) -> Vec<Change> {
        let (pointer, mut changes) = (self.pointer(&item.name), Vec::new());
        for (tag, id) in &item.tags {
            let held = here.get(&(pointer.key.clone(), tag.clone()));
            let row = self.version(&pointer.key, *id);
            let row = row.filter(|row| row.last_active.is_some());
            let is_fit = item.versions.iter().any(|it| it.id == *id && it.was_live());
            if row.is_none() || !is_fit || held == Some(id) {
                continue;
            }
            if held.is_none() && self.is_administrator() {
                self.move_tag(&pointer, tag, row.as_ref());
            } else {
                let (tag, version_id) = (tag.clone(), Some(*id));
                changes.push(Change::Tag { tag, version_id });
            }
        }
        changes
    }
}

/// The move by which each version last went live under any name, and its sequence here.
type LastLive<'a> = HashMap<VersionId, (i64, &'a Move)>;

type Tags = BTreeMap<(String, skillyard_domain::Tag), VersionId>;

fn credit(row: &mut version::Model, claim: &Version) {
    row.author = Text(claim.author.clone());
    row.created_at = claim.created_at;
    row.git = claim.git.clone().map(Json);
    row.mirrored = claim.mirrored.clone().map(Json);
}
