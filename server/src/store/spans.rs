//! The spans of time in which agents ran, and their sessions.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use medulla_model::transcript::AgentSpan;
use rusqlite::{Row, params};

use super::conversation::next_message;
use super::{Reader, Writer};
use crate::agents::{self, Agent, Bookmark, Session};

/// One run of an agent, from when its session is known.
#[derive(Clone)]
pub struct Span {
    pub agent: &'static dyn Agent,
    /// Its pid, and its start in ticks since boot.
    pub process: (u32, u64),
    pub session: Session,
    /// How much of that is stored.
    pub bookmark: Bookmark,
    pub circumstances: Circumstances,
    /// Whether the task's program has since been told to continue the session.
    pub is_resumed: bool,
}

/// What resuming an agent needs to know, and its session may not say.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Circumstances {
    pub directory: Option<PathBuf>,
    pub mode: Option<String>,
    /// Whether it takes keys as the task's own job, rather than as one of a shell's.
    pub is_main: bool,
    /// Whether it has been told to begin a new conversation, which has no session yet.
    pub is_cleared: bool,
}

const COLUMNS: &str =
    "agent, pid, start_ticks, file, session, bookmark, directory, mode, is_main, is_resumed, is_cleared";

fn path(bytes: Vec<u8>) -> PathBuf {
    OsStr::from_bytes(&bytes).into()
}

fn span(row: &Row<'_>) -> Result<Span> {
    let name: String = row.get(0)?;
    Ok(Span {
        agent: agents::named(&name).with_context(|| format!("the agent {name} is of a later release"))?,
        process: (row.get(1)?, row.get(2)?),
        session: Session { file: path(row.get(3)?), id: row.get(4)? },
        bookmark: Bookmark(row.get(5)?),
        circumstances: Circumstances {
            directory: row.get::<_, Option<_>>(6)?.map(path),
            mode: row.get(7)?,
            is_main: row.get(8)?,
            is_cleared: row.get(10)?,
        },
        is_resumed: row.get(9)?,
    })
}

impl Writer {
    /// Starts a span at `from`, unless one is open, and has it say all that `span` does.
    pub fn keep_span(&mut self, task: TaskId, span: &Span, from: Timestamp) -> Result<()> {
        let Span { agent, process, session, bookmark, circumstances, .. } = span;
        let db = self.db.transaction()?;
        // An agent that comes back from the background has been running since before its last span ended.
        let start = "max(?2, (SELECT coalesce(max(until), 0) FROM agent_spans WHERE task = ?1))";
        db.execute(
            &format!(
                "INSERT INTO agent_spans (task, start, first_message, pid, start_ticks, file)
                 SELECT ?1, {start}, ({}), ?3, ?4, x'' WHERE EXISTS (SELECT 1 FROM tasks WHERE id = ?1)
                 AND NOT EXISTS (SELECT 1 FROM agent_spans WHERE task = ?1 AND until IS NULL)",
                next_message()
            ),
            params![task.0, from.0, process.0, process.1],
        )?;
        db.execute(
            "UPDATE agent_spans SET agent = ?, file = ?, session = ?, bookmark = ?, directory = ?, mode = ?, is_main = ?,
             is_cleared = ? WHERE task = ? AND until IS NULL",
            params![
                agent.profile().name,
                session.file.as_os_str().as_bytes(),
                session.id,
                bookmark.0,
                circumstances.directory.as_ref().map(|directory| directory.as_os_str().as_bytes()),
                circumstances.mode,
                circumstances.is_main,
                circumstances.is_cleared,
                task.0,
            ],
        )?;
        Ok(db.commit()?)
    }

    pub fn end_span(&mut self, task: TaskId, until: Timestamp) -> Result<()> {
        self.db.execute(
            "UPDATE agent_spans SET until = ? WHERE task = ? AND until IS NULL",
            [until.0, task.0],
        )?;
        Ok(())
    }

    /// Records whether the task's next program continues its last session. If not, it is in no other either.
    pub fn set_resumed(&mut self, task: TaskId, is_resumed: bool) -> Result<()> {
        self.db
            .execute("UPDATE agent_spans SET is_resumed = ? WHERE task = ?", params![is_resumed, task.0])?;
        self.set_astray(task, false)
    }

    pub fn set_astray(&mut self, task: TaskId, is_astray: bool) -> Result<()> {
        self.db.execute("UPDATE tasks SET is_astray = ? WHERE id = ?", params![is_astray, task.0])?;
        Ok(())
    }

    pub fn set_agent(&mut self, task: TaskId, agent: Option<&dyn Agent>) -> Result<()> {
        let name = agent.map(|agent| agent.profile().name);
        self.db.execute("UPDATE tasks SET agent = ? WHERE id = ?", params![name, task.0])?;
        Ok(())
    }
}

impl Reader {
    pub fn open_span(&self, task: TaskId) -> Result<Option<Span>> {
        Ok(self.spans("task = ? AND until IS NULL", task)?.pop())
    }

    pub fn last_span(&self, task: TaskId) -> Result<Option<Span>> {
        Ok(self.spans("task = ? ORDER BY rowid DESC LIMIT 1", task)?.pop())
    }

    /// The sessions that the agents of other live tasks are writing, or will be when they wake.
    pub fn sessions_elsewhere(&self, task: TaskId) -> Result<Vec<Session>> {
        let newest = "rowid IN (SELECT (SELECT max(rowid) FROM agent_spans WHERE task = tasks.id)
                                FROM tasks WHERE ended_at IS NULL AND id != ? AND agent IS NOT NULL)";
        Ok(self.spans(newest, task)?.into_iter().map(|span| span.session).collect())
    }

    /// The task whose agent is writing the session with this id.
    pub fn task_in_session(&self, id: &str) -> Result<Option<TaskId>> {
        let mut select =
            self.db.prepare_cached("SELECT task FROM agent_spans WHERE until IS NULL AND session = ?")?;
        Ok(select.query_map([id], |row| row.get(0).map(TaskId))?.last().transpose()?)
    }

    /// Whether its agent has had a turn whose session could not be told from another's.
    pub fn is_astray(&self, task: TaskId) -> Result<bool> {
        Ok(self.db.prepare_cached("SELECT 1 FROM tasks WHERE id = ? AND is_astray")?.exists([task.0])?)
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

    fn spans(&self, condition: &str, task: TaskId) -> Result<Vec<Span>> {
        let mut select =
            self.db.prepare_cached(&format!("SELECT {COLUMNS} FROM agent_spans WHERE {condition}"))?;
        select.query_and_then([task.0], span)?.collect()
    }
}
