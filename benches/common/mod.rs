//! What the benchmarks share: the tests' sandboxes, and ways to measure.

#![allow(dead_code, unused_imports, reason = "each benchmark uses a part")]

#[path = "../../tests/cli/support/mod.rs"]
mod support;
mod workloads;

use std::time::Duration;

pub use support::*;
pub use workloads::*;

pub fn percentile(times: &mut [Duration], rank: usize) -> Duration {
    times.sort();
    times[times.len() * rank / 100]
}

/// The time that a process's threads have run.
pub fn cpu_time(pid: u32) -> Duration {
    let clock = nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(pid as i32));
    clock.and_then(nix::time::clock_gettime).map_or(Duration::ZERO, Duration::from)
}

pub fn is_installed(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .any(|directory| directory.join(program).is_file())
}
