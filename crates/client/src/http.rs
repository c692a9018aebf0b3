//! The connection: time-outs, paging, and telling kinds of answer apart.

use std::{fmt, iter, sync::Arc, time::Duration};

use bytes::Bytes;
use reqwest::{
    Method, Request, RequestBuilder, Response,
    header::{HeaderMap, HeaderValue, LOCATION, USER_AGENT},
    redirect::Policy,
};
use serde::de::DeserializeOwned;
use skillyard_api::{Confirmation, Problem, code};
use skillyard_telemetry::{TRACEPARENT, traceparent};
use url::Url;

use crate::{
    Address, Credential, Error, Result, Waiting, confirm::Announce, credential::Session,
    retry::Effect,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Below the registry's 5 seconds, or a request could go out on a connection that it has closed.
const POOL_IDLE_TIMEOUT: Duration = Duration::from_secs(2);
/// The longest silence. `reqwest`'s own read time-out would also cut a healthy, long upload.
pub(crate) const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
/// The largest page that the registry serves.
const PAGE_SIZE: u64 = 5000;

/// Calls one registry with one credential. Clones share their connections and their token.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    address: Address,
    /// In place of the one that `http` was built with.
    user_agent: Option<Arc<str>>,
    /// The span of the request that it was made for, which a spawned task would not know.
    trace: Option<String>,
    pub(crate) session: Arc<Session>,
    pub(crate) announce: Option<Arc<Announce>>,
}

/// One page of a list.
pub(crate) trait Page: DeserializeOwned {
    fn next_offset(&self) -> Option<u64>;
    fn append(&mut self, next: Self);
}

/// Implements [`Page`] for lists, given the field that holds their rows.
macro_rules! pages {
    ($($list:ty => $rows:ident),+ $(,)?) => {$(
        impl $crate::http::Page for $list {
            fn next_offset(&self) -> Option<u64> {
                self.next_offset
            }

            fn append(&mut self, next: Self) {
                self.$rows.extend(next.$rows);
                self.next_offset = next.next_offset;
            }
        }
    )+};
}
pub(crate) use pages;

impl Client {
    pub fn new(address: Address, credential: Credential, user_agent: &str) -> Result<Self> {
        let mut builder = reqwest::Client::builder()
            .user_agent(user_agent)
            .redirect(Policy::none())
            .pool_idle_timeout(POOL_IDLE_TIMEOUT)
            .connect_timeout(CONNECT_TIMEOUT);
        if !address.is_encrypted() {
            // Loading the system's roots takes longer than installing a skill.
            builder = builder.tls_certs_only([]);
        }
        if address.is_loopback() {
            builder = builder.no_proxy();
        }
        Ok(Self {
            http: builder.build().map_err(Error::setup)?,
            address,
            user_agent: None,
            trace: None,
            session: Session::new(credential).into(),
            announce: None,
        })
    }

    /// Has the person confirm what a saved login may not do, in place of failing. `announce` shows
    /// them the link.
    #[must_use]
    pub fn confirming(
        self,
        announce: impl Fn(&Confirmation) -> Waiting + Send + Sync + 'static,
    ) -> Self {
        Self {
            announce: Some(Arc::new(announce)),
            ..self
        }
    }

    /// Another caller, over the same connections.
    #[must_use]
    pub fn with_credential(&self, credential: Credential) -> Self {
        Self {
            session: Session::new(credential).into(),
            trace: traceparent(),
            ..self.clone()
        }
    }

    /// The same caller as another program, with no person to confirm anything.
    #[must_use]
    pub fn unattended(&self, user_agent: &str) -> Self {
        Self {
            user_agent: Some(user_agent.into()),
            announce: None,
            ..self.clone()
        }
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Starts a request to the route `/api/v1/SEGMENTS…`.
    pub(crate) fn request(&self, method: Method, segments: &[&str]) -> RequestBuilder {
        self.at(method, self.address.route(segments))
    }

    pub(crate) fn at(&self, method: Method, url: Url) -> RequestBuilder {
        let mut request = self.http.request(method, url);
        if let Some(parent) = self.trace.clone().or_else(traceparent) {
            request = request.header(TRACEPARENT, parent);
        }
        match &self.user_agent {
            Some(own) => request.header(USER_AGENT, &**own),
            None => request,
        }
    }

    /// The successful response, with its body still to be read.
    pub(crate) async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let request = request.build().map_err(Error::setup)?;
        let effect = if request.method().is_safe() {
            Effect::None
        } else {
            Effect::Change
        };
        match self.deliver(&request, effect).await {
            Err(Error::Problem(problem)) if problem.code == code::CONFIRMATION_REQUIRED => {
                let answer = self.confirmed(&request).await?;
                answer.ok_or(Error::Problem(problem))
            }
            answer => answer,
        }
    }

