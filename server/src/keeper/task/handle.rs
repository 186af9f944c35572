//! The main loop's hold on a task.

use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

use super::frozen::FrozenTask;
use crate::keeper::protocol::Directive;

pub struct TaskHandle(pub(super) UnboundedSender<Instruction>);

pub(super) enum Instruction {
    Obey(Directive),
    Freeze { answer: oneshot::Sender<FrozenTask>, thawed: oneshot::Receiver<()> },
}

/// Keeps a task from doing anything until it is dropped.
pub struct Freeze {
    _thaw: oneshot::Sender<()>,
}

impl TaskHandle {
    pub fn direct(&self, directive: Directive) {
        self.0.send(Instruction::Obey(directive)).ok();
    }

    /// Halts the task once it has obeyed every directive so far, unless it has ended by then.
    pub async fn freeze(&self) -> Option<(FrozenTask, Freeze)> {
        let (answer, frozen) = oneshot::channel();
        let (thaw, thawed) = oneshot::channel();
        self.0.send(Instruction::Freeze { answer, thawed }).ok()?;
        Some((frozen.await.ok()?, Freeze { _thaw: thaw }))
    }
}
