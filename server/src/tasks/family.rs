//! What a task learns of its children.

use std::sync::Arc;

use anyhow::Result;
use medulla_model::control::Send;
use medulla_model::input::Key;
use medulla_model::share::Scope;
use medulla_model::task::{State, TaskId, TaskInfo};
use tokio::time::{Duration, sleep};
use xxhash_rust::xxh3::xxh3_64;

use super::sending::HeldUntilWake;
use super::{LiveTask, Tasks};
use crate::state::{Activity, Verdict};

/// So many children are named in a summary, which keeps it within what any terminal takes as a line.
const MAX_NAMED: usize = 40;

/// The pause after a parent has refused its summary, as one does that has too much input waiting.
const RETRY: Duration = Duration::from_secs(2);

fn is_between_turns(verdict: &Verdict) -> bool {
    verdict.is_agent && matches!(verdict.activity, Activity::Idle | Activity::Parked)
}

impl Tasks {
    /// Waits for a moment at which each child has ended or, being an agent, finished its turn.
    pub async fn children_done(
        &self,
        parent: TaskId,
        scope: &Scope,
        only_unreported: bool,
    ) -> Result<Vec<TaskInfo>> {
        let is_done = |child: &TaskInfo| {
            child.state.has_ended()
                || self.live(child.id).is_some_and(|live| {
                    let standing = live.standing.borrow();
                    standing.is_settled && is_between_turns(&standing.verdict)
                })
        };
        loop {
            let mut children = self.store.read(move |db| db.children(parent, only_unreported)).await?;
            children.retain(|child| scope.covers(child.id));
            if children.iter().all(is_done) {
                return Ok(children);
            }
            for busy in children.iter().filter(|child| !is_done(child)) {
                // It fails if the child is removed meanwhile, and then the child is no longer listed.
                self.until(busy.id, is_between_turns).await.ok();
            }
        }
    }

    /// Sends an agent a summary of each batch of children that are to be reported to it.
    pub(super) async fn report_children(self: Arc<Self>, parent: &LiveTask) -> Result<()> {
        loop {
            if self.children_done(parent.id, &Scope::All, true).await?.is_empty() {
                parent.adopted.notified().await;
                continue;
            } else if self.until(parent.id, is_between_turns).await?.state.has_ended() {
                return Ok(());
            }
            let children = self.children_done(parent.id, &Scope::All, true).await?;
            let ids: Vec<_> = children.iter().map(|child| child.id).collect();
            if ids.is_empty() {
                continue;
            }
            // After a crash the same children give the same id, which the keeper takes only once.
            let id = xxh3_64(&ids.iter().flat_map(|id| id.0.to_le_bytes()).collect::<Vec<_>>()).max(1);
            let send = Send {
                id,
                task: parent.id,
                text: Some(summary(&children).try_into()?),
                keys: vec![Key::ENTER],
            };
            match self
                .send_if(send, |sight| is_between_turns(&sight.verdict) && !sight.is_being_typed_in)
                .await
            {
                Ok(false) => {}
                Err(error) if !error.is::<HeldUntilWake>() => {
                    tracing::warn!(task = %parent.id, "it refused its summary: {error:#}");
                    sleep(RETRY).await;
                }
                _ => self.store.persist(move |db| db.set_reported(&ids)).await,
            }
        }
    }
}

fn summary(children: &[TaskInfo]) -> String {
    let mut states: Vec<_> = children
        .iter()
        .take(MAX_NAMED)
        .map(|child| match child.state {
            State::Exited(exit) => format!("{} exited {}", child.name, exit.shell_status()),
            state => format!("{} {}", child.name, state.name()),
        })
        .collect();
    states.extend((children.len() > MAX_NAMED).then(|| format!("and {} more", children.len() - MAX_NAMED)));
    format!(
        "[medulla] Your child tasks are done: {}. `medulla log NAME` has the output of each.",
        states.join(", ")
    )
}
