//! What must hold of each parser for any input. `fuzz/` gives these to libFuzzer, and the tests
//! here give them seeded mutations.

#![allow(clippy::unwrap_used, reason = "a panic is a finding")]

mod git;
mod intake;
mod names;
mod project;
mod skill;
mod streams;
#[cfg(test)]
mod tests;

use std::{fs, path::Path};

pub use git::{GIT_ANSWER, GIT_REQUEST};
pub use intake::ARCHIVE;
pub use names::{NAMES, SOURCE};
pub use project::PROJECT;
pub use skill::{DOCUMENT, GATE};
pub use streams::{EXPORT, STREAM};

pub struct Target {
    /// Inputs that the parser accepts.
    seeds: fn() -> Vec<Vec<u8>>,
    /// Panics if a rule is broken. None if the parser refused the input.
    pub check: fn(&[u8]) -> Option<()>,
}

impl Target {
    pub fn write_seeds(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        for (number, seed) in (self.seeds)().iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
        }
    }
}

fn texts(seeds: &[&str]) -> Vec<Vec<u8>> {
    seeds.iter().map(|text| text.as_bytes().to_vec()).collect()
}

const RECIPE: &str = "---\nname: notes\ndescription: Takes notes.\n---\n\nWrite it down.\n";
