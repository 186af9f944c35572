//! The two hard limits that a daemon cannot live with for good, and that only root can lift.

use std::time::Duration;

use nix::sys::resource::{RLIM_INFINITY, Resource};
use nix::time::{ClockId, clock_gettime};

use crate::sys;

/// The share of its processor time that a process keeps for seeing its work to an orderly end.
const RESERVE: f64 = 0.25;

/// A process's hard limits on file size and processor time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ceiling {
    /// The largest file that it may write.
    pub file_bytes: u64,
    cpu_seconds: u64,
}

impl Ceiling {
    /// That of this process.
    pub fn own() -> Self {
        Self::of(0).unwrap_or(Self { file_bytes: RLIM_INFINITY, cpu_seconds: RLIM_INFINITY })
    }

    /// That of another, if this one may know it.
    pub fn of(pid: u32) -> Option<Self> {
        let hard = |resource| sys::hard_limit(pid, resource).ok();
        Some(Self { file_bytes: hard(Resource::RLIMIT_FSIZE)?, cpu_seconds: hard(Resource::RLIMIT_CPU)? })
    }

    /// Whether it allows more than `other` in some way, and less in none.
    pub fn is_above(self, other: Self) -> bool {
        self != other && self.file_bytes >= other.file_bytes && self.cpu_seconds >= other.cpu_seconds
    }

    /// Whether this process is down to its reserve of processor time. Without a limit, asking costs nothing.
    pub fn is_time_nearly_up(self) -> bool {
        self.cpu_seconds != RLIM_INFINITY
            && clock_gettime(ClockId::CLOCK_PROCESS_CPUTIME_ID).is_ok_and(|used| {
                Duration::from(used).as_secs_f64() >= self.cpu_seconds as f64 * (1.0 - RESERVE)
            })
    }
}
