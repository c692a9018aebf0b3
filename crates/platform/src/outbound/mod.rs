//! The one way to send HTTP to a URL that a user chose.

mod address;
mod guard;
#[cfg(test)]
mod tests;

use std::{error::Error, iter::successors, net::SocketAddr, time::Duration};

use address::Transport;
use bytes::{Bytes, BytesMut};
use guard::Guard;
use reqwest::{
    Certificate, Client, ClientBuilder, IntoUrl, Method, Request, RequestBuilder, Response, header,
    redirect,
};
use tokio::{sync::OnceCell, time::timeout};
use url::Url;

use crate::networks::Networks;

const CONNECT_TIME: Duration = Duration::from_secs(5);
/// For each hop, its body included, unless the request sets its own.
const TOTAL_TIME: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 5;

/// None names more of a URL than its host, since a webhook's path is often its secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum OutboundError {
    #[error("the URL cannot be used: {0}")]
    BadUrl(&'static str),
    #[error(
        "the server may not reach `{0}`: it needs https:// and a public address, \
         or an address in SKILLYARD_OUTBOUND_ALLOW"
    )]
    NotAllowed(String),
    #[error("the address of `{0}` was not found")]
    Unresolved(String),
    #[error("there were more than {MAX_REDIRECTS} redirects")]
    TooManyRedirects,
    #[error("the answer is over the limit of {0} bytes")]
    TooLarge(usize),
    #[error("no answer came in time")]
    TimedOut,
    #[error("the request failed: {0}")]
    Failed(String),
}

pub struct Outbound {
    allowed: Networks,
    /// Only makes builders. It trusts no certificate and refuses plain HTTP, so a builder's own
    /// `send` delivers nothing.
    inert: Client,
    plain: Client,
    /// Made at first use, since loading the system's roots would slow every start.
    tls: OnceCell<Client>,
}

impl Outbound {
    pub(crate) fn new(allowed: Networks) -> Result<Self, OutboundError> {
        let rootless = || guarded(Guard::new(Transport::Plain, &allowed)).tls_certs_only([]);
        Ok(Self {
            inert: rootless().https_only(true).build()?,
            plain: rootless().build()?,
            tls: OnceCell::new(),
            allowed,
        })
    }

    /// Under the same rules for addresses, but trusting only these authorities, given as PEM.
    pub fn trusting(&self, authorities: &str) -> Result<Self, OutboundError> {
        let roots = Certificate::from_pem_bundle(authorities.as_bytes())?;
        if roots.is_empty() {
            return Err(OutboundError::Failed("there is no certificate".into()));
        }
        let tls = guarded(Guard::new(Transport::Tls, &self.allowed)).tls_certs_only(roots);
        Ok(Self {
            allowed: self.allowed.clone(),
            inert: self.inert.clone(),
            plain: self.plain.clone(),
            tls: tls.build()?.into(),
        })
    }

    /// Build it, and give it to [`Self::send`].
    pub fn request(&self, method: Method, url: impl IntoUrl) -> RequestBuilder {
        self.inert.request(method, url)
    }

    /// Whether the URL may be reached now. It connects to nothing, and each send judges anew.
    pub async fn check(&self, url: &Url) -> Result<(), OutboundError> {
        let guard = Guard::for_url(url, &self.allowed)?;
        if let Some(host) = url.domain() {
            let found = timeout(CONNECT_TIME, guard.addresses_of(host)).await;
            found.map_err(|_| OutboundError::TimedOut)??;
        }
        Ok(())
    }

    /// Where a protocol that encrypts and knows its peer, as SSH does, may connect to reach a host.
    pub async fn addresses(&self, host: &str, port: u16) -> Result<Vec<SocketAddr>, OutboundError> {
        let guard = Guard::new(Transport::Tls, &self.allowed);
        let found = timeout(CONNECT_TIME, guard.addresses_of(host)).await;
        let found = found.map_err(|_| OutboundError::TimedOut)??.into_iter();
        Ok(found.map(|it| SocketAddr::new(it.ip(), port)).collect())
    }

    /// Follows the redirects of a GET. For any other method a redirect is the answer.
    pub async fn send(&self, mut request: Request) -> Result<Response, OutboundError> {
        for _ in 0..=MAX_REDIRECTS {
            let client = self.client_for(request.url()).await?;
            let follows = request.method() == Method::GET;
            let again = follows.then(|| request.try_clone()).flatten();
            let response = client.execute(request).await?;
            match again.zip(redirect_of(&response)) {
                Some((again, target)) => request = redirected(again, target),
                None => return Ok(response),
            }
        }
        Err(OutboundError::TooManyRedirects)
    }

    pub async fn read(mut response: Response, max_bytes: usize) -> Result<Bytes, OutboundError> {
        let mut body = BytesMut::new();
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > max_bytes {
                return Err(OutboundError::TooLarge(max_bytes));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body.freeze())
    }

    /// It follows no redirect. It is cleared for this URL, and must be sent to no other.
    pub async fn client_for(&self, url: &Url) -> Result<&Client, OutboundError> {
        let guard = Guard::for_url(url, &self.allowed)?;
        if guard.transport == Transport::Plain {
            return Ok(&self.plain);
        }
        let build = || async {
            let built = tokio::task::spawn_blocking(|| guarded(guard).build()).await;
            Ok(built.map_err(|cause| OutboundError::Failed(cause.to_string()))??)
        };
        self.tls.get_or_try_init(build).await
    }
}

fn guarded(guard: Guard) -> ClientBuilder {
    Client::builder()
        .dns_resolver(guard)
        // A proxy would resolve names where the guard cannot see.
        .no_proxy()
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIME)
        .timeout(TOTAL_TIME)
        .user_agent(concat!("skillyard-server/", env!("CARGO_PKG_VERSION")))
}

fn redirect_of(response: &Response) -> Option<Url> {
    if !matches!(response.status().as_u16(), 301 | 302 | 303 | 307 | 308) {
        return None;
    }
    let location = response.headers().get(header::LOCATION)?.to_str().ok()?;
    response.url().join(location).ok()
}

fn redirected(mut request: Request, target: Url) -> Request {
    if request.url().origin() != target.origin() {
        request.headers_mut().clear();
        request.body_mut().take();
    }
    *request.url_mut() = target;
    request
}

impl From<reqwest::Error> for OutboundError {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return Self::TimedOut;
        }
        let error = error.without_url();
        let causes = successors(Some(&error as &dyn Error), |&cause| cause.source());
        let root = causes.last().unwrap_or(&error);
        // The guard's own refusal comes back wrapped by the client.
        let refusal = root.downcast_ref::<Self>().cloned();
        refusal.unwrap_or_else(|| Self::Failed(root.to_string()))
    }
}
