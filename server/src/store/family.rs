//! Which of its children a parent has yet to be told of.

use anyhow::Result;
use medulla_model::task::{TaskId, TaskInfo};
use rusqlite::{Connection, params};

use super::tasks::select;
use super::{Reader, Writer};

/// Whether a row of `tasks` is one that its parent is told of.
const WAKES: &str =
    "EXISTS (SELECT 1 FROM tasks AS above WHERE above.id = tasks.parent AND (above.wakes OR tasks.wakes))";

/// Notes that a child has been given more to do.
pub(super) fn begin_round(db: &Connection, task: TaskId) -> Result<()> {
    db.prepare_cached(&format!("UPDATE tasks SET is_unreported = 1 WHERE id = ? AND {WAKES}"))?
        .execute([task.0])?;
    Ok(())
}

impl Writer {
    /// Records that a parent has been told of these children, as they were: that each was blocked, or was done.
    pub fn set_reported(&mut self, children: &[TaskInfo]) -> Result<()> {
        let db = self.db.transaction()?;
        for child in children {
            match &child.prompt {
                Some(prompt) => db.execute("UPDATE tasks SET reported_prompt = ? WHERE id = ?", [prompt.id.0, child.id.0])?,
                None => db.execute(
                    "UPDATE tasks SET is_unreported = 0 WHERE id = ? AND turns = ? AND (ended_at IS NOT NULL OR activity != 'working')",
                    params![child.id.0, child.turns],
                )?,
            };
        }
        Ok(db.commit()?)
    }
}

impl Reader {
    pub fn children(&self, parent: TaskId) -> Result<Vec<TaskInfo>> {
        select(&self.db, "WHERE parent = ? ORDER BY number", [parent.0])
    }

    /// Those whose round of work it has yet to be told of.
    pub fn unreported_children(&self, parent: TaskId) -> Result<Vec<TaskInfo>> {
        select(&self.db, "WHERE parent = ? AND is_unreported ORDER BY number", [parent.0])
    }

    /// Those that wait at a prompt that it has yet to be told of.
    pub fn blocked_children(&self, parent: TaskId) -> Result<Vec<TaskInfo>> {
        let is_untold = "asked ->> '$.prompt.id' != coalesce(reported_prompt, -1)";
        select(
            &self.db,
            &format!("WHERE parent = ? AND ended_at IS NULL AND {is_untold} AND {WAKES} ORDER BY number"),
            [parent.0],
        )
    }

    /// The live tasks that have, or may come to have, something to be told of their children. Or only one, if it does.
    pub fn parents_to_tell(&self, only: Option<TaskId>) -> Result<Vec<TaskId>> {
        let mut select = self.db.prepare_cached(&format!(
            "SELECT id FROM tasks AS live WHERE ended_at IS NULL AND id = coalesce(?, id) AND EXISTS (
                 SELECT 1 FROM tasks WHERE parent = live.id AND (is_unreported OR ended_at IS NULL AND {WAKES})
             )"
        ))?;
        Ok(select
            .query_map([only.map(|task| task.0)], |row| row.get(0).map(TaskId))?
            .collect::<Result<_, _>>()?)
    }
}
