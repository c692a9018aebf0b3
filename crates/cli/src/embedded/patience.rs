//! Doing without a registry that is away, or that accepts a connection and never answers.

use std::time::Duration;

use anyhow::Result;

use crate::error::{Failure, may_pass};

const PATIENCE: Duration = Duration::from_secs(5);
const SILENT: &str = "unreachable";

/// Gives up on `call` early, if by then there turns out to be something else to go on.
pub(super) async fn unless_slow<T>(
    call: impl Future<Output = Result<T>>,
    has_fallback: impl Future<Output = bool>,
) -> Result<T> {
    let impatience = async {
        tokio::time::sleep(PATIENCE).await;
        has_fallback.await
    };
    tokio::select! {
        done = call => done,
        true = impatience => {
            let message = format!("the registry did not answer in {} seconds", PATIENCE.as_secs());
            Err(Failure::new(SILENT, message).into())
        }
    }
}

pub(super) fn is_away(error: &anyhow::Error) -> bool {
    may_pass(error) || Failure::of(error).code == SILENT
}
