//! The top of a repository: where the skills stand, the files that make it a plugin, and the commit.

use std::{collections::HashSet, io, sync::Arc};

use gix_actor::{Signature, date::Time};
use gix_hash::ObjectId;
use gix_object::{Commit, tree::EntryKind};
use serde::Serialize;
use skillyard_api::GitRepository;
use skillyard_skill::SkillPath;

use super::objects::{Folder, Objects};

/// Every commit has this time, 2000-01-01, so that its id follows from its files alone.
const SECONDS: i64 = 946_684_800;
/// A checkout gives the stored bytes, whatever the user's git is set to convert.
const ATTRIBUTES: &str = "* -text -ident -filter -working-tree-encoding\n";

/// A [`Folder`] without its bytes, which is enough to name a commit and count its pack.
pub(super) struct Outline {
    pub tree: ObjectId,
    pub ids: Box<[ObjectId]>,
}

/// One state of a repository.
pub(super) struct State {
    pub commit: ObjectId,
    /// The objects that are in no skill.
    pub top: Objects,
    /// Of all distinct objects, those of the skills too.
    pub count: u32,
}

/// With no `version`, so that Claude Code follows the commit.
#[derive(Serialize)]
struct Plugin<'a> {
    name: &'a str,
    description: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
}

#[derive(Serialize)]
struct Marketplace<'a> {
    name: &'a str,
    owner: Owner,
    plugins: [Plugin<'a>; 1],
}

#[derive(Serialize)]
struct Owner {
    name: &'static str,
}

#[derive(Serialize)]
struct Extension<'a> {
    name: &'a str,
    version: String,
    description: &'a str,
}

impl From<&Folder> for Outline {
    fn from(folder: &Folder) -> Self {
        Self {
            tree: folder.tree,
            ids: folder.objects.ids().collect(),
        }
    }
}

impl State {
    /// `skills` are by portable name. Each stays below `skills/`, so none can add to the plugin.
    pub fn of(repository: &GitRepository, skills: &[(String, Arc<Outline>)]) -> io::Result<Self> {
        let (mut top, mut root) = (Objects::default(), Vec::new());
        let mut version = "0.0.0".to_owned();
        if !skills.is_empty() {
            let folders = skills
                .iter()
                .map(|(name, skill)| (folder_name(name), EntryKind::Tree, skill.tree));
            let tree = top.tree(folders.collect())?;
            root.push(("skills".to_owned(), EntryKind::Tree, tree));
            // Gemini CLI follows the commit, but reports an update by its version.
            version = format!("0.0.0-t{}", tree.to_hex_with_len(12));
        }
        let description = format!("The skills of {}, from Skillyard", repository.0);
        for (path, text) in root_files(repository, &description, version)? {
            root.push((path.to_owned(), EntryKind::Blob, top.blob(text.as_bytes())?));
        }
        let author = Signature {
            name: "Skillyard".into(),
            email: "skillyard@invalid".into(),
            time: Time::new(SECONDS, 0),
        };
        let commit = Commit {
            tree: top.tree(root)?,
            parents: Default::default(),
            committer: author.clone(),
            author,
            encoding: None,
            message: format!("{description}\n").into(),
            extra_headers: Vec::new(),
        };
        let commit = top.encoded(&commit)?;
        let inner = skills.iter().flat_map(|(_, skill)| &skill.ids).copied();
        let distinct: HashSet<_> = top.ids().chain(inner).collect();
        let count = distinct.len().try_into().map_err(io::Error::other)?;
        Ok(Self { commit, top, count })
    }
}

/// A folder named like a device, such as `aux`, would fail the whole checkout on Windows.
fn folder_name(portable: &str) -> String {
    match portable.parse::<SkillPath>() {
        Ok(_) => portable.to_owned(),
        Err(_) => format!("{portable}_"),
    }
}

fn root_files(
    repository: &GitRepository,
    description: &str,
    version: String,
) -> io::Result<[(&'static str, String); 4]> {
    let (plugin_name, name) = (repository.plugin(), &repository.marketplace());
    let plugin = |source| Plugin {
        name: &plugin_name,
        description,
        source,
    };
    let marketplace = Marketplace {
        name,
        owner: Owner { name: "Skillyard" },
        plugins: [plugin(Some("./"))],
    };
    let extension = Extension {
        name,
        version,
        description,
    };
    Ok([
        (".claude-plugin/marketplace.json", json(&marketplace)?),
        (".claude-plugin/plugin.json", json(&plugin(None))?),
        (".gitattributes", ATTRIBUTES.to_owned()),
        ("gemini-extension.json", json(&extension)?),
    ])
}

fn json(value: &impl Serialize) -> io::Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}
