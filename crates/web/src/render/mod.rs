//! A skill's content as HTML. Whatever its author wrote stays text.

pub(crate) mod diff;
mod highlight;
mod left_out;
pub(crate) mod markdown;
pub(crate) mod raw;
pub(crate) mod room;
pub(crate) mod tree;

pub(crate) use highlight::{Highlighter, listing};
