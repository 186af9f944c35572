//! What the commands that cover every machine have in common.

use std::cmp::{Ordering, Reverse};
use std::time::Duration;

use anyhow::{Error, Result};
use medulla_model::task::{State, TaskInfo};
use medulla_model::text::printable;
use tokio::time::{Instant, sleep_until};

use crate::connection::{Connection, Patience, Target, Unreachable};
use crate::remotes::Remote;

/// The least time between two tries at a remote that is away.
const RETRY: Duration = Duration::from_secs(2);

/// Every remote if they are `wanted`, and otherwise none.
pub fn remotes(wanted: bool) -> Result<Vec<Target>> {
    let all = if wanted { Remote::all()? } else { Vec::new() };
    Ok(all.into_iter().map(|remote| Target::Remote(remote.into())).collect())
}

/// Connects to one machine among several, which is not waited for long.
pub async fn connect(machine: Target) -> Result<Connection> {
    Connection::with_patience(machine, Patience::Brief).await
}

/// Waits for a remote that is away, and reports each try that fails.
pub async fn come_back(machine: &Target, mut report: impl FnMut(Error)) -> Connection {
    let mut next_try = Instant::now() + RETRY / 4;
    loop {
        sleep_until(next_try).await;
        next_try = Instant::now() + RETRY;
        let greeting = async {
            let mut connection = Connection::to(machine.clone()).await?;
            connection.set_patience(Patience::Brief);
            // A share that has ended says so only when it is asked something.
            connection.grant().await.map(|_| connection)
        };
        match greeting.await {
            Ok(connection) => return connection,
            Err(error) => report(error),
        }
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
        eprintln!("medulla: {}", printable(&remote.unreachable_because(&reason(error))));
    }
}

/// The order of one server's list, for merging several: waiting tasks from the one that has waited
/// longest, then idle ones, then the other live ones, then the ended from the latest.
pub fn by_need(a: &TaskInfo, b: &TaskInfo) -> Ordering {
    let need = |task: &TaskInfo| match task.state {
        State::Waiting => (0, Some(task.state_since), None),
        State::Idle => (1, None, None),
        state => (2, None, state.has_ended().then_some(Reverse(task.state_since))),
    };
    need(a).cmp(&need(b))
}
