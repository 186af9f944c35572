//! Messages, and the spans of time in which agents ran.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use medulla_model::task::{TaskId, TaskName};
use medulla_model::time::Timestamp;
use medulla_model::transcript::{AgentSpan, Block, Kind, Message, Part};
use rusqlite::{OptionalExtension, Row, params};

use super::blocks::{COLUMNS, code};
use super::{Reader, Writer, revs};

/// One message of a session file.
#[derive(Debug)]
pub struct Entry {
    pub message: Message,
    pub at: Timestamp,
    pub text: String,
}

/// The session file of an agent that is running, and how much of it is stored.
#[derive(Clone)]
pub struct OpenSpan {
    /// Its pid, and its start in ticks since boot.
    pub agent: (u32, u64),
    pub file: PathBuf,
    pub offset: u64,
}

/// Selects the seq of the next message of task `?1`.
fn next_message() -> String {
    format!(
        "SELECT coalesce(max(last_seq), 0) + 1 FROM blocks WHERE task = ?1 AND kind = {}",
        code(Kind::Message)
    )
}

fn path(row: &Row<'_>, column: usize) -> rusqlite::Result<PathBuf> {
    Ok(OsStr::from_bytes(row.get_ref(column)?.as_blob()?).into())
}

impl Writer {
    /// Stores the messages that are new or changed, and with them how far the open span's file is read.
    pub fn add_messages(&mut self, task: TaskId, entries: &[Entry], offset: Option<u64>) -> Result<()> {
        revs::reserve(&self.db, entries.len() as u64)?;
        let db = self.db.transaction()?;
        anyhow::ensure!(
            db.prepare_cached("SELECT 1 FROM tasks WHERE id = ?")?.exists([task.0])?,
            "the task was removed"
        );
        let mut next_seq: u64 = db.prepare_cached(&next_message())?.query_one([task.0], |row| row.get(0))?;
        let (by_id, mut last_rev) =
            (format!("SELECT {COLUMNS} FROM blocks WHERE task = ? AND message_id = ?"), 0);
        for Entry { message, at, text } in entries {
            let mut select = db.prepare_cached(&by_id)?;
            let stored = select
                .query_and_then(params![task.0, message.id], |row| self.packer.block(row))?
                .next()
                .transpose()?;
            let (seq, created_at) = match stored {
                Some(stored) if stored.text.strip_suffix('\n') == Some(text) => continue,
                Some(stored) => {
                    db.prepare_cached("DELETE FROM blocks WHERE last_rev = ?")?.execute([stored.rev])?;
                    (stored.seq, stored.stamps[0].created_at)
                }
                None => (next_seq, *at),
            };
            next_seq = next_seq.max(seq + 1);
            let part = Part {
                id: 0,
                seq,
                rev: 0,
                created_at,
                updated_at: created_at.max(*at),
                text,
                continues: false,
            };
            let block = Block { message: Some(message.clone()), ..Block::new(task, Kind::Message, part) };
            last_rev = self.packer.insert(&db, &block, revs::take(&db, 1)?, false)?;
        }
        db.prepare_cached("UPDATE tasks SET rev = max(rev, ?) WHERE id = ?")?.execute([last_rev, task.0])?;
        if let Some(offset) = offset {
            db.prepare_cached("UPDATE agent_spans SET file_offset = ? WHERE task = ? AND until IS NULL")?
                .execute([offset, task.0])?;
        }
        Ok(db.commit()?)
    }

    /// Starts a span, or points the open one at the file that its agent has moved on to.
    pub fn begin_span(&mut self, task: TaskId, span: &OpenSpan, from: Timestamp) -> Result<()> {
        let file = span.file.as_os_str().as_bytes();
        let update = "UPDATE agent_spans SET file = ?, file_offset = 0 WHERE task = ? AND until IS NULL";
        if self.db.execute(update, params![file, task.0])? == 0 {
            // An agent that comes back from the background has been running since before its last span ended.
            let start = "max(?2, (SELECT coalesce(max(until), 0) FROM agent_spans WHERE task = ?1))";
            let insert = format!(
                "INSERT INTO agent_spans VALUES (?1, {start}, NULL, ({}), ?3, ?4, ?5, 0)",
                next_message()
            );
            self.db.execute(&insert, params![task.0, from.0, span.agent.0, span.agent.1, file])?;
        }
        Ok(())
    }

