//! Where a live task stands. Its owner decides that; the store only keeps it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use medulla_model::prompt::{PromptId, PromptKind};
use medulla_model::task::{Outcome, State, TaskId, TaskInfo};
use medulla_model::time::Timestamp;
use medulla_os::PastSession;
use rusqlite::{Row, params};

use super::events::{self, Happening};
use super::sql::{bounded, from_json, live_state, outcome_in};
use super::{Reader, Writer, family};
use crate::state::Asked;

/// Longer than any task lives, and short enough for SQLite and for clocks.
const LONGEST_LIMIT: Duration = Duration::from_millis(1 << 50);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    pub state: State,
    pub pid: Option<u32>,
    pub asked: Option<Arc<Asked>>,
    pub last_turn: LastTurn,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LastTurn {
    /// How many have ended.
    pub count: u32,
    /// Tells its ending from any other.
    pub mark: i64,
    /// `None` unless it ended since the task was last started or resumed.
    pub outcome: Option<Outcome>,
    pub summary: Option<String>,
}

impl Standing {
    pub fn new(state: State, pid: Option<u32>) -> Self {
        Self { state, pid, asked: None, last_turn: LastTurn::default() }
    }

    /// Not so for a task which has just been created or reopened.
    pub fn has_started(&self) -> bool {
        (self.state, self.pid) != (State::Starting, None)
    }

    pub fn prompt_id(&self) -> Option<PromptId> {
        self.asked.as_ref().map(|asked| asked.prompt.id)
    }

    /// A task as it was with this standing.
    pub fn applied_to(&self, task: TaskInfo) -> TaskInfo {
        let (outcome, summary) = self.result();
        TaskInfo {
            state: self.state,
            question: self.asked.as_ref().map(|asked| asked.question.clone()),
            prompt: self.asked.as_ref().map(|asked| asked.prompt.clone()),
            unseen: task.unseen && outcome.is_some(),
            turns: self.last_turn.count,
            outcome,
            summary,
            ..task
        }
    }

    /// The last turn's outcome and summary, unless the next is under way.
    fn result(&self) -> (Option<Outcome>, Option<String>) {
        let is_in_turn = match &self.asked {
            Some(asked) => asked.is_dialog || asked.prompt.kind != PromptKind::Text,
            None => matches!(self.state, State::Starting | State::Working | State::Waiting),
        };
        if is_in_turn { (None, None) } else { (self.last_turn.outcome, self.last_turn.summary.clone()) }
    }

    /// The columns that [`Self::of`] reads.
    pub(super) const COLUMNS: &str = "activity, pid, asked, turns, turn_mark, outcome, summary";

    pub(super) fn of(row: &Row<'_>) -> Result<Self> {
        let last_turn = LastTurn {
            count: row.get("turns")?,
            mark: row.get("turn_mark")?,
            outcome: outcome_in(row)?,
            summary: row.get("summary")?,
        };
        let asked = from_json::<Asked>(row, "asked")?.map(Arc::new);
        Ok(Self {
            state: live_state(row.get_ref("activity")?.as_str()?),
            pid: row.get("pid")?,
            asked,
            last_turn,
        })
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
    /// Stores a change of standing, with its event if it is news.
    pub fn set_standing(
        &mut self,
        task: TaskId,
        old: &Standing,
        new: &Standing,
        at: Timestamp,
    ) -> Result<()> {
        let Standing { state, pid, asked, last_turn } = new;
        let has_turn_ended = last_turn.count != old.last_turn.count;
        // The first release stored a question and no prompt.
        let is_same_wait = old.asked.is_none() || old.prompt_id() == new.prompt_id();
        let has_moved_on = (*state, *pid) != (old.state, old.pid) || !is_same_wait || has_turn_ended;
        let question = asked.as_ref().map(|asked| asked.question.as_str());
        let db = self.db.transaction()?;
        db.prepare_cached(
            "UPDATE tasks SET activity = ?, pid = ?, question = ?, asked = ?, active_since = coalesce(?, active_since),
             turns = ?, turn_mark = ?, outcome = ?, summary = ?, is_unseen = is_unseen OR ? WHERE id = ?",
        )?
        .execute(params![
            state.name(),
            pid,
            question,
            asked.as_deref().map(serde_json::to_string).transpose()?,
            has_moved_on.then_some(at.0),
            last_turn.count,
            last_turn.mark,
            last_turn.outcome.map(Outcome::name),
            last_turn.summary,
            has_turn_ended,
            task.0
        ])?;
        if has_turn_ended || (old.state, *state) == (State::Idle, State::Working) && last_turn.count > 0 {
            family::begin_round(&db, task)?;
        }
        let (outcome, summary) = new.result();
        let is_news = (*state, new.prompt_id()) != (old.state, old.prompt_id())
            || has_turn_ended
            || outcome != old.result().0;
        // To begin working is no news of a task that has just been started.
        if is_news && (old.has_started() || matches!(state, State::Waiting | State::Idle)) {
            let prompt = asked.as_ref().map(|asked| &asked.prompt);
            events::add(
                &db,
                task,
                at,
                Happening { state: Some(*state), text: question, prompt, outcome, summary },
            )?;
        }
        Ok(db.commit()?)
    }

    /// Notes that the owner has looked at a task as it was at some time. Says whether that was news.
    pub fn mark_seen(&mut self, task: TaskId, as_of: Timestamp) -> Result<bool> {
        let update = "UPDATE tasks SET is_unseen = 0 WHERE id = ? AND is_unseen AND coalesce(ended_at, active_since) <= ?";
        Ok(self.db.prepare_cached(update)?.execute([bounded(task.0), bounded(as_of.0)])? > 0)
    }

    /// Makes a live task's end count as its owner's doing.
    pub fn note_kill(&mut self, task: TaskId) -> Result<()> {
        self.db
            .execute("UPDATE tasks SET is_being_killed = 1 WHERE id = ? AND ended_at IS NULL", [task.0])?;
        Ok(())
    }

    pub fn set_place(&mut self, task: TaskId, directory: &str, branch: Option<&str>) -> Result<()> {
        let update = "UPDATE tasks SET directory = ?, branch = ? WHERE id = ?";
        self.db.prepare_cached(update)?.execute(params![directory, branch, task.0])?;
        Ok(())
    }

    /// Keeps the session of a task that is about to be stored as lost, and that was last seen alive at `at`.
    pub fn note_loss(&mut self, task: TaskId, at: Timestamp) -> Result<()> {
        let update = "UPDATE tasks SET lost_session = pid, lost_session_at = max(?, coalesce(active_since, 0)) WHERE id = ?";
        self.db.execute(update, [at.0, task.0])?;
        Ok(())
    }
}

impl Reader {
    pub fn standing(&self, task: TaskId) -> Result<Standing> {
        let mut select =
            self.db.prepare_cached(&format!("SELECT {} FROM tasks WHERE id = ?", Standing::COLUMNS))?;
        select.query_and_then([task.0], Standing::of)?.next().context("it has been removed")?
    }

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
