//! What the benchmarks share: the tests' sandboxes, and ways to measure.

mod mux;
#[path = "../../../tests/cli/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;
mod tap;
mod workloads;

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub use mux::*;
pub use support::*;
pub use tap::Tap;
pub use workloads::*;

pub fn percentile(times: &mut [Duration], rank: usize) -> Duration {
    times.sort();
    times[times.len() * rank / 100]
}

/// How long a command takes, with its output thrown away.
pub fn time(mut command: Command) -> Duration {
    let start = Instant::now();
    assert!(command.stdout(Stdio::null()).status().unwrap().success(), "{command:?}");
    start.elapsed()
}

/// A process's `Pss` or `Rss`, in units of 2²⁰ bytes.
pub fn megabytes(pid: u32, measure: &str) -> f64 {
    process_figure(pid, "smaps_rollup", measure) as f64 / 1024.0
}

/// The time that a process's threads have run.
pub fn cpu_time(pid: u32) -> Duration {
    let clock = nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(pid as i32));
    clock.and_then(nix::time::clock_gettime).map_or(Duration::ZERO, Duration::from)
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

pub fn find_program(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|directory| directory.join(name))
        .find(|path| path.is_file())
}

pub fn is_installed(name: &str) -> bool {
    find_program(name).is_some()
}
