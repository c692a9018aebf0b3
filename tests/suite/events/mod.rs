//! The audit log, the change feed and webhooks.

mod audit;
mod feed;
pub(crate) mod receiver;
mod watch;
mod webhooks;

use std::time::Duration;

use sea_orm::{ConnectionTrait, Database};

use crate::support::Server;

/// Polls for longer than a lease and the search for new webhooks take together.
#[track_caller]
pub(crate) fn eventually<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let mut probes = (0..3000).filter_map(|_| {
        probe().or_else(|| {
            std::thread::sleep(Duration::from_millis(20));
            None
        })
    });
    probes.next().expect("it never happened")
}

/// Stops an embedded server, runs `statements` on its database, and starts it again.
fn tamper(server: &mut Server, statements: &str) {
    server.kill();
    let file = server.home().path().join("data/skillyard.db");
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(async {
        let url = format!("sqlite://{}", file.display());
        let database = Database::connect(url).await.unwrap();
        database.execute_unprepared(statements).await.unwrap();
        database.close().await.unwrap();
    });
    server.restart();
}
