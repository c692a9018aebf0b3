//! What an administrator says of a cluster.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use skillyard_domain::ProjectId;
use url::Url;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    pub server: String,
    /// PEM.
    pub ca: String,
    #[serde(skip_serializing)]
    pub token: String,
    pub namespaces: BTreeMap<ProjectId, String>,
    /// For a job that names none.
    pub image: String,
    /// Further images. A final `*` stands for any ending.
    #[serde(default)]
    pub allowed_images: Vec<String>,
    /// Has `skillyard` on its PATH.
    pub helper_image: String,
    #[serde(default)]
    pub image_pull_secrets: Vec<String>,
    /// How long a pod may fail to pull its images.
    #[serde(default = "number::<300>")]
    pub image_patience_s: u32,
    /// Where a pod reaches the broker, if not at its public URL.
    pub broker_url: Option<String>,
    #[serde(default = "number::<10_240>")]
    pub scratch_mb: u32,
    #[serde(default = "number::<65_532>")]
    pub run_as_user: u32,
    #[serde(default)]
    pub node_selector: BTreeMap<String, String>,
    #[serde(default)]
    pub tolerations: Vec<Toleration>,
    pub runtime_class: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Toleration {
    key: Option<String>,
    operator: Option<String>,
    value: Option<String>,
    effect: Option<String>,
}

fn number<const N: u32>() -> u32 {
    N
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Invalid {
    #[error("the settings are not valid: {0}")]
    Shape(#[from] serde_json::Error),
    #[error("`{0}` must be {1}")]
    Field(&'static str, &'static str),
    #[error("`namespaces` has none for the project `{0}`")]
    NoNamespace(ProjectId),
}

impl Settings {
    pub fn read(given: serde_json::Value, projects: &BTreeSet<ProjectId>) -> Result<Self, Invalid> {
        let settings: Self = serde_json::from_value(given)?;
        let require = |holds: bool, field, rule| match holds {
            true => Ok(()),
            false => Err(Invalid::Field(field, rule)),
        };
        let is_https = is_base_url(&settings.server, &["https"]);
        require(is_https, "server", "an https:// URL with no user or query")?;
        let mut broker = settings.broker_url.iter();
        let is_http = broker.all(|url| is_base_url(url, &["http", "https"]));
        require(is_http, "broker_url", "a URL with no user or query")?;
        require(is_word(settings.token.trim()), "token", "a bearer token")?;
        let are_names = settings.namespaces.values().all(|name| is_label(name));
        require(are_names, "namespaces", "names of namespaces, by project")?;
        require(is_word(&settings.image), "image", "an image's name")?;
        let is_image = is_word(&settings.helper_image);
        require(is_image, "helper_image", "an image's name")?;
        require(settings.scratch_mb > 0, "scratch_mb", "above 0")?;
        require(settings.run_as_user > 0, "run_as_user", "above 0")?;
        let mut projects = projects.iter();
        match projects.find(|project| !settings.namespaces.contains_key(project)) {
            Some(project) => Err(Invalid::NoNamespace(project.clone())),
            None => Ok(settings),
        }
    }

    pub fn allows(&self, image: &str) -> bool {
        let matches = |allowed: &String| match allowed.strip_suffix('*') {
            Some(start) => image.starts_with(start),
            None => image == allowed,
        };
        is_word(image) && (image == self.image || self.allowed_images.iter().any(matches))
    }
}

fn is_base_url(text: &str, schemes: &[&str]) -> bool {
    Url::parse(text).is_ok_and(|url| {
        let has_user = !url.username().is_empty() || url.password().is_some();
        schemes.contains(&url.scheme()) && !has_user && url.query().or(url.fragment()).is_none()
    })
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic())
}

fn is_label(text: &str) -> bool {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    (1..=63).contains(&text.len()) && text.bytes().all(is_allowed)
}
