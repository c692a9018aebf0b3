//! A state as a pack, sent a batch of skills at a time.

use std::{collections::HashSet, io, mem, rc::Rc, sync::Arc};

use actix_web::web::Data;
use bytes::Bytes;
use futures_util::{Stream, stream};
use gix_hash::{Hasher, ObjectId};
use gix_pack::data::{Version, header};
use skillyard_background as background;
use skillyard_platform::{ApiError, ApiResult, Authorized, rights::SignedIn};

use super::{
    layout::State,
    objects::{Folder, HASH, Objects},
    wire::Framing,
};
use crate::{Registry, error::Result, lookup::Located, storage::in_batches};

/// Of files, before they are compressed.
const STEP_BYTES: u64 = 2 << 20;

pub(super) struct Pack {
    framing: Framing,
    checksum: Hasher,
    /// A strict git refuses a pack that holds an object twice.
    sent: HashSet<ObjectId>,
    /// Pack bytes that are not yet hashed and framed.
    pending: Vec<u8>,
}

impl Pack {
    pub fn new(state: &State, framing: Framing) -> Self {
        let mut pack = Self {
            framing,
            checksum: gix_hash::hasher(HASH),
            sent: HashSet::new(),
            pending: header::encode(Version::V2, state.count).into(),
        };
        pack.add(&state.top);
        pack
    }

    /// `skills` are those of the state. No step runs ahead of the client, so a slow one never
    /// holds the lock on building.
    pub fn stream(
        self,
        registry: Data<Registry>,
        proof: Authorized<SignedIn>,
        skills: Vec<Located>,
    ) -> impl Stream<Item = ApiResult<Bytes>> {
        let batches = in_batches(skills, STEP_BYTES, |it| it.content().files.total_size());
        let (framing, proof) = (self.framing, Rc::new(proof));
        stream::unfold(Some((self, batches.into_iter())), move |rest| {
            let (registry, proof) = (Data::clone(&registry), Rc::clone(&proof));
            async move {
                let (mut pack, mut batches) = rest?;
                let (batch, is_last) = (batches.next().unwrap_or_default(), batches.len() == 0);
                let step = async {
                    let folders = registry.git_folders(&proof, &batch).await?;
                    let written = background::run(move || {
                        let bytes = pack.step(&folders, is_last)?;
                        io::Result::Ok((bytes, pack))
                    });
                    Result::<_>::Ok(written.await?.map_err(ApiError::internal)?)
                };
                Some(match step.await {
                    Ok((bytes, pack)) => (Ok(bytes), (!is_last).then_some((pack, batches))),
                    Err(error) => (
                        framing.failure(ApiError::from(error)).map(Bytes::from),
                        None,
                    ),
                })
            }
        })
    }

    fn add(&mut self, objects: &Objects) {
        for object in &objects.0 {
            if self.sent.insert(object.id) {
                self.pending.extend_from_slice(&object.entry);
            }
        }
    }

    fn step(&mut self, folders: &[Arc<Folder>], is_last: bool) -> io::Result<Bytes> {
        folders.iter().for_each(|folder| self.add(&folder.objects));
        let (bytes, mut out) = (mem::take(&mut self.pending), Vec::new());
        self.checksum.update(&bytes);
        self.framing.data(&bytes, &mut out)?;
        if is_last {
            let checksum = self.checksum.clone().try_finalize();
            let checksum = checksum.map_err(io::Error::other)?;
            self.framing.data(checksum.as_slice(), &mut out)?;
            self.framing.end(&mut out)?;
        }
        Ok(out.into())
    }
}
