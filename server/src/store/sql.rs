//! Values as statements take them.

use medulla_model::share::Scope;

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
