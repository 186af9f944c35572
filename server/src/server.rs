//! The server's life: recover, accept connections, leave.

use std::time::Duration;

use anyhow::Result;
use medulla_local::{Daemon, Home, Listener};
use medulla_model::share::Scope;
use tokio::runtime::Handle;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::api::{Owner, serve_guest};
use crate::background;
use crate::queries::transcripts::flush;
use crate::registry::Registry;
use crate::shares::{RunRelay, Shares};
use crate::task::Surroundings;

/// How long each step of leaving may take. Leaving in the middle of one loses nothing.
const LEAVE_PATIENCE: Duration = Duration::from_secs(2);

/// How long the last answers have to reach their clients.
const LAST_WORDS: Duration = Duration::from_millis(100);

pub async fn run(home: Home, run_relay: RunRelay, bulk: Handle) -> Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let listener = Listener::bind(&home, Daemon::Server)?;
    background::start_log(&home, Daemon::Server);
    let around = Surroundings::open(home, bulk)?;
    let (registry, tidings) = Registry::recover(around.clone()).await?;
    let shares = Shares::recover(registry.clone(), run_relay, serve_guest).await?;
    let owner = Owner { registry: registry.clone(), shares };
    background::report_ready()?;

    let (connections, stopped) = (TaskTracker::new(), CancellationToken::new());
    connections.close();
    let mut following = tokio::spawn(registry.clone().follow_keeper(tidings));
    tokio::spawn(around.recordings.clone().archive_leftovers());
    tokio::spawn(crate::memory::keep_low());
    tokio::spawn(crate::notify::run(around.store.clone()));
    tokio::spawn(accept(listener, owner, connections.clone(), stopped.clone()));
    tokio::select! {
        outcome = &mut following => {
            outcome?;
            // Those still connected would otherwise take this for a crash, and start another server.
            timeout(LAST_WORDS, connections.wait()).await.ok();
            stopped.cancel();
            timeout(LAST_WORDS, connections.wait()).await.ok();
        }
        _ = terminate.recv() => {
            // With no task to keep, the keeper goes too, so that the next one is of the new release.
            if let Ok(Ok(())) = timeout(LEAVE_PATIENCE, registry.stop(false)).await {
                timeout(LEAVE_PATIENCE, following).await.ok();
            }
            timeout(LEAVE_PATIENCE, flush(&around, &Scope::All)).await.ok();
        }
    }
    tracing::info!("stopped");
    Ok(())
}

async fn accept(mut listener: Listener, owner: Owner, connections: TaskTracker, stopped: CancellationToken) {
    loop {
        match listener.accept().await {
            Ok(stream) => drop(connections.spawn(owner.clone().serve(stream, stopped.clone()))),
            Err(error) => {
                tracing::warn!("refused a connection: {error:#}");
                sleep(Duration::from_millis(10)).await;
            }
        }
    }
}
