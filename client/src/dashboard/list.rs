//! The tasks in the order that they are shown, and the one that is selected.

use std::collections::{BTreeMap, HashMap};

use medulla_model::task::TaskInfo;
use medulla_model::time::Timestamp;

use super::machines::{MachineIndex, TaskKey};
use crate::session::Target;

/// A task in the list.
#[derive(Clone)]
pub struct ListedTask {
    pub key: TaskKey,
    pub machine: Target,
    /// With its remote's, if it has one.
    pub name: String,
    pub info: TaskInfo,
}

impl ListedTask {
    /// What names it on a command line.
    pub fn argument(&self) -> String {
        self.machine.qualify(self.info.id)
    }
}

#[derive(Default)]
pub struct Outline {
    /// The neediest first.
    tasks: Vec<ListedTask>,
    /// The remotes that cannot be reached, by their places, each with the reason.
    pub unreachable: BTreeMap<MachineIndex, (Target, String)>,
    filter: String,
    /// Each row's index among the tasks, and its depth.
    rows: Vec<(usize, usize)>,
    selected: Option<TaskKey>,
    /// The name of a task to select as soon as it is listed, and a time before it started.
    awaited: Option<(String, Timestamp)>,
}

impl Outline {
    /// Replaces one machine's tasks.
    pub fn set_tasks(&mut self, machine: MachineIndex, target: &Target, tasks: Vec<TaskInfo>) {
        let place = self.position();
        self.unreachable.remove(&machine);
        self.tasks.retain(|task| task.key.machine != machine);
        self.tasks.extend(tasks.into_iter().map(|info| ListedTask {
            key: TaskKey { machine, task: info.id },
            machine: target.clone(),
            name: target.qualify(&info.name),
            info,
        }));
        self.tasks.sort_by(|a, b| a.info.by_need(&b.info).then(a.key.machine.cmp(&b.key.machine)));
        self.arrange(place);
    }

    pub fn forget(&mut self, machine: MachineIndex) {
        self.set_tasks(machine, &Target::Local, Vec::new());
    }

    /// Takes a remote's tasks away, as nothing is known of them now.
    pub fn set_unreachable(&mut self, machine: MachineIndex, target: &Target, reason: String) {
        self.forget(machine);
        self.unreachable.insert(machine, (target.clone(), reason));
    }

    pub fn set_filter(&mut self, filter: &str) {
        self.filter = filter.to_lowercase();
        self.arrange(None);
    }

    pub fn filter(&self) -> &str {
        &self.filter
    }

    pub fn all(&self) -> &[ListedTask] {
        &self.tasks
    }

    /// The tasks shown, each with its depth.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = (&ListedTask, usize)> {
        self.rows.iter().map(|&(index, depth)| (&self.tasks[index], depth))
    }

    pub fn selected(&self) -> Option<&ListedTask> {
        self.rows().map(|(task, _)| task).find(|task| Some(task.key) == self.selected)
    }

    pub fn position(&self) -> Option<usize> {
        self.rows().position(|(task, _)| Some(task.key) == self.selected)
    }

    pub fn select(&mut self, task: TaskKey) {
        self.selected = Some(task);
    }

    pub fn select_new(&mut self, name: String, since: Timestamp) {
        self.awaited = Some((name, since));
        self.set_filter("");
    }

    pub fn step(&mut self, by: isize) {
        self.select_row(self.position().unwrap_or(0).saturating_add_signed(by));
    }

    fn select_row(&mut self, row: usize) {
        self.selected = self.rows.get(row).or(self.rows.last()).map(|&(index, _)| self.tasks[index].key);
    }

    /// Puts children under their parents. A family is as high as its neediest member.
    fn arrange(&mut self, place: Option<usize>) {
        let matches = |ListedTask { name, info: task, .. }: &ListedTask| {
            let words = [
                name.as_str(),
                task.state.name(),
                task.question.as_deref().unwrap_or_default(),
                &task.command.join(" "),
            ]
            .join(" ");
            words.to_lowercase().contains(&self.filter)
        };
        let shown: Vec<_> = (0..self.tasks.len()).filter(|&index| matches(&self.tasks[index])).collect();
        let by_id: HashMap<_, _> = shown.iter().map(|&index| (self.tasks[index].key, index)).collect();
        let lineage = |index: usize| {
            let parent =
                |child: &ListedTask| by_id.get(&TaskKey { task: child.info.parent?, ..child.key }).copied();
            let line = std::iter::successors(Some(index), |&child| parent(&self.tasks[child]));
            line.take(shown.len()).collect::<Vec<_>>()
        };
        let mut need: Vec<_> = (0..self.tasks.len()).collect();
        for &index in shown.iter().filter(|&&index| !self.tasks[index].info.state.has_ended()) {
            lineage(index).into_iter().for_each(|ancestor| need[ancestor] = need[ancestor].min(index));
        }
        let mut paths: Vec<_> = shown
            .iter()
            .map(|&index| (lineage(index).iter().rev().map(|&a| need[a]).collect::<Vec<_>>(), index))
            .collect();
        paths.sort();
        self.rows = paths.into_iter().map(|(path, index)| (index, path.len() - 1)).collect();
        let is_awaited = |task: &&ListedTask| {
            self.awaited
                .as_ref()
                .is_some_and(|(name, since)| task.name == *name && task.info.created_at >= *since)
        };
        if let Some(task) = self.tasks.iter().find(is_awaited) {
            (self.selected, self.awaited) = (Some(task.key), None);
        }
        if self.position().is_none() {
            self.select_row(place.unwrap_or(0));
        }
    }
}
