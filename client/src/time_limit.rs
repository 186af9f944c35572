//! What `--timeout` does.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::time::timeout;

use crate::output::say;

const TIMED_OUT: u8 = 124;

/// The outcome of `work`, or `limit` after it `began`, a word on how things stand and the status for a time-out.
pub async fn within(
    limit: Option<Duration>,
    began: Instant,
    situation: &str,
    work: impl Future<Output = Result<ExitCode>>,
) -> Result<ExitCode> {
    let limit = limit.unwrap_or(Duration::MAX);
    timeout(limit.saturating_sub(began.elapsed()), work).await.unwrap_or_else(|_| {
        say!("medulla: {situation} after {}", humantime::format_duration(limit));
        Ok(TIMED_OUT.into())
    })
}
