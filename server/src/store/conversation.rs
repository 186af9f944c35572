//! The messages of agents' conversations.

use std::os::unix::ffi::OsStrExt;

use anyhow::{Result, ensure};
use medulla_model::task::{TaskId, TaskName};
use medulla_model::time::Timestamp;
use medulla_model::transcript::{Block, Kind, Message, MessageKind, Part, Role};
use rusqlite::{Connection, Params, params};

use super::blocks::{COLUMNS, Packer, code};
use super::{Reader, Writer, revs};
use crate::agents::{Agent, Bookmark, Entry, Opening};

/// How much of a call's first line its result repeats.
const TITLE_CHARS: usize = 100;

/// A command line has no more prompts than this.
const FIRST_PROMPTS: usize = 16;

/// An agent has no more calls under way than would fit in this many messages.
const LAST_MESSAGES: usize = 64;

/// Anything longer is no directory, and would weigh on every list of tasks.
const MAX_PATH: usize = 4096;

/// Selects the seq of the next message of task `?1`.
pub(super) fn next_message() -> String {
    format!(
        "SELECT coalesce(max(last_seq), 0) + 1 FROM blocks WHERE task = ?1 AND kind = {}",
        code(Kind::Message)
    )
}

fn find(db: &Connection, packer: &Packer, condition: &str, parameters: impl Params) -> Result<Option<Block>> {
    let mut select = db.prepare_cached(&format!("SELECT {COLUMNS} FROM blocks WHERE {condition}"))?;
    select.query_and_then(parameters, |row| packer.block(row))?.next().transpose()
}

/// The first line of the call that a result answers.
fn call_title(db: &Connection, packer: &Packer, task: TaskId, result: &Message) -> Result<Option<String>> {
    let Some(id) = result.call_id.as_ref().filter(|_| result.kind == MessageKind::ToolResult) else {
        return Ok(None);
    };
    let newest = "task = ? AND call_id = ? AND message_kind = 'tool_call' ORDER BY last_seq DESC LIMIT 1";
    Ok(find(db, packer, newest, params![task.0, id])?.map(|call| {
        let title: String = call.text.chars().take_while(|&c| c != '\n').take(TITLE_CHARS).collect();
        let is_cut = call.text[title.len()..].starts_with(|c| c != '\n');
        title + if is_cut { "…" } else { "" }
    }))
}

