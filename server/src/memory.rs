//! Gives freed memory back to the system after a burst of work. The allocator would keep its peak for good.

use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::Notify;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

/// A burst is over after so long without work.
const QUIET: Duration = Duration::from_secs(1);

/// One that never ends is interrupted after so long.
const LONGEST_BURST: Duration = Duration::from_secs(30);

static WORKED: Notify = Notify::const_new();

pub fn note_work() {
    WORKED.notify_one();
}

pub async fn keep_low() {
    loop {
        WORKED.notified().await;
        let quiet = async {
            sleep(QUIET).await;
            while WORKED.notified().now_or_never().is_some() {
                sleep(QUIET).await;
            }
        };
        timeout(LONGEST_BURST, quiet).await.ok();
        spawn_blocking(medulla_os::release_free_memory).await.ok();
    }
}
