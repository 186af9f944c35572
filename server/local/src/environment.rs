//! What a process takes from its surroundings.

use std::env;

use medulla_model::time::Timestamp;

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
