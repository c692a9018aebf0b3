//! Jobs and model endpoints, with an agent's rights.

use std::path::PathBuf;

use anyhow::Result;
use pyo3::prelude::*;
use serde_json::{Value, json};
use skillyard_api::{Job, code};
use skillyard_cli::embedded::Failure;
use skillyard_client::Chunks;
use skillyard_skill::Digest;

use crate::link::{Link, from_json, parse};

#[pyclass(frozen, module = "skillyard._native")]
pub(crate) struct Compute(Py<Link>);

#[pymethods]
impl Compute {
    #[new]
    fn new(link: Py<Link>) -> Self {
        Self(link)
    }

    fn status(&self, py: Python<'_>) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            Ok(it
                .session()
                .client()
                .compute(it.jobs().await?.project())
                .await?)
        })
    }

    fn submit(
        &self,
        py: Python<'_>,
        request: &str,
        uploads: Vec<String>,
        key: Option<String>,
    ) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            it.submit(from_json(request)?, &uploads, key)
                .await
                .map(described)
        })
    }

    fn job(&self, py: Python<'_>, id: &str) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            Ok(described(it.jobs().await?.get(&parse(id)?).await?))
        })
    }

    fn jobs(&self, py: Python<'_>, limit: u64) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            Ok(it.jobs().await?.list(None, 0, limit).await?.jobs)
        })
    }

    fn history(&self, py: Python<'_>, id: &str) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            Ok(it.jobs().await?.history(&parse(id)?).await?.events)
        })
    }

    fn cancel(&self, py: Python<'_>, id: &str) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            Ok(described(it.jobs().await?.cancel(&parse(id)?).await?))
        })
    }

    fn log(&self, py: Python<'_>, id: &str) -> PyResult<Vec<u8>> {
        self.0.get().run(py, async |it| {
            whole(it.jobs().await?.log(&parse(id)?, 0, false).await?).await
        })
    }

    fn output(&self, py: Python<'_>, id: &str, path: &str) -> PyResult<Vec<u8>> {
        self.0.get().run(py, async |it| {
            let jobs = it.jobs().await?;
            let job = jobs.get(&parse(id)?).await?;
            let output = job
                .outputs
                .iter()
                .find(|it| it.path.as_str() == path)
                .ok_or_else(|| {
                    let message = format!(
                        "job {id} has no output `{path}`; its state is {}",
                        job.state
                    );
                    Failure::new(code::NOT_FOUND, message)
                })?;
            let bytes = whole(jobs.output(&job.id, &output.path).await?).await?;
            if Digest::of(&bytes) != output.sha256 {
                let message = format!("`{path}` arrived with the wrong hash");
                return Err(Failure::new("wrong_hash", message).into());
            }
            Ok(bytes)
        })
    }

    fn download(
        &self,
        py: Python<'_>,
        id: &str,
        folder: PathBuf,
        overwrite: bool,
    ) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            let job = it.jobs().await?.get(&parse(id)?).await?;
            it.save_outputs(&job, &folder, overwrite).await?;
            Ok(Vec::from_iter(
                job.outputs.into_iter().map(|output| output.path),
            ))
        })
    }

    fn endpoints(&self, py: Python<'_>) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            Ok(it
                .session()
                .client()
                .endpoints(it.jobs().await?.project())
                .await?
                .endpoints)
        })
    }

    fn probe(&self, py: Python<'_>, id: &str) -> PyResult<String> {
        self.0.get().json(py, async |it| {
            let (client, jobs) = (it.session().client(), it.jobs().await?);
            Ok(client.probe_endpoint(jobs.project(), &parse(id)?).await?)
        })
    }

    fn call(
        &self,
        py: Python<'_>,
        id: &str,
        path: &str,
        body: Option<String>,
    ) -> PyResult<(u16, Vec<u8>)> {
        self.0.get().run(py, async |it| {
            let (client, jobs, id) = (it.session().client(), it.jobs().await?, parse(id)?);
            let mut answer = client
                .call_endpoint(jobs.project(), &id, path, body.map(Into::into))
                .await?;
            let mut bytes = Vec::new();
            while let Some(chunk) = answer.chunk().await? {
                bytes.extend_from_slice(&chunk);
            }
            Ok((answer.status(), bytes))
        })
    }
}

fn described(job: Job) -> Value {
    let mut described = json!(job);
    described["done"] = job.state.is_final().into();
    described
}

async fn whole(mut stream: Chunks) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = stream.chunk().await? {
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
