//! Deletes a removed task's rows, a few at a time.

use anyhow::{Result, ensure};
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use medulla_model::transcript::{Block, Kind, Part};
use rusqlite::{Connection, OptionalExtension};

use crate::store::blocks::code;
use crate::store::schema::PAGE_BYTES;
use crate::store::sql::bounded;
use crate::store::{Reader, Writer, revs};

/// A table in which a task can have many rows or large ones.
struct Bulk {
    table: &'static str,
    large_column: &'static str,
}

const BULK: [Bulk; 4] = [
    Bulk { table: "blocks", large_column: "data" },
    Bulk { table: "keyframes", large_column: "terminal" },
    Bulk { table: "checkpoints", large_column: "terminal" },
    Bulk { table: "events", large_column: "coalesce(prompt, text)" },
];

impl Writer {
    /// Hides an ended task from all readers, and leaves the one record that tells them so.
    pub(in crate::store) fn remove(&mut self, task: TaskId, now: Timestamp) -> Result<()> {
        let select = "SELECT created_at, ended_at IS NOT NULL FROM tasks WHERE id = ?";
        let found: Option<(u64, bool)> =
            self.db.query_one(select, [bounded(task.0)], |row| row.try_into()).optional()?;
        let Some((created_at, has_ended)) = found else { return Ok(()) };
        ensure!(has_ended, "task {task} is still running");
        let created_at = Timestamp(created_at);
        let part = Part { id: 0, seq: 0, rev: 0, created_at, updated_at: now, text: "", continues: false };

        revs::reserve(&self.db, 1)?;
        let db = self.db.transaction()?;
        db.execute("DELETE FROM tasks WHERE id = ?", [task.0])?;
        db.execute("DELETE FROM agent_spans WHERE task = ?", [task.0])?;
        db.execute("INSERT OR IGNORE INTO removals VALUES (?)", [task.0])?;
        self.packer.insert(&db, &Block::new(task, Kind::Removed, part), revs::take(&db, 1)?, false)?;
        Ok(db.commit()?)
    }

    /// Makes the database smaller by about `bytes` of a removed task. Says whether there may be more.
    pub(super) fn purge_some(&mut self, task: TaskId, bytes: usize) -> Result<bool> {
        let free_pages: usize = self.db.pragma_query_value(None, "freelist_count", |row| row.get(0))?;
        if free_pages * PAGE_BYTES > bytes {
            give_back(&self.db, bytes / PAGE_BYTES)?;
            return Ok(true);
        }
        // Pages that leave the file in the transaction that frees them need not be zeroed first.
        self.db.pragma_update(None, "secure_delete", "FAST")?;
        let outcome = delete_and_shrink(&mut self.db, task, bytes);
        self.db.pragma_update(None, "secure_delete", "ON")?;
        outcome
    }

    /// Records that nothing is left of these tasks.
    pub(super) fn forget_removals(&mut self, tasks: &[TaskId]) -> Result<()> {
        let delete = "DELETE FROM removals WHERE task IN (SELECT value FROM json_each(?))";
        self.db.execute(delete, [serde_json::to_string(tasks)?])?;
        self.ballast.fill();
        Ok(())
    }
}

impl Reader {
    /// The tasks that have been removed, and of which something may be left.
    pub fn removals(&self) -> Result<Vec<TaskId>> {
        let mut select = self.db.prepare_cached("SELECT task FROM removals")?;
        Ok(select.query_map([], |row| row.get(0).map(TaskId))?.collect::<Result<_, _>>()?)
    }
}

fn delete_and_shrink(db: &mut Connection, task: TaskId, bytes: usize) -> Result<bool> {
    let db = db.transaction()?;
    let mut left = bytes;
    for bulk in &BULK {
        for row in bulk.newest_rows(&db, task, &mut left)? {
            db.prepare_cached(&format!("DELETE FROM {} WHERE rowid = ?", bulk.table))?.execute([row])?;
        }
    }
    give_back(&db, i32::MAX as usize)?;
    db.commit()?;
    Ok(left == 0)
}

impl Bulk {
    /// As many of a task's rows as use up `bytes`. The newest are nearest to the file's end, so fewest pages move.
    fn newest_rows(&self, db: &Connection, task: TaskId, bytes: &mut usize) -> Result<Vec<i64>> {
        let Self { table, large_column } = self;
        let but_the_record =
            if *table == "blocks" { format!("AND +kind != {}", code(Kind::Removed)) } else { String::new() };
        let mut select = db.prepare_cached(&format!(
            "SELECT rowid, coalesce(length({large_column}), 0) FROM {table}
             WHERE task = ? {but_the_record} ORDER BY rowid DESC"
        ))?;
        let mut found = select.query([task.0])?;
        let mut rows = Vec::new();
        while *bytes > 0
            && let Some(row) = found.next()?
        {
            rows.push(row.get(0)?);
            // However small, a row may be the only one to change on its page.
            *bytes = bytes.saturating_sub(row.get::<_, usize>(1)? + PAGE_BYTES);
        }
        Ok(rows)
    }
}

/// Cuts free pages off the database, by moving the last pages into them.
fn give_back(db: &Connection, pages: usize) -> Result<()> {
    let mut vacuum = db.prepare(&format!("PRAGMA incremental_vacuum({pages})"))?;
    let mut progress = vacuum.query([])?;
    while progress.next()?.is_some() {}
    Ok(())
}
