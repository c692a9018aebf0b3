//! The skill format: names, paths, manifests, and the one reader that turns what people hand in
//! into packages.

mod clutter;
mod code;
mod collection;
mod digest;
mod document;
mod inspect;
pub mod intake;
mod limits;
mod manifest;
mod name;
mod package;
mod path;
mod python;
mod refusal;
#[cfg(test)]
mod tests;
mod text;
mod traits;

pub use clutter::is_clutter;
pub use code::CodeReason;
pub use collection::inspect_collection;
pub use digest::{Digest, DigestError, VersionId, VersionIdError};
pub use document::{body_of, strict_rendition};
pub use inspect::{Inspection, Network, inspect_skill};
pub use limits::Limits;
pub use manifest::{FileEntry, Manifest};
pub use name::{NameError, SkillName};
pub use package::Package;
pub use path::{PathError, SkillPath};
pub use refusal::{Refusal, Warning};
pub use text::{as_text, is_control, is_invisible};
pub use traits::{
    Eval, Install, Missing, Needs, Probes, Readiness, ReadinessState, Traits, Unprobed,
};

/// The recipe, at the root of every skill.
pub const DOCUMENT: &str = "SKILL.md";
/// The Python module that an agent imports from a skill.
pub const KERNEL: &str = "kernel.py";
/// A collection's id and prompt line.
pub const COLLECTION: &str = "COLLECTION.json";
/// A collection's guide.
pub const GUIDE: &str = "manifest.md";
