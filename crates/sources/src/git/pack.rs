//! Unpacks a stranger's pack into memory, within bounds. Each object is filed under the hash of
//! its own bytes, so a commit's id vouches for all that is reached from it.

use std::{collections::HashMap, fmt::Display, path::PathBuf, time::Instant};

use bytes::Bytes;
use gix_hash::{Kind::Sha1, ObjectId};
use gix_object::Kind;
use gix_pack::{
    cache::DecodeEntry,
    data::{self, decode::entry::ResolvedBase, entry::Header},
};
use skillyard_skill::intake::MAX_ARCHIVE_ENTRIES;

use crate::{Error, fetcher::MAX_TIME};

pub(super) type Objects = HashMap<ObjectId, (Kind, Bytes)>;

/// Objects by the offset of their data, so that no chain of deltas is walked twice.
#[derive(Default)]
struct Decoded(HashMap<u64, (Kind, Bytes)>);

impl DecodeEntry for Decoded {
    fn put(&mut self, _: u32, _: u64, _: &[u8], _: Kind, _: usize) {}

    fn get(&mut self, _: u32, offset: u64, out: &mut Vec<u8>) -> Option<(Kind, usize)> {
        let (kind, bytes) = self.0.get(&offset)?;
        out.clear();
        out.extend_from_slice(bytes);
        Some((*kind, 0))
    }
}

struct Unpacked {
    objects: Objects,
    decoded: Decoded,
    spent: u64,
    limit: u64,
    /// A blocking thread outlives the future that gave up on it.
    deadline: Instant,
}

impl Unpacked {
    fn spend(&mut self, bytes: u64) -> Result<(), Error> {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent > self.limit {
            return Err(Error::too_large("the repository", self.limit, "bytes"));
        }
        match Instant::now() > self.deadline {
            true => Err(Error::TimedOut),
            false => Ok(()),
        }
    }

    fn add(&mut self, kind: Kind, bytes: Vec<u8>) -> Result<Bytes, Error> {
        let id = gix_object::compute_hash(Sha1, kind, &bytes).map_err(damaged)?;
        let bytes = Bytes::from(bytes.into_boxed_slice());
        self.objects.insert(id, (kind, bytes.clone()));
        Ok(bytes)
    }
}

/// `limit` is on the bytes of all objects together.
pub(super) fn unpack(pack: &[u8], limit: u64) -> Result<Objects, Error> {
    let file = data::File::from_data(pack, PathBuf::new(), Sha1).map_err(damaged)?;
    let file = file.with_alloc_limit_bytes(Some(usize::try_from(limit).unwrap_or(usize::MAX)));
    if file.num_objects() as usize > MAX_ARCHIVE_ENTRIES {
        let limit = MAX_ARCHIVE_ENTRIES as u64;
        return Err(Error::too_large("the repository", limit, "objects"));
    }
    let mut all = Unpacked {
        objects: Objects::new(),
        decoded: Decoded::default(),
        spent: 0,
        limit,
        deadline: Instant::now() + MAX_TIME,
    };
    let mut inflate = Default::default();
    let (mut offset, mut deltas) = (data::header::SIZE as u64, Vec::new());
    for _ in 0..file.num_objects() {
        let entry = file.entry(offset).map_err(damaged)?;
        all.spend(entry.decompressed_size)?;
        let mut bytes = vec![0; usize::try_from(entry.decompressed_size).map_err(damaged)?];
        let packed = file.decompress_entry(&entry, &mut inflate, &mut bytes);
        offset = entry.data_offset + packed.map_err(damaged)? as u64;
        match entry.header.as_kind() {
            Some(kind) => drop(all.add(kind, bytes)?),
            None => deltas.push(entry),
        }
    }
    // A delta that names its base by id may come before that base.
    while !deltas.is_empty() {
        let (count, mut waiting) = (deltas.len(), Vec::new());
        for entry in deltas {
            all.spend(0)?;
            if matches!(entry.header, Header::RefDelta { base_id } if !all.objects.contains_key(&base_id))
            {
                waiting.push(entry);
                continue;
            }
            let (offset, mut bytes) = (entry.data_offset, Vec::new());
            let objects = &all.objects;
            let outcome = file.decode_entry(
                entry,
                &mut bytes,
                &mut inflate,
                &|id, out| Ok(base_in(objects, id, out)),
                &mut all.decoded,
            );
            let kind = outcome.map_err(damaged)?.kind;
            all.spend(bytes.len() as u64)?;
            let bytes = all.add(kind, bytes)?;
            all.decoded.0.insert(offset, (kind, bytes));
        }
        if waiting.len() == count {
            return Err(damaged("a delta has no base"));
        }
        deltas = waiting;
    }
    Ok(all.objects)
}

fn base_in(objects: &Objects, id: &gix_hash::oid, out: &mut Vec<u8>) -> Option<ResolvedBase> {
    let (kind, bytes) = objects.get(id)?;
    out.clear();
    out.extend_from_slice(bytes);
    Some(ResolvedBase::OutOfPack {
        kind: *kind,
        end: bytes.len(),
    })
}

pub(super) fn damaged(cause: impl Display) -> Error {
    Error::invalid("the repository's pack", cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pack_of(count: u32, size: u64) -> Vec<u8> {
        let mut pack = data::header::encode(data::Version::V2, count).to_vec();
        Header::Blob.write_to(size, &mut pack).expect("a header");
        pack.extend([0xff; 40]);
        pack
    }

    #[test]
    fn a_pack_is_held_to_its_bounds_before_it_is_inflated() {
        let code = |pack: Vec<u8>| unpack(&pack, 1 << 20).map(drop).map_err(|it| it.code());
        assert_eq!(code(pack_of(1, 1 << 40)), Err("too_large"));
        assert_eq!(code(pack_of(u32::MAX, 1)), Err("too_large"));
        assert_eq!(code(pack_of(1, 1)), Err("source_invalid"));
        assert_eq!(code(Vec::new()), Err("source_invalid"));
    }
}
