//! The table of events, and the changes of state that they record.

use std::time::Duration;

use anyhow::Result;
use medulla_model::event::{Event, Events, EventsQuery};
use medulla_model::prompt::{Prompt, PromptId};
use medulla_model::share::Scope;
use medulla_model::task::{Outcome, State, TaskId};
use medulla_model::time::Timestamp;
use rusqlite::{Connection, Row, params};

use super::sql::{bounded, ended_state, from_json, live_state, narrowed, outcome_in, scope_as_json};
use super::{Lane, Reader, Store, Writer};

const PAGE: u64 = 500;

/// What [`event`] needs selected, from `events` joined with `tasks`.
pub(super) const EVENT_COLUMNS: &str = "events.id, at, task, name, state, text, events.exit_code, events.signal, prompt, chosen, events.outcome, events.summary";

/// What an event says. Without a `state`, it is a notification.
#[derive(Default)]
pub(super) struct Happening<'a> {
    pub state: Option<State>,
    pub text: Option<&'a str>,
    pub prompt: Option<&'a Prompt>,
    pub outcome: Option<Outcome>,
    pub summary: Option<String>,
}

pub(super) fn add(db: &Connection, task: TaskId, at: Timestamp, happening: Happening<'_>) -> Result<()> {
    let Happening { state, text, prompt, outcome, summary } = happening;
    let name = state.map(|state| if state.has_ended() { "ended" } else { state.name() });
    let (code, signal) = state.map(State::code_and_signal).unwrap_or_default();
    let (id, prompt) = (prompt.map(|prompt| prompt.id.0), prompt.map(serde_json::to_string).transpose()?);
    db.prepare_cached(
        "INSERT INTO events (task, at, state, text, exit_code, signal, prompt_id, prompt, outcome, summary)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?
    .execute(params![
        task.0,
        at.0,
        name,
        text,
        code,
        signal,
        id,
        prompt,
        outcome.map(Outcome::name),
        summary
    ])?;
    Ok(())
}

impl Store {
    /// The next page of events. A query that follows waits until there is one.
    pub async fn events(&self, lane: Lane, scope: &Scope, query: EventsQuery) -> Result<Events> {
        let scope = narrowed(scope, query.task);
        loop {
            let news = self.news.events.next();
            let (asked, within) = (query.clone(), scope.clone());
            let page = self.read_for(lane, move |db| db.events(&within, &asked)).await?;
            if !query.follow || !page.events.is_empty() {
                return Ok(page);
            }
            news.await;
        }
    }
}

impl Writer {
    pub fn add_stall(&mut self, task: TaskId, silence: Duration, at: Timestamp) -> Result<()> {
        let text = format!("silent for {}", humantime::format_duration(silence));
        add(
            &self.db,
            task,
            at,
            Happening { state: Some(State::Working), text: Some(&text), ..Happening::default() },
        )
    }

    /// Records, before its last key is typed, the id of an answer and the places of its options; or that there is none.
    pub fn set_answer(
        &mut self,
        task: TaskId,
        prompt: PromptId,
        answer: Option<(u64, &[usize])>,
    ) -> Result<()> {
        let numbers =
            |places: &[usize]| serde_json::to_string(&Vec::from_iter(places.iter().map(|place| place + 1)));
        let chosen = answer.map(|(_, places)| numbers(places)).transpose()?;
        let update = "UPDATE events SET answer_id = ?, chosen = ? WHERE prompt_id = ? AND task = ?";
        self.db.execute(update, params![answer.map(|(id, _)| id.cast_signed()), chosen, prompt.0, task.0])?;
        Ok(())
    }
}

impl Reader {
    /// The id of the answer that a prompt has had.
    pub fn answer_to(&self, task: TaskId, prompt: PromptId) -> Result<Option<u64>> {
        let mut select =
            self.db.prepare_cached("SELECT max(answer_id) FROM events WHERE prompt_id = ? AND +task = ?")?;
        let id: Option<i64> = select.query_one([bounded(prompt.0), task.0], |row| row.get(0))?;
        Ok(id.map(i64::cast_unsigned))
    }

    pub fn events(&self, scope: &Scope, query: &EventsQuery) -> Result<Events> {
        let tasks = scope_as_json(scope);
        let within = if tasks.is_some() { "task IN (SELECT value FROM json_each(?1))" } else { "?1 IS NULL" };
        let mut since = bounded(query.since);
        if let Some(last) = query.last {
            let before = format!(
                "SELECT id FROM events WHERE {within} AND task NOT IN removals ORDER BY id DESC LIMIT 1 OFFSET ?2"
            );
            let mut select = self.db.prepare_cached(&format!("SELECT coalesce(({before}), 0)"))?;
            since = since.max(select.query_one(params![tasks, bounded(last)], |row| row.get(0))?);
        }
        let mut select = self.db.prepare_cached(&format!(
            "SELECT {EVENT_COLUMNS} FROM events JOIN tasks ON tasks.id = task
             WHERE {within} AND events.id > ?2 ORDER BY events.id LIMIT {PAGE}"
        ))?;
        let events: Vec<Event> =
            select.query_and_then(params![tasks, since], event)?.collect::<Result<_>>()?;
        Ok(Events { through: events.last().map_or(since, |event| event.id), events })
    }
}

pub(super) fn event(row: &Row<'_>) -> Result<Event> {
    let state = match row.get_ref(4)?.as_str_or_null()? {
        None => None,
        Some("ended") => Some(ended_state(row.get(6)?, row.get(7)?)),
        Some(name) => Some(live_state(name)),
    };
    Ok(Event {
        id: row.get(0)?,
        at: Timestamp(row.get(1)?),
        task: TaskId(row.get(2)?),
        name: row.get::<_, String>(3)?.try_into()?,
        state,
        text: row.get(5)?,
        prompt: from_json(row, "prompt")?,
        chosen: from_json(row, "chosen")?,
        outcome: outcome_in(row)?,
        summary: row.get("summary")?,
    })
}
