//! What a `Host` reads and imports.

use std::path::PathBuf;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use pyo3::prelude::*;
use serde_json::{Value, json};
use skillyard_api::{Detail, Excerpt, ListFilter, SkillList, Summary, code};
use skillyard_cli::embedded::{self, Failure, Pinning, run_script};
use skillyard_domain::{ItemName, VersionRef};
use skillyard_mcp::{Session, for_model};
use skillyard_skill::{DOCUMENT, GUIDE, KERNEL};

use crate::link::{Link, from_json, parse};

/// Of each of a script's streams.
const SCRIPT_BYTES: usize = 16 << 20;
const DOCUMENTS_AT_ONCE: usize = 8;

#[pyclass(frozen, module = "skillyard._native")]
pub(crate) struct View(Py<Link>);

#[pyclass(frozen, module = "skillyard._native")]
pub(crate) struct Pinned(Py<Link>, embedded::Pinned);

#[pymethods]
impl View {
    #[new]
    fn new(link: Py<Link>) -> Self {
        Self(link)
    }

    /// One of the MCP server's tools, for a program.
    fn call(&self, py: Python<'_>, tool: &str, arguments: &str) -> PyResult<String> {
        self.0.get().run(py, async |it| {
            Ok(it.tools().run(tool, from_json(arguments)?).await?)
        })
    }

    /// The same, for a model.
    fn answer(&self, py: Python<'_>, tool: &str, arguments: &str) -> PyResult<String> {
        self.0.get().run(py, async |it| {
            Ok(for_model(it.tools().run(tool, from_json(arguments)?).await))
        })
    }

    fn tools(&self, py: Python<'_>) -> PyResult<String> {
        self.0
            .get()
            .json(py, async |it| Ok(it.tools().listings().await))
    }

    fn list(&self, py: Python<'_>, collection: Option<&str>) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            let skills = listing(it.session(), collection).await?.skills;
            Ok(Value::from_iter(skills.iter().map(outline)))
        })
    }

    fn listing(&self, py: Python<'_>) -> PyResult<String> {
        self.0
            .get()
            .json(py, async |it| listing(it.session(), None).await)
    }

    /// The recipe or the guide of each of these entries of a listing. It counts as no use.
    fn documents(&self, py: Python<'_>, items: &str) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            let items = stream::iter(from_json::<Vec<Summary>>(items)?);
            let texts = items.map(|item| document(it.session(), item));
            texts
                .buffered(DOCUMENTS_AT_ONCE)
                .try_collect::<Vec<_>>()
                .await
        })
    }

    fn get(&self, py: Python<'_>, name: &str) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            Ok(describe(
                it.session(),
                &it.session().skill(&parse(name)?).await?,
            ))
        })
    }

    fn load(&self, py: Python<'_>, name: &str) -> PyResult<String> {
        self.0
            .get()
            .json(py, async |it| load(it.session(), name).await)
    }

    fn read(&self, py: Python<'_>, name: &str, path: &str) -> PyResult<Vec<u8>> {
        self.0.get().run(py, async |it| {
            let skill = it.session().skill(&parse(name)?).await?;
            let file = skill
                .files
                .get(path.trim_start_matches("./"))
                .ok_or_else(|| {
                    Failure::new(code::NOT_FOUND, format!("`{name}` has no file `{path}`"))
                })?;
            Ok(it.session().bytes(&skill, file).await?.into())
        })
    }

    fn prompt(&self, py: Python<'_>, options: &str) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            let (client, from) = (it.session().client(), it.session().viewpoint());
            Ok(client.prompt(from, &from_json(options)?).await?.text)
        })
    }

    fn run(&self, py: Python<'_>, script: &str, programs: PathBuf) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            let programs = Some(programs).filter(|it| it.is_absolute());
            Ok(run_script(it.session(), from_json(script)?, SCRIPT_BYTES, programs).await?)
        })
    }

    /// Where a change goes, in the shape that `Versions` takes.
    fn place(&self, py: Python<'_>, name: String, scope: Option<String>) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            let (scope, name) = it.session().place(name, scope).await?;
            Ok(json!({ "name": name, "scope": scope, "propose": true }))
        })
    }

    fn pin(&self, py: Python<'_>, lockfile: Option<PathBuf>, offline: bool) -> PyResult<Pinned> {
        let pinned = self
            .0
            .get()
            .run(py, async |it| it.pin(Pinning { lockfile, offline }).await)?;
        Ok(Pinned(self.0.clone_ref(py), pinned))
    }
}

