//! Where a live task stands. Its owner decides that; the store only keeps it.

use std::time::Duration;

use anyhow::Result;
use medulla_model::task::{State, TaskId};
use medulla_model::time::Timestamp;
use medulla_os::PastSession;
use rusqlite::params;

use super::{Reader, Writer, events};

/// Longer than any task lives, and short enough for SQLite and for clocks.
const LONGEST_LIMIT: Duration = Duration::from_millis(1 << 50);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    pub state: State,
    pub pid: Option<u32>,
    pub question: Option<String>,
}

impl Standing {
    /// That of a task which has just been created or reopened.
    pub const UNSTARTED: Self = Self { state: State::Starting, pid: None, question: None };

    pub fn has_started(&self) -> bool {
        *self != Self::UNSTARTED
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TimeLimits {
    /// How long it may work in silence before an event says so.
    pub stall_after: Option<Duration>,
    /// How long it may be idle before it is parked.
    pub park_after: Option<Duration>,
}

impl TimeLimits {
    pub fn new(stall_after: Option<Duration>, park_after: Option<Duration>) -> Self {
        let bounded = |limit: Duration| limit.min(LONGEST_LIMIT);
        Self { stall_after: stall_after.map(bounded), park_after: park_after.map(bounded) }
    }
}

impl Writer {
    pub fn set_standing(
        &mut self,
        task: TaskId,
        standing: &Standing,
        is_event: bool,
        at: Timestamp,
    ) -> Result<()> {
        let Standing { state, pid, question } = standing;
        let db = self.db.transaction()?;
        db.prepare_cached(
            "UPDATE tasks SET activity = ?, pid = ?, question = ?, active_since = ? WHERE id = ?",
        )?
        .execute(params![state.name(), pid, question, at.0, task.0])?;
        if is_event {
            events::add(&db, task, at, Some(*state), question.as_deref())?;
        }
        Ok(db.commit()?)
    }

    /// Keeps the session of a task that is about to be stored as lost, and that was last seen alive at `at`.
    pub fn note_loss(&mut self, task: TaskId, at: Timestamp) -> Result<()> {
        let update = "UPDATE tasks SET lost_session = pid, lost_session_at = max(?, coalesce(active_since, 0)) WHERE id = ?";
        self.db.execute(update, [at.0, task.0])?;
        Ok(())
    }
}

impl Reader {
    pub fn lost_session(&self, task: TaskId) -> Result<Option<PastSession>> {
        let mut select =
            self.db.prepare_cached("SELECT lost_session, lost_session_at FROM tasks WHERE id = ?")?;
        let (id, at): (Option<u32>, Option<u64>) = select.query_one([task.0], |row| row.try_into())?;
        Ok(id.zip(at).map(|(id, at)| PastSession { id, held_at: Timestamp(at) }))
    }

    pub fn time_limits(&self, task: TaskId) -> Result<TimeLimits> {
        let mut select = self.db.prepare_cached("SELECT stall_after, park_after FROM tasks WHERE id = ?")?;
        let (stall, park): (Option<u64>, Option<u64>) = select.query_one([task.0], |row| row.try_into())?;
        Ok(TimeLimits::new(stall.map(Duration::from_millis), park.map(Duration::from_millis)))
    }
}
