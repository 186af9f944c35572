//! What `--timeout` does.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::time::timeout;

use crate::output::say;

const TIMED_OUT: u8 = 124;

/// Even the shortest time-out leaves this long for reaching the task.
const LEAST_TO_REACH: Duration = Duration::from_secs(1);

/// And this long for learning that what is awaited holds already.
const LEAST_TO_CHECK: Duration = Duration::from_millis(250);

/// A time-out that counts from when this is made.
#[derive(Clone, Copy)]
pub struct TimeLimit {
    began: Instant,
    limit: Duration,
}

/// The time ran out. It says how things stood.
#[derive(Debug, thiserror::Error)]
#[error("{situation} after {}", humantime::format_duration(*.limit))]
struct TimedOut {
    situation: String,
    limit: Duration,
}

impl TimeLimit {
    pub fn start(limit: Option<Duration>) -> Self {
        Self { began: Instant::now(), limit: limit.unwrap_or(Duration::MAX) }
    }

    /// The limit for what comes before the waiting itself.
    pub fn to_reach(self) -> Self {
        Self { limit: self.limit.max(LEAST_TO_REACH), ..self }
    }

    /// The outcome of `work`, unless the time runs out first.
    pub async fn on<T>(
        self,
        work: impl Future<Output = Result<T>>,
        situation: impl FnOnce() -> String,
    ) -> Result<T> {
        let outcome =
            timeout(self.limit.saturating_sub(self.began.elapsed()).max(LEAST_TO_CHECK), work).await;
        outcome.map_err(|_| TimedOut { situation: situation(), limit: self.limit })?
    }
}

/// Turns a time-out, which is no failure, into a word on how things stood and its own status.
pub fn status(outcome: Result<ExitCode>) -> Result<ExitCode> {
    match outcome {
        Err(error) if error.is::<TimedOut>() => {
            say!("medulla: {error}");
            Ok(TIMED_OUT.into())
        }
        outcome => outcome,
    }
}
