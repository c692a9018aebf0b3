//! Threads for heavy work. All tenants share the async workers that answer requests, so whatever
//! computes for long leaves them, for threads that give way to them.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use tokio::runtime::{Builder, Runtime};
pub use tokio::task::JoinError;
use tokio_util::task::AbortOnDropHandle;

/// A slow upload holds one while it lasts, so only the limit on requests may bound them.
const MAX_THREADS: usize = 1 << 16;

/// The time of a few reads.
const TURN: Duration = Duration::from_micros(200);

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread()
        .enable_all()
        .thread_name("background")
        .max_blocking_threads(MAX_THREADS)
        .on_thread_start(give_way)
        .build()
        .expect("a process that cannot start a thread cannot serve")
});

/// Starts work that blocks. It must start no program, which would inherit its low priority.
pub fn run<T, F>(work: F) -> impl Future<Output = Result<T, JoinError>> + use<T, F>
where
    T: Send + 'static,
    F: FnOnce() -> T + Send + 'static,
{
    RUNTIME.spawn_blocking(work)
}

/// Starts work that moves many bytes between its waits. Dropping the result ends it.
pub fn spawn<F>(work: F) -> impl Future<Output = Result<F::Output, JoinError>> + use<F>
where
    F: Future<Output: Send> + Send + 'static,
{
    AbortOnDropHandle::new(RUNTIME.spawn(work))
}

/// For a long loop that cannot leave its async worker.
pub struct Pace(Instant);

impl Pace {
    pub fn start() -> Self {
        Self(Instant::now())
    }

    /// Lets the worker serve others, if the loop has had its turn.
    pub async fn share(&mut self) {
        if self.0.elapsed() > TURN {
            tokio::task::yield_now().await;
            *self = Self::start();
        }
    }
}

/// Makes parallel iterators background work too. Call it before the first of them.
pub fn adopt_rayon() -> Result<(), rayon::ThreadPoolBuildError> {
    rayon::ThreadPoolBuilder::new()
        .thread_name(|_| "parallel".to_owned())
        .start_handler(|_| give_way())
        .build_global()
}

/// Only on Linux does a thread have a niceness of its own. The process's id names its first thread.
fn give_way() {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{getpid, getpriority_process, setpriority_process};
        let usual = getpriority_process(Some(getpid()));
        // If a sandbox refuses, the work is done all the same.
        let _ = usual.and_then(|usual| setpriority_process(None, usual + 10));
    }
}
