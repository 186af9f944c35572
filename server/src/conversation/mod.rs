//! Tasks' conversations, projected from their agents' own sessions.

mod continuation;
mod follower;
mod import;
mod tail;

use anyhow::Result;
pub use continuation::{can_be_parked, continuation, waking};
pub use follower::{Follower, Glimpse};
pub use import::import;
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use medulla_model::transcript::{MessageKind, Role};
pub use tail::{Ending, Tail};
use tokio::task::spawn_blocking;

use crate::agents::{Agent, Bookmark, Entry, Session};
use crate::store::Store;

/// What came of reading a session.
#[derive(Default)]
struct Intake {
    /// How many records could not be read.
    unreadable: u64,
    /// Whether there were any messages.
    has_messages: bool,
    /// When the model last said something, or failed to.
    replied_at: Option<Timestamp>,
}

/// Stores all that a session has after a bookmark, which it moves on.
async fn store_messages(
    store: &Store,
    task: TaskId,
    agent: &'static dyn Agent,
    session: &Session,
    bookmark: &mut Bookmark,
) -> Result<Intake> {
    let (session, from, mut intake) = (session.clone(), bookmark.clone(), Intake::default());
    let mut reading =
        spawn_blocking(move || agent.read(&session, &from).map(|mut batches| (batches.next(), batches)));
    while let (Some(batch), mut batches) = reading.await?? {
        let batch = batch?;
        reading = spawn_blocking(move || Ok((batches.next(), batches)));
        let is_reply = |entry: &&Entry| {
            entry.message.role == Role::Assistant || entry.message.kind == MessageKind::Error
        };
        intake.replied_at = batch.entries.iter().rfind(is_reply).map(|reply| reply.at).or(intake.replied_at);
        intake.has_messages |= !batch.entries.is_empty();
        intake.unreadable += batch.unreadable;
        let adding = store
            .write(move |db| db.add_messages(task, &batch.entries, &batch.bookmark).map(|()| batch.bookmark));
        *bookmark = adding.await?;
        store.news.transcripts.announce();
    }
    Ok(intake)
}
