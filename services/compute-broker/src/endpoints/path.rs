//! Paths below an endpoint's base.

use url::Url;

const MAX_BYTES: usize = 512;

/// A path with one reading on any server: no escape, no dot segment, no `;`, `\` or `//`.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Subpath<'a>(&'a str);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "an endpoint's path has up to {MAX_BYTES} letters, digits and `-._~:@/`, with no segment that \
     is empty or ends in a dot"
)]
pub(super) struct BadPath;

impl<'a> Subpath<'a> {
    /// With or without its first `/`.
    pub fn parse(text: &'a str) -> Result<Self, BadPath> {
        let path = text.strip_prefix('/').unwrap_or(text);
        let is_plain = |segment: &str| {
            !segment.is_empty()
                && !segment.ends_with('.')
                && (segment.chars()).all(|c| c.is_ascii_alphanumeric() || "-._~:@".contains(c))
        };
        let is_valid = path.len() <= MAX_BYTES && path.split('/').all(is_plain);
        is_valid.then_some(Self(path)).ok_or(BadPath)
    }

    pub fn check_pattern(pattern: &'a str) -> Result<(), BadPath> {
        match pattern.strip_suffix("/*") {
            Some("") => Ok(()),
            folder => Self::parse(folder.unwrap_or(pattern)).map(drop),
        }
    }

    pub fn matches(&self, pattern: &str) -> bool {
        let pattern = pattern.strip_prefix('/').unwrap_or(pattern);
        match pattern.strip_suffix('*') {
            Some(folder) => self.0.starts_with(folder),
            None => self.0 == pattern,
        }
    }

    /// Vendors give their base with or without its `/v1`, so it is never doubled.
    pub fn under(&self, base: &Url) -> Url {
        let (mut url, prefix) = (base.clone(), base.path().trim_end_matches('/'));
        let rest = self.0.strip_prefix("v1/");
        let rest = rest.filter(|_| prefix.ends_with("/v1")).unwrap_or(self.0);
        url.set_path(&format!("{prefix}/{rest}"));
        url
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_servers_read_differently_is_refused() {
        for path in [
            "",
            "//host/x",
            "v1/../x",
            "v1/./x",
            "v1/%2e%2e/x",
            "v1%2Fx",
            "v1/..;/x",
            "v1\\x",
            "v1//x",
            "v1/x/",
            "v1/x?y",
            "v1/x#y",
            "v1/.. /x",
            "v1/．．/x",
            "v1/*",
        ] {
            assert_eq!(Subpath::parse(path), Err(BadPath), "{path}");
        }
    }

    #[test]
    fn a_pattern_is_a_path_or_what_lies_below_one() {
        let matches = |pattern| Subpath("v1/models/meta/llama").matches(pattern);
        assert!(
            ["/*", "/v1/models/*", "v1/models/meta/llama"]
                .into_iter()
                .all(matches)
        );
        assert!(
            !["/v1/models", "/v1/model/*", "/models/*"]
                .into_iter()
                .any(matches)
        );
        assert_eq!(Subpath::check_pattern("/v1/model*"), Err(BadPath));
    }

    #[test]
    fn a_path_stays_below_its_base() {
        for (base, path, whole) in [
            ("https://a.test", "v1/x", "https://a.test/v1/x"),
            (
                "https://a.test/team/v1/",
                "v1/x",
                "https://a.test/team/v1/x",
            ),
            ("https://a.test/team/v1", "x", "https://a.test/team/v1/x"),
            ("https://a.test/devv1", "v1/x", "https://a.test/devv1/v1/x"),
            ("https://a.test", "@b.test/x", "https://a.test/@b.test/x"),
        ] {
            assert_eq!(Subpath(path).under(&base.parse().unwrap()).as_str(), whole);
        }
    }
}
