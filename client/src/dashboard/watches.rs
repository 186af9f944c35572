//! The rules of watching, all in one place: what is on screen is subscribed, and nothing else.

use std::collections::VecDeque;

use medulla_model::Malformed;
use medulla_model::screen::{Frame, Received, Replica, Screen};
use medulla_model::viewer::Request;

use super::machines::TaskKey;

const FPS: u16 = 30;

/// How many screens are kept of tasks that were left, so that going back shows one at once.
const CACHED: usize = 32;

#[derive(Default)]
pub struct Watches {
    watched: Vec<TaskKey>,
    /// The one shown last comes last.
    replicas: VecDeque<(TaskKey, Replica)>,
}

impl Watches {
    /// The requests that make `shown` the tasks being watched, each with its machine.
    pub fn show(&mut self, shown: Vec<TaskKey>) -> Vec<(usize, Request)> {
        let left = self
            .watched
            .iter()
            .filter(|task| !shown.contains(task))
            .map(|key| (key.machine, Request::Unsubscribe { task: key.task }));
        let mut requests: Vec<_> = left.collect();
        for &key in shown.iter().filter(|task| !self.watched.contains(task)) {
            let cached = self
                .replicas
                .iter()
                .position(|(known, _)| *known == key)
                .and_then(|at| self.replicas.remove(at));
            self.replicas.push_back(cached.unwrap_or((key, Replica::default())));
            requests.push((key.machine, Request::Subscribe { task: key.task, max_fps: FPS, resync: false }));
        }
        while self.replicas.len() > shown.len() + CACHED {
            let oldest = self.replicas.iter().position(|(task, _)| !shown.contains(task));
            self.replicas.remove(oldest.expect("there are more than are shown"));
        }
        self.watched = shown;
        requests
    }

    /// Forgets the subscriptions of a connection that has broken.
    pub fn reconnect(&mut self, machine: usize) {
        self.watched.retain(|key| key.machine != machine);
        self.replicas
            .iter_mut()
            .filter(|(key, _)| key.machine == machine)
            .for_each(|(_, replica)| replica.reconnect());
    }

    /// Takes in a frame, and gives the request that answers it. One for a task that was left is dropped.
    pub fn receive(&mut self, key: TaskKey, frame: &Frame) -> Result<Option<Request>, Malformed> {
        let task = key.task;
        let replica =
            self.replicas.iter_mut().find(|(known, _)| *known == key && self.watched.contains(&key));
        Ok(match replica.map(|(_, replica)| replica.receive(frame)).transpose()? {
            Some(Received::Applied) => Some(Request::Ack { task, seq: frame.seq }),
            Some(Received::Resync) => Some(Request::Subscribe { task, max_fps: FPS, resync: true }),
            Some(Received::Ignored) | None => None,
        })
    }

    pub fn screen(&self, key: TaskKey) -> Option<&Screen> {
        self.replicas.iter().find(|(known, _)| *known == key)?.1.screen()
    }
}

#[cfg(test)]
mod tests {
    use medulla_model::screen::Size;
    use medulla_model::task::TaskId;

    use super::*;

    #[test]
    fn only_what_is_shown_is_subscribed_and_only_its_frames_count() {
        let key = |machine, id| TaskKey { machine, task: TaskId(id) };
        let (mut watches, [a, b]) = (Watches::default(), [key(0, 1), key(1, 1)]);
        let subscribe =
            |TaskKey { machine, task }| (machine, Request::Subscribe { task, max_fps: FPS, resync: false });
        let frame = |epoch, title: &str| Frame {
            epoch,
            ..Frame::single(&Screen { title: title.into(), ..Screen::blank(Size::DEFAULT) })
        };
        assert_eq!(watches.show(vec![a]), [subscribe(a)]);
        assert_eq!(watches.show(vec![a]), []);
        assert!(watches.receive(a, &frame(1, "first")).unwrap().is_some());
        assert_eq!(watches.show(vec![b]), [(0, Request::Unsubscribe { task: a.task }), subscribe(b)]);
        assert_eq!(watches.receive(a, &frame(2, "late")), Ok(None));
        assert_eq!(watches.screen(a).unwrap().title, "first");
        assert_eq!(watches.screen(b), None);

        (3..100).for_each(|id| _ = watches.show(vec![key(0, id)]));
        assert_eq!((watches.replicas.len(), watches.screen(a)), (1 + CACHED, None));
        watches.reconnect(0);
        assert_eq!(watches.show(vec![key(0, 99)]), [subscribe(key(0, 99))]);
    }
}
