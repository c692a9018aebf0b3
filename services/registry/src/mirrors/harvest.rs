//! Sorting what a source holds into what is news and what is not, and checking the news.

use std::collections::{HashMap, HashSet};

use skillyard_api::{Recalled, Refused, Terms, code};
use skillyard_blobs::{BlobError, Spool};
use skillyard_catalog::Shelf;
use skillyard_domain::{ItemName, Mirrored, Upstream};
use skillyard_platform::ApiError;
use skillyard_skill::{Inspection, Package, SkillName, VersionId};

use super::{
    memory::{Memory, Offered},
    patterns::Patterns,
};
use crate::{
    checks::Checked,
    error::Result,
    ledger::{Intent, Membership, Provenance, Request},
    publish::Refusal,
    scanning::Waivers,
};

/// One skill or collection, as it came.
pub struct Arrival {
    pub name: ItemName,
    pub collection: Option<SkillName>,
    pub package: Package,
    pub inspection: Inspection,
    pub upstream: Upstream,
    pub licence: Option<String>,
}

/// It holds the bytes of the news in a spool, and of nothing else.
pub struct Harvest {
    pub patterns: Patterns,
    pub recipes_go_live: bool,
    pub waivers: Waivers,
    pub live: Shelf,
    pub memory: Memory,
    pub gathered: Gathered,
}

#[derive(Default)]
pub struct Gathered {
    pub spool: Spool,
    pub requests: Vec<Request>,
    /// What to remember of each request, by key, if the ledger takes it.
    pub news: HashMap<String, Offered>,
    /// The keys that the source still has.
    pub present: HashSet<String>,
    pub refused: Vec<Refused>,
    pub recalled: Vec<Recalled>,
    pub unchanged: u64,
    pub fetched_bytes: u64,
}

impl Harvest {
    /// Whether this is what the source had last time too, and if so, counts it.
    pub fn is_known(&mut self, key: &str, id: VersionId, collection: Option<&SkillName>) -> bool {
        let before = self.memory.offered.get(key);
        let is_known =
            before.is_some_and(|it| it.version_id == id && it.collection.as_ref() == collection);
        if is_known && self.gathered.present.insert(key.to_owned()) {
            self.gathered.unchanged += 1;
        }
        is_known
    }

    /// Counts what came in downloads that were not repeated.
    pub fn note_unchanged(&mut self, downloads: &[Upstream]) {
        let places: HashSet<_> = downloads.iter().map(place).collect();
        for (key, offered) in &self.memory.offered {
            if places.contains(&place(&offered.upstream))
                && self.gathered.present.insert(key.clone())
            {
                self.gathered.unchanged += 1;
            }
        }
    }

    /// False if it is refused. Blocks while it checks and spools.
    pub fn take(&mut self, arrival: Arrival) -> Result<bool> {
        let (key, files) = (arrival.name.key(), arrival.package.manifest());
        self.gathered.fetched_bytes += files.total_size();
        if self.is_known(&key, files.id(), arrival.collection.as_ref()) {
            if let Some(offered) = self.memory.offered.get_mut(&key) {
                offered.upstream = arrival.upstream;
            }
            return Ok(true);
        }
        let checked = match self.gathered.present.insert(key.clone()) {
            true => check(&arrival, &self.waivers).map_err(ApiError::from),
            false => Err(ApiError::bad_request(
                "the source has two skills of that name",
            )),
        };
        let checked = match checked {
            Ok(checked) => checked,
            Err(error) => {
                self.gathered.refused.push(error.about(&arrival.name));
                return Ok(false);
            }
        };
        for (file, bytes) in arrival.package.iter() {
            self.gathered
                .spool
                .add(file.sha256, bytes)
                .map_err(BlobError::from)?;
        }
        let terms = self.terms(&arrival);
        let offered = Offered {
            version_id: files.id(),
            collection: arrival.collection.clone(),
            upstream: arrival.upstream.clone(),
        };
        self.gathered.news.insert(key, offered);
        self.gathered.requests.push(Request {
            name: checked.name().clone(),
            intent: Intent::Store {
                checked,
                membership: Membership::Set(arrival.collection),
                provenance: Provenance::Mirrored(Mirrored {
                    upstream: arrival.upstream,
                    licence: arrival.licence,
                }),
            },
            terms,
        });
        Ok(true)
    }

    /// Policy holds back new code. This also holds back what takes code away, what reaches every
    /// prompt, what the scanner doubts, and what builds on a version that an administrator has not
    /// let stand.
    fn terms(&self, arrival: &Arrival) -> Terms {
        let key = arrival.name.key();
        let live = self.live.get(&key).map(|(_, live)| live);
        let before = self.memory.offered.get(&key).map(|it| it.version_id);
        let may_pass = self.recipes_go_live
            && !arrival.name.is_collection()
            && live.is_none_or(|live| !live.content.has_code)
            && live.map(|live| live.content.id) == before
            && skillyard_scan::scan(&arrival.package, |_| true)
                .iter()
                .all(|finding| self.waivers.covers(finding));
        Terms {
            expected_generation: may_pass.then(|| live.map_or(0, |live| live.generation)),
            propose: !may_pass,
        }
    }

    /// What to remember once the ledger has answered. What it refused is tried again next time,
    /// as a recall may be lifted, but for a version that was rolled back from.
    pub fn memory_after(&self, refused: &[Refusal]) -> Memory {
        let (mut memory, mut news) = (self.memory.clone(), self.gathered.news.clone());
        for (name, _) in refused
            .iter()
            .filter(|(_, error)| error.code() != code::ROLLED_BACK)
        {
            if let Some(left) = news.remove(&name.key()) {
                memory.settled.retain(|download| *download != left.upstream);
            }
        }
        memory.offered.extend(news);
        memory
    }
}

fn place(download: &Upstream) -> (&str, &str) {
    (&download.url, &download.digest)
}

/// A source may list a skill under another name than its files declare.
fn check(arrival: &Arrival, waivers: &Waivers) -> Result<Checked> {
    let Arrival {
        name,
        package,
        inspection,
        ..
    } = arrival;
    let check_as = |name| Checked::new(name, package, inspection, false, waivers, |_| true);
    if name.bare().portable() == inspection.name.portable() {
        return check_as(name);
    }
    let declared = ItemName::Skill(inspection.name.clone());
    check_as(&declared)?;
    Checked::copy(name.clone(), package.manifest(), inspection)
}
