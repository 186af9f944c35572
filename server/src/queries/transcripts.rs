//! Reads transcripts, each brought up to its task's screen first.

use std::time::Duration;

use anyhow::Result;
use futures_util::future::join_all;
use medulla_model::share::Scope;
use medulla_model::task::TaskId;
use medulla_model::transcript::{
    Changes, ChangesQuery, Follow, Found, SearchQuery, Snapshot, SnapshotQuery, Stream,
};
use tokio::time::timeout;

use crate::store::{Lane, narrowed};
use crate::task::Surroundings;

/// How long a query of many tasks waits for one whose journal is still being replayed.
const REPLAY_PATIENCE: Duration = Duration::from_secs(1);

/// Commits what the screens of some tasks have shown, and what their agents have written.
pub async fn flush(around: &Surroundings, scope: &Scope) {
    let mut tasks = around.live.within(scope);
    tasks.retain(|task| !task.is_stored());
    let mut is_failing = around.store.is_failing();
    let is_for_one = matches!(scope, Scope::Only(ids) if ids.len() == 1);
    let flushes = tasks.iter().map(|task| async move {
        if is_for_one || timeout(REPLAY_PATIENCE, task.display.replayed()).await.is_ok() {
            task.flush().await;
        }
    });
    tokio::select! {
        _ = join_all(flushes) => {}
        _ = is_failing.wait_for(|&is_failing| is_failing) => {}
    }
}

pub async fn snapshot(around: &Surroundings, lane: Lane, query: SnapshotQuery) -> Result<Snapshot> {
    flush(around, &Scope::Only(vec![query.task])).await;
    around.store.read_for(lane, move |db| db.snapshot(&query)).await
}

pub async fn search(around: &Surroundings, lane: Lane, scope: &Scope, query: SearchQuery) -> Result<Found> {
    let scope = narrowed(scope, query.task);
    if query.from.is_none() {
        flush(around, &scope).await;
    }
    around.store.search(lane, scope, query).await
}

pub async fn changes(
    around: &Surroundings,
    lane: Lane,
    scope: &Scope,
    mut query: ChangesQuery,
) -> Result<Changes> {
    let scope = narrowed(scope, query.task);
    if query.follow.is_none() {
        flush(around, &scope).await;
    }
    loop {
        let news = around.store.news.transcripts.next();
        let (asked, within) = (query.clone(), scope.clone());
        let changes = around.store.read_for(lane, move |db| db.changes(&within, &asked)).await?;
        if query.follow.as_ref().is_none_or(|follow| is_news(&changes, query.task, follow)) {
            return Ok(changes);
        }
        query.since = changes.through;
        query.last = None;
        if query.stream != Some(Stream::Conversation) {
            for task in around.live.within(&scope) {
                task.hurry();
            }
        }
        news.await;
    }
}

fn is_news(changes: &Changes, task: Option<TaskId>, follow: &Follow) -> bool {
    let has_settled = |task, seq| {
        changes.tasks.iter().find(|progress| progress.task == task).is_none_or(|p| p.has_settled(seq))
    };
    !changes.blocks.is_empty()
        || follow.holding.iter().any(|&(task, seq)| has_settled(task, seq))
        || task.is_some_and(|task| has_settled(task, u64::MAX))
}
