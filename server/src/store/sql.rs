//! Values as statements take them.

use medulla_model::share::Scope;
use medulla_model::task::TaskId;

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
