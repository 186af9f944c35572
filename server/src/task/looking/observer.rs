//! Gathers the evidence on a task, and keeps its conversation up. Files under `/proc` and in the user's home can
//! block whoever reads them, so this keeps off the main thread.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use medulla_local::now;
use medulla_model::time::Timestamp;
use medulla_os::{Process, Tty, Unknown};

use super::place::Place;
use super::presence::Presence;
use super::sight::Sight;
use crate::agents::Running;
use crate::conversation::{Ending, Follower, Glimpse, Tail};
use crate::emulator::StatusReport;
use crate::state::{Activity, EarlierPrompts, Evidence, Foreground, ScreenText, Verdict, judge};
use crate::store::Circumstances;
use crate::task::handle::Task;
use crate::task::surroundings::Surroundings;
use crate::task::turns::TurnEvidence;

/// A terminal that cannot be inspected is taken for one behind ssh, where there is only the screen to go by.
const OUT_OF_SIGHT: Tty = Tty {
    takes_keys: true,
    echo_is_off: true,
    is_transparent: true,
    is_being_read: false,
    has_unread: false,
};

/// How often the branch of a busy task is checked.
const BRANCH_CHECK: Duration = Duration::from_secs(1);

/// What has been typed since the last look.
#[derive(Clone, Copy, Default)]
pub struct RecentInput {
    pub has_come: bool,
    /// Its agent has been told to begin a new conversation.
    pub is_cleared: bool,
}

pub struct Observer {
    task: Arc<Task>,
    around: Arc<Surroundings>,
    pub follower: Follower,
    presence: Presence,
    earlier: EarlierPrompts,
    /// Where the store has the task, and when that was checked.
    place: Option<(Place, Timestamp)>,
    /// The number of the newest report, and the process group that made it.
    reporter: Option<(u64, i64)>,
}

impl Observer {
    pub fn new(task: Arc<Task>, around: Arc<Surroundings>, follower: Follower) -> Self {
        Self {
            task,
            around,
            follower,
            presence: Presence::default(),
            earlier: EarlierPrompts::default(),
            place: None,
            reporter: None,
        }
    }

