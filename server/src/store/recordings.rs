//! What the database knows of recordings: their keyframes, and how much of each journal it is done with.

use std::collections::BTreeMap;

use anyhow::Result;
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use rusqlite::{OptionalExtension, Row};

use super::{Reader, Writer};
use crate::journal::Offset;

/// The end of a record in a journal, and what the clock showed for that record.
#[derive(Clone, Copy)]
pub struct Moment {
    pub offset: Offset,
    pub at: Timestamp,
}

/// How much of a task's journal no recovery will read again.
pub enum Archivable {
    Nothing,
    Before(Offset),
    All,
}

impl Writer {
    pub fn forget_keyframes(&mut self, task: TaskId, before: Offset) -> Result<()> {
        self.db.execute("DELETE FROM keyframes WHERE task = ? AND journal_offset < ?", [task.0, before])?;
        Ok(())
    }
}

impl Reader {
    /// A task's keyframes from offset `first` on, in the journal's order.
    pub fn keyframes(&self, task: TaskId, first: Offset) -> Result<Vec<Moment>> {
        let mut select = self.db.prepare_cached(
            "SELECT journal_offset, at FROM keyframes WHERE task = ? AND journal_offset >= ? ORDER BY journal_offset",
        )?;
        let moment = |row: &Row<'_>| Ok(Moment { offset: row.get(0)?, at: Timestamp(row.get(1)?) });
        Ok(select.query_map([task.0, first], moment)?.collect::<Result<_, _>>()?)
    }

    /// The terminal of one of them.
    pub fn keyframe(&self, task: TaskId, moment: Moment) -> Result<Option<Vec<u8>>> {
        let mut select = self.db.prepare_cached(
            "SELECT terminal FROM keyframes WHERE task = ? AND at = ? AND journal_offset = ? LIMIT 1",
        )?;
        let found: Option<Vec<u8>> =
            select.query_one([task.0, moment.at.0, moment.offset], |row| row.get(0)).optional()?;
        found.map(|terminal| self.packer.expand(&terminal)).transpose()
    }

    /// The stored bytes of a task's keyframes, by their offsets.
    pub fn keyframe_sizes(&self, task: TaskId) -> Result<BTreeMap<Offset, u64>> {
        let mut select = self
            .db
            .prepare_cached("SELECT journal_offset, length(terminal) FROM keyframes WHERE task = ?")?;
        Ok(select.query_map([task.0], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    /// The bytes of a task's transcript and keyframes, as they are stored.
    pub fn size(&self, task: TaskId) -> Result<u64> {
        let mut select = self.db.prepare_cached(
            "SELECT (SELECT coalesce(sum(length(data)), 0) FROM blocks WHERE task = ?1)
                  + (SELECT coalesce(sum(length(terminal)), 0) FROM keyframes WHERE task = ?1)",
        )?;
        Ok(select.query_one([task.0], |row| row.get(0))?)
    }

    pub fn archivable(&self, task: TaskId) -> Result<Archivable> {
        let mut select = self.db.prepare_cached(
            "SELECT ended_at IS NOT NULL, journal_offset FROM tasks LEFT JOIN checkpoints ON task = id WHERE id = ?",
        )?;
        Ok(match select.query_one([task.0], |row| row.try_into()).optional()? {
            Some((true, _)) => Archivable::All,
            Some((false, Some(offset))) => Archivable::Before(offset),
            Some((false, None)) | None => Archivable::Nothing,
        })
    }
}
