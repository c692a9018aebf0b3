//! What a source offers, before anything is downloaded.

use std::path::PathBuf;

use skillyard_skill::{Digest, Refusal, SkillName};
use url::Url;

use crate::{
    Error,
    source::{Repository, Slug},
};

pub struct Listing {
    pub artifacts: Vec<Artifact>,
    /// Entries of an index that cannot be used.
    pub refused: Vec<Refusal>,
    /// Any name may be asked for, and none is listed.
    is_open: bool,
}

/// One download.
#[derive(Clone)]
pub struct Artifact {
    /// None where only the download tells what it holds, as for a repository or an archive.
    pub name: Option<SkillName>,
    pub description: String,
    pub(crate) plan: Plan,
}

#[derive(Clone)]
pub(crate) enum Plan {
    Git(Repository),
    ClawHub(Slug),
    /// An archive or a document, with the digest that an index gave.
    File(Url, Option<Digest>),
    /// A locked artifact that its index has moved on from, and may still serve.
    Former(Url, Digest),
    /// These paths, below this folder.
    Files(Url, Vec<String>),
    Local(PathBuf),
}

impl Listing {
    pub(crate) fn new(artifacts: Vec<Artifact>, refused: Vec<Refusal>) -> Self {
        Self {
            artifacts,
            refused,
            is_open: false,
        }
    }

    pub(crate) fn whole(plan: Plan) -> Self {
        Self::new(vec![Artifact::new(None, plan)], Vec::new())
    }

    pub(crate) fn open() -> Self {
        Self {
            is_open: true,
            ..Self::new(Vec::new(), Vec::new())
        }
    }

    pub fn all(&self) -> Result<&[Artifact], Error> {
        match self.is_open {
            true => Err(Error::WholeHub),
            false => Ok(&self.artifacts),
        }
    }

    /// The artifact that is listed under this name, in any of its spellings.
    pub fn named(&self, name: &SkillName) -> Option<Artifact> {
        let key = name.portable();
        if self.is_open {
            let slug = Slug {
                owner: None,
                name: key,
                version: None,
            };
            return Some(Artifact::new(Some(name.clone()), Plan::ClawHub(slug)));
        }
        let is_it = |it: &&Artifact| it.name.as_ref().is_some_and(|it| it.portable() == key);
        self.artifacts.iter().find(is_it).cloned()
    }
}

impl Artifact {
    pub(crate) fn new(name: Option<SkillName>, plan: Plan) -> Self {
        Self {
            name,
            description: String::new(),
            plan,
        }
    }
}
