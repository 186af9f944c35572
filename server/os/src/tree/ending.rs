//! Ends a tree's processes, giving each the chance to clean up first.

use std::fmt;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use nix::errno::Errno;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use tokio::time::{Instant, sleep};

use super::census::Member;
use super::{Identity, Tree, search};
use crate::Unknown;

const SIGNALS: [Signal; 3] = [Signal::SIGHUP, Signal::SIGTERM, Signal::SIGKILL];

/// How long each signal is given to work.
const GRACE: Duration = Duration::from_secs(2);

/// The pauses between looks at what is left.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(2))
    .with_max_delay(Duration::from_millis(100))
    .without_max_times();

/// A process that could not be ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Survivor {
    /// Its id.
    pub pid: u32,
    /// The short name of its program.
    pub name: String,
    /// Why it is still there.
    pub why: String,
}

impl fmt::Display for Survivor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (pid {}: {})", self.name, self.pid, self.why)
    }
}

impl Tree {
    /// Sends each signal in turn until nothing is left, and gives what is left after the last. Each signal
    /// has two seconds, and each look a time limit. A look that fails is tried again, so only the last is unknown.
    pub async fn end(self) -> Result<Vec<Survivor>, Unknown> {
        self.end_noting(|_| {}).await
    }

    /// The same, and shows `note` each step forward. Ending a copy of what it was shown carries on from there.
    pub async fn end_noting(mut self, mut note: impl FnMut(&Self)) -> Result<Vec<Survivor>, Unknown> {
        let mut left = Ok(Vec::new());
        for (step, signal) in SIGNALS.into_iter().enumerate().skip(self.signals_sent.saturating_sub(1)) {
            let mut deadline = Instant::now() + GRACE;
            for pause in PAUSES.build() {
                left = search::members(&self).await;
                let is_first = self.signals_sent <= step;
                match &left {
                    Ok(members) if members.is_empty() => return Ok(Vec::new()),
                    Ok(members) => {
                        self.found = members.iter().map(|member| Identity::of(&member.process)).collect();
                        // The milder signals go once, so that a handler's own children are left to finish.
                        if is_first || signal == Signal::SIGKILL {
                            send(signal, members);
                        }
                        if is_first {
                            self.signals_sent = step + 1;
                            deadline = Instant::now() + GRACE;
                        }
                        note(&self);
                    }
                    Err(_) if is_first && Instant::now() >= deadline => self.send_blindly(signal),
                    Err(_) => {}
                }
                if Instant::now() >= deadline {
                    break;
                }
                sleep(pause).await;
            }
        }
        Ok(left?.into_iter().map(Survivor::from).collect())
    }

    /// Whether the leader of its session is beyond this user's signals, which only a hang-up then gets past.
    pub fn is_leader_out_of_reach(&self) -> bool {
        self.session.is_some_and(is_out_of_reach)
    }

    /// Signals the leader's group, which takes no search. Its end frees the files that a search may lack.
    fn send_blindly(&self, signal: Signal) {
        if let Some(group) = self.session.map(|leader| Pid::from_raw(leader as i32)) {
            killpg(group, signal).and_then(|()| killpg(group, Signal::SIGCONT)).ok();
        }
    }
}

fn send(signal: Signal, members: &[Member]) {
    for member in members.iter().filter(|member| member.doubt.is_none()) {
        let pid = Pid::from_raw(member.process.pid as i32);
        kill(pid, signal).and_then(|()| kill(pid, Signal::SIGCONT)).ok();
    }
}

fn is_out_of_reach(pid: u32) -> bool {
    kill(Pid::from_raw(pid as i32), None) == Err(Errno::EPERM)
}

impl From<Member> for Survivor {
    fn from(Member { process, doubt }: Member) -> Self {
        let why = match doubt {
            _ if is_out_of_reach(process.pid) => "it runs as another user".into(),
            Some(unknown) => format!("it may serve others; {unknown}"),
            None => "it outlasts SIGKILL".into(),
        };
        Self { pid: process.pid, name: process.name, why }
    }
}
