//! A skill's first page.

use actix_web::{ResponseError, http::StatusCode, web::Path};
use askama::Template;
use skillyard_api::{Checks, Cost, CostFilter, Summary};
use skillyard_background as background;
use skillyard_domain::{QualifiedName, SkillSpec};
use skillyard_skill::{DOCUMENT, GUIDE, Needs};

use super::{
    Head, Opened,
    chart::Chart,
    install::{self, Way},
};
use crate::{
    error::{Result, found},
    frame::{self, Section},
    paths::Named,
    render::{
        markdown::{self, Document},
        room,
        tree::{self, Step},
    },
    visit::{Visit, Visitor},
    words::{Amount, Moment, Prose, Size},
};

#[derive(Template)]
#[template(path = "skill/overview.html")]
struct Page<'a> {
    visit: &'a Visit,
    opened: &'a Opened,
    skill: &'a Summary,
    head: Head,
    document: Option<Document>,
    tree: Vec<Step<'a>>,
    current: &'a str,
    checks: Checks,
    needs: Vec<(&'static str, String)>,
    /// Each as it is written, and with its address.
    dependencies: Vec<(String, Option<String>)>,
    ways: Vec<Way>,
    chart: Option<Chart>,
    cost: Option<Cost>,
}

pub(super) async fn show(visit: Visitor, named: Path<Named>) -> Result {
    let mut opened = match Opened::of(&visit, &named).await {
        Err(error)
            if error.status_code() == StatusCode::NOT_FOUND && visit.raw_query.is_empty() =>
        {
            return elsewhere(&visit, &named)
                .await?
                .map(|url| frame::redirect(&url))
                .ok_or(error);
        }
        opened => opened?,
    };
    let (scope, name, api) = (named.scope(), &named.name, &visit.api);
    let from = visit.viewpoint(Some(&scope));
    let qualified = QualifiedName {
        scope: Some(scope.clone()),
        name: name.clone(),
    };
    let is_in_use = opened.is_live() && !name.is_collection();
    let use_of = async {
        if !is_in_use {
            return Ok((None, None, None));
        }
        let filter = CostFilter {
            name: Some(qualified.clone()),
        };
        let (uses, costs, seen) = tokio::join!(
            api.uses(&scope, name),
            api.costs(&from, &filter),
            api.resolve(&from, &qualified)
        );
        let cost = found(costs)?.and_then(|mut list| list.skills.pop());
        Ok((Some(Chart::of(&uses?)), cost, found(seen)?))
    };
    let checks = async { Ok(api.checks(&scope, name, &opened.id()).await?) };
    let ((chart, cost, seen), checks, document) =
        tokio::try_join!(use_of, checks, document(&visit, &opened))?;
    if let Some(seen) = seen {
        opened.detail.summary.standing = seen.summary.standing;
    }

    let skill = opened.skill();
    let dependency = |written: &String| {
        let spec = written.parse::<SkillSpec>().ok();
        let url = spec.map(|it| visit.skill_url(it.scope.as_ref().unwrap_or(&scope), &it.name));
        (written.clone(), url)
    };
    let content = Page {
        visit: &visit,
        opened: &opened,
        skill,
        head: opened.head(&visit, "Overview"),
        document,
        tree: tree::walk(opened.files(), ""),
        current: "",
        checks,
        needs: needs(&skill.traits.needs),
        dependencies: skill.traits.depends.iter().map(dependency).collect(),
        ways: if opened.is_live() {
            install::ways(&visit, skill)
        } else {
            Vec::new()
        },
        chart,
        cost,
    };
    visit.page(Section::Catalog, &name.to_string(), content)
}

/// For a name with nothing to show in its scope: its history there, or what it means in the view.
async fn elsewhere(visit: &Visit, named: &Named) -> Result<Option<String>> {
    let (scope, name) = (named.scope(), named.name.clone());
    if found(visit.api.history(&scope, &name, 0, 1).await)?.is_some() {
        return Ok(Some(format!("{}/history", visit.skill_url(&scope, &name))));
    }
    let (from, bare) = (visit.viewpoint(None), QualifiedName { scope: None, name });
    let meant = found(visit.api.resolve(&from, &bare).await)?.map(|it| it.summary);
    Ok(meant.map(|it| visit.skill_url(&it.scope, &it.name)))
}

async fn document(visit: &Visit, opened: &Opened) -> Result<Option<Document>> {
    let main = if opened.skill().name.is_collection() {
        GUIDE
    } else {
        DOCUMENT
    };
    let Some(file) = opened
        .files()
        .get(main)
        .filter(|it| it.size <= room::MAX_FILE_BYTES)
    else {
        return Ok(None);
    };
    let (bytes, place) = (
        opened.read(visit, &file.path).await?,
        opened.place_of(&file.path),
    );
    let render = move || {
        let text = String::from_utf8_lossy(&bytes);
        room::fits(&text).then(|| markdown::render(&text, &place))
    };
    Ok(background::run(render).await?)
}

fn needs(needs: &Needs) -> Vec<(&'static str, String)> {
    let network = if needs.raw_network { "raw access" } else { "" };
    [
        ("Resources", needs.requirements.join(", ")),
        ("System", needs.os.join(" or ")),
        ("Programs", needs.bins.join(", ")),
        ("One of", needs.any_bins.join(", ")),
        ("Variables", needs.env.join(", ")),
        ("Settings", needs.config.join(", ")),
        ("Network", network.to_owned()),
    ]
    .into_iter()
    .filter(|(_, values)| !values.is_empty())
    .collect()
}
