//! A skill's life cycle, with OpenAI4S's result keys.

mod publish;
mod store;
mod subject;

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;
use pyo3::{prelude::*, pybacked::PyBackedBytes};
use serde::Serialize;
use serde_json::json;
use skillyard_api::{Choice, State};
use skillyard_domain::VersionRef;

use self::{store::Files, subject::Subject};
use crate::link::{Link, from_json, parse};

#[pyclass(frozen, module = "skillyard._native")]
pub(crate) struct Versions {
    link: Py<Link>,
    is_model: bool,
}

#[pymethods]
impl Versions {
    #[new]
    fn new(link: Py<Link>, is_model: bool) -> Self {
        Self { link, is_model }
    }

    fn store(
        &self,
        py: Python<'_>,
        asked: &str,
        files: BTreeMap<String, PyBackedBytes>,
        path: Option<PathBuf>,
    ) -> PyResult<String> {
        let files = files
            .into_iter()
            .map(|(path, bytes)| (path, bytes.to_vec().into(), false));
        let files = path.map_or_else(|| Files::Given(files.collect()), Files::At);
        self.about(py, asked, async |it| {
            it.result(it.store(files).await?).await
        })
    }

    fn publish(&self, py: Python<'_>, asked: &str) -> PyResult<String> {
        self.about(py, asked, async |it| it.result(it.publish().await?).await)
    }

    fn rollback(&self, py: Python<'_>, asked: &str, version: &str) -> PyResult<String> {
        self.about(py, asked, async |it| {
            let status = it.recent(1).await?.status;
            let choice = Choice {
                version_id: parse::<VersionRef>(version)?,
                terms: it.terms(status.active_version_id, status.generation)?,
            };
            Ok(it.client.rollback(it.scope(), &it.name, &choice).await?)
        })
    }

    fn delete(&self, py: Python<'_>, asked: &str) -> PyResult<String> {
        self.about(py, asked, async |it| {
            let live = it.client.detail(it.scope(), &it.name, None).await?.summary;
            let terms = it.terms(Some(live.version_id), live.generation)?;
            let outcome = it.client.delete(it.scope(), &it.name, terms).await?;
            let deleted = outcome.state == State::Deleted;
            let mut result = it.result(outcome).await?;
            result["deleted"] = deleted.into();
            Ok(result)
        })
    }

    fn history(&self, py: Python<'_>, asked: &str, limit: u64) -> PyResult<String> {
        self.about(py, asked, async |it| it.recent(limit).await)
    }

    fn status(&self, py: Python<'_>, asked: &str) -> PyResult<String> {
        self.about(py, asked, async |it| {
            Ok(match it.history_if_any().await? {
                Some(history) => json!(history.status),
                None => it.placed(json!({
                    "name": it.name, "installed": false, "active": false, "active_version_id": null,
                    "manifest": null, "created_at": null, "rollback_available": false,
                })),
            })
        })
    }
}

impl Versions {
    fn about<T: Serialize, F: Future<Output = Result<T>> + Send>(
        &self,
        py: Python<'_>,
        asked: &str,
        call: impl FnOnce(Subject) -> F + Send,
    ) -> PyResult<String> {
        self.link.get().json(py, |it| async move {
            let client = if self.is_model {
                it.session().client()
            } else {
                it.client()?
            };
            call(Subject::new(client.clone(), from_json(asked)?)?).await
        })
    }
}
