//! The dashboard's machines: a session with each, and a task that follows its list.

use std::convert::Infallible;

use anyhow::{Error, Result};
use medulla_model::protocol::calls::RosterQuery;
use medulla_model::task::{TaskId, TaskInfo};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::{Interval, interval, sleep};
use tokio_util::task::AbortOnDropHandle;

use crate::fleet::{ROLL_CALL, Roll};
use crate::session::{Health, Patience, Session, Target};

/// A machine's place among them, where this one comes first. It is never given to another.
pub type MachineIndex = usize;

/// A task on one of the machines. Another machine may claim the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TaskKey {
    pub machine: MachineIndex,
    pub task: TaskId,
}

pub enum MachineNews {
    Tasks(Vec<TaskInfo>),
    /// Words on this machine's server while it does not answer, and none once it does.
    Silence(Option<String>),
    /// A remote is being tried again.
    Failed(Error),
    /// It is a remote no more.
    Removed,
}

pub struct Machines {
    /// A remote that is removed leaves its place empty.
    all: Vec<Option<Machine>>,
    remotes: Roll<MachineIndex>,
    roll_call: Interval,
    newsroom: UnboundedSender<(MachineIndex, MachineNews)>,
    news: UnboundedReceiver<(MachineIndex, MachineNews)>,
}

struct Machine {
    session: Session,
    _following: AbortOnDropHandle<Infallible>,
}

impl Machines {
    pub fn connect() -> Self {
        let (newsroom, news) = mpsc::unbounded_channel();
        let local = Machine::follow(0, Session::open(Target::Local, Patience::Watching), newsroom.clone());
        Self { all: vec![Some(local)], remotes: Roll::new(), roll_call: interval(ROLL_CALL), newsroom, news }
    }

    pub fn session(&self, machine: MachineIndex) -> Option<&Session> {
        self.all[machine].as_ref().map(|machine| &machine.session)
    }

    /// Cancel safe.
    pub async fn next(&mut self) -> (MachineIndex, MachineNews) {
        loop {
            tokio::select! {
                Some(news) = self.news.recv() => return news,
                _ = self.roll_call.tick() => {}
            }
            if let Err(error) = self.call_the_roll() {
                return (0, MachineNews::Failed(error));
            }
        }
    }

    fn call_the_roll(&mut self) -> Result<()> {
        let add = |target| {
            let index = self.all.len();
            let session = Session::open(target, Patience::Persistent);
            self.all.push(Some(Machine::follow(index, session, self.newsroom.clone())));
            index
        };
        for removed in self.remotes.update(add)? {
            self.all[removed] = None;
            self.newsroom.send((removed, MachineNews::Removed)).ok();
        }
        Ok(())
    }
}

impl Machine {
    fn follow(
        index: MachineIndex,
        session: Session,
        newsroom: UnboundedSender<(MachineIndex, MachineNews)>,
    ) -> Self {
        let tell = move |news| drop(newsroom.send((index, news)));
        Self { _following: AbortOnDropHandle::new(tokio::spawn(follow(session.clone(), tell))), session }
    }
}

async fn follow(session: Session, tell: impl Fn(MachineNews)) -> Infallible {
    let mut health = session.health();
    loop {
        // The list of a machine that was away has been taken down, so it is asked for anew.
        let away = async {
            while health.changed().await.is_ok() {
                match health.borrow_and_update().clone() {
                    Health::Away(reason) => return tell(MachineNews::Failed(Error::msg(reason))),
                    Health::Silent(silence) => tell(MachineNews::Silence(Some(silence))),
                    _ if session.target().is_local() => tell(MachineNews::Silence(None)),
                    _ => {}
                }
            }
            std::future::pending().await
        };
        tokio::select! {
            () = away => {}
            Err(error) = follow_roster(&session, &tell) => {
                tell(MachineNews::Failed(error));
                sleep(ROLL_CALL).await;
            }
        }
    }
}

/// The server answers when the list has changed. It is not asked more often than could be drawn.
async fn follow_roster(session: &Session, tell: impl Fn(MachineNews)) -> Result<Infallible> {
    let mut seen = None;
    loop {
        let roster = session.call(RosterQuery { seen }).await?;
        seen = Some(roster.version);
        tell(MachineNews::Tasks(roster.tasks));
        sleep(super::FRAME).await;
    }
}
