//! Calling the client from Python: without the GIL, until Ctrl-C, and after a fork.

use std::{
    fmt::Display,
    mem,
    pin::pin,
    process,
    str::FromStr,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use anyhow::Result;
use pyo3::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use skillyard_cli::embedded::{Embedded, Failure};
use tokio::{runtime::Runtime, time::timeout};

/// How long a signal may wait for its handler.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

#[pyclass(frozen, module = "skillyard._native")]
pub(crate) struct Link {
    token: Option<String>,
    current: Mutex<Connection>,
}

/// A child process shares its parent's sockets and has none of its threads, so each has its own.
struct Connection {
    process: u32,
    /// Only None once dropped. It has no thread of its own: whoever calls drives it.
    parts: Option<(Arc<Runtime>, Arc<Embedded>)>,
}

#[pymethods]
impl Link {
    #[new]
    fn new(
        py: Python<'_>,
        url: Option<String>,
        token: Option<String>,
        viewpoint: Option<&str>,
    ) -> PyResult<Self> {
        let connect = || {
            let from = viewpoint.map(from_json).transpose()?;
            Connection::open(Embedded::new(url, token.clone(), from)?)
        };
        let current = py
            .detach(connect)
            .map_err(|error| raise(py, &error))?
            .into();
        Ok(Self { token, current })
    }

    fn describe(&self, py: Python<'_>) -> PyResult<String> {
        self.json(py, async |it| {
            let (client, from) = (it.session().client(), it.session().viewpoint());
            let url = client.address().to_string();
            Ok(json!({ "url": url, "project": from.project, "agent": from.agent, "scope": from.scope }))
        })
    }
}

impl Link {
    /// Ctrl-C drops the call where it is, and raises in its place.
    pub fn run<T: Send, F: Future<Output = Result<T>> + Send>(
        &self,
        py: Python<'_>,
        call: impl FnOnce(Arc<Embedded>) -> F,
    ) -> PyResult<T> {
        let (runtime, embedded) = self.parts().map_err(|error| raise(py, &error))?;
        let mut call = pin!(call(embedded));
        loop {
            let slice = async { timeout(SIGNAL_INTERVAL, &mut call).await };
            if let Ok(done) = py.detach(|| runtime.block_on(slice)) {
                return done.map_err(|error| raise(py, &error));
            }
            py.check_signals()?;
        }
    }

    pub fn json<T: Serialize, F: Future<Output = Result<T>> + Send>(
        &self,
        py: Python<'_>,
        call: impl FnOnce(Arc<Embedded>) -> F,
    ) -> PyResult<String> {
        self.run(py, |it| {
            let answer = call(it);
            async { Ok(serde_json::to_string(&answer.await?)?) }
        })
    }

    fn parts(&self) -> Result<(Arc<Runtime>, Arc<Embedded>)> {
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, parent)) = current
            .parts
            .as_ref()
            .filter(|_| current.process != process::id())
        {
            let (client, from) = (parent.session().client(), parent.session().viewpoint());
            let url = Some(client.address().to_string());
            *current =
                Connection::open(Embedded::new(url, self.token.clone(), Some(from.clone()))?)?;
        }
        current
            .parts
            .clone()
            .ok_or_else(|| anyhow::anyhow!("the connection is closed"))
    }
}

impl Connection {
    fn open(embedded: Embedded) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        Ok(Self {
            process: process::id(),
            parts: Some((runtime.into(), embedded.into())),
        })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let parts = self.parts.take();
        if self.process != process::id() {
            // Closing them would take the parent's sockets out of the poll that both share.
            mem::forget(parts);
        } else if let Some(runtime) = parts.and_then(|(runtime, _)| Arc::into_inner(runtime)) {
            // A name lookup that was interrupted may still hold a thread.
            runtime.shutdown_background();
        }
    }
}

fn raise(py: Python<'_>, error: &anyhow::Error) -> PyErr {
    let failure = json!(Failure::of(error)).to_string();
    let exception = || {
        let failure = py.import("json")?.call_method1("loads", (failure,))?;
        py.import("skillyard.errors")?
            .call_method1("_of", (failure,))
    };
    exception().map_or_else(|error| error, PyErr::from_value)
}

pub(crate) fn invalid(cause: impl Display) -> anyhow::Error {
    Failure::new("invalid", cause.to_string()).into()
}

pub(crate) fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T> {
    text.parse().map_err(invalid)
}

/// By way of a value, so that an error names no line of text that the caller never wrote.
pub(crate) fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text)
        .and_then(serde_json::from_value)
        .map_err(invalid)
}