    /// As [`Self::send`], for a request that changes nothing, whatever its method.
    pub(crate) async fn ask(&self, request: RequestBuilder) -> Result<Response> {
        let request = request.build().map_err(Error::setup)?;
        self.deliver(&request, Effect::None).await
    }

    pub(crate) async fn deliver(&self, request: &Request, effect: Effect) -> Result<Response> {
        let attempt = |headers: HeaderMap| async move {
            let mut copy = request
                .try_clone()
                .ok_or_else(|| Error::setup("a streamed body cannot be sent twice"))?;
            copy.headers_mut().extend(headers);
            self.in_time(self.http.execute(copy)).await
        };
        self.accept(self.authenticated(effect, attempt).await?)
            .await
    }

    pub(crate) async fn fetch<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        self.decode(self.send(request).await?).await
    }

    /// Every page of a list, as one.
    pub(crate) async fn fetch_all<T: Page>(
        &self,
        request: impl Fn() -> RequestBuilder,
    ) -> Result<T> {
        let page = |offset| request().query(&[("offset", offset), ("limit", PAGE_SIZE)]);
        let mut offset = 0;
        let mut list: T = self.fetch(page(offset)).await?;
        while let Some(next) = list.next_offset() {
            if next <= offset {
                return Err(self.not_skillyard("its pages do not advance"));
            }
            offset = next;
            list.append(self.fetch(page(offset)).await?);
        }
        Ok(list)
    }

    /// Turns any response but a success into an error.
    pub(crate) async fn accept(&self, response: Response) -> Result<Response> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        if let Some(Ok(target)) = response.headers().get(LOCATION).map(HeaderValue::to_str) {
            return Err(self.not_skillyard(format!("it redirects to {target}")));
        }
        match serde_json::from_slice::<Problem>(&self.body(response).await?) {
            Ok(problem) => Err(Error::Problem(problem.into())),
            Err(_) => Err(self.not_skillyard(format!("HTTP {status}"))),
        }
    }

    pub(crate) async fn decode<T: DeserializeOwned>(&self, response: Response) -> Result<T> {
        serde_json::from_slice(&self.body(response).await?)
            .map_err(|error| self.not_skillyard(format!("not the expected JSON ({error})")))
    }

    pub(crate) async fn body(&self, mut response: Response) -> Result<Bytes> {
        let mut body = Vec::new();
        while let Some(chunk) = self.in_time(response.chunk()).await? {
            body.extend_from_slice(&chunk);
        }
        Ok(body.into())
    }

    pub(crate) async fn in_time<T>(
        &self,
        step: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T> {
        match tokio::time::timeout(IDLE_TIMEOUT, step).await {
            Ok(result) => result.map_err(|error| self.transport_error(&error)),
            Err(_) => Err(self.silent_for(IDLE_TIMEOUT)),
        }
    }

    pub(crate) fn transport_error(&self, error: &reqwest::Error) -> Error {
        let address = self.address.to_string();
        // The outer layers only repeat that a request failed.
        let cause = iter::successors(Some(error as &dyn std::error::Error), |error| {
            error.source()
        })
        .last()
        .map(ToString::to_string)
        .unwrap_or_default();
        if error.is_connect() {
            Error::Unreachable { address, cause }
        } else {
            Error::Interrupted { address, cause }
        }
    }

    pub(crate) fn silent_for(&self, time: Duration) -> Error {
        Error::Interrupted {
            address: self.address.to_string(),
            cause: format!("it was silent for {} seconds", time.as_secs()),
        }
    }

    pub(crate) fn not_skillyard(&self, detail: impl Into<String>) -> Error {
        Error::NotSkillyard {
            address: self.address.to_string(),
            detail: detail.into(),
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("address", &self.address)
            .finish_non_exhaustive()
    }
}
