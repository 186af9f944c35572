//! Gathers the evidence on a task, and keeps its conversation up. Files under `/proc` and in the user's home can
//! block whoever reads them, so this keeps off the main thread.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use medulla_local::now;
use medulla_os::{Process, Tty, Unknown};

use super::presence::Presence;
use super::sight::Sight;
use crate::agents::Running;
use crate::conversation::{Follower, Glimpse};
use crate::emulator::StatusReport;
use crate::state::{Activity, Evidence, Foreground, ScreenText, Verdict, judge};
use crate::store::Circumstances;
use crate::task::handle::Task;
use crate::task::surroundings::Surroundings;

/// A terminal that cannot be inspected is taken for one behind ssh, where there is only the screen to go by.
const OUT_OF_SIGHT: Tty =
    Tty { takes_keys: true, echo_is_off: true, is_transparent: true, is_being_read: false };

pub struct Observer {
    task: Arc<Task>,
    around: Arc<Surroundings>,
    pub follower: Follower,
    presence: Presence,
    /// The number of the newest report, and the process group that made it.
    reporter: Option<(u64, i64)>,
}

impl Observer {
    pub fn new(task: Arc<Task>, around: Arc<Surroundings>, follower: Follower) -> Self {
        Self { task, around, follower, presence: Presence::default(), reporter: None }
    }

    pub async fn look(&mut self, pid: Option<u32>, silent_for: Duration) -> Sight {
        let (screen, began) = (self.task.display.screen().await, now());
        let (job, terminal) = match pid.map_or(Ok(None), Process::find) {
            Ok(None) => (Ok(Job::default()), Ok(None)),
            Ok(Some(leader)) => (Job::of(&leader), terminal_of(&leader)),
            Err(unknown) => (Err(unknown.clone()), Err(unknown)),
        };
        let processes = job.as_ref().map_or(&[][..], |job| &job.processes);
        let mut running = Running::find(processes);
        self.presence.follow(running.as_ref());
        let tty = match &terminal {
            Ok(terminal) => terminal.as_ref().map(|(_, tty)| *tty).unwrap_or_default(),
            Err(_) => OUT_OF_SIGHT,
        };
        let evidence = Evidence {
            report: self.report_of(job.as_ref().ok().map(|job| job.group)),
            tty,
            foreground: Foreground::of(processes),
            agent: running.as_ref().map(|running| running.agent),
            has_shown_input_box: self.presence.has_shown_input_box,
            is_agent_new: self.presence.is_new(running.as_ref(), began),
            silent_for,
        };
        let mut verdict = judge(&evidence, &self.around.rules.rules(), &screen);
        // With no shell above it, nobody else would ever continue it.
        let leader = processes.first().filter(|first| Some(first.pid) == pid);
        let suspended = leader.filter(|_| self.presence.is_suspended(tty));
        if let Some(leader) = suspended {
            leader.continue_foreground();
            verdict = Verdict::new(
                Activity::Working,
                "its agent has handed the terminal back, and is being continued",
            );
        }
        self.presence.note(tty, &verdict);
        let is_agent_unready = suspended.is_some()
            || self.presence.has_hidden_input_box(&verdict)
            || self.presence.is_starting(processes, tty, &verdict, began);

        // The conversation comes first, so that whoever is woken by the state can read all of it.
        if job.is_ok() {
            if let Some(running) = &mut running {
                running.is_certain |= evidence.report.is_some() || verdict.input_box.is_some();
            }
            let circumstances = Circumstances {
                directory: running.as_ref().and_then(Running::directory),
                mode: verdict.input_box.as_ref().and_then(|input_box| input_box.mode.clone()),
                is_main: leader.is_some() && tty.takes_keys,
            };
            let is_in_turn = verdict.is_agent && verdict.activity == Activity::Working;
            let glimpse = Glimpse { at: began, job: processes, running, is_in_turn, circumstances };
            self.follower.observe(&self.around.store, glimpse, || ScreenText::new(&screen).text).await;
        } else {
            self.catch_up().await;
        }
        Sight {
            pid,
            has_program: job.is_err() || !processes.is_empty(),
            unknown: job.err().or(terminal.as_ref().err().cloned()),
            terminal: terminal.ok().flatten(),
            verdict,
            evidence,
            modes: screen.modes,
            is_agent_unready,
            reply_age: self.follower.replied_at().map(|at| now().since(at)),
            is_binding: self.follower.is_binding(),
            conversation: self.follower.explanation(),
        }
    }

    pub async fn catch_up(&mut self) {
        self.follower.catch_up(&self.around.store).await;
    }

    pub async fn finish(mut self) {
        self.follower.finish(&self.around.store).await;
    }

    /// A program that is killed or suspended cannot take its report back, so that counts only while it is in front.
    fn report_of(&mut self, group: Option<i64>) -> Option<StatusReport> {
        let (number, report) = self.task.display.emulator().report()?;
        let Some(group) = group else { return Some(report) };
        self.reporter.take_if(|(known, _)| *known != number);
        let (_, reporter) = self.reporter.get_or_insert((number, group));
        (*reporter == group).then_some(report)
    }
}

/// What has a terminal's foreground.
#[derive(Default)]
struct Job {
    group: i64,
    processes: Vec<Process>,
}

impl Job {
    fn of(leader: &Process) -> Result<Self, Unknown> {
        Ok(Self { group: leader.foreground_group(), processes: leader.foreground()? })
    }
}

fn terminal_of(leader: &Process) -> Result<Option<(PathBuf, Tty)>, Unknown> {
    let Some(device) = leader.terminal() else { return Ok(None) };
    Tty::inspect(&device).map(|tty| Some((device, tty)))
}
