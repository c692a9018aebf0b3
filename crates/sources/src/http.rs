//! Bounded requests over the caller's transport, with a credential for one origin.

use std::{
    error::Error as StdError,
    iter::successors,
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use bytes::{Bytes, BytesMut};
use futures_util::future::BoxFuture;
use reqwest::{
    Method, Request, Response, StatusCode,
    header::{self, HeaderMap, HeaderValue},
};
use serde::de::DeserializeOwned;
use url::{Origin, Url};

use crate::{
    Error,
    secret::{is_http, shown},
};

const MAX_REDIRECTS: usize = 5;
const REQUEST_TIME: Duration = Duration::from_secs(300);
/// For an index, a list of refs or an answer of ClawHub's.
pub(crate) const MAX_LISTING_BYTES: u64 = 16 << 20;
/// For all that one fetcher downloads and unpacks.
const MAX_TOTAL_BYTES: u64 = 1 << 30;

/// How requests leave the process.
pub trait Transport: Send + Sync {
    /// It should return a redirect as it is. If it follows one, it must not take the request's
    /// headers to another origin. The error is a cause, which must not quote the URL.
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Response, String>>;
}

/// A client that was built to follow no redirect.
impl Transport for reqwest::Client {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Response, String>> {
        Box::pin(async { self.execute(request).await.map_err(cause_of) })
    }
}

pub(crate) struct Http<'a> {
    transport: &'a dyn Transport,
    authorization: Option<(Origin, HeaderValue)>,
    spent: AtomicU64,
}

pub(crate) struct Answer {
    /// After redirects.
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl<'a> Http<'a> {
    pub fn new(transport: &'a dyn Transport, authorization: Option<(Origin, HeaderValue)>) -> Self {
        Self {
            transport,
            authorization,
            spent: AtomicU64::new(0),
        }
    }

    pub async fn get(&self, url: &Url, limit: u64) -> Result<Answer, Error> {
        self.send(url, HeaderMap::new(), None, limit).await
    }

    pub async fn json<T: DeserializeOwned>(&self, url: &Url) -> Result<T, Error> {
        let answer = self.get(url, MAX_LISTING_BYTES).await?;
        serde_json::from_slice(&answer.body).map_err(|cause| Error::invalid_at(url, cause))
    }

    /// A POST if it has a body, and then it follows no redirect. Only 2xx and 304 are answers.
    pub async fn send(
        &self,
        url: &Url,
        headers: HeaderMap,
        body: Option<Bytes>,
        limit: u64,
    ) -> Result<Answer, Error> {
        // Errors name the first URL alone, since a redirect's is often signed.
        let name = || shown(url);
        let unreachable = |cause| Error::Unreachable { url: name(), cause };
        let mut next = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            if !is_http(&next) {
                return Err(Error::NotHttp);
            }
            let request = self.request(&next, &headers, body.clone());
            let response = self.transport.send(request).await.map_err(unreachable)?;
            let target = redirect_of(&response).filter(|_| body.is_none());
            if is_downgrade(&next, target.as_ref().unwrap_or(response.url())) {
                return Err(Error::Downgrade(name()));
            }
            match (target, response.status().as_u16()) {
                (Some(target), _) => next = target,
                (_, 200..300 | 304) => return self.read(url, response, limit).await,
                (_, 401 | 403) => return Err(Error::Unauthorized(name())),
                (_, 404 | 410) => return Err(Error::NotFound(name())),
                (_, status) => {
                    let url = name();
                    return Err(Error::Status { url, status });
                }
            }
        }
        Err(unreachable("it redirects too often".to_owned()))
    }

    /// Counts bytes that are held, downloaded or unpacked.
    pub fn spend(&self, bytes: u64) -> Result<(), Error> {
        match self.spent.fetch_add(bytes, Ordering::Relaxed) + bytes > MAX_TOTAL_BYTES {
            true => Err(Error::too_large("the source", MAX_TOTAL_BYTES, "bytes")),
            false => Ok(()),
        }
    }

    fn request(&self, url: &Url, headers: &HeaderMap, body: Option<Bytes>) -> Request {
        let mut url = url.clone();
        // These fail only for a URL with no host.
        let _ = (url.set_username(""), url.set_password(None));
        let own = self.authorization.as_ref();
        let own = own.filter(|(origin, _)| *origin == url.origin());
        let method = body.as_ref().map_or(Method::GET, |_| Method::POST);
        let mut request = Request::new(method, url);
        *request.headers_mut() = headers.clone();
        *request.body_mut() = body.map(Into::into);
        *request.timeout_mut() = Some(REQUEST_TIME);
        let authorization = own.map(|(_, value)| (header::AUTHORIZATION, value.clone()));
        request.headers_mut().extend(authorization);
        request
    }

    async fn read(&self, url: &Url, mut response: Response, limit: u64) -> Result<Answer, Error> {
        let too_large = || Error::too_large(format_args!("`{}`", shown(url)), limit, "bytes");
        let broken = |error| Error::Unreachable {
            url: shown(url),
            cause: cause_of(error),
        };
        if response.content_length().is_some_and(|size| size > limit) {
            return Err(too_large());
        }
        let mut body = BytesMut::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            if (body.len() + chunk.len()) as u64 > limit {
                return Err(too_large());
            }
            self.spend(chunk.len() as u64)?;
            body.extend_from_slice(&chunk);
        }
        Ok(Answer {
            url: response.url().clone(),
            status: response.status(),
            headers: std::mem::take(response.headers_mut()),
            body: body.freeze(),
        })
    }
}

pub(crate) fn is_downgrade(from: &Url, to: &Url) -> bool {
    from.scheme() == "https" && to.scheme() != "https"
}

/// A part of a URL as it was typed.
pub(crate) fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into_owned()
}

/// `base` with more segments, each percent-encoded.
pub(crate) fn below<'s>(base: &Url, segments: impl IntoIterator<Item = &'s str>) -> Url {
    let mut url = base.clone();
    // Every HTTP URL has a path.
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

fn redirect_of(response: &Response) -> Option<Url> {
    let location = response.headers().get(header::LOCATION)?.to_str().ok()?;
    let target = response.url().join(location).ok()?;
    response.status().is_redirection().then_some(target)
}

fn cause_of(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = successors(Some(&error as &dyn StdError), |&cause| cause.source());
    causes.last().unwrap_or(&error).to_string()
}

#[cfg(test)]
mod tests {
    use reqwest::ResponseBuilderExt;

    use super::*;

    struct ToPlainHttp;

    impl Transport for ToPlainHttp {
        fn send(&self, request: Request) -> BoxFuture<'_, Result<Response, String>> {
            assert_eq!(request.url().scheme(), "https");
            let response = ::http::Response::builder()
                .url(request.url().clone())
                .status(302)
                .header(header::LOCATION, "http://a.test/");
            Box::pin(async { Ok(response.body("").expect("a response").into()) })
        }
    }

    #[tokio::test]
    async fn a_redirect_to_plain_http_is_not_followed() {
        let url = Url::parse("https://a.test/").expect("a URL");
        let answer = Http::new(&ToPlainHttp, None).get(&url, 1).await;
        assert!(matches!(answer, Err(Error::Downgrade(_))));
    }
}
