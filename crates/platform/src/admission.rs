//! How much a process takes on, and how it stops.

use std::{
    io,
    num::NonZeroU32,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use actix_web::{dev::ServerHandle, http::StatusCode};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::{ApiError, ApiResult, Platform};

/// A busy process must not be taken for a dead one.
const NEVER_SHED: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

#[derive(Debug, Clone, clap::Args)]
pub(crate) struct AdmissionSettings {
    /// Requests that may await their answers at once, past which more get 503
    #[arg(
        long,
        env = "SKILLYARD_MAX_REQUESTS",
        default_value = "4096",
        value_name = "COUNT"
    )]
    max_requests: NonZeroU32,

    /// After SIGTERM, how long it still takes requests while /readyz answers 503
    #[arg(
        long,
        env = "SKILLYARD_SHUTDOWN_DELAY_S",
        default_value = "0",
        value_name = "SECONDS"
    )]
    shutdown_delay_s: u32,

    /// How long the requests under way then have to finish
    #[arg(
        long,
        env = "SKILLYARD_SHUTDOWN_TIMEOUT_S",
        default_value = "30",
        value_name = "SECONDS"
    )]
    shutdown_timeout_s: u32,
}

pub(crate) struct Admission {
    places: Semaphore,
    is_leaving: AtomicBool,
    stopping: CancellationToken,
    delay: Duration,
    pub timeout_seconds: u64,
}

impl Admission {
    pub fn new(settings: &AdmissionSettings) -> Self {
        Self {
            places: Semaphore::new(settings.max_requests.get() as usize),
            is_leaving: AtomicBool::new(false),
            stopping: CancellationToken::new(),
            delay: Duration::from_secs(settings.shutdown_delay_s.into()),
            timeout_seconds: settings.shutdown_timeout_s.into(),
        }
    }

    /// Held until the answer's head, so an open stream takes no place.
    pub fn place_for(&self, path: &str) -> ApiResult<Option<impl Sized + use<'_>>> {
        if NEVER_SHED.contains(&path) {
            return Ok(None);
        }
        self.places.try_acquire().map(Some).map_err(|_| {
            let message = "the server is too busy, and did nothing; try again shortly";
            ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "overloaded", message)
        })
    }

    pub fn is_leaving(&self) -> bool {
        self.is_leaving.load(Ordering::Relaxed)
    }

    /// SIGTERM stops `server` in good order, and an interrupt at once.
    pub fn stop_on_signal(
        &self,
        server: ServerHandle,
    ) -> io::Result<impl Future<Output = ()> + use<'_>> {
        let terminated = terminated()?;
        Ok(async move {
            let draining = async {
                terminated.await;
                tracing::info!("shutting down");
                self.is_leaving.store(true, Ordering::Relaxed);
                tokio::time::sleep(self.delay).await;
                self.stopping.cancel();
                server.stop(true).await;
            };
            tokio::select! {
                () = draining => {}
                Ok(()) = tokio::signal::ctrl_c() => {}
            }
        })
    }
}

impl Platform {
    /// Returns once the server takes no more requests. A stream that has no end of its own must
    /// end then; its reader comes back at another replica.
    pub async fn stopping(&self) {
        self.admission.stopping.cancelled().await;
    }
}

#[cfg(unix)]
fn terminated() -> io::Result<impl Future<Output = Option<()>>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut signals = signal(SignalKind::terminate())?;
    Ok(async move { signals.recv().await })
}

#[cfg(not(unix))]
fn terminated() -> io::Result<impl Future<Output = Option<()>>> {
    Ok(std::future::pending())
}
