//! Looks at a task when it may have changed, or when someone asks, one look at a time.

mod observer;
mod place;
mod presence;
mod schedule;
pub mod sight;

use std::mem;
use std::sync::Arc;

use medulla_os::{Process, Tty};
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};
use tokio::time::Instant;

use super::display::Shown;
use super::handle::Task;
use super::life::Life;
use super::slot::Slot;
use super::surroundings::Surroundings;
use crate::conversation::Follower;
use crate::state::{Activity, Touch};
use observer::{Observer, RecentInput};
use schedule::Schedule;
use sight::Sight;

pub struct Lookout {
    bulk: Handle,
    schedule: Schedule,
    /// It is away while it looks.
    observer: Option<Box<Observer>>,
    looking: Slot<Outing>,
    /// Those whom only a look that has yet to begin will do for.
    askers: Askers,
    shown: watch::Receiver<Shown>,
    /// The last change of the screen that has been noted.
    changed_at: Option<Instant>,
    last_sight: Option<Arc<Sight>>,
    has_conversation: bool,
    input: RecentInput,
}

#[derive(Default)]
struct Askers {
    for_sight: Vec<oneshot::Sender<Arc<Sight>>>,
    for_conversation: Vec<oneshot::Sender<()>>,
}

/// What the observer comes back with.
struct Outing {
    observer: Box<Observer>,
    sight: Option<Arc<Sight>>,
    askers: Askers,
}

impl Lookout {
    pub fn new(task: Arc<Task>, around: Arc<Surroundings>, follower: Follower, life: &Life) -> Self {
        let is_at_rest = life.verdict().activity == Activity::Idle;
        Self {
            bulk: around.bulk.clone(),
            schedule: Schedule::new(around.beat, is_at_rest, Instant::now()),
            looking: Slot::default(),
            askers: Askers::default(),
            shown: task.display.changes(),
            changed_at: None,
            last_sight: None,
            input: RecentInput::default(),
            has_conversation: follower.has_conversation(),
            observer: Some(Observer::new(task, around, follower).into()),
        }
    }

    pub fn has_conversation(&self) -> bool {
        self.has_conversation
    }

    /// Whether its program only relays a terminal, as ssh does.
    pub fn is_relayed(&self) -> bool {
        self.tty().is_some_and(|tty| tty.is_transparent)
    }

    pub fn ask_for_sight(&mut self, asker: oneshot::Sender<Arc<Sight>>) {
        self.askers.for_sight.retain(|asker| !asker.is_closed());
        self.askers.for_sight.push(asker);
    }

    pub fn ask_for_conversation(&mut self, asker: oneshot::Sender<()>) {
        self.askers.for_conversation.retain(|asker| !asker.is_closed());
        self.askers.for_conversation.push(asker);
    }

    pub fn typed(&mut self, now: Instant) {
        self.schedule.typed(now);
    }

    pub fn touched(&mut self, touch: Touch) {
        self.input.has_come |= touch > Touch::Nothing;
    }

    /// Enter has been pressed after `message`, or else on what the agent's input box was last seen to hold.
    pub fn entered(&mut self, message: Option<&str>) {
        let draft = || Some(self.last_sight.as_ref()?.verdict.input_box.as_ref()?.draft.as_str());
        // A command's first letters are enough, as Enter completes it.
        self.input.is_cleared |= matches!(message.or_else(draft), Some("/cle" | "/clea" | "/clear" | "/new"));
    }

    pub fn sent(&mut self, now: Instant) {
        self.schedule.sent(now);
    }

    /// When the task last printed, if it has since this was last asked.
    pub fn take_output(&mut self) -> Option<Instant> {
        let changed_at = self.shown.borrow_and_update().changed_at;
        let at = changed_at.filter(|_| changed_at != self.changed_at)?;
        self.changed_at = changed_at;
        self.schedule.saw_output(at);
        Some(at)
    }

