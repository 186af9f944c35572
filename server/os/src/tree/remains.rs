//! What tasks have left running, after they were lost.

use std::collections::HashMap;
use std::time::Duration;

use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;

use super::Tree;
use super::census::Census;
use crate::{Process, Unknown};

/// No pid is used again so soon.
const REUSE: Duration = Duration::from_secs(2);

/// The session that a task's program once led. Its number may be another's by now.
#[derive(Clone, Copy, Debug)]
pub struct PastSession {
    /// The program's pid.
    pub id: u32,
    /// When it was still the task's.
    pub held_at: Timestamp,
}

/// What one task has left.
pub struct Remains {
    /// By pid.
    pub processes: Vec<Process>,
    /// The way to end them.
    pub tree: Tree,
}

/// What each task has left, if anything. It takes one scan however many tasks there are, and may block.
pub fn left_behind(
    tasks: impl IntoIterator<Item = (TaskId, Option<PastSession>)>,
    keeper: u32,
) -> Result<HashMap<TaskId, Remains>, Unknown> {
    let census = Census::take(keeper, &[], true)?;
    let mut left = HashMap::new();
    for (task, past) in tasks {
        let is_marked = |process: &Process| census.tasks.get(&process.pid) == Some(&task);
        // A number is not used again while any process is in its session.
        let is_unbroken = |past: &PastSession| {
            let mut members =
                census.processes().filter(|process| process.session == past.id && !process.is_hidden());
            members.any(|process| is_marked(process) || process.started_at() <= past.held_at + REUSE)
        };
        let session = past.filter(is_unbroken).map(|past| past.id);
        if session.is_none() && !census.tasks.values().any(|&marked| marked == task) {
            continue;
        }
        let tree = Tree::new(Some(task), keeper, session);
        let processes: Vec<_> = census.members(&tree)?.into_iter().map(|member| member.process).collect();
        if !processes.is_empty() {
            left.insert(task, Remains { processes, tree });
        }
    }
    Ok(left)
}
