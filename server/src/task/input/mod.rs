//! Everything that is typed into a task, by whoever: the [`queue`] decides, and the [`Typist`] tells the keeper and
//! the senders.

mod delivery;
mod draft;
pub mod keyboards;
mod queue;
pub mod submission;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use medulla_model::control::Send;
use medulla_model::screen::Size;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::handle::Task;
use super::life::Life;
use super::slot::Slot;
use super::surroundings::Surroundings;
use crate::keeper::protocol::{Directive, Receipt, ToKeeper};
use crate::state::Touch;
use keyboards::{KeyboardId, Keyboards};
use queue::{InputQueue, Step};
use submission::{Scene, Submission, SubmissionId, Untyped};

/// How long bare keys wait for earlier output to be taken in. Ctrl-C must not wait for the flood that it is to stop.
const BACKLOG_PATIENCE: Duration = Duration::from_millis(100);

type Answer = oneshot::Sender<Result<(), Untyped>>;

pub struct Typist {
    task: Arc<Task>,
    around: Arc<Surroundings>,
    pub queue: InputQueue,
    senders: Vec<(SubmissionId, Answer)>,
    scene: Slot<Option<Scene>>,
    keyboards: Keyboards,
    /// Whether someone at a keyboard has asked for the task since it last failed to wake.
    is_summoned: bool,
    remembered: Remembered,
}

/// What the keeper has been told to remember for the next server.
#[derive(Default)]
struct Remembered {
    has_draft: Option<bool>,
    held: HashSet<SubmissionId>,
}

impl Typist {
    pub fn new(task: Arc<Task>, around: Arc<Surroundings>, has_draft: bool, held: Vec<Submission>) -> Self {
        Self {
            task,
            around,
            remembered: Remembered {
                has_draft: Some(has_draft),
                held: held.iter().map(|held| held.id).collect(),
            },
            queue: InputQueue::new(has_draft, held, Instant::now()),
            senders: Vec::new(),
            scene: Slot::default(),
            keyboards: Keyboards::default(),
            is_summoned: false,
        }
    }

    /// Whether parking the task would get in anyone's way.
    pub fn is_in_use(&self) -> bool {
        !self.keyboards.is_empty() || self.queue.has_draft() || !self.queue.is_empty()
    }

    pub fn wants_waking(&self) -> bool {
        self.queue.wants_waking() || self.is_summoned && !self.keyboards.is_empty()
    }

    /// The task has not reached its prompt, for this reason.
    pub fn waking_failed(&mut self, why: &str) {
        tracing::warn!(task = %self.task.id, "cannot wake it: {why}");
        self.is_summoned = false;
        for step in self.queue.hold(why) {
            self.carry_out(step);
        }
    }

    pub fn submit(&mut self, submission: Submission, answer: Answer, life: &Life, now: Instant) {
        self.withdraw_abandoned();
        let id = submission.id;
        match self.queue.push(submission, life, now) {
            Ok(()) => self.senders.push((id, answer)),
            refused => drop(answer.send(refused)),
        }
    }

    pub fn attach(&mut self, keyboard: KeyboardId, size: Size) {
        self.is_summoned = true;
        let size = self.keyboards.attach(keyboard, size);
        self.resize(size);
    }

    pub fn detach(&mut self, keyboard: KeyboardId) {
        self.keyboards.detach(keyboard);
    }

    pub fn pass_keys(&mut self, keyboard: KeyboardId, bytes: Vec<u8>, is_typing: bool, now: Instant) {
        if is_typing {
            self.queue.person_typed(&bytes, now);
            let size = self.keyboards.typed(keyboard);
            self.resize(size);
        }
        self.remember();
        self.around.keeper.direct(self.task.id, Directive::Input(None, bytes));
    }

    pub fn receive(&mut self, id: SubmissionId, receipt: Receipt, now: Instant) {
        if let Some(step) = self.queue.receive(id, receipt, now) {
            self.carry_out(step);
        }
    }

    /// Says again all that the keeper may have missed.
    pub fn repeat(&mut self) {
        self.remembered = Remembered::default();
        self.resize(self.keyboards.size());
        if let Some(step) = self.queue.unconfirmed() {
            self.carry_out(step);
        }
    }

