//! Each statement's time, as a metric and as a span.

use sea_orm::{DatabaseConnection, DbBackend, metric::Info};
use skillyard_telemetry::{
    Span,
    metrics::{METRICS, outcome},
};

pub(crate) fn observed(mut pool: DatabaseConnection, name: &'static str) -> DatabaseConnection {
    pool.set_metric_callback(move |statement| note(name, statement));
    pool
}

fn note(pool: &'static str, info: &Info<'_>) {
    let labels = [pool, outcome(!info.failed)];
    METRICS.statement_duration.record(labels, info.elapsed);
    let span = Span::past_call("statement", info.elapsed);
    if !span.is_recording() {
        return;
    }
    span.rename(summary(&info.statement.sql));
    let system = match info.statement.db_backend {
        DbBackend::Sqlite => "sqlite",
        _ => "postgresql",
    };
    span.set("db.system.name", system);
    if info.failed {
        span.fail("_OTHER");
    }
}

/// The verb and the first table, and none of the values.
fn summary(sql: &str) -> String {
    let mut words = sql.split_ascii_whitespace().peekable();
    let verb = words.peek().copied().unwrap_or_default();
    let table = words
        .skip_while(|word| !["FROM", "INTO", "UPDATE"].contains(word))
        .nth(1)
        .and_then(|word| word.strip_prefix('"')?.strip_suffix('"'));
    table.map_or_else(|| verb.to_owned(), |table| format!("{verb} {table}"))
}
