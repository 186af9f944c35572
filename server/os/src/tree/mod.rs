//! The processes that belong to a task.

mod census;
mod ending;
mod remains;
mod search;

use census::Census;
pub use ending::Survivor;
use medulla_model::task::TaskId;
pub use remains::{PastSession, Remains, left_behind};
use serde::{Deserialize, Serialize};

use crate::{Process, Unknown};

/// The variable that holds a task's id, inside that task.
pub const TASK_VARIABLE: &str = "MEDULLA_TASK";

/// Set for the `notify` command, which is given [`TASK_VARIABLE`] and yet is no part of that task.
pub const NOTIFIER_VARIABLE: &str = "MEDULLA_NOTIFIER";

/// The processes of a task: those of its session, those with its id in their environment, and all that descend
/// from either. Other tasks are no part of it, and nor is what has left the terminal to serve others.
///
/// A keeper hands one to its successor, so the names of the fields must stay.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tree {
    task: Option<TaskId>,
    keeper: u32,
    session: Option<u32>,
    /// One that was found stays found, though the parent that tied it to the task has gone.
    found: Vec<Identity>,
    /// How far its ending has come.
    signals_sent: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Identity {
    pid: u32,
    start_ticks: u64,
}

impl Identity {
    fn of(process: &Process) -> Self {
        Self { pid: process.pid, start_ticks: process.start_ticks }
    }

    fn is(self, process: &Process) -> bool {
        self.pid == process.pid && (self.start_ticks == process.start_ticks || process.is_hidden())
    }
}

impl Tree {
    /// Without `task`, what has left both the terminal and its parent is not found. A task that has ended has
    /// no `session`, as that number may be another's by now.
    pub fn new(task: Option<TaskId>, keeper: u32, session: Option<u32>) -> Self {
        Self { task, keeper, session, found: Vec::new(), signals_sent: 0 }
    }

    /// The processes that have this in their environment, and their descendants. It may block.
    pub fn marked(variable: &str, value: &str, keeper: u32) -> Result<Self, Unknown> {
        let is_marked = |process: &Process| process.variables([variable]) == Ok([Some(value.into())]);
        let census = Census::take(keeper, &[], false)?;
        Ok(Self {
            found: census.processes().filter(|process| is_marked(process)).map(Identity::of).collect(),
            ..Self::new(None, keeper, None)
        })
    }

    /// What has been found so far and all else of `task`, to be ended from the first signal on.
    pub fn afresh(self, task: TaskId) -> Self {
        Self { task: Some(task), signals_sent: 0, ..self }
    }

    /// Whether any of it has left the terminal or its parent, as background commands do. It may block.
    pub fn has_background_jobs(&self) -> Result<bool, Unknown> {
        let members = Census::take(self.keeper, &[self], self.task.is_some())?.members(self)?;
        let processes = || members.iter().map(|member| &member.process);
        let is_orphan = |process: &Process| {
            process.parent != self.keeper && !processes().any(|other| other.pid == process.parent)
        };
        Ok(processes().any(|process| !self.is_on_terminal(process) || is_orphan(process)))
    }

    fn is_on_terminal(&self, process: &Process) -> bool {
        Some(process.session) == self.session
    }
}

/// The program that a keeper runs for a task, going by the task's id in its environment.
pub fn leader_of(task: TaskId, keeper: u32) -> Result<Option<Process>, Unknown> {
    for pid in Process::find(keeper)?.map(|keeper| keeper.child_pids()).transpose()?.unwrap_or_default() {
        if let Some(child) = Process::find(pid)?
            && census::task_of(&child)? == Some(task)
        {
            return Ok(Some(child));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::{Child, Command, Stdio};

    use super::*;

    /// No process has this id.
    const NO_KEEPER: u32 = u32::MAX;

    fn start(variables: &[(&str, String)]) -> Child {
        let mut command = Command::new("sh");
        command.args(["-c", "echo; read line"]).envs(variables.iter().cloned());
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        child
    }

    #[tokio::test]
    async fn what_a_task_left_behind_is_found_and_ended_but_its_notifier_is_not() {
        let [task, other] = [1, 2].map(|n| TaskId(u64::from(std::process::id()) << 8 | n));
        let mut stray = start(&[(TASK_VARIABLE, task.to_string())]);
        let mut notifier = start(&[(TASK_VARIABLE, task.to_string()), (NOTIFIER_VARIABLE, "1".into())]);

        let left = left_behind([(task, None), (other, None)], NO_KEEPER).unwrap();
        assert_eq!(left.keys().collect::<Vec<_>>(), [&task]);
        assert_eq!(left[&task].processes.iter().map(|process| process.pid).collect::<Vec<_>>(), [stray.id()]);

        assert_eq!(Tree::new(Some(task), NO_KEEPER, None).end().await, Ok(Vec::new()));
        assert_eq!(stray.wait().unwrap().code(), None);
        assert_eq!(notifier.wait().unwrap().code(), Some(1));
    }
}
