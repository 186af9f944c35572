//! All that can be said to a task's actor and to its projection, and what the actor says to everyone.

use std::sync::Arc;

use medulla_model::screen::Size;
use medulla_model::task::State;
use tokio::sync::oneshot;

use super::input::keyboards::KeyboardId;
use super::input::submission::{Submission, SubmissionId, Untyped};
use super::looking::sight::Sight;
use crate::journal::Offset;
use crate::keeper::protocol::Receipt;
use crate::store::Standing;

/// For the actor. If the task ends first, any sender for an answer is dropped.
pub enum Cue {
    /// What does the task show right now?
    Look(oneshot::Sender<Arc<Sight>>),
    /// Store what is new in the conversation.
    CatchUp(oneshot::Sender<()>),
    Await(Waiter),
    Submit(Box<Submission>, oneshot::Sender<Result<(), Untyped>>),
    /// A terminal has the keyboard, and this much room.
    Attach(KeyboardId, Size),
    /// What that terminal sent, and whether a person pressed a key for it.
    Keys(KeyboardId, Vec<u8>, bool),
    Detach(KeyboardId),
    /// End its processes. The answer, if there is one, names those that could not be ended.
    Kill(oneshot::Sender<String>),
    /// If it is parked, start its agent in a new conversation.
    WakeAfresh,
    /// A descendant has printed, or changed state.
    Progress,

    /// From the journal: its program has this pid, or it is parked.
    Program(Option<u32>),

    Receipt(SubmissionId, Receipt),
    /// From the keeper: what its program could not be given of its caller's limits.
    Shortfall(String),
    /// From the keeper: what a kill has left.
    Survivors(String),
    /// The connection to the keeper broke and is back, so what was on its way may be lost.
    Reconnected,
}

/// Someone who wants the first status that meets a condition.
pub struct Waiter {
    pub is_wanted: Box<dyn Fn(&Status) -> bool + Send + Sync>,
    pub answer: oneshot::Sender<Status>,
}

/// For the projection.
pub enum Nudge {
    /// The journal now ends here.
    Grew(Offset),
    /// No keeper will add to the journal. If the program could not be started, this says why.
    Closed(Option<String>),
    /// Answer once the screen has all the output that there is by now.
    Read(oneshot::Sender<()>),
    /// Answer once the store has all that the screen has shown.
    Flush(oneshot::Sender<()>),
    /// Someone follows the transcript, so commit soon.
    Hurry,
    /// The keeper may have missed how far the journal has been read.
    Reconnected,
}

/// What there is to know of a live task without asking it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    /// What the store says of it. Its last is published once all of its output is stored.
    pub standing: Standing,
    /// Whether that is known to come after all that was sent to it.
    pub is_settled: bool,
    pub is_agent: bool,
    /// Whether an agent's session file may have news.
    pub has_conversation: bool,
    /// What its program could not be given of its caller's limits.
    pub shortfall: Option<String>,
    /// Why its program did not start.
    pub failure: Option<String>,
}

impl Status {
    pub fn has_ended(&self) -> bool {
        self.standing.state.has_ended()
    }

    /// Whether it is an agent that has finished a turn, and has been given nothing since.
    pub fn has_finished_turn(&self) -> bool {
        self.is_between_turns() && self.standing.last_turn.count > 0
    }

    /// Whether it is an agent that has dealt with all that was sent to it.
    pub fn is_between_turns(&self) -> bool {
        self.is_settled && self.is_agent && matches!(self.standing.state, State::Idle | State::Parked)
    }

    /// Whether Enter would choose an option, rather than submit text.
    pub fn shows_dialog(&self) -> bool {
        self.standing.asked.as_ref().is_some_and(|asked| asked.is_dialog)
    }
}
