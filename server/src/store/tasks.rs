//! The table of tasks.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use medulla_model::control::Run;
use medulla_model::screen::Size;
use medulla_model::share::Scope;
use medulla_model::task::{TaskId, TaskInfo, TaskName};
use medulla_model::time::Timestamp;
use rusqlite::{Connection, Params, Row, params};

use super::sql::{bounded, ended_state, scope_as_json};
use super::standing::{Standing, TimeLimits};
use super::{Reader, Writer, family};
use crate::journal::Offset;

/// A short list has at most this many ended tasks.
const RECENT_TASKS: u32 = 100;
/// A task that ended longer ago is not in a short list.
const RECENT_AGE: Duration = Duration::from_hours(24);

/// The most that the commands of one list take together.
const COMMAND_BYTES: usize = 16 << 20;

pub(super) fn select(db: &Connection, rest: &str, parameters: impl Params) -> Result<Vec<TaskInfo>> {
    let columns = "id, name, command, cwd, cols, rows, parent, exit_code, signal, created_at, ended_at, rev, active_since, question, agent, is_unseen, directory, branch";
    db.prepare_cached(&format!("SELECT {columns}, {} FROM tasks {rest}", Standing::COLUMNS))?
        .query_and_then(parameters, info)?
        .collect()
}

fn info(row: &Row<'_>) -> Result<TaskInfo> {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let (standing, ended_at): (_, Option<u64>) = (Standing::of(row)?, row.get(10)?);
    let cwd = text(row.get_ref(3)?.as_blob()?);
    let task = TaskInfo {
        id: TaskId(row.get(0)?),
        name: row.get::<_, String>(1)?.try_into()?,
        command: row.get_ref(2)?.as_blob()?.split(|&byte| byte == 0).map(text).collect(),
        directory: Some(row.get::<_, Option<String>>(16)?.unwrap_or_else(|| cwd.clone())),
        branch: row.get(17)?,
        cwd,
        size: Size::new(row.get(4)?, row.get(5)?)?,
        parent: row.get::<_, Option<u64>>(6)?.map(TaskId),
        pid: standing.pid,
        state: ended_state(row.get(7)?, row.get(8)?),
        created_at: Timestamp(row.get(9)?),
        state_since: Timestamp(ended_at.or(row.get(12)?).unwrap_or(row.get(9)?)),
        question: None,
        prompt: None,
        outcome: standing.last_turn.outcome,
        summary: standing.last_turn.summary.clone(),
        unseen: row.get(15)?,
        turns: standing.last_turn.count,
        agent: row.get(14)?,
        watchers: None,
        survivors: Vec::new(),
        rev: row.get(11)?,
    };
    Ok(match ended_at {
        Some(_) => task,
        None => TaskInfo { question: row.get(13)?, ..standing.applied_to(task) },
    })
}

/// Keeps a few huge commands from making a list too large to send. One that is cut ends in `…`.
fn cut_commands(tasks: &mut [TaskInfo]) {
    let size = |word: &String| word.len() + 1;
    if tasks.iter().flat_map(|task| &task.command).map(size).sum::<usize>() <= COMMAND_BYTES {
        return;
    }
    let allowance = COMMAND_BYTES / tasks.len();
    for task in tasks {
        let mut total = 0;
        let first_over = task.command.iter().position(|word| {
            total += size(word);
            total > allowance
        });
        if let Some(place) = first_over {
            task.command.splice(place.., ["…".into()]);
        }
    }
}

fn by_id(db: &Connection, task: TaskId) -> Result<Option<TaskInfo>> {
    Ok(select(db, "WHERE id = ?", [bounded(task.0)])?.pop())
}

/// The task that was last started under that name, or given it.
fn by_name(db: &Connection, scope: &Scope, name: &str) -> Result<Option<TaskInfo>> {
    let named = |rest: &str| {
        let filter =
            format!("WHERE name = ?1 AND (?2 IS NULL OR id IN (SELECT value FROM json_each(?2))) {rest}");
        anyhow::Ok(select(db, &filter, params![name, scope_as_json(scope)])?.pop())
    };
    match named("AND NOT is_superseded ORDER BY number DESC LIMIT 1")? {
        None => named("ORDER BY number DESC LIMIT 1"),
        found => Ok(found),
    }
}

