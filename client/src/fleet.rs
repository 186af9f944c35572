//! What the commands that cover every machine have in common.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use medulla_model::protocol::Call;
use medulla_model::text::printable;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::time::timeout;

use crate::output::say;
use crate::remotes::Remote;
use crate::session::{Patience, Session, Target};

/// How long a remote that has been reached may take over one question.
const ANSWER: Duration = Duration::from_secs(5);

/// How often a [`Roll`] is brought up to date.
pub const ROLL_CALL: Duration = Duration::from_secs(1);

/// Every remote if they are `wanted`, and otherwise none.
pub fn remotes(wanted: bool) -> Result<Vec<Target>> {
    let all = if wanted { Remote::all()? } else { Vec::new() };
    Ok(all.into_iter().map(|remote| Target::Remote(remote.into())).collect())
}

/// What a command that runs for long keeps for each remote, as remotes are added, replaced and removed.
pub struct Roll<T>(BTreeMap<(String, Option<String>), T>);

impl<T> Roll<T> {
    pub fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// Starts on each remote that is new, and gives what was kept for those that are gone.
    pub fn update(&mut self, mut start: impl FnMut(Target) -> T) -> Result<Vec<T>> {
        let remotes = Remote::all()?;
        let mut before = std::mem::take(&mut self.0);
        for remote in remotes {
            let key = (remote.name.clone(), remote.link().map(|link| link.to_string()).ok());
            let kept = before.remove(&key).unwrap_or_else(|| start(Target::Remote(remote.into())));
            self.0.insert(key, kept);
        }
        Ok(before.into_values().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Where remotes are talked to. The main thread stands still while a pager does, and they would time out.
pub fn background() -> &'static Handle {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread can be started")
    });
    RUNTIME.handle()
}

/// Puts one question to a machine that may be away.
pub async fn ask<C: Call>(machine: Target, patience: Patience, call: C) -> Result<C::Answer> {
    let session = Session::open(machine, patience);
    let answer = session.call(call);
    session.reached().await?;
    timeout(ANSWER, answer).await.context("the host does not answer")?
}

/// Says on stderr that a remote is left out.
pub fn warn(machine: &Target, reason: &str) {
    if let Some(remote) = machine.remote() {
        say!("medulla: {}", printable(&remote.unreachable_because(reason)));
    }
}
