//! Brings a server back when there is none.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use backon::{BackoffBuilder, ExponentialBuilder};
use medulla_local::{Daemon, Home};
use tokio::sync::mpsc::{Receiver, channel};
use tokio::time::sleep;

/// The waits before starting a server. A command that needs one sooner starts it itself.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(250))
    .with_max_delay(Duration::from_secs(30))
    .without_max_times();

/// Tries to start a server, again and again, until it is dropped.
pub struct Revival {
    failures: Receiver<anyhow::Error>,
}

impl Revival {
    pub fn begin(home: Home, program: PathBuf) -> Self {
        let (failed, failures) = channel(1);
        tokio::spawn(async move {
            for pause in PAUSES.build() {
                tokio::select! {
                    () = failed.closed() => return,
                    () = sleep(pause) => {}
                }
                // Once begun, a launch runs to its end.
                if let Err(error) = launch(&home, &program).await {
                    failed.send(error).await.ok();
                }
            }
        });
        Self { failures }
    }

    /// Why the next try that fails did so. Cancel safe.
    pub async fn failure(&mut self) -> Option<anyhow::Error> {
        self.failures.recv().await
    }
}

async fn launch(home: &Home, program: &std::path::Path) -> Result<()> {
    ensure!(home.path().exists(), "the home is gone");
    Daemon::Server.connect_or_start(home, program).await.map(drop)
}
