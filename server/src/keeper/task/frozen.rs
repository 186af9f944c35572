//! A task as one keeper hands it to the next. The names of its fields and variants must stay.

use anyhow::Result;
use medulla_model::task::TaskId;
use medulla_os::limits::Limits;
use medulla_os::{Descriptor, Pty, Tree};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::ending::Ending;
use super::input::Input;
use super::recorder::{HandedRecorder, Recorder};
use super::{Facilities, Intent, KeptTask, LINGER, Stage, TaskHandle};
use crate::journal::{Journal, Offset};
use crate::keeper::protocol::Program;

#[derive(Serialize, Deserialize)]
pub struct FrozenTask {
    id: TaskId,
    program: Program,
    limits: Limits,
    recorder: HandedRecorder,
    input: Input,
    consumed: Offset,
    intent: Intent,
    stage: Stage,
    master: Option<Descriptor>,
    slave: Option<Descriptor>,
    /// What the last round of ending has found.
    tree: Option<Tree>,
    is_being_ended: bool,
}

impl FrozenTask {
    /// What must stay open for it.
    pub fn descriptors(&self) -> impl Iterator<Item = Descriptor> {
        [Some(self.recorder.segment), self.master, self.slave].into_iter().flatten()
    }
}

impl KeptTask {
    /// No child may be reaped from now on, or its status would be in neither this nor the kernel.
    pub(super) fn frozen(&mut self) -> FrozenTask {
        if let Some(exit) = self.exiting.as_mut().and_then(|exiting| exiting.try_recv().ok()) {
            self.linger(exit);
            self.move_on();
        }
        let (master, slave) = self.pty.as_ref().map(Pty::descriptors).unzip();
        FrozenTask {
            id: self.id,
            program: self.program.clone(),
            limits: self.limits.clone(),
            input: self.input.clone(),
            consumed: self.consumed,
            intent: self.intent,
            stage: self.stage,
            master: master.map(Descriptor::of),
            slave: slave.flatten().map(Descriptor::of),
            tree: self.ending.as_ref().map(Ending::tree),
            is_being_ended: self.is_being_ended(),
            recorder: self.recorder.hand_over(),
        }
    }

    /// Carries on from where another keeper's task was.
    pub fn take_over(frozen: FrozenTask, facilities: Facilities) -> Result<TaskHandle> {
        let FrozenTask { id, stage, is_being_ended, .. } = frozen;
        let journal = Journal::of(&facilities.home, id);
        let slave = frozen.slave.map(Descriptor::inherit).transpose()?;
        let pty = frozen.master.map(|master| Pty::from_descriptors(master.inherit()?, slave)).transpose()?;
        let task = Self {
            id,
            program: frozen.program,
            limits: frozen.limits,
            recorder: Recorder::take_over(id, &journal, frozen.recorder, facilities.bulletins.clone())?,
            input: frozen.input,
            consumed: frozen.consumed,
            room_until: 0,
            is_out_of_time: false,
            intent: frozen.intent,
            stage,
            exiting: match stage {
                Stage::Running { pid } => Some(facilities.children.watch(pid)),
                _ => None,
            },
            linger_until: matches!(stage, Stage::Lingering { .. }).then(|| Instant::now() + LINGER),
            pty,
            ending: frozen.tree.map(if is_being_ended { Ending::begin } else { Ending::between_rounds }),
            facilities,
        };
        Ok(task.set_going())
    }
}
