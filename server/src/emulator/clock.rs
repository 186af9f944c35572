//! The emulator's timers run on the times of records, which go back when the clock is set back.

use std::time::Duration;

use medulla_model::time::Timestamp;

/// The time between two moments, in either order. So a timer runs out when the clock jumps, and does
/// not wait for it to catch up.
pub fn apart(one: Timestamp, other: Timestamp) -> Duration {
    Duration::from_millis(one.0.abs_diff(other.0))
}