    pub fn end_span(&mut self, task: TaskId, until: Timestamp) -> Result<()> {
        self.db.execute(
            "UPDATE agent_spans SET until = ? WHERE task = ? AND until IS NULL",
            [until.0, task.0],
        )?;
        Ok(())
    }

    /// The finished task that holds one session of one file, made as `id` if there is none.
    pub fn imported_task(
        &mut self,
        id: TaskId,
        name: Option<TaskName>,
        file: &Path,
        session: &str,
        cwd: &str,
        now: Timestamp,
    ) -> Result<TaskId> {
        let (path, db) = (file.as_os_str().as_bytes(), self.db.transaction()?);
        let default_name = TaskName::for_program(&file.file_stem().unwrap_or_default().to_string_lossy(), 1);
        let task = db.query_one(
            "INSERT INTO tasks (id, name, command, cwd, cols, rows, exit_code, created_at, ended_at, rev, imported_from)
             VALUES (?1, coalesce(?2, ?3), ?4, ?5, 80, 24, 0, ?6, ?6, (SELECT head FROM revs), ?7)
             ON CONFLICT (imported_from) DO UPDATE SET name = coalesce(?2, name), ended_at = ?6 RETURNING id",
            params![
                id.0,
                name.as_ref().map(TaskName::as_str),
                default_name.as_str(),
                [b"medulla\0import\0", path].concat(),
                cwd.as_bytes(),
                now.0,
                [path, session.as_bytes()].join(&0),
            ],
            |row| row.get(0),
        )?;
        db.execute("DELETE FROM agent_spans WHERE task = ?", [task])?;
        db.execute("INSERT INTO agent_spans VALUES (?, 0, ?, 0, 0, 0, ?, 0)", params![task, now.0, path])?;
        db.commit()?;
        Ok(TaskId(task))
    }
}

impl Reader {
    pub fn open_span(&self, task: TaskId) -> Result<Option<OpenSpan>> {
        let mut select = self.db.prepare_cached(
            "SELECT pid, start_ticks, file, file_offset FROM agent_spans WHERE task = ? AND until IS NULL",
        )?;
        let span = |row: &Row<'_>| {
            Ok(OpenSpan { agent: (row.get(0)?, row.get(1)?), file: path(row, 2)?, offset: row.get(3)? })
        };
        Ok(select.query_one([task.0], span).optional()?)
    }

    pub fn last_session_file(&self, task: TaskId) -> Result<Option<PathBuf>> {
        let select = "SELECT file FROM agent_spans WHERE task = ? ORDER BY rowid DESC LIMIT 1";
        Ok(self.db.query_one(select, [task.0], |row| path(row, 0)).optional()?)
    }

    /// The files that the agents of other tasks are writing.
    pub fn files_bound_elsewhere(&self, task: TaskId) -> Result<Vec<PathBuf>> {
        let mut select =
            self.db.prepare_cached("SELECT file FROM agent_spans WHERE until IS NULL AND task != ?")?;
        Ok(select.query_map([task.0], |row| path(row, 0))?.collect::<Result<_, _>>()?)
    }

    pub(super) fn agent_spans(&self, task: TaskId) -> Result<Vec<AgentSpan>> {
        let mut select = self.db.prepare_cached(
            "SELECT start, until, first_message FROM agent_spans WHERE task = ? ORDER BY rowid",
        )?;
        let span = |row: &Row<'_>| {
            let until = row.get::<_, Option<u64>>(1)?.map(Timestamp);
            Ok(AgentSpan { from: Timestamp(row.get(0)?), until, first_message: row.get(2)? })
        };
        Ok(select.query_map([task.0], span)?.collect::<Result<_, _>>()?)
    }
}
