//! For which events the `notify` command has been started.
//!
//! Tasks are told of independently, so each has a mark of its own, ahead of the mark that all share.

use anyhow::Result;
use medulla_model::event::{Event, EventId};
use medulla_model::task::TaskId;

use super::events::{EVENT_COLUMNS, event};
use super::{Reader, Writer};

/// The events for which it has not been started.
pub struct Untold {
    /// Each task's first, the oldest first.
    pub firsts: Vec<Event>,
    pub newest: EventId,
}

impl Writer {
    /// Records that the command is not to run again for a task's `event`, nor for any task's up to `all_through`.
    pub fn set_told(&mut self, task: TaskId, event: EventId, all_through: EventId) -> Result<()> {
        let db = self.db.transaction()?;
        db.prepare_cached("UPDATE notified SET event = ?")?.execute([all_through])?;
        db.prepare_cached("INSERT OR REPLACE INTO notified_tasks VALUES (?, ?)")?.execute([task.0, event])?;
        db.prepare_cached("DELETE FROM notified_tasks WHERE event <= ?")?.execute([all_through])?;
        Ok(db.commit()?)
    }

    /// Records that the command is not to run for any event up to `through`.
    pub fn set_all_told(&mut self, through: EventId) -> Result<()> {
        self.db.prepare_cached("UPDATE notified SET event = ?")?.execute([through])?;
        Ok(())
    }
}

impl Reader {
    pub fn untold(&self) -> Result<Untold> {
        let mut select = self.db.prepare_cached(&format!(
            "SELECT {EVENT_COLUMNS} FROM events JOIN tasks ON tasks.id = task WHERE events.id IN (
                 SELECT min(id) FROM events NOT INDEXED LEFT JOIN notified_tasks USING (task)
                 WHERE id > (SELECT event FROM notified) AND id > coalesce(notified_tasks.event, 0) GROUP BY task
             ) ORDER BY events.id"
        ))?;
        let firsts = select.query_and_then([], event)?.collect::<Result<_>>()?;
        let mut select = self.db.prepare_cached("SELECT coalesce(max(id), 0) FROM events")?;
        Ok(Untold { firsts, newest: select.query_one([], |row| row.get(0))? })
    }
}