/// Has a task's name mean it, though newer ones have that too.
fn claim_name(db: &Connection, task: TaskId, name: &TaskName) -> Result<()> {
    if by_name(db, &Scope::All, name.as_str())?.is_some_and(|meant| meant.id != task) {
        db.execute(
            "UPDATE tasks SET is_superseded = id != ? WHERE name = ?",
            params![task.0, name.as_str()],
        )?;
    }
    Ok(())
}

fn is_in_use(db: &Connection, name: &TaskName) -> Result<bool> {
    Ok(db
        .prepare_cached("SELECT 1 FROM tasks WHERE name = ? AND ended_at IS NULL")?
        .exists([name.as_str()])?)
}

/// A name for a task that runs `command`, which no live one has.
fn free_name(db: &Connection, command: &[OsString]) -> Result<TaskName> {
    let program = command.first().context("the command is empty")?.to_string_lossy();
    let mut nth = 1;
    while is_in_use(db, &TaskName::for_program(&program, nth))? {
        nth += 1;
    }
    Ok(TaskName::for_program(&program, nth))
}

/// A running task of which only its keeper knows.
pub struct Adoption {
    pub id: TaskId,
    pub name: Option<TaskName>,
    pub parent: Option<TaskId>,
    pub command: Vec<OsString>,
    pub cwd: OsString,
    pub size: Size,
    pub standing: Standing,
}

/// The refusal for a task that is not there.
pub fn no_such_task(name: impl std::fmt::Display) -> String {
    format!("no task '{name}'; `medulla ls --all` lists them")
}

impl Writer {
    /// Records a new task. Gives `None` if an earlier try has done so.
    pub fn create(&mut self, run: &Run, now: Timestamp) -> Result<Option<TaskInfo>> {
        if by_id(&self.db, run.id)?.is_some() {
            return Ok(None);
        }
        let name = match &run.name {
            Some(name) => name.clone(),
            None => free_name(&self.db, &run.process.command)?,
        };
        ensure!(
            !is_in_use(&self.db, &name)?,
            "the name '{name}' is in use by a live task; choose another, or kill it"
        );
        let limits = TimeLimits::new(run.stall_after, run.park_after);
        let mut insert = self.db.prepare_cached(
            "INSERT INTO tasks (id, name, command, cwd, cols, rows, parent, created_at, rev, stall_after, wakes, park_after, activity, is_unreported)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, (SELECT id FROM tasks WHERE id = ?7), ?8, (SELECT head FROM revs), ?9, ?10, ?11, 'starting',
                     EXISTS (SELECT 1 FROM tasks WHERE id = ?7 AND (wakes OR ?10)))",
        )?;
        insert.execute(params![
            run.id.0,
            name.as_str(),
            run.process.command.join(OsStr::new("\0")).as_bytes(),
            run.process.cwd.as_bytes(),
            run.process.size.cols(),
            run.process.size.rows(),
            run.parent.map(|parent| parent.0),
            now.0,
            limits.stall_after.map(|limit| limit.as_millis() as u64),
            run.wakes,
            limits.park_after.map(|limit| limit.as_millis() as u64),
        ])?;
        by_id(&self.db, run.id)
    }

    pub fn adopt(&mut self, adoption: &Adoption, now: Timestamp) -> Result<()> {
        let Adoption { id, name, parent, command, cwd, size, standing } = adoption;
        let name = match name {
            Some(name) if !is_in_use(&self.db, name)? => name.clone(),
            _ => free_name(&self.db, command)?,
        };
        self.db.execute(
            "INSERT INTO tasks (id, name, command, cwd, cols, rows, parent, pid, activity, created_at, rev)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT head FROM revs))",
            params![
                id.0,
                name.as_str(),
                command.join(OsStr::new("\0")).as_bytes(),
                cwd.as_bytes(),
                size.cols(),
                size.rows(),
                parent.map(|parent| parent.0),
                standing.pid,
                standing.state.name(),
                now.0,
            ],
        )?;
        Ok(())
    }

    pub fn rename(&mut self, task: TaskId, name: &TaskName) -> Result<()> {
        if by_id(&self.db, task)?.with_context(|| no_such_task(task))?.name == *name {
            return Ok(());
        }
        ensure!(!is_in_use(&self.db, name)?, "the name '{name}' is in use by a live task; choose another");
        let db = self.db.transaction()?;
        db.execute(
            "UPDATE tasks SET name = ?, is_superseded = 0 WHERE id = ?",
            params![name.as_str(), task.0],
        )?;
        claim_name(&db, task, name)?;
        Ok(db.commit()?)
    }

    /// Makes an ended task live again, with its journal going on at `offset`.
    pub fn reopen(&mut self, task: TaskId, offset: Offset) -> Result<()> {
        let name = by_id(&self.db, task)?.with_context(|| no_such_task(task))?.name;
        ensure!(!is_in_use(&self.db, &name)?, "the name '{name}' is in use by a live task; kill that first");
        let db = self.db.transaction()?;
        let has_run = db
            .execute("UPDATE checkpoints SET journal_offset = ?, fed = 0 WHERE task = ?", [offset, task.0])?
            > 0;
        ensure!(has_run, "'{name}' was imported, so it has no command to start");
        db.execute(
            "UPDATE tasks SET ended_at = NULL, activity = 'starting', question = NULL, asked = NULL, active_since = ended_at,
             outcome = NULL, summary = NULL, is_unseen = 0, is_being_killed = 0 WHERE id = ?",
            [task.0],
        )?;
        claim_name(&db, task, &name)?;
        family::begin_round(&db, task)?;
        Ok(db.commit()?)
    }

    /// Undoes that, for a task whose program did not start.
    pub fn close_again(&mut self, task: TaskId) -> Result<()> {
        self.db.execute(
            "UPDATE tasks SET ended_at = active_since, (outcome, summary) = (
                 SELECT outcome, summary FROM events WHERE task = ?1 AND state = 'ended' ORDER BY id DESC
             ) WHERE id = ?1",
            [task.0],
        )?;
        Ok(())
    }

    /// Deletes a task whose program never started, and so has no transcript to retract.
    pub fn forget(&mut self, task: TaskId) -> Result<()> {
        self.db.execute("DELETE FROM tasks WHERE id = ?", [task.0])?;
        Ok(())
    }
}

