//! The transaction that moves a task forward.

use anyhow::Result;
use medulla_model::screen::Size;
use medulla_model::task::{Exit, Outcome, State, TaskId};
use medulla_model::time::Timestamp;
use medulla_model::transcript::{Block, Kind};
use rusqlite::{Connection, OptionalExtension, params};

use super::blocks::code;
use super::events::Happening;
use super::{Reader, Writer, events, revs};
use crate::emulator::Edits;
use crate::journal::Position;

/// Everything that a stretch of journal led to. It is stored whole or not at all, so a replay from
/// the stored offset neither repeats nor skips anything.
pub struct Commit {
    pub task: TaskId,
    pub edits: Edits,
    pub notifications: Vec<(Timestamp, Option<String>)>,
    pub size: Size,
    pub checkpoint: Vec<u8>,
    pub position: Position,
    /// The time of the last record, if the checkpoint is to be kept for playing the recording.
    pub keyframe: Option<Timestamp>,
    /// When the task ended, and how if it was not lost.
    pub end: Option<(Timestamp, Option<Exit>)>,
    pub last_word: LastWord,
}

/// What a program that has ended said last, which may say more than its status does.
#[derive(Default)]
pub struct LastWord {
    /// What it reported of its end.
    pub report: Option<(Outcome, Option<String>)>,
    /// The last line on its screen.
    pub line: Option<String>,
}

impl Writer {
    pub fn commit(&mut self, commit: &Commit) -> Result<()> {
        let Commit { task: TaskId(task), edits, .. } = commit;
        let blocks = || {
            let done = edits.retracted.iter().chain(&edits.sealed).map(|block| (block, false));
            done.chain(edits.on_screen.iter().map(|block| (block, true)))
        };
        let count = blocks().map(|(block, _)| Block::count(block)).sum();
        revs::reserve(&self.db, count)?;

        let db = self.db.transaction()?;
        for id in &edits.outdated {
            db.prepare_cached("DELETE FROM blocks WHERE task = ? AND last_id = ? AND on_screen")?
                .execute([task, id])?;
        }
        for id in &edits.sealed_unchanged {
            db.prepare_cached(
                "UPDATE blocks SET on_screen = 0 WHERE task = ? AND last_id = ? AND on_screen",
            )?
            .execute([task, id])?;
        }
        for (id, seq) in &edits.revived {
            db.prepare_cached(
                "DELETE FROM blocks INDEXED BY blocks_by_seq WHERE task = ? AND kind = ? AND last_seq = ? AND last_id = ?",
            )?
            .execute([task, &code(Kind::Retracted), seq, id])?;
        }
        let mut rev = if count > 0 { revs::take(&db, count)? } else { 0 };
        for (block, on_screen) in blocks() {
            rev = self.packer.insert(&db, block, rev, on_screen)?;
        }
        db.prepare_cached(
            "UPDATE tasks SET rev = max(rev, ?), writing = ?, cols = ?, rows = ? WHERE id = ?",
        )?
        .execute(params![rev, edits.writing, commit.size.cols(), commit.size.rows(), task])?;
        for (at, text) in &commit.notifications {
            events::add(&db, commit.task, *at, Happening { text: text.as_deref(), ..Happening::default() })?;
        }
        if let Some((at, exit)) = commit.end {
            end(&db, commit.task, at, exit.map_or(State::Lost, State::Exited), &commit.last_word)?;
        }
        db.prepare_cached(
            "INSERT OR REPLACE INTO checkpoints (task, journal_offset, fed, terminal) VALUES (?, ?, ?, ?)",
        )?
        .execute(params![
            task,
            commit.position.offset,
            commit.position.fed,
            self.packer.compress(&commit.checkpoint)?
        ])?;
        if let Some(at) = commit.keyframe {
            db.prepare_cached("INSERT INTO keyframes SELECT task, ?, journal_offset, terminal FROM checkpoints WHERE task = ?")?
                .execute([at.0, *task])?;
        }
        Ok(db.commit()?)
    }

    /// Ends a task that cannot be followed any further.
    pub fn lose(&mut self, task: TaskId, at: Timestamp) -> Result<()> {
        self.end_span(task, at)?;
        let db = self.db.transaction()?;
        end(&db, task, at, State::Lost, &LastWord::default())?;
        Ok(db.commit()?)
    }
}

fn end(db: &Connection, task: TaskId, at: Timestamp, state: State, last_word: &LastWord) -> Result<()> {
    let mut select =
        db.prepare_cached("SELECT is_being_killed, iif(outcome = 'done', summary) FROM tasks WHERE id = ?")?;
    let (is_killed, last_answer) =
        select.query_one([task.0], |row| row.try_into()).optional()?.unwrap_or_default();
    let (outcome, summary) = match (state, last_word.report.clone()) {
        (State::Lost, _) => (None, None),
        _ if is_killed => (Some(Outcome::Killed), None),
        (_, Some((outcome, message))) if outcome.is_failure() => (Some(outcome), message),
        (State::Exited(Exit::Code(0)), report) => {
            (Some(Outcome::Done), report.and_then(|(_, message)| message).or(last_answer))
        }
        _ => (Some(Outcome::Failed), last_word.line.clone()),
    };
    let (code, signal) = state.code_and_signal();
    db.prepare_cached(
        "UPDATE tasks SET ended_at = ?, exit_code = ?, signal = ?, pid = NULL, asked = NULL, outcome = ?, summary = ?,
         is_unseen = ? WHERE id = ?",
    )?
    .execute(params![at.0, code, signal, outcome.map(Outcome::name), summary, outcome.is_some() && !is_killed, task.0])?;
    events::add(db, task, at, Happening { state: Some(state), outcome, summary, ..Happening::default() })
}

impl Reader {
    /// The terminal as of a task's last commit, and how much of the journal it had taken in.
    pub fn checkpoint(&self, task: TaskId) -> Result<Option<(Vec<u8>, Position)>> {
        let mut select =
            self.db.prepare_cached("SELECT terminal, journal_offset, fed FROM checkpoints WHERE task = ?")?;
        let found: Option<(Vec<u8>, _, _)> = select.query_one([task.0], |row| row.try_into()).optional()?;
        found
            .map(|(terminal, offset, fed)| Ok((self.packer.expand(&terminal)?, Position { offset, fed })))
            .transpose()
    }
}
