//! One pass over the machine's processes, from which any number of trees are picked.

use std::collections::{HashMap, HashSet};

use medulla_model::task::TaskId;

use super::{NOTIFIER_VARIABLE, TASK_VARIABLE, Tree};
use crate::process::session_of;
use crate::{Process, Unknown, proc};

const INIT: u32 = 1;

/// The running processes, but for those on the terminals of tasks that were not asked about.
pub struct Census {
    processes: HashMap<u32, Process>,
    /// The task that each has in its environment, where this user may read that.
    pub tasks: HashMap<u32, TaskId>,
    /// The sessions of the keeper's tasks.
    task_sessions: HashSet<u32>,
}

/// A process of a tree.
pub struct Member {
    pub process: Process,
    /// Why it cannot be told whether this one is to be spared.
    pub doubt: Option<Unknown>,
}

impl Census {
    /// Counts what is needed for `trees`. Environments are read only if `reads_tasks`.
    pub fn take(keeper: u32, trees: &[&Tree], reads_tasks: bool) -> Result<Self, Unknown> {
        let leaders = Process::find(keeper)?.map(|keeper| keeper.child_pids()).transpose()?;
        let task_sessions: HashSet<_> = leaders.into_iter().flatten().collect();
        let wanted: HashSet<_> = trees.iter().filter_map(|tree| tree.session).collect();

        let mut pids = proc::numbered("/proc")?;
        // What `hidepid` keeps out of the list is still named as a leader, a child or an old member.
        let is_list_partial = !pids.contains(&INIT);
        pids.extend(&wanted);
        pids.extend(trees.iter().flat_map(|tree| &tree.found).map(|found| found.pid));

        let mut census = Self { processes: HashMap::new(), tasks: HashMap::new(), task_sessions };
        while let Some(pid) = pids.pop() {
            let Some(session) = session_of(pid) else { continue };
            let is_another_tasks = census.task_sessions.contains(&session) && !wanted.contains(&session);
            if is_another_tasks || census.processes.contains_key(&pid) {
                continue;
            }
            let found = unless_forbidden(Process::find(pid))?;
            let Some(process) = found.unwrap_or_else(|| Some(Process::hidden(pid, session))) else {
                continue;
            };
            if process.has_exited() {
                continue;
            }
            if is_list_partial {
                pids.extend(unless_forbidden(process.child_pids())?.unwrap_or_default());
            }
            if reads_tasks && let Some(task) = task_of(&process)? {
                census.tasks.insert(pid, task);
            }
            census.processes.insert(pid, process);
        }
        Ok(census)
    }

    pub fn processes(&self) -> impl Iterator<Item = &Process> {
        self.processes.values()
    }

    /// The processes of a tree, by pid.
    pub fn members(&self, tree: &Tree) -> Result<Vec<Member>, Unknown> {
        let is_marked = |process: &Process| {
            tree.is_on_terminal(process)
                || tree.found.iter().any(|found| found.is(process))
                || tree.task.is_some_and(|task| self.tasks.get(&process.pid) == Some(&task))
        };
        let marked: HashSet<_> =
            self.processes.values().filter(|process| is_marked(process)).map(|process| process.pid).collect();
        let is_related =
            |process: &&Process| self.lineage(tree, process).any(|kin| marked.contains(&kin.pid));
        let mut family: Vec<_> = self.processes.values().filter(is_related).collect();
        family.sort_by_key(|process| process.pid);

        // What has left the terminal and takes connections serves others too: medulla, an agent's daemon, tmux.
        let (mut serving, mut doubtful) = (HashSet::new(), HashMap::new());
        for process in family.iter().filter(|process| !tree.is_on_terminal(process)) {
            match process.is_listening() {
                Ok(true) => _ = serving.insert(process.session),
                Ok(false) => {}
                Err(unknown) if unknown.is_forbidden() => _ = doubtful.insert(process.session, unknown),
                Err(unknown) => return Err(unknown),
            }
        }
        let member = |process: &Process| {
            if tree.is_on_terminal(process) {
                return Some(Member { process: process.clone(), doubt: None });
            }
            let sessions = || self.lineage(tree, process).map(|kin| kin.session);
            let is_spared = sessions().any(|session| serving.contains(&session));
            let doubt = sessions().find_map(|session| doubtful.get(&session)).cloned();
            (!is_spared).then(|| Member { process: process.clone(), doubt })
        };
        Ok(family.into_iter().filter_map(member).collect())
    }

    /// A process and its ancestors, up to the first that is on another task's terminal.
    fn lineage<'a>(&'a self, tree: &'a Tree, process: &'a Process) -> impl Iterator<Item = &'a Process> {
        std::iter::successors(Some(process), |child| self.processes.get(&child.parent))
            .take_while(|kin| tree.is_on_terminal(kin) || !self.task_sessions.contains(&kin.session))
            // Pids that were used again during the count could make a ring.
            .take(self.processes.len())
    }
}

pub fn task_of(process: &Process) -> Result<Option<TaskId>, Unknown> {
    Ok(match unless_forbidden(process.variables([TASK_VARIABLE, NOTIFIER_VARIABLE]))? {
        Some([Some(task), None]) => task.to_str().and_then(TaskId::parse),
        _ => None,
    })
}

/// Every machine has processes of other users, so those cannot make a whole count unknown.
fn unless_forbidden<T>(outcome: Result<T, Unknown>) -> Result<Option<T>, Unknown> {
    match outcome {
        Err(unknown) if unknown.is_forbidden() => Ok(None),
        outcome => outcome.map(Some),
    }
}
