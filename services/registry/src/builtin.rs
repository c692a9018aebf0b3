//! The built-in scope, which lives in the binary and in no tenant.

use std::{collections::HashMap, sync::Arc};

use bytes::Bytes;
use skillyard_catalog::{Live, Shelf};
use skillyard_domain::ItemName;
use skillyard_skill::{Digest, Refusal, SkillName, intake::Found};

use crate::checks::content_of;

#[derive(Default)]
pub(crate) struct Builtin {
    pub shelf: Shelf,
    pub blobs: HashMap<Digest, Bytes>,
}

impl Builtin {
    pub fn load() -> Result<Self, Refusal> {
        let (mut builtin, library) = (Self::default(), skillyard_builtin::library()?);
        for found in library.skills {
            builtin.add(found, ItemName::Skill);
        }
        for found in library.collections {
            builtin.add(found, ItemName::Collection);
        }
        Ok(builtin)
    }

    fn add(&mut self, found: Found, kind: fn(SkillName) -> ItemName) {
        let files = found.package.iter();
        self.blobs
            .extend(files.map(|(file, bytes)| (file.sha256, bytes.clone())));
        self.shelf.insert(Live {
            content: Arc::new(content_of(found.package.manifest(), &found.inspection)),
            name: kind(found.inspection.name),
            number: 1,
            generation: 1,
            member_of: found.collection,
            updated: None,
        });
    }
}
