//! The transaction that moves a task forward.

use anyhow::Result;
use medulla_model::screen::Size;
use medulla_model::task::{Exit, State, TaskId};
use medulla_model::time::Timestamp;
use medulla_model::transcript::{Block, Kind};
use rusqlite::{Connection, OptionalExtension, params};

use super::blocks::code;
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
            events::add(&db, commit.task, *at, None, text.as_deref())?;
        }
        if let Some((at, exit)) = commit.end {
            end(&db, commit.task, at, exit.map_or(State::Lost, State::Exited))?;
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
        end(&db, task, at, State::Lost)?;
        Ok(db.commit()?)
    }
}

fn end(db: &Connection, task: TaskId, at: Timestamp, state: State) -> Result<()> {
    let (code, signal) = state.code_and_signal();
    db.prepare_cached("UPDATE tasks SET ended_at = ?, exit_code = ?, signal = ?, pid = NULL WHERE id = ?")?
        .execute(params![at.0, code, signal, task.0])?;
    events::add(db, task, at, Some(state), None)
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
