//! Tells an agent when its children are done.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use medulla_model::input::Key;
use medulla_model::share::Scope;
use medulla_model::task::{State, TaskId, TaskInfo};
use parking_lot::Mutex;
use tokio::time::sleep;
use xxhash_rust::xxh3::xxh3_64;

use crate::queries::waiting::children_done;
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

/// Sends a summary of each batch of children that are to be reported, until there are none.
async fn report(around: &Surroundings, parent: &Task) -> Result<()> {
    let unreported = || children_done(around, parent.id, &Scope::All, true);
    while !unreported().await?.is_empty() && !parent.until(Status::is_between_turns).await.has_ended() {
        let children = unreported().await?;
        let ids: Vec<_> = children.iter().map(|child| child.id).collect();
        if ids.is_empty() {
            break;
        }
        let submission = Submission {
            // After a crash the same children give the same id, which the keeper takes only once.
            id: xxh3_64(&ids.iter().flat_map(|id| id.0.to_le_bytes()).collect::<Vec<_>>()).max(1),
            text: Some(summary(&children).try_into()?),
            keys: vec![Key::ENTER],
            precondition: Some(Precondition::BetweenTurns),
        };
        match parent.submit(submission).await {
            Ok(()) | Err(Untyped::Held(_)) => around.store.persist(move |db| db.set_reported(&ids)).await,
            Err(Untyped::Unmet) => sleep(RECONSIDER).await,
            Err(why) => {
                tracing::warn!(task = %parent.id, "it refused its summary: it {why}");
                sleep(RETRY).await;
            }
        }
    }
    Ok(())
}

fn summary(children: &[TaskInfo]) -> String {
    let describe = |child: &TaskInfo| match child.state {
        State::Exited(exit) => format!("{} exited {}", child.name, exit.shell_status()),
        state => format!("{} {}", child.name, state.name()),
    };
    let mut states: Vec<_> = children.iter().take(MAX_NAMED).map(describe).collect();
    if children.len() > MAX_NAMED {
        states.push(format!("and {} more", children.len() - MAX_NAMED));
    }
    format!(
        "[medulla] Your child tasks are done: {}. `medulla log NAME` has the output of each.",
        states.join(", ")
    )
}
