//! The pages, each with the forms that it holds.

pub(crate) mod catalog;
pub(crate) mod editor;
pub(crate) mod jobs;
pub(crate) mod prompt;
pub(crate) mod review;
pub(crate) mod settings;
pub(crate) mod skill;
pub(crate) mod switches;
