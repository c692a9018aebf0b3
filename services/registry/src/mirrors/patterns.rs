//! Which of a source's skills a mirror takes.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use skillyard_api::MirrorRules;
use skillyard_platform::{ApiError, ApiResult};
use skillyard_skill::SkillName;

const MAX_PATTERNS: usize = 200;
const MAX_PATTERN_BYTES: usize = 200;

pub struct Patterns {
    include: Gitignore,
    exclude: Gitignore,
}

impl Patterns {
    pub fn of(rules: &MirrorRules) -> ApiResult<Self> {
        Ok(Self {
            include: compile(&rules.include)?,
            exclude: compile(&rules.exclude)?,
        })
    }

    /// A pattern counts if it matches the skill's name or its collection's, in either spelling.
    pub fn admit(&self, name: &SkillName, collection: Option<&SkillName>) -> bool {
        let matches = |globs: &Gitignore| {
            let names = collection.into_iter().chain([name]);
            let mut spellings = names.flat_map(|name| [name.to_string(), name.portable()]);
            spellings.any(|name| globs.matched(name, false).is_ignore())
        };
        (self.include.is_empty() || matches(&self.include)) && !matches(&self.exclude)
    }

    /// For a skill that could not be read, and so is known only by its path.
    pub fn exclude_path(&self, path: &str) -> bool {
        let mut parts = path.split('/');
        parts.any(|part| self.exclude.matched(part, false).is_ignore())
    }
}

fn compile(patterns: &[String]) -> ApiResult<Gitignore> {
    if patterns.len() > MAX_PATTERNS {
        return Err(ApiError::bad_request(format_args!(
            "`include` and `exclude` each take at most {MAX_PATTERNS} patterns"
        )));
    }
    let mut globs = GitignoreBuilder::new("");
    for pattern in patterns {
        let is_plain = (1..=MAX_PATTERN_BYTES).contains(&pattern.len())
            && !pattern.starts_with(['!', '#'])
            && !pattern.contains(|it: char| it == '/' || it.is_whitespace() || it.is_control());
        if !is_plain {
            return Err(ApiError::bad_request(format_args!(
                "a pattern is a name with wildcards, such as `pdf-*`, of up to {MAX_PATTERN_BYTES} bytes"
            )));
        }
        globs
            .add_line(None, pattern)
            .map_err(ApiError::bad_request)?;
    }
    globs.build().map_err(ApiError::bad_request)
}
