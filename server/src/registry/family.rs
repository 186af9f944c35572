//! Tells an agent when its children are done, and when one is blocked.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use medulla_model::input::Key;
use medulla_model::task::{State, TaskId, TaskInfo};
use parking_lot::Mutex;
use tokio::time::sleep;
use xxhash_rust::xxh3::xxh3_64;

use crate::queries::waiting::is_done;
use crate::task::{Precondition, Status, Submission, Surroundings, Task, Untyped};

/// So many children are named in a summary, which keeps it within what any terminal takes as a line.
const MAX_NAMED: usize = 40;

/// The pause after a parent was found not to be between turns after all.
const RECONSIDER: Duration = Duration::from_millis(200);

/// The pause after a parent has refused its summary, as one does that has too much input waiting.
const RETRY: Duration = Duration::from_secs(2);

pub struct Families {
    around: Arc<Surroundings>,
    /// The parents that are being seen to, and whether each has had news since that began.
    attended: Mutex<HashMap<TaskId, bool>>,
}

impl Families {
    pub fn new(around: Arc<Surroundings>) -> Arc<Self> {
        Arc::new(Self { around, attended: Mutex::default() })
    }

    /// Sees to a task that may have children to be told of, until it has none.
    pub fn attend(self: &Arc<Self>, parent: TaskId) {
        if self.attended.lock().insert(parent, true).is_some() {
            return;
        }
        let families = self.clone();
        tokio::spawn(async move {
            while families.take_news(parent) {
                let Some(task) = families.around.live.get(parent) else { continue };
                tokio::select! {
                    _ = task.ended() => {}
                    outcome = report(&families.around, &task) => {
                        if let Err(error) = outcome {
                            tracing::warn!(task = %parent, "cannot tell it of its children: {error:#}");
                        }
                    }
                }
            }
        });
    }

    /// Whether a parent has had news. If not, it is no longer seen to.
    fn take_news(&self, parent: TaskId) -> bool {
        let mut attended = self.attended.lock();
        let has_news = attended.insert(parent, false) == Some(true);
        if !has_news {
            attended.remove(&parent);
        }
        has_news
    }
}

/// Tells a parent of each new prompt of a child's and of each round of their work, for as long as there may be any.
async fn report(around: &Surroundings, parent: &Task) -> Result<()> {
    let mut roster = around.store.news.roster.subscribe();
    while !around.store.peek(|db| db.parents_to_tell(Some(parent.id)))?.is_empty() {
        roster.mark_unchanged();
        let children = match news_for(around, parent.id)? {
            ChildNews::Of(children) if parent.status().is_between_turns() => children,
            ChildNews::Of(_) => {
                parent.until(Status::is_between_turns).await;
                continue;
            }
            ChildNews::Soon => {
                sleep(RECONSIDER).await;
                continue;
            }
            ChildNews::None => {
                roster.changed().await?;
                continue;
            }
        };
        let marks: Vec<_> = children
            .iter()
            .map(|child| {
                (
                    child.id,
                    child.turns,
                    child.state.has_ended().then_some(child.state_since),
                    child.prompt.as_ref().map(|prompt| prompt.id),
                )
            })
            .collect();
        let submission = Submission {
            // After a crash the same news gives the same id, which the keeper takes only once.
            id: xxh3_64(&serde_json::to_vec(&marks)?).max(1),
            text: Some(summary(&children).try_into()?),
            keys: vec![Key::ENTER],
            precondition: Some(Precondition::BetweenTurns),
        };
        match parent.submit(submission).await {
            Ok(()) | Err(Untyped::Held(_)) => {
                around.store.persist(move |db| db.set_reported(&children)).await
            }
            Err(Untyped::Unmet) => sleep(RECONSIDER).await,
            Err(why) => {
                tracing::warn!(task = %parent.id, "it refused its summary: it {why}");
                sleep(RETRY).await;
            }
        }
    }
    Ok(())
}

enum ChildNews {
    /// These are all blocked, or all done.
    Of(Vec<TaskInfo>),
    /// One has yet to answer input, after which it may be done with no change of state.
    Soon,
    None,
}

fn news_for(around: &Surroundings, parent: TaskId) -> Result<ChildNews> {
    let (blocked, unreported) =
        around.store.peek(|db| Ok((db.blocked_children(parent)?, db.unreported_children(parent)?)))?;
    let is_settling =
        |child: &TaskInfo| around.live.get(child.id).is_some_and(|task| !task.status().is_settled);
    Ok(if !blocked.is_empty() {
        ChildNews::Of(blocked)
    } else if !unreported.is_empty() && unreported.iter().all(|child| is_done(around, child)) {
        ChildNews::Of(unreported)
    } else if unreported.iter().any(is_settling) {
        ChildNews::Soon
    } else {
        ChildNews::None
    })
}

/// It has none of the children's own words, which a parent would take for orders.
fn summary(children: &[TaskInfo]) -> String {
    let describe = |child: &TaskInfo| {
        let state = match child.state {
            State::Waiting => return child.name.to_string(),
            State::Exited(exit) => format!("exited {}", exit.shell_status()),
            state => state.name().into(),
        };
        let outcome = child.outcome.map(|outcome| format!(" ({})", outcome.name())).unwrap_or_default();
        format!("{} {state}{outcome}", child.name)
    };
    let mut states: Vec<_> = children.iter().take(MAX_NAMED).map(describe).collect();
    if children.len() > MAX_NAMED {
        states.push(format!("and {} more", children.len() - MAX_NAMED));
    }
    let states = states.join(", ");
    match children[0].state {
        State::Waiting => format!(
            "[medulla] Blocked and waiting for an answer: {states}. `medulla ls --json` has each prompt."
        ),
        _ => format!(
            "[medulla] Your child tasks are done: {states}. `medulla log NAME` has the output of each."
        ),
    }
}