impl Reader {
    pub fn task(&self, task: TaskId) -> Result<TaskInfo> {
        by_id(&self.db, task)?.with_context(|| no_such_task(task))
    }

    /// The task in `scope` with this id, or else the one there that this name means.
    pub fn find(&self, scope: &Scope, name: &str) -> Result<TaskInfo> {
        let id = TaskId::parse(name).filter(|&id| scope.covers(id));
        if let Some(info) = id.map(|id| by_id(&self.db, id)).transpose()?.flatten() {
            return Ok(info);
        }
        by_name(&self.db, scope, name)?.with_context(|| no_such_task(name))
    }

    /// A task's command and directory, byte for byte.
    pub fn command_and_cwd(&self, task: TaskId) -> Result<(Vec<OsString>, OsString)> {
        let (command, cwd): (Vec<u8>, Vec<u8>) =
            self.db
                .query_one("SELECT command, cwd FROM tasks WHERE id = ?", [task.0], |row| row.try_into())?;
        let word = |bytes: &[u8]| OsStr::from_bytes(bytes).to_owned();
        Ok((command.split(|&byte| byte == 0).map(word).collect(), word(&cwd)))
    }

    pub fn live_tasks(&self) -> Result<Vec<TaskInfo>> {
        select(&self.db, "WHERE ended_at IS NULL ORDER BY number", [])
    }

    /// Live tasks and recently ended ones, the neediest first. A share's are never too old.
    pub fn list(&self, scope: &Scope, all: bool, now: Timestamp) -> Result<Vec<TaskInfo>> {
        let mut tasks = match scope_as_json(scope) {
            Some(ids) => {
                select(&self.db, "WHERE id IN (SELECT value FROM json_each(?)) ORDER BY number", [ids])?
            }
            None => {
                let (limit, since) = if all { (u32::MAX, 0) } else { (RECENT_TASKS, (now - RECENT_AGE).0) };
                let ended = "WHERE ended_at >= ? ORDER BY ended_at DESC LIMIT ?";
                self.live_tasks()?
                    .into_iter()
                    .chain(select(&self.db, ended, params![since, limit])?)
                    .collect()
            }
        };
        tasks.sort_by(TaskInfo::by_need);
        cut_commands(&mut tasks);
        Ok(tasks)
    }
}
