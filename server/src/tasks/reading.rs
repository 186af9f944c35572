//! What viewers ask about tasks. A transcript is brought up to its screen before it is read.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::{join, join_all};
use medulla_local::now;
use medulla_model::screen::Screen;
use medulla_model::share::Scope;
use medulla_model::task::{TaskId, TaskInfo};
use medulla_model::transcript::{
    Changes, ChangesQuery, Follow, Found, SealedPage, SealedQuery, SearchQuery, Snapshot, SnapshotQuery,
    Stream,
};
use tokio::sync::watch;

use super::observer::Question;
use super::{LiveTask, Phase, Tasks};
use crate::state::Verdict;
use crate::store::{Lane, narrowed};

/// How long a listing waits for a busy task's newest rev.
const LIST_PATIENCE: Duration = Duration::from_millis(200);

impl Tasks {
    pub fn info(&self, task: TaskId) -> Result<TaskInfo> {
        self.store.peek(|db| db.task(task))
    }

    pub fn find(&self, scope: &Scope, name: &str) -> Result<TaskInfo> {
        self.store.peek(|db| db.find(scope, name))
    }

    pub async fn list(&self, lane: Lane, scope: &Scope, all: bool) -> Result<Vec<TaskInfo>> {
        tokio::time::timeout(LIST_PATIENCE, self.flush(scope)).await.ok();
        let scope = scope.clone();
        if all {
            self.store.read_for(lane, move |db| db.list(&scope, true, now())).await
        } else {
            self.roster(&scope)
        }
    }

    /// The short list, with each task's rev as of its last commit.
    pub fn roster(&self, scope: &Scope) -> Result<Vec<TaskInfo>> {
        self.store.peek(|db| db.list(scope, false, now()))
    }

    pub fn roster_changes(&self) -> watch::Receiver<()> {
        self.store.news.roster.subscribe()
    }

    pub async fn wait(&self, task: TaskId) -> Result<TaskInfo> {
        if let Some(live) = self.find_live(task).await {
            live.reach(Phase::is_over).await;
        }
        self.info(task)
    }

    /// Waits until a task has ended, or has a verdict that is `wanted` and later than all input.
    pub async fn until(&self, task: TaskId, wanted: impl Fn(&Verdict) -> bool) -> Result<TaskInfo> {
        let Some(live) = self.find_live(task).await else { return self.info(task) };
        let mut standing = live.standing.subscribe();
        // A silent task may not have been checked for a while, and is checked often from now on.
        live.ask(Question::Look).await;
        let verdict = tokio::select! {
            biased;
            _ = live.reach(Phase::is_over) => None,
            found = standing.wait_for(|standing| standing.is_settled && wanted(&standing.verdict)) => {
                Some(found?.verdict.clone())
            }
        };
        let info = self.info(task)?;
        Ok(match verdict {
            Some(verdict) => TaskInfo { state: verdict.activity.into(), question: verdict.question, ..info },
            None => info,
        })
    }

    /// A live task's screen, or an ended one's last.
    pub async fn screen(&self, task: TaskId) -> Result<Arc<Screen>> {
        match self.find_live(task).await {
            Some(live) => Ok(live.screen().await),
            None => Ok(self.last_commit(&self.info(task)?)?.0.screen()),
        }
    }

    pub async fn snapshot(&self, lane: Lane, query: SnapshotQuery) -> Result<Snapshot> {
        self.flush(&Scope::Only(vec![query.task])).await;
        self.store.read_for(lane, move |db| db.snapshot(&query)).await
    }

    pub async fn search(&self, lane: Lane, scope: &Scope, query: SearchQuery) -> Result<Found> {
        let scope = narrowed(scope, query.task);
        if query.from.is_none() {
            self.flush(&scope).await;
        }
        self.store.search(lane, scope, query).await
    }

    pub async fn sealed(&self, lane: Lane, query: SealedQuery) -> Result<SealedPage> {
        self.store.read_for(lane, move |db| db.sealed(&query)).await
    }

    pub async fn changes(&self, lane: Lane, scope: &Scope, mut query: ChangesQuery) -> Result<Changes> {
        let scope = narrowed(scope, query.task);
        if query.follow.is_none() {
            self.flush(&scope).await;
        }
        loop {
            let news = self.store.news.transcripts.next();
            let (asked, within) = (query.clone(), scope.clone());
            let changes = self.store.read_for(lane, move |db| db.changes(&within, &asked)).await?;
            if query.follow.as_ref().is_none_or(|follow| is_news(&changes, query.task, follow)) {
                return Ok(changes);
            }
            (query.since, query.last) = (changes.through, None);
            if query.stream != Some(Stream::Conversation) {
                self.live_among(&scope).iter().for_each(|live| live.hurry.notify_one());
            }
            news.await;
        }
    }

    /// Commits what the screens of some tasks have shown, and what their agents have written.
    pub async fn flush(&self, scope: &Scope) {
        let (mut live, mut failing) = (self.live_among(scope), self.store.is_failing());
        live.retain(|live| !live.is_stored());
        tokio::select! {
            _ = join_all(live.iter().map(|live| join(live.flush(), live.ask(Question::CatchUp)))) => {}
            _ = failing.wait_for(|&failing| failing) => {}
        }
    }

    fn live_among(&self, scope: &Scope) -> Vec<Arc<LiveTask>> {
        match scope {
            Scope::All => self.all_live(),
            Scope::Only(tasks) => tasks.iter().filter_map(|&task| self.live(task)).collect(),
        }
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
