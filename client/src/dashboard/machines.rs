//! The dashboard's connections. Each machine has a task of its own, so none waits for another.

use std::convert::Infallible;

use anyhow::{Error, Result};
use medulla_model::screen::Frame;
use medulla_model::task::{TaskId, TaskInfo};
use medulla_model::viewer::{Query, Reply, Request};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::AbortHandle;
use tokio::time::{Instant, Interval, interval, sleep_until};

use crate::connection::{Connection, Target, unpack};
use crate::fleet::{Dialler, ROLL_CALL, Roll};

/// A task on one of the machines. Another machine may claim the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TaskKey {
    /// The machine's place among them, where this one comes first.
    pub machine: usize,
    pub task: TaskId,
}

pub enum News {
    /// There is a new connection, which has no subscriptions.
    Connected,
    Tasks(Vec<TaskInfo>),
    Frame(TaskId, Frame),
    /// It is being tried again.
    Failed(Error),
    /// It is a remote no more.
    Removed,
}

/// News, with the place of the machine that it is from.
type Report = (usize, News);

pub struct Machines {
    /// A remote that is removed leaves its place empty.
    places: Vec<Option<Place>>,
    remotes: Roll<usize>,
    removed: Vec<usize>,
    roll_call: Interval,
    news: (UnboundedSender<Report>, UnboundedReceiver<Report>),
}

struct Place {
    target: Target,
    requests: UnboundedSender<Request>,
    line: AbortHandle,
}

impl Machines {
    pub fn connect() -> Self {
        let news = mpsc::unbounded_channel();
        let places = vec![Some(Place::open(0, Target::Local, &news.0))];
        Self { places, remotes: Roll::new(), removed: Vec::new(), roll_call: interval(ROLL_CALL), news }
    }

    pub fn target(&self, machine: usize) -> Option<&Target> {
        self.places[machine].as_ref().map(|place| &place.target)
    }

    pub fn send(&self, machine: usize, request: Request) {
        self.places[machine].iter().for_each(|place| _ = place.requests.send(request.clone()));
    }

    /// Cancel safe.
    pub async fn next(&mut self) -> (usize, News) {
        loop {
            if let Some(machine) = self.removed.pop() {
                self.places[machine].take().inspect(|place| place.line.abort());
                return (machine, News::Removed);
            }
            tokio::select! {
                Some(news) = self.news.1.recv() => return news,
                _ = self.roll_call.tick() => {}
            }
            let open = |target| {
                self.places.push(Some(Place::open(self.places.len(), target, &self.news.0)));
                self.places.len() - 1
            };
            match self.remotes.update(open) {
                Ok(removed) => self.removed = removed,
                Err(error) => return (0, News::Failed(error)),
            }
        }
    }
}

impl Place {
    fn open(machine: usize, target: Target, reports: &UnboundedSender<Report>) -> Self {
        let (requests, outbox) = mpsc::unbounded_channel();
        let line = tokio::spawn(Line { machine, outbox, reports: reports.clone() }.keep_open(target.clone()));
        Self { target, requests, line: line.abort_handle() }
    }
}

struct Line {
    machine: usize,
    outbox: UnboundedReceiver<Request>,
    reports: UnboundedSender<Report>,
}

impl Line {
    async fn keep_open(mut self, target: Target) {
        let mut dialler = Dialler::new(target);
        loop {
            let Err(error) = async { self.carry(dialler.next().await?).await }.await;
            self.report(News::Failed(error));
        }
    }

    async fn carry(&mut self, mut connection: Connection) -> Result<Infallible> {
        loop {
            while self.outbox.try_recv().is_ok() {}
            self.report(News::Connected);
            connection.send(Request::Call(0, Query::Roster(None))).await;
            // The server answers when the list has changed. It is not asked more often than could be drawn.
            let mut next_roster: Option<(u32, Instant)> = None;
            loop {
                let due = next_roster.map_or_else(Instant::now, |(_, due)| due);
                tokio::select! {
                    Some(request) = self.outbox.recv() => connection.send(request).await,
                    () = sleep_until(due), if next_roster.is_some() => {
                        let seen = next_roster.take().map(|(version, _)| version);
                        connection.send(Request::Call(0, Query::Roster(seen))).await;
                    }
                    reply = connection.recv() => match reply? {
                        Some(Reply::Frame(task, frame)) => self.report(News::Frame(task, frame)),
                        Some(Reply::Answer(_, answer)) => {
                            let roster = unpack!(answer?, Roster);
                            next_roster = Some((roster.version, Instant::now() + super::FRAME));
                            self.report(News::Tasks(roster.tasks));
                        }
                        Some(_) => {}
                        None => break,
                    },
                }
            }
            connection.reconnect().await?;
        }
    }

    fn report(&self, news: News) {
        self.reports.send((self.machine, news)).ok();
    }
}
