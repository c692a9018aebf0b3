//! One account's connection to a host, shared by its jobs and made again when it breaks.

use std::{
    fmt::Display,
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use actix_web::web::Data;
use russh::{
    Channel,
    client::{self, Handle, Msg},
    keys::{Algorithm, HashAlg, PrivateKey, PrivateKeyWithHashAlg, PublicKeyOrCertificate},
};
use skillyard_platform::{OutboundError, Platform};
use tokio::{
    net::TcpStream,
    sync::{Mutex, OwnedSemaphorePermit, Semaphore},
    time::{sleep, timeout},
};

use super::settings::HostKey;
use crate::providers::ProviderError;

const CONNECT_TIME: Duration = Duration::from_secs(10);
/// For a free session, and for the host to open it.
const SESSION_TIME: Duration = Duration::from_secs(30);
/// So long a failure stands for every job, and a host that is down is not asked once for each.
const RETRY_TIME: Duration = Duration::from_secs(1);

pub(super) struct Host {
    pub platform: Data<Platform>,
    pub name: String,
    pub port: u16,
    pub key: HostKey,
    pub private_key: Arc<PrivateKey>,
}

pub(super) struct Connection {
    host: Arc<Host>,
    pub account: String,
    last: Mutex<Option<Attempt>>,
    sessions: Arc<Semaphore>,
    /// Half of the sessions, so that long transfers never hold up a cancel.
    pub transfers: Semaphore,
}

enum Attempt {
    Made(Arc<Handle<Pin>>),
    Failed(Instant, ProviderError),
}

/// What a channel needs for as long as it is open.
pub(super) struct Slot {
    _handle: Arc<Handle<Pin>>,
    _permit: OwnedSemaphorePermit,
}

impl Connection {
    pub fn new(host: &Arc<Host>, account: &str, max_sessions: usize) -> Self {
        Self {
            host: Arc::clone(host),
            account: account.into(),
            last: Mutex::default(),
            sessions: Arc::new(Semaphore::new(max_sessions)),
            transfers: Semaphore::new(max_sessions / 2),
        }
    }

    pub async fn session(&self) -> Result<(Channel<Msg>, Slot), ProviderError> {
        let opening = async {
            let permit = Arc::clone(&self.sessions).acquire_owned().await;
            let _permit = permit.map_err(unreachable)?;
            loop {
                let _handle = self.handle().await?;
                match _handle.channel_open_session().await {
                    Ok(channel) => return Ok((channel, Slot { _handle, _permit })),
                    // The host allows fewer sessions, or still counts one that has just closed.
                    Err(russh::Error::ChannelOpenFailure(_)) => {}
                    Err(_) if _handle.is_closed() => {}
                    Err(cause) => return Err(unreachable(cause)),
                }
                sleep(Duration::from_millis(fastrand::u64(20..100))).await;
            }
        };
        let opened = timeout(SESSION_TIME, opening).await;
        opened.map_err(|_| unreachable("it opened no session in time"))?
    }

    async fn handle(&self) -> Result<Arc<Handle<Pin>>, ProviderError> {
        let mut last = self.last.lock().await;
        match &*last {
            Some(Attempt::Made(handle)) if !handle.is_closed() => return Ok(Arc::clone(handle)),
            Some(Attempt::Failed(at, error)) if at.elapsed() < RETRY_TIME => {
                return Err(error.clone());
            }
            _ => {}
        }
        let made = timeout(CONNECT_TIME, self.host.log_in(&self.account)).await;
        let made = made.unwrap_or_else(|_| Err(unreachable("no answer came in time")));
        let made = made.map(Arc::new);
        *last = Some(match &made {
            Ok(handle) => Attempt::Made(Arc::clone(handle)),
            Err(error) => Attempt::Failed(Instant::now(), error.clone()),
        });
        made
    }
}

impl Host {
    async fn log_in(&self, account: &str) -> Result<Handle<Pin>, ProviderError> {
        let addresses = self.addresses().await?;
        let socket = TcpStream::connect(&*addresses).await.map_err(unreachable)?;
        socket.set_nodelay(true).map_err(unreachable)?;
        let pin = Pin(self.key.clone());
        let mut handle = client::connect_stream(self.config(), socket, pin).await?;

        let hash = if self.private_key.algorithm().is_rsa() {
            let announced = handle.best_supported_rsa_hash().await?;
            announced.flatten().or(Some(HashAlg::Sha256))
        } else {
            None
        };
        let key = PrivateKeyWithHashAlg::new(Arc::clone(&self.private_key), hash);
        if handle.authenticate_publickey(account, key).await?.success() {
            return Ok(handle);
        }
        if handle.is_closed() {
            return Err(unreachable("it closed the connection"));
        }
        Err(ProviderError::Failed {
            code: "login_refused",
            message: format!("the host refused the provider's key for the account `{account}`"),
        })
    }

    async fn addresses(&self) -> Result<Vec<SocketAddr>, ProviderError> {
        let found = self.platform.outbound.addresses(&self.name, self.port);
        found.await.map_err(|error| match error {
            OutboundError::NotAllowed(host) => ProviderError::Failed {
                code: "host_not_allowed",
                message: format!(
                    "the server may not reach `{host}`: it needs a public address, \
                     or one in SKILLYARD_OUTBOUND_ALLOW"
                ),
            },
            other => unreachable(other),
        })
    }

    fn config(&self) -> Arc<client::Config> {
        let rsa = |hash| Algorithm::Rsa { hash: Some(hash) };
        let mut key = vec![
            Algorithm::Ed25519,
            rsa(HashAlg::Sha512),
            rsa(HashAlg::Sha256),
        ];
        // A host with several keys shows the first kind that is asked for.
        if matches!(self.key.algorithm, Some(Algorithm::Rsa { .. })) {
            key.rotate_left(1);
        }
        let mut config = client::Config::default();
        config.preferred.key = key.into();
        config.keepalive_interval = Some(Duration::from_secs(5));
        Arc::new(config)
    }
}

struct Pin(HostKey);

impl client::Handler for Pin {
    type Error = ProviderError;

    async fn check_server_key(
        &mut self,
        shown: &PublicKeyOrCertificate,
    ) -> Result<bool, ProviderError> {
        let PublicKeyOrCertificate::PublicKey { key, .. } = shown else {
            return Ok(false);
        };
        let (shown, pinned) = (key.fingerprint(HashAlg::Sha256), self.0.fingerprint);
        if shown == pinned {
            return Ok(true);
        }
        Err(ProviderError::Failed {
            code: "host_key_mismatch",
            message: format!("the host showed the key {shown}, but {pinned} is pinned"),
        })
    }
}

impl From<russh::Error> for ProviderError {
    fn from(cause: russh::Error) -> Self {
        unreachable(cause)
    }
}

pub(super) fn unreachable(cause: impl Display) -> ProviderError {
    ProviderError::Unreachable(format!("the host is unreachable: {cause}"))
}
