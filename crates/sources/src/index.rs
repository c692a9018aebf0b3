//! The well-known index, in its 0.2 and legacy forms, and OpenProgram's JSON index.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;
use skillyard_skill::{Digest, Refusal, SkillName, SkillPath};
use url::Url;

use crate::{
    Artifact, Error, Fetcher, Listing,
    download::is_file,
    error::excerpt,
    http::{Answer, MAX_LISTING_BYTES, below, is_downgrade},
    listing::Plan,
    secret::is_redacted,
};

const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";
const WELL_KNOWN: &str = ".well-known";
const MAX_ENTRIES: usize = 10_000;

#[derive(Deserialize)]
struct Index {
    #[serde(rename = "$schema")]
    schema: Option<String>,
    /// Read one by one, so that a bad entry stops no other.
    skills: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Packed {
    #[serde(alias = "skill-md")]
    Archive { url: String, digest: String },
}

#[derive(Deserialize)]
struct Loose {
    files: Vec<SkillPath>,
}

impl Fetcher<'_> {
    /// It looks below `url` alone: the index at the origin's root is another publisher's.
    pub(crate) async fn list_at(&self, url: &Url) -> Result<Listing, Error> {
        if url.path().ends_with(".json") {
            return self.read_index(url, &self.http.get(url, MAX_LISTING_BYTES).await?);
        }
        let folders = ["agent-skills", "skills"];
        for folder in folders.into_iter().filter(|_| !is_file(url)) {
            let index = below(url, [WELL_KNOWN, folder, "index.json"]);
            match self.http.get(&index, MAX_LISTING_BYTES).await {
                Ok(answer) if answer.body.trim_ascii_start().starts_with(b"{") => {
                    return self.read_index(&index, &answer);
                }
                // Some hosts answer any path with their front page, and buckets with 403.
                Ok(_) | Err(Error::NotFound(_) | Error::Unauthorized(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Listing::whole(Plan::File(url.clone(), None)))
    }

    fn read_index(&self, url: &Url, answer: &Answer) -> Result<Listing, Error> {
        let index = serde_json::from_slice::<Index>(&answer.body);
        let index = index.map_err(|cause| Error::invalid_at(url, cause))?;
        if index.schema.as_ref().is_some_and(|it| it != SCHEMA) {
            return Err(Error::invalid_at(url, "its `$schema` is not 0.2.0"));
        }
        if index.skills.len() > MAX_ENTRIES {
            return Err(Error::too_large("the index", MAX_ENTRIES as u64, "skills"));
        }
        let (mut artifacts, mut refused, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for entry in &index.skills {
            let written = entry["name"].as_str().unwrap_or_default();
            let name = SkillName::normalize(written).map_err(|cause| cause.to_string());
            let artifact = name.and_then(|name| {
                if !seen.insert(name.portable()) {
                    return Err("its name is listed twice".to_owned());
                }
                let plan = match index.schema {
                    Some(_) => packed(&answer.url, entry)?,
                    None => self.loose(&answer.url, written, entry)?,
                };
                Ok(Artifact {
                    description: excerpt(entry["description"].as_str().unwrap_or_default()),
                    ..Artifact::new(Some(name), plan)
                })
            });
            match artifact {
                Ok(artifact) => artifacts.push(artifact),
                Err(cause) => refused.push(Refusal::new(
                    excerpt(written),
                    "source_invalid",
                    format_args!("has a bad entry in the index: {}", excerpt(&cause)),
                )),
            }
        }
        let former = index.schema.and_then(|_| self.former(url, &artifacts));
        artifacts.splice(..0, former);
        Ok(Listing::new(artifacts, refused))
    }

    /// A well-known index keeps each skill's files under its name, and OpenProgram's beside itself.
    fn loose(&self, index: &Url, name: &str, entry: &Value) -> Result<Plan, String> {
        let Loose { files } = Loose::deserialize(entry).map_err(|cause| cause.to_string())?;
        let limit = self.settings.intake.limits.max_files;
        if files.len() > limit {
            return Err(format!("it lists more than {limit} files"));
        }
        let mut folder = index.join(".").map_err(|cause| cause.to_string())?;
        if index.path().split('/').any(|it| it == WELL_KNOWN) {
            folder = below(&folder, [name]);
        }
        let paths = files.iter().map(|path| path.as_str().to_owned());
        Ok(Plan::Files(folder, paths.collect()))
    }

    /// A lockfile is not trusted to name another host than the index's.
    fn former(&self, index: &Url, listed: &[Artifact]) -> Option<Artifact> {
        let locked = self.locked?;
        let (url, digest) = (Url::parse(&locked.url).ok()?, digest_of(&locked.digest)?);
        let is_it = |it: &Artifact| matches!(it.plan, Plan::File(_, Some(own)) if own == digest);
        (url.origin() == index.origin() && !is_redacted(&url) && !listed.iter().any(is_it))
            .then(|| Artifact::new(None, Plan::Former(url, digest)))
    }
}

fn packed(index: &Url, entry: &Value) -> Result<Plan, String> {
    let Packed::Archive { url, digest } =
        Packed::deserialize(entry).map_err(|cause| cause.to_string())?;
    let url = index.join(&url).map_err(|cause| cause.to_string())?;
    if is_downgrade(index, &url) {
        return Err("its URL is not https, as the index's is".to_owned());
    }
    let digest = digest_of(&digest).ok_or("its digest is not `sha256:` and 64 hex digits")?;
    Ok(Plan::File(url, Some(digest)))
}

fn digest_of(text: &str) -> Option<Digest> {
    text.strip_prefix("sha256:")?.parse().ok()
}
