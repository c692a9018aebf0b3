//! How large a skill may be.

use serde::{Deserialize, Serialize};

use crate::{Manifest, Refusal};

const KIB: u64 = 1024;
pub(crate) const MIB: u64 = 1024 * KIB;

/// The defaults suit every known client. The server and `check` take them as the same flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Limits {
    /// The most files in a skill
    #[arg(long, env = "SKILLYARD_MAX_FILES", value_name = "COUNT", default_value_t = Self::default().max_files)]
    pub max_files: usize,

    /// The largest file
    #[arg(long, env = "SKILLYARD_MAX_FILE_BYTES", value_name = "BYTES", default_value_t = Self::default().max_file_bytes)]
    pub max_file_bytes: u64,

    /// The largest skill
    #[arg(long, env = "SKILLYARD_MAX_SKILL_BYTES", value_name = "BYTES", default_value_t = Self::default().max_skill_bytes)]
    pub max_skill_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_files: 512,
            max_file_bytes: 10 * MIB,
            max_skill_bytes: 16 * MIB,
        }
    }
}

impl Limits {
    pub fn check(&self, manifest: &Manifest) -> Result<(), Refusal> {
        self.check_sizes(
            manifest
                .files()
                .iter()
                .map(|file| (file.path.as_str(), file.size)),
        )
    }

    /// Judges paths and sizes alone, so that nothing has to be read first.
    pub fn check_sizes<'a>(
        &self,
        files: impl Iterator<Item = (&'a str, u64)>,
    ) -> Result<(), Refusal> {
        let mut total = 0u64;
        for (count, (path, size)) in files.enumerate() {
            total = total.saturating_add(size);
            let cause = if size > self.max_file_bytes {
                format!(
                    "is {size} bytes, over the limit of {} a file",
                    Size(self.max_file_bytes)
                )
            } else if total > self.max_skill_bytes {
                format!(
                    "takes the skill over the limit of {}",
                    Size(self.max_skill_bytes)
                )
            } else if count >= self.max_files {
                format!("takes the skill over the limit of {} files", self.max_files)
            } else {
                continue;
            };
            return Err(Refusal::new(path, Refusal::TOO_LARGE, cause));
        }
        Ok(())
    }
}

/// A limit, in the largest unit that states it exactly.
pub(crate) struct Size(pub u64);

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {
            bytes if bytes.is_multiple_of(MIB) => write!(f, "{} MiB", bytes / MIB),
            bytes if bytes.is_multiple_of(KIB) => write!(f, "{} KiB", bytes / KIB),
            bytes => write!(f, "{bytes} bytes"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_is_inclusive_and_names_the_file_that_breaks_it() {
        let limits = Limits {
            max_files: 2,
            max_file_bytes: 10,
            max_skill_bytes: 15,
        };
        let culprit = |files: &[(&str, u64)]| {
            limits
                .check_sizes(files.iter().copied())
                .err()
                .map(|refusal| refusal.path)
        };
        assert_eq!(culprit(&[("a", 10), ("b", 5)]), None);
        assert_eq!(culprit(&[("a", u64::MAX)]).unwrap(), "a");
        assert_eq!(culprit(&[("a", 10), ("b", 6)]).unwrap(), "b");
        assert_eq!(culprit(&[("a", 0), ("b", 0), ("c", 0)]).unwrap(), "c");
    }
}
