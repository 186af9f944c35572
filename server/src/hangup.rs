//! Ends a task's processes, giving each the chance to clean up first.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use medulla_local::{NOTIFIER_VARIABLE, TASK_VARIABLE};
use medulla_model::task::TaskId;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};

use crate::linux::Process;

/// How long each signal is given to work.
const GRACE: Duration = Duration::from_secs(2);

/// The processes of a task: those of its session, those with its id in their environment, and all
/// that descend from either.
pub struct Tree {
    /// Without it, what has left both the terminal and its parent is not found.
    task: Option<TaskId>,
    keeper: u32,
    /// Of a task that has ended, this is not known: its number may be another's by now.
    session: Option<u32>,
    /// One that was found stays found, though the parent that tied it to the task has gone.
    members: Vec<Process>,
}

impl Tree {
    pub fn new(task: Option<TaskId>, keeper: u32, session: Option<u32>) -> Self {
        Self { task, keeper, session, members: Vec::new() }
    }

    pub async fn end(mut self) {
        for signal in [Signal::SIGHUP, Signal::SIGTERM, Signal::SIGKILL] {
            let (deadline, mut pause) = (Instant::now() + GRACE, Duration::from_millis(2));
            let mut is_first_round = true;
            while Instant::now() < deadline {
                let search = move || Self { members: self.find(), ..self };
                self = spawn_blocking(search).await.expect("a search does not panic");
                if self.members.is_empty() {
                    return;
                }
                // The milder signals go once, so that a handler's own children are left to finish.
                let pids = self.members.iter().map(|member| Pid::from_raw(member.pid as i32));
                for pid in pids.filter(|_| is_first_round || signal == Signal::SIGKILL) {
                    kill(pid, signal).and_then(|()| kill(pid, Signal::SIGCONT)).ok();
                }
                sleep(pause).await;
                (is_first_round, pause) = (false, (pause * 2).min(Duration::from_millis(100)));
            }
        }
    }

    /// Whether any of it has left the terminal or its parent, as background commands do.
    pub fn has_background_jobs(&self) -> bool {
        let members = self.find();
        let is_orphan = |member: &Process| {
            member.parent != self.keeper && !members.iter().any(|other| other.pid == member.parent)
        };
        members.iter().any(|member| !self.is_on_terminal(member) || is_orphan(member))
    }

    fn is_on_terminal(&self, process: &Process) -> bool {
        Some(process.session) == self.session
    }

    fn find(&self) -> Vec<Process> {
        let mut other_tasks: HashSet<_> = Process::child_pids(self.keeper).collect();
        other_tasks.retain(|&leader| Some(leader) != self.session);
        let all: HashMap<_, _> =
            Process::outside(&other_tasks).map(|process| (process.pid, process)).collect();
        let lineage = |process| {
            std::iter::successors(Some(process), |child: &&Process| all.get(&child.parent)).take(all.len())
        };

        let id = self.task.map(|task| PathBuf::from(task.to_string()));
        let known: HashSet<_> = self.members.iter().map(|member| (member.pid, member.start_ticks)).collect();
        let is_marked = |process: &&Process| {
            self.is_on_terminal(process)
                || known.contains(&(process.pid, process.start_ticks))
                || id.is_some() && process.variables([TASK_VARIABLE, NOTIFIER_VARIABLE]) == [id.clone(), None]
        };
        let marked: HashSet<_> = all.values().filter(is_marked).map(|process| process.pid).collect();
        let mut members: Vec<_> =
            all.values().filter(|process| lineage(process).any(|kin| marked.contains(&kin.pid))).collect();

        // What has left the terminal and takes connections serves others too: medulla, Codex's daemon, tmux.
        let is_daemon = |process: &&&Process| !self.is_on_terminal(process) && process.is_listening();
        let daemons: HashSet<_> = members.iter().filter(is_daemon).map(|daemon| daemon.session).collect();
        members.retain(|member| {
            self.is_on_terminal(member) || !lineage(member).any(|kin| daemons.contains(&kin.session))
        });
        members.into_iter().cloned().collect()
    }
}
