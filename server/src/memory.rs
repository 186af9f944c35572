//! Gives freed memory back to the system after a burst of work. The allocator would keep its peak for good.

use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::Notify;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

/// A burst is over after so long without work. One that never ends is interrupted after the second time.
const QUIET: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(30));

static WORKED: Notify = Notify::const_new();

pub fn note_work() {
    WORKED.notify_one();
}

pub async fn keep_low() {
    loop {
        WORKED.notified().await;
        let quiet = async {
            sleep(QUIET.0).await;
            while WORKED.notified().now_or_never().is_some() {
                sleep(QUIET.0).await;
            }
        };
        timeout(QUIET.1, quiet).await.ok();
        spawn_blocking(crate::sys::release_free_memory).await.ok();
    }
}