    /// Does what is due, and says when more may be.
    pub fn advance(&mut self, life: &Life, now: Instant) -> Option<Instant> {
        self.withdraw_abandoned();
        if self.queue.give_up_at().is_some_and(|at| at <= now) {
            for step in self.queue.give_up() {
                self.carry_out(step);
            }
        }
        self.remember();
        let mut scene_at = self.queue.scene_wanted_at(life).filter(|_| self.scene.is_free());
        if scene_at.take_if(|at| *at <= now).is_some() {
            let (task, next) = (self.task.clone(), self.queue.next(life));
            let (is_hasty, is_exact) =
                (next.is_some_and(Submission::is_blind), next.is_some_and(Submission::is_answer));
            self.scene.start(take_in_scene(task, is_hasty, is_exact, now));
        }
        scene_at.into_iter().chain(self.queue.give_up_at()).min()
    }

    /// Waits for the scene that the queue has asked for. Cancel safe.
    pub async fn next_scene(&mut self) -> Option<Scene> {
        self.scene.finished().await
    }

    /// Checks the next submission against a scene. If it was typed, says what that does to a prompt.
    pub fn act_on(&mut self, scene: &Scene, life: &Life, now: Instant) -> Option<Touch> {
        self.withdraw_abandoned();
        let step = self.queue.advance(scene, life, now)?;
        let touch = self.queue.touch();
        self.carry_out(step);
        touch
    }

    fn carry_out(&mut self, step: Step) {
        // Whoever hears of a draft or of a held submission may count on its outlasting this server.
        self.remember();
        match step {
            Step::Type(id, bytes) => {
                let input = ToKeeper::Task(self.task.id, Directive::Input(Some(id), bytes.into()));
                if let Err(error) = self.around.keeper.try_send(input)
                    && let Some(id) = self.queue.take_back()
                {
                    self.answer(id, Err(Untyped::TooLarge(error.to_string())));
                }
            }
            Step::Answer(id, outcome) => self.answer(id, outcome),
        }
    }

    fn answer(&mut self, id: SubmissionId, outcome: Result<(), Untyped>) {
        for (_, sender) in self.senders.extract_if(.., |(of, _)| *of == id) {
            sender.send(outcome.clone()).ok();
        }
    }

    fn withdraw_abandoned(&mut self) {
        let abandoned: Vec<_> = self.senders.extract_if(.., |(_, sender)| sender.is_closed()).collect();
        for (id, _) in abandoned {
            if self.senders.iter().all(|(other, _)| *other != id) {
                self.queue.withdraw(id);
            }
        }
        if self.senders.is_empty() {
            self.queue.senders_left();
        }
    }

    /// Brings what the keeper remembers up to date.
    fn remember(&mut self) {
        let (task, keeper) = (self.task.id, &self.around.keeper);
        let has_draft = self.queue.has_draft();
        if self.remembered.has_draft.replace(has_draft) != Some(has_draft) {
            keeper.send(ToKeeper::Draft(task, has_draft));
        }
        let (mut held, mut refused) = (HashSet::new(), Vec::new());
        for Submission { id, text, keys, .. } in self.queue.held() {
            let send = || Send { id: *id, task, text: text.clone(), keys: keys.clone() };
            let holding = if self.remembered.held.contains(id) { Ok(()) } else { keeper.hold(send().into()) };
            match holding {
                Ok(()) => drop(held.insert(*id)),
                Err(error) => refused.push((*id, error)),
            }
        }
        for &id in self.remembered.held.difference(&held) {
            keeper.send(ToKeeper::Release(task, id));
        }
        self.remembered.held = held;
        for (id, error) in refused {
            self.queue.discard(id);
            self.answer(id, Err(Untyped::NotHeld(error.to_string())));
        }
    }

    fn resize(&self, size: Option<Size>) {
        if let Some(size) = size {
            self.around.keeper.direct(self.task.id, Directive::Resize(size.into()));
        }
    }
}

/// A hasty scene may lag behind the output. An exact one is current only if none has come during the look.
async fn take_in_scene(task: Arc<Task>, is_hasty: bool, is_exact: bool, began: Instant) -> Option<Scene> {
    let patience = if is_hasty { BACKLOG_PATIENCE } else { Duration::MAX };
    let mut is_current = timeout(patience, task.read_output()).await.is_ok();
    let sight = task.look().await?;
    if is_exact {
        task.read_output().await;
        is_current = task.display.shows(&sight.screen);
    }
    let (modes, foreground) = (sight.screen.modes, &sight.evidence.foreground);
    // Only a program that asks for pastes is known to take keys, where its own terminal cannot be seen.
    let is_hidden = (foreground.has_local_relay() || foreground.has_remote_relay()) && !modes.bracketed_paste;
    let reads_lines = is_hidden || sight.terminal.as_ref().is_none_or(|(_, tty)| !tty.takes_keys);
    Some(Scene { began, is_current, verdict: sight.verdict.clone(), modes, reads_lines })
}
