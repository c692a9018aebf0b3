//! What the short names of hosts stand for, and what a fetch may do.

use skillyard_domain::Upstream;
use skillyard_skill::intake;
use url::Url;

use crate::{
    Error, Source,
    error::excerpt,
    http::below,
    secret::shown,
    source::{Kind, Remote, Repository},
};

#[derive(Debug, Clone)]
pub struct Settings {
    /// What `github:` stands for.
    pub github: Url,
    /// What `clawhub:` stands for.
    pub clawhub: Url,
    pub intake: intake::Options,
    /// Read this machine's disk and run its `git`. A server leaves it off.
    pub allow_local: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let url = |text| Url::parse(text).expect("a constant URL");
        Self {
            github: url("https://github.com"),
            clawhub: url("https://clawhub.ai"),
            intake: intake::Options::default(),
            allow_local: false,
        }
    }
}

impl Settings {
    /// Where a source is reached by HTTP. A credential goes to this origin alone.
    pub fn url_of(&self, source: &Source) -> Option<Url> {
        match &source.0 {
            Kind::Git(Repository {
                remote: Remote::GitHub(name),
                ..
            }) => Some(below(&self.github, format!("{name}.git").split('/'))),
            Kind::ClawHub(_) => Some(self.clawhub.clone()),
            _ if source.is_remote_http() => source.written_url().cloned(),
            _ => None,
        }
    }

    /// Refuses a `github:` or `clawhub:` that stood for another host when `before` was fetched, so
    /// that a private name is never asked of a public one.
    pub fn check_unmoved(&self, source: &Source, before: &Upstream) -> Result<(), Error> {
        let is_unmoved = match (&source.0, self.url_of(source)) {
            (Kind::Git(_), Some(url)) => before.url == shown(&url),
            (Kind::ClawHub(_), Some(url)) => {
                before.url.starts_with(&shown(&below(&url, ["api", ""])))
            }
            _ => true,
        };
        match is_unmoved {
            true => Ok(()),
            false => Err(Error::Moved(excerpt(&before.url))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_may_not_move_to_another_host() {
        for (text, path) in [("github:o/r", "o/r.git"), ("clawhub:a", "api/v1/download")] {
            let source = text.parse().expect("a source");
            let private = Url::parse("https://own.test/team").expect("a URL");
            let before = Upstream {
                source: text.to_owned(),
                url: format!("{private}/{path}"),
                reference: None,
                digest: String::new(),
            };
            let mut settings = Settings::default();
            assert!(settings.check_unmoved(&source, &before).is_err());
            (settings.github, settings.clawhub) = (private.clone(), private);
            assert!(settings.check_unmoved(&source, &before).is_ok());
        }
    }
}
