//! The keeper's tasks, and what it remembers of each for the next server.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use medulla_model::task::TaskId;
use medulla_os::Descriptor;
use serde::{Deserialize, Serialize};

use super::protocol::{Directive, FromKeeper, HeldInput, Inventory, Kept, Particulars, Program};
use super::task::{Bulletin, Facilities, Freeze, FrozenTask, KeptTask, Milestone, TaskHandle};
use crate::journal::Offset;

pub struct KeptTasks {
    facilities: Facilities,
    tasks: HashMap<TaskId, Enrolled>,
}

struct Enrolled {
    handle: TaskHandle,
    notes: Notes,
}

/// What the next server is told of a task.
#[derive(Clone, Serialize, Deserialize)]
struct Notes {
    kept: Kept,
    journal_end: Offset,
    held: Vec<HeldInput>,
    has_draft: bool,
}

/// A task and its notes, as one keeper hands them to the next.
#[derive(Serialize, Deserialize)]
pub struct HandedTask {
    notes: Notes,
    frozen: FrozenTask,
}

impl HandedTask {
    /// What must stay open for it.
    pub fn descriptors(&self) -> impl Iterator<Item = Descriptor> {
        self.frozen.descriptors()
    }
}

impl KeptTasks {
    pub fn new(facilities: Facilities) -> Self {
        Self { facilities, tasks: HashMap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    /// Starts a task with its journal at `journal_end`, and gives what it lacks of its caller's limits.
    pub fn start(
        &mut self,
        id: TaskId,
        program: Program,
        journal_end: Offset,
        Particulars { name, parent, limits }: Particulars,
    ) -> Result<Vec<String>> {
        ensure!(!self.tasks.contains_key(&id), "its last run is still ending; try again");
        let (command, cwd, size) = (program.command.clone(), program.cwd.clone(), program.size);
        let (handle, spawned) = KeptTask::start(id, program, limits, journal_end, self.facilities.clone())?;
        let kept = Kept { id, name, parent, command, cwd, size, pid: Some(spawned.pid) };
        let notes = Notes { kept, journal_end, held: Vec::new(), has_draft: false };
        self.tasks.insert(id, Enrolled { handle, notes });
        Ok(spawned.shortfalls)
    }

    /// Halts every task, for as long as its [`Freeze`] is kept.
    pub async fn freeze(&self) -> (HashMap<TaskId, FrozenTask>, Vec<Freeze>) {
        let (mut frozen, mut freezes) = (HashMap::new(), Vec::new());
        for (&id, task) in &self.tasks {
            if let Some((task, freeze)) = task.handle.freeze().await {
                frozen.insert(id, task);
                freezes.push(freeze);
            }
        }
        (frozen, freezes)
    }

    /// Joins frozen tasks to their notes, which must have taken in every bulletin by now.
    pub fn hand_over(&self, frozen: HashMap<TaskId, FrozenTask>) -> Vec<HandedTask> {
        let join = |(id, frozen)| Some(HandedTask { notes: self.tasks.get(&id)?.notes.clone(), frozen });
        frozen.into_iter().filter_map(join).collect()
    }

    pub fn take_over(&mut self, HandedTask { notes, frozen }: HandedTask) {
        let id = notes.kept.id;
        match KeptTask::take_over(frozen, self.facilities.clone()) {
            Ok(handle) => drop(self.tasks.insert(id, Enrolled { handle, notes })),
            Err(error) => tracing::error!(task = %id, "cannot take it over: {error:#}"),
        }
    }

    pub fn direct(&mut self, id: TaskId, directive: Directive) {
        let Some(task) = self.tasks.get_mut(&id) else { return };
        if let Directive::Resize(size) = directive {
            task.notes.kept.size = size;
        }
        task.handle.direct(directive);
    }

    pub fn hold(&mut self, input: HeldInput) {
        if let Some(notes) = self.notes(input.task)
            && notes.held.iter().all(|held| held.id != input.id)
        {
            notes.held.push(input);
        }
    }

    pub fn release(&mut self, id: TaskId, input: u64) {
        if let Some(notes) = self.notes(id) {
            notes.held.retain(|held| held.id != input);
        }
    }

    pub fn set_draft(&mut self, id: TaskId, has_draft: bool) {
        if let Some(notes) = self.notes(id) {
            notes.has_draft = has_draft;
        }
    }

    /// Takes in what a task says, and gives what the server is to hear of it.
    pub fn note(&mut self, bulletin: Bulletin) -> FromKeeper {
        let (id, journal_end, milestone) = match bulletin {
            Bulletin::Appended { task, journal_end, milestone } => (task, journal_end, milestone),
            Bulletin::ForServer(message) => return message,
        };
        if let Some(notes) = self.notes(id) {
            notes.journal_end = journal_end;
            match milestone {
                Some(Milestone::Started { pid }) => notes.kept.pid = Some(pid),
                Some(Milestone::Parked) => notes.kept.pid = None,
                Some(Milestone::Exited) => drop(self.tasks.remove(&id)),
                None => {}
            }
        }
        FromKeeper::Appended(id, journal_end)
    }

    /// What a server is told after the introduction.
    pub fn opening(&self) -> impl Iterator<Item = FromKeeper> {
        let notes = || self.tasks.values().map(|task| &task.notes);
        let kept = notes().map(|notes| FromKeeper::Kept(notes.kept.clone().into()));
        let held = notes().flat_map(|notes| &notes.held).map(|held| FromKeeper::Held(held.clone().into()));
        let inventory = Inventory {
            pid: std::process::id(),
            journal_ends: notes().map(|notes| (notes.kept.id, notes.journal_end)).collect(),
            held: Vec::new(),
            drafts: notes().filter(|notes| notes.has_draft).map(|notes| notes.kept.id).collect(),
        };
        kept.chain(held).chain([FromKeeper::Inventory(inventory)])
    }

    fn notes(&mut self, id: TaskId) -> Option<&mut Notes> {
        self.tasks.get_mut(&id).map(|task| &mut task.notes)
    }
}

#[cfg(test)]
mod tests {
    use medulla_local::Home;
    use medulla_model::screen::Size;
    use medulla_os::Children;
    use medulla_os::limits::Ceiling;
    use tokio::sync::{mpsc, watch};

    use super::*;

    #[tokio::test]
    async fn an_opening_has_each_task_and_each_held_input_in_a_message_of_its_own() {
        let directory = tempfile::tempdir().unwrap();
        let mut kept = KeptTasks::new(Facilities {
            home: Home::at(directory.path()),
            children: Children::default(),
            ceiling: Ceiling::own(),
            followed: watch::channel(false).1,
            bulletins: mpsc::unbounded_channel().0,
        });
        let (task, size) = (TaskId(1), Size::DEFAULT.into());
        let command = vec!["/bin/true".into()];
        let program = Program { command, cwd: "/".into(), env: Vec::new(), umask: 0, open_files: 9, size };
        kept.start(task, program, 0, Particulars { name: Some("t".into()), ..Particulars::default() })
            .unwrap();
        for id in [1, 2, 1, 3] {
            kept.hold(HeldInput { id, task, text: None, keys: Vec::new() });
        }
        kept.release(task, 2);
        kept.set_draft(task, true);

        let opening: Vec<_> = kept.opening().collect();
        let [FromKeeper::Kept(kept), FromKeeper::Held(a), FromKeeper::Held(b), FromKeeper::Inventory(last)] =
            &opening[..]
        else {
            panic!("{opening:?}");
        };
        assert_eq!((kept.name.as_deref(), kept.pid.is_some()), (Some("t"), true));
        assert_eq!([a.id, b.id], [1, 3]);
        assert_eq!((last.held.len(), &last.drafts[..]), (0, &[task][..]));
    }
}
