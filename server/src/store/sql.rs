//! Values as statements take them.

use anyhow::Result;
use medulla_model::share::Scope;
use medulla_model::task::{Exit, Outcome, State, TaskId};
use rusqlite::Row;
use serde::de::DeserializeOwned;

/// SQLite's integers are signed. No stored number comes near this, so one from a peer compares the same.
pub fn bounded(number: u64) -> u64 {
    number.min(1 << 62)
}

/// A scope's tasks as a JSON array, which SQL can search, or `None` for all.
pub fn scope_as_json(scope: &Scope) -> Option<String> {
    match scope {
        Scope::All => None,
        Scope::Only(tasks) => Some(serde_json::to_string(tasks).expect("ids are numbers")),
    }
}

/// What is left of a scope for a query that may name one task.
pub fn narrowed(scope: &Scope, task: Option<TaskId>) -> Scope {
    match task {
        None => scope.clone(),
        Some(task) if scope.covers(task) => Scope::Only(vec![task]),
        Some(_) => Scope::Only(Vec::new()),
    }
}

pub(super) fn live_state(name: &str) -> State {
    [State::Waiting, State::Idle, State::Parked, State::Starting]
        .into_iter()
        .find(|state| state.name() == name)
        .unwrap_or(State::Working)
}

pub(super) fn ended_state(code: Option<u8>, signal: Option<u8>) -> State {
    code.map(Exit::Code).or(signal.map(Exit::Signal)).map_or(State::Lost, State::Exited)
}

/// The row's `outcome`.
pub(super) fn outcome_in(row: &Row<'_>) -> Result<Option<Outcome>> {
    let name = row.get_ref("outcome")?.as_str_or_null()?;
    Ok(name.map(|name| serde_json::from_value(name.into())).transpose()?)
}

pub(super) fn from_json<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> Result<Option<T>> {
    Ok(row.get_ref(column)?.as_str_or_null()?.map(serde_json::from_str).transpose()?)
}
