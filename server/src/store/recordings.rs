//! What the database knows of recordings: their keyframes, and how much of each journal it is done with.

use anyhow::Result;
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use rusqlite::OptionalExtension;

use super::sql::bounded;
use super::{Reader, Writer};
use crate::journal::Offset;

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
    /// Of the keyframes from offset `first` on, the last that is not after `time`, or else the earliest.
    pub fn keyframe(
        &self,
        task: TaskId,
        first: Offset,
        time: Option<Timestamp>,
    ) -> Result<Option<(Timestamp, Offset, Vec<u8>)>> {
        let order = if time.is_some() { "DESC" } else { "ASC" };
        let mut select = self.db.prepare_cached(&format!(
            "SELECT at, journal_offset, terminal FROM keyframes WHERE task = ? AND journal_offset >= ? AND at <= ?
             ORDER BY at {order}, journal_offset {order} LIMIT 1"
        ))?;
        let latest = bounded(time.map_or(u64::MAX, |time| time.0));
        let found: Option<(u64, Offset, Vec<u8>)> =
            select.query_one([task.0, first, latest], |row| row.try_into()).optional()?;
        found
            .map(|(at, offset, terminal)| Ok((Timestamp(at), offset, self.packer.expand(&terminal)?)))
            .transpose()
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
