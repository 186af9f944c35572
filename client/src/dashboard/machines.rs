//! The dashboard's connections. Each machine has a task of its own, so none waits for another.

use std::convert::Infallible;

use anyhow::{Error, Result};
use medulla_model::screen::Frame;
use medulla_model::task::{TaskId, TaskInfo};
use medulla_model::viewer::{Query, Reply, Request};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use crate::connection::{Connection, Target, unpack};
use crate::fleet::Dialler;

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
}

pub struct Machines {
    requests: Vec<UnboundedSender<Request>>,
    news: UnboundedReceiver<(usize, News)>,
    _lines: JoinSet<()>,
}

impl Machines {
    pub fn connect(targets: &[Target]) -> Self {
        let (mut requests, mut lines, (reports, news)) =
            (Vec::new(), JoinSet::new(), mpsc::unbounded_channel());
        for (machine, target) in targets.iter().enumerate() {
            let (sender, outbox) = mpsc::unbounded_channel();
            lines.spawn(Line { machine, outbox, reports: reports.clone() }.keep_open(target.clone()));
            requests.push(sender);
        }
        Self { requests, news, _lines: lines }
    }

    pub fn send(&self, machine: usize, request: Request) {
        self.requests[machine].send(request).ok();
    }

    /// Cancel safe.
    pub async fn next(&mut self) -> Option<(usize, News)> {
        self.news.recv().await
    }
}

struct Line {
    machine: usize,
    outbox: UnboundedReceiver<Request>,
    reports: UnboundedSender<(usize, News)>,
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