#[pymethods]
impl Pinned {
    fn describe(&self) -> String {
        let pinned = &self.1;
        let described = json!({
            "source": pinned.source, "unreachable": pinned.unreachable,
            "versions": pinned.versions(), "modules": pinned.packages(),
        });
        described.to_string()
    }

    fn open(&self, py: Python<'_>, package: &str) -> PyResult<String> {
        self.0
            .get()
            .json(py, async |it| it.unpack(&self.1, package).await)
    }
}

async fn listing(session: &Session, collection: Option<&str>) -> Result<SkillList> {
    let collection = collection.map(parse::<ItemName>).transpose()?;
    let filter = ListFilter {
        collection: collection.map(|id| id.bare().clone()),
        members: true,
        hidden: false,
    };
    let mut list = session.client().view(session.viewpoint(), &filter).await?;
    list.skills.retain(|skill| !skill.traits.hidden_from_model);
    Ok(list)
}

/// Empty for a collection that has no guide.
async fn document(session: &Session, item: Summary) -> Result<String> {
    let is_guide = item.name.is_collection();
    let path = parse(if is_guide { GUIDE } else { DOCUMENT })?;
    let version = VersionRef::Id(item.version_id);
    match session
        .client()
        .file(&item.scope, &item.name, Some(&version), &path)
        .await
    {
        Err(error) if is_guide && error.status() == Some(404) => Ok(String::new()),
        bytes => Ok(String::from_utf8(bytes?.into())?),
    }
}

/// All the pieces, which must be of one version.
async fn load(session: &Session, name: &str) -> Result<Value> {
    let (client, from, name) = (session.client(), session.viewpoint(), parse(name)?);
    let first = client.load(from, &name, 0).await?;
    let (mut content, mut piece) = (String::new(), first.excerpt);
    while let Some(offset) = piece.next_offset {
        let marker = Excerpt::marker(offset as usize);
        content += piece
            .content
            .strip_suffix(&marker)
            .unwrap_or(&piece.content);
        let next = client.load(from, &name, offset).await?;
        if next.detail.summary.version_id != first.detail.summary.version_id {
            let message = format!("`{name}` changed while it was read; load it again");
            return Err(Failure::new(code::CONFLICT, message).into());
        }
        piece = next.excerpt;
    }
    let mut skill = describe(session, &first.detail);
    skill["content"] = (content + &piece.content).into();
    Ok(skill)
}

fn outline(skill: &Summary) -> Value {
    json!({
        "name": skill.label(), "scope": skill.scope, "description": skill.description,
        "collection": skill.collection, "number": skill.number, "version_id": skill.version_id,
        "has_code": skill.has_code, "tags": skill.traits.tags,
    })
}

/// `import` is the name of its package, which Python makes a line of.
fn describe(session: &Session, Detail { summary, files }: &Detail) -> Value {
    let mut skill = outline(summary);
    // An import cannot name a scope, so it would mean another skill, or none.
    let imports = files.get(KERNEL).is_some() && !summary.standing.needs_scope;
    skill["import"] = json!(imports.then(|| summary.name.bare().module()));
    skill["files"] = files
        .files()
        .iter()
        .map(|file| file.path.as_str())
        .collect();
    skill["document_sha256"] = json!(files.get(DOCUMENT).map(|file| file.sha256));
    session.add_readiness(&mut skill, &summary.traits);
    skill
}
