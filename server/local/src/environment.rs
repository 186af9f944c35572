//! What a process takes from its surroundings.

use std::env;

use medulla_model::time::Timestamp;
use nix::sys::resource::{Resource, getrlimit, setrlimit};

/// The variable that holds a task's id, inside that task.
pub const TASK_VARIABLE: &str = "MEDULLA_TASK";

/// Set for the `notify` command, which is given [`TASK_VARIABLE`] and yet is no part of that task.
pub const NOTIFIER_VARIABLE: &str = "MEDULLA_NOTIFIER";

/// The time on this machine's clock.
pub fn now() -> Timestamp {
    std::time::SystemTime::now().into()
}

/// Whether `MEDULLA_INBOX_WS` says to poll relays.
pub fn is_push_disabled() -> bool {
    env::var("MEDULLA_INBOX_WS")
        .is_ok_and(|value| ["0", "false", "no", "off"].contains(&&*value.trim().to_lowercase()))
}

/// The token in `MEDULLA_RELAY_TOKEN`.
pub fn relay_token() -> Option<String> {
    env::var("MEDULLA_RELAY_TOKEN")
        .ok()
        .map(|token| token.trim().to_owned())
        .filter(|token| !token.is_empty())
}

/// Lets this process open as many files as its hard limit allows.
pub fn raise_file_limit() -> nix::Result<()> {
    let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, hard, hard)
}
