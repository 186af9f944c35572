//! What the commands that cover every machine have in common.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Error, Result};
use medulla_model::text::printable;
use medulla_model::viewer::{Answer, Query};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::time::{Instant, sleep_until, timeout};

use crate::connection::{Connection, Patience, Target, Unreachable};
use crate::output::say;
use crate::remotes::Remote;

/// The least time between two tries at a remote that is away.
const RETRY: Duration = Duration::from_secs(1);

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
pub async fn ask(machine: Target, patience: Patience, query: Query) -> Result<Answer> {
    let mut connection = Connection::with_patience(machine, patience).await?;
    timeout(ANSWER, connection.ask(query)).await.context("the host does not answer")?
}

/// Connects to one machine among several, and again after each failure.
pub struct Dialler {
    machine: Target,
    last_try: Option<Instant>,
}

impl Dialler {
    pub fn new(machine: Target) -> Self {
        Self { machine, last_try: None }
    }

    /// The first try is brief, so that a machine that is away is soon known to be.
    pub async fn next(&mut self) -> Result<Connection> {
        if let Some(last_try) = self.last_try {
            sleep_until(last_try + RETRY).await;
        }
        let patience =
            if self.last_try.replace(Instant::now()).is_some() { Patience::Usual } else { Patience::Brief };
        let mut connection = Connection::with_patience(self.machine.clone(), patience).await?;
        connection.set_patience(Patience::Brief);
        Ok(connection)
    }
}

/// Why a remote cannot be used, without its name.
pub fn reason(error: &Error) -> String {
    error
        .downcast_ref::<Unreachable>()
        .map_or_else(|| format!("{error:#}"), |unreachable| unreachable.reason.clone())
}

/// Says on stderr that a remote is left out.
pub fn warn(machine: &Target, error: &Error) {
    if let Some(remote) = machine.remote() {
        say!("medulla: {}", printable(&remote.unreachable_because(&reason(error))));
    }
}