impl Writer {
    /// Stores the messages that are new or changed, and with them how far the open span's session is read.
    pub fn add_messages(&mut self, task: TaskId, entries: &[Entry], bookmark: &Bookmark) -> Result<()> {
        revs::reserve(&self.db, entries.len() as u64)?;
        let db = self.db.transaction()?;
        ensure!(
            db.prepare_cached("SELECT 1 FROM tasks WHERE id = ?")?.exists([task.0])?,
            "the task was removed"
        );
        let mut next_seq: u64 = db.prepare_cached(&next_message())?.query_one([task.0], |row| row.get(0))?;
        let mut last_rev = 0;
        for Entry { message, at, text } in entries {
            let is_same = |stored: &Block| {
                let is_alike =
                    |old: &Message| (&old.call_id, old.is_error) == (&message.call_id, message.is_error);
                stored.text.strip_suffix('\n') == Some(text) && stored.message.as_ref().is_some_and(is_alike)
            };
            let (seq, created_at) =
                match find(&db, &self.packer, "task = ? AND message_id = ?", params![task.0, message.id])? {
                    Some(stored) if is_same(&stored) => continue,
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
            let message = Message { call: call_title(&db, &self.packer, task, message)?, ..message.clone() };
            let block = Block { message: Some(message), ..Block::new(task, Kind::Message, part) };
            last_rev = self.packer.insert(&db, &block, revs::take(&db, 1)?, false)?;
        }
        db.prepare_cached("UPDATE tasks SET rev = max(rev, ?) WHERE id = ?")?.execute([last_rev, task.0])?;
        db.prepare_cached("UPDATE agent_spans SET bookmark = ? WHERE task = ? AND until IS NULL")?
            .execute(params![bookmark.0, task.0])?;
        Ok(db.commit()?)
    }

    /// The finished task that holds one session of one file, made as `id` if there is none.
    pub fn imported_task(
        &mut self,
        id: TaskId,
        name: Option<TaskName>,
        (agent, opening): (&dyn Agent, &Opening),
        now: Timestamp,
    ) -> Result<TaskId> {
        let (file, db) = (&opening.session.file, self.db.transaction()?);
        let (path, agent) = (file.as_os_str().as_bytes(), agent.profile().name);
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let default_name = TaskName::for_program(stem.trim_end_matches(".jsonl"), 1);
        let directory = opening.directory.as_ref().map(|directory| directory.as_os_str().as_bytes());
        let task = db.query_one(
            "INSERT INTO tasks (id, name, command, cwd, cols, rows, exit_code, created_at, ended_at, rev, imported_from, agent)
             VALUES (?1, coalesce(?2, ?3), ?4, ?5, 80, 24, 0, ?6, ?6, (SELECT head FROM revs), ?7, ?8)
             ON CONFLICT (imported_from) DO UPDATE SET name = coalesce(?2, name), ended_at = ?6, agent = ?8 RETURNING id",
            params![
                id.0,
                name.as_ref().map(TaskName::as_str),
                default_name.as_str(),
                [b"medulla\0import\0", path].concat(),
                directory.filter(|directory| directory.len() <= MAX_PATH).unwrap_or_default(),
                now.0,
                [path, opening.identity.as_bytes()].join(&0),
                agent,
            ],
            |row| row.get(0),
        )?;
        db.execute("DELETE FROM agent_spans WHERE task = ?", [task])?;
        db.execute(
            "INSERT INTO agent_spans (task, start, until, first_message, pid, start_ticks, file, agent, session)
             VALUES (?, 0, ?, 0, 0, 0, ?, ?, ?)",
            params![task, now.0, path, agent, opening.session.id],
        )?;
        db.commit()?;
        Ok(TaskId(task))
    }
}

impl Reader {
    /// The messages since an agent was last told something, and that one: the newest first, and only so many.
    pub fn last_turn(&self, task: TaskId) -> Result<Vec<Block>> {
        let mut select = self.db.prepare_cached(&format!(
            "SELECT {COLUMNS} FROM blocks WHERE task = ? AND kind = {} ORDER BY last_seq DESC LIMIT {LAST_MESSAGES}",
            code(Kind::Message)
        ))?;
        let mut turn = Vec::new();
        for block in select.query_and_then([task.0], |row| self.packer.block(row))? {
            let block: &Block = turn.push_mut(block?);
            if block
                .message
                .as_ref()
                .is_some_and(|message| (message.role, message.kind) == (Role::User, MessageKind::Text))
            {
                break;
            }
        }
        Ok(turn)
    }

    /// The first things that a task's agent was told, and the first since `began` if it came with a past.
    pub fn first_prompts(&self, task: TaskId, began: Timestamp) -> Result<Vec<String>> {
        let mut select = self.db.prepare_cached(&format!(
            "SELECT {COLUMNS} FROM blocks WHERE task = ? AND kind = {} AND role = 'user' ORDER BY last_seq",
            code(Kind::Message)
        ))?;
        let (mut earlier, mut since) = (Vec::new(), Vec::new());
        for block in select.query_and_then([task.0], |row| self.packer.block(row))? {
            let block = block?;
            if block.stamps[0].created_at >= began {
                since.push(block.text);
            } else if earlier.len() < FIRST_PROMPTS {
                earlier.push(block.text);
            }
            if since.len() == FIRST_PROMPTS {
                break;
            }
        }
        Ok([earlier, since].concat())
    }
}