    /// Begins a look if one is due, and otherwise says when one may be.
    pub fn advance(&mut self, life: &Life, is_awaited: bool, now: Instant) -> Option<Instant> {
        let observer = self.observer.as_ref().filter(|_| self.shown.borrow().is_replayed)?;
        let takes_keys = self.tty().is_some_and(|tty| tty.takes_keys);
        let look_at = self.schedule.look_at(takes_keys).into_iter().chain(life.look_again_at()).min();
        let mut is_due = !self.askers.for_sight.is_empty() || look_at.is_some_and(|at| at <= now);
        if !is_due && self.check_at(life, is_awaited).is_some_and(|at| at <= now) {
            is_due =
                observer.follower.has_agent() || !self.schedule.has_seen_rest() || self.has_tty_changed();
            self.schedule.checked(now);
        }
        if is_due || !self.askers.for_conversation.is_empty() {
            self.send_out(life, is_due, now);
            return None;
        }
        look_at.into_iter().chain(self.check_at(life, is_awaited)).min()
    }

    /// Waits until there is something to [`advance`](Self::advance) on, and gives any new sight. Cancel safe.
    pub async fn next(&mut self) -> Option<Arc<Sight>> {
        let is_listening = !self.schedule.is_look_due() || !self.shown.borrow().is_replayed;
        let Outing { observer, sight, askers } = tokio::select! {
            outing = self.looking.finished() => outing,
            _ = self.shown.changed(), if is_listening => return None,
        };
        self.has_conversation = observer.follower.has_conversation();
        self.observer = Some(observer);
        for asker in askers.for_conversation {
            asker.send(()).ok();
        }
        let sight = sight?;
        for asker in askers.for_sight {
            asker.send(sight.clone()).ok();
        }
        if sight.is_spoilt() {
            self.schedule.spoilt(Instant::now());
        }
        self.last_sight = Some(sight.clone());
        Some(sight)
    }

    /// Stores the rest of the conversation of a task that has ended.
    pub async fn finish(mut self) {
        let observer = match self.observer.take() {
            Some(observer) => observer,
            None => self.looking.finished().await.observer,
        };
        self.bulk.spawn(observer.finish()).await.ok();
    }

    fn send_out(&mut self, life: &Life, is_to_look: bool, now: Instant) {
        let Some(mut observer) = self.observer.take() else { return };
        let (pid, silent_for, askers) =
            (life.pid(), self.schedule.silent_for(now), mem::take(&mut self.askers));
        if is_to_look {
            self.schedule.began_look(now);
        }
        let input = if is_to_look { mem::take(&mut self.input) } else { RecentInput::default() };
        let outing = self.bulk.spawn(async move {
            let mut sight = None;
            match is_to_look {
                true => sight = Some(observer.look(pid, silent_for, input).await.into()),
                false => observer.catch_up().await,
            }
            Outing { observer, sight, askers }
        });
        self.looking.start(async { outing.await.expect("a look does not panic") });
    }

    /// Only a busy task, or one at a line's prompt, can change without printing.
    fn check_at(&self, life: &Life, is_awaited: bool) -> Option<Instant> {
        let verdict = life.verdict();
        let is_still = life.pid().is_none()
            || verdict.activity == Activity::Idle
            || verdict.is_agent && verdict.is_dialog();
        self.schedule.check_at(is_awaited).filter(|_| !is_still)
    }

    fn tty(&self) -> Option<Tty> {
        self.last_sight.as_ref()?.terminal.as_ref().map(|(_, tty)| *tty)
    }

    fn has_tty_changed(&self) -> bool {
        let terminal = self.last_sight.as_ref().and_then(|sight| sight.terminal.as_ref());
        let has_stopped_or_gone_on = |sight: &Arc<Sight>| {
            let is_stopped =
                sight.innermost.and_then(|pid| Process::find(pid).ok()?).is_some_and(|it| it.is_stopped());
            is_stopped != sight.evidence.foreground.is_stopped
        };
        terminal.is_none_or(|(device, tty)| Tty::inspect(device) != Ok(*tty))
            || self.last_sight.as_ref().is_some_and(has_stopped_or_gone_on)
    }
}