    pub async fn look(&mut self, pid: Option<u32>, silent_for: Duration, input: RecentInput) -> Sight {
        let RecentInput { has_come, is_cleared } = input;
        if has_come {
            self.earlier.note_input();
        }
        let (screen, began) = (self.task.display.screen().await, now());
        let flow = self.task.display.emulator().flow();
        let reported = self.task.display.emulator().reported_end().map(Ending::reported);
        let (mut job, mut terminal) = match pid.map_or(Ok(None), Process::find) {
            Ok(None) => (Ok(Job::default()), Ok(None)),
            Ok(Some(leader)) => (Job::of(&leader), terminal_of(&leader)),
            Err(unknown) => (Err(unknown.clone()), Err(unknown)),
        };
        let mut foreground = Foreground::of(job.as_ref().map_or(&[], |job| &job.processes));
        let relayed = job.as_ref().ok().filter(|_| foreground.has_local_relay()).and_then(Job::relayed);
        match relayed {
            Some((inner, Ok(Some(its_terminal)))) => {
                foreground = Foreground::of(&inner.processes);
                (job, terminal) = (Ok(inner), Ok(Some(its_terminal)));
            }
            // That terminal is another user's, so only the names of its programs are known.
            Some((inner, _)) => {
                foreground.names.extend(inner.processes.into_iter().map(|process| process.name))
            }
            None => {}
        }
        let processes = job.as_ref().map_or(&[][..], |job| &job.processes);
        let mut running = Running::find(processes);
        self.presence.follow(running.as_ref());
        let tty = match &terminal {
            Ok(terminal) => terminal.as_ref().map(|(_, tty)| *tty).unwrap_or_default(),
            Err(_) => OUT_OF_SIGHT,
        };
        let mut evidence = Evidence {
            report: self.report_of(job.as_ref().ok().map(|job| job.group)),
            tty,
            foreground,
            agent: running.as_ref().map(|running| running.agent),
            has_shown_input_box: self.presence.has_shown_input_box,
            is_agent_new: self.presence.is_new(running.as_ref(), began),
            silent_for,
            calls: Vec::new(),
            earlier: self.earlier.clone(),
            flow,
        };
        let rules = self.around.rules.rules();
        let mut verdict = judge(&evidence, &rules, &screen);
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

        let directory = running.as_ref().and_then(Running::directory);
        self.keep_place(directory.clone().or_else(|| processes.first()?.directory().ok()?), &verdict, began)
            .await;

        // The conversation comes first, so that whoever is woken by the state can read all of it.
        if job.is_ok() {
            if let Some(running) = &mut running {
                running.is_certain |= evidence.report.is_some() || verdict.input_box.is_some();
            }
            let circumstances = Circumstances {
                directory,
                mode: verdict.input_box.as_ref().and_then(|input_box| input_box.mode.clone()),
                is_main: leader.is_some() && tty.takes_keys,
                is_cleared,
            };
            let is_in_turn = verdict.is_agent && verdict.activity == Activity::Working;
            let glimpse = Glimpse { at: began, job: processes, running, is_in_turn, circumstances };
            self.follower.observe(&self.around.store, glimpse, || ScreenText::new(&screen).text).await;
        } else {
            self.catch_up().await;
        }
        let tail = (verdict.activity != Activity::Working)
            .then(|| self.follower.tail(&self.around.store).cloned())
            .flatten();
        let has_session = tail.is_some();
        let Tail { calls, ending } = tail.unwrap_or_default();
        let reported = verdict.error.as_ref().map(|error| Ending::shown(error, ending.as_ref())).or(reported);
        if verdict.activity == Activity::Waiting && !calls.is_empty() {
            evidence.calls = calls;
            verdict = judge(&evidence, &rules, &screen);
        }
        if verdict.agent.is_none() && verdict.activity != Activity::Working {
            self.earlier.note_prompt(&ScreenText::new(&screen).with_flow(&evidence.flow), !tty.echo_is_off);
        }
        Sight {
            pid,
            turn: TurnEvidence { ending: Ending::best(ending, reported), has_session },
            innermost: processes.last().map(|process| process.pid),
            has_program: job.is_err() || !processes.is_empty(),
            unknown: job.err().or(terminal.as_ref().err().cloned()),
            terminal: terminal.ok().flatten(),
            verdict,
            evidence,
            screen,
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

    async fn keep_place(&mut self, directory: Option<PathBuf>, verdict: &Verdict, now: Timestamp) {
        let is_fresh = |(place, at): &(Place, Timestamp)| {
            verdict.activity == Activity::Working
                && now.since(*at) < BRANCH_CHECK
                && directory.as_deref() == Some(place.directory.as_ref())
        };
        let Some(directory) = directory.as_ref().filter(|_| !self.place.as_ref().is_some_and(is_fresh))
        else {
            return;
        };
        let (id, store, place) = (self.task.id, &self.around.store, Place::at(directory));
        let stored = self.place.take().map(|(place, _)| place).or_else(|| {
            let info = store.peek(|db| db.task(id)).ok()?;
            Some(Place { directory: info.directory?, branch: info.branch })
        });
        if stored.as_ref() != Some(&place) {
            let Place { directory, branch } = place.clone();
            let Ok(()) = store.write(move |db| db.set_place(id, &directory, branch.as_deref())).await else {
                return;
            };
            store.news.roster.announce();
        }
        self.place = Some((place, now));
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

    /// The job on the terminal that this one relays, and that terminal.
    fn relayed(&self) -> Option<(Self, Result<Option<Device>, Unknown>)> {
        let inner = self.processes.last()?.relayed().ok()??;
        Some((Self::of(&inner).ok()?, terminal_of(&inner)))
    }
}

type Device = (PathBuf, Tty);

fn terminal_of(leader: &Process) -> Result<Option<Device>, Unknown> {
    let Some(device) = leader.terminal() else { return Ok(None) };
    Tty::inspect(&device).map(|tty| Some((device, tty)))
}
