mod cluster;
mod peer;
mod proxy;
mod relay;
mod sandbox;
mod unprivileged;
mod viewer;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use cluster::{Cluster, Nats};
use nix::sys::signal::Signal;
use nix::unistd::Pid;
pub use peer::{Peer, StandIn, framed};
pub use proxy::{Fault, Proxy};
pub use relay::Relay;
pub use sandbox::{Sandbox, succeed};
pub use unprivileged::Unprivileged;
pub use viewer::Viewer;

/// How long a fact may take to become true before its test fails.
pub const DEADLINE: Duration = Duration::from_secs(120);

/// Waits for a fact. The probe's error says what it saw instead.
#[track_caller]
pub fn until<T, E: std::fmt::Display>(mut probe: impl FnMut() -> Result<T, E>) -> T {
    let start = Instant::now();
    loop {
        match probe() {
            Ok(value) => return value,
            Err(seen) if start.elapsed() > DEADLINE => panic!("still waiting: {seen}"),
            Err(_) => std::thread::sleep(Duration::from_millis(10)),
        }
    }
}

/// Waits until some text contains `wanted`, and gives the text.
#[track_caller]
pub fn until_contains(wanted: &str, mut text: impl FnMut() -> String) -> String {
    until(|| match text() {
        text if text.contains(wanted) => Ok(text),
        text => Err(format!("for {wanted:?} in\n{text}")),
    })
}

pub fn signal(pid: u32, signal: Signal) {
    nix::sys::signal::kill(Pid::from_raw(pid as i32), signal).unwrap();
}

pub fn is_running(pid: u32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z"))
}

#[track_caller]
pub fn until_gone(pid: u32) {
    until(|| if is_running(pid) { Err(format!("for process {pid} to end")) } else { Ok(()) });
}

/// A number from a file of `Name: number` lines under `/proc/PID`.
pub fn process_figure(pid: u32, file: &str, name: &str) -> u64 {
    let text = std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap();
    let line = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}

/// The paths in `directory` that end with `suffix`. A test that looped over none would prove nothing.
#[track_caller]
pub fn some_paths(directory: &Path, suffix: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| path.to_string_lossy().ends_with(suffix)).collect();
    assert!(!paths.is_empty(), "there is no *{suffix} in {directory:?}");
    paths
}

/// What `seq` prints.
pub fn numbers(range: std::ops::RangeInclusive<u32>) -> String {
    range.map(|number| format!("{number}\n")).collect()
}
