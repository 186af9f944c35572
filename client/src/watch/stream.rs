//! The subscription to one task's screen.

use std::time::Duration;

use anyhow::{Result, bail};
use futures_util::FutureExt;
use medulla_model::screen::{ACK_EVERY, Received, Replica};
use medulla_model::task::TaskInfo;
use medulla_model::viewer::{Reply, Request};
use tokio::time::Instant;

use crate::connection::{Connection, Patience, Target};

/// How long an ack waits for more frames to cover; and, as it wakes the server, for the terminal to show the last.
const ACK_DELAY: (Duration, Duration) = (Duration::from_millis(500), Duration::from_millis(1));

/// All that is known of the task.
pub struct Sight {
    pub machine: Target,
    pub task: TaskInfo,
    pub replica: Replica,
    pub health: Health,
}

impl Sight {
    pub fn name(&self) -> String {
        self.machine.qualify(&self.task.name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Connected,
    /// The connection is broken, so the screen may be stale.
    Lost,
    /// The task has ended, so a connection that breaks is not needed again.
    Finished,
}

pub struct Stream {
    pub connection: Connection,
    pub sight: Sight,
    max_fps: u16,
    /// The last frame applied, and when to say so.
    unacknowledged: Option<(u64, Instant)>,
    is_closed: bool,
}

impl Stream {
    pub async fn open(mut connection: Connection, task: TaskInfo, max_fps: u16) -> Self {
        connection.set_patience(Patience::Endless);
        let sight = Sight {
            machine: connection.target.clone(),
            task,
            replica: Replica::default(),
            health: Health::Connected,
        };
        let mut stream = Self { connection, sight, max_fps, unacknowledged: None, is_closed: false };
        stream.subscribe(false).await;
        stream
    }

    /// Whether replies can come. Even after the task's end, the share's may.
    pub fn is_listening(&self) -> bool {
        !self.is_closed
    }

    /// Starts again on a connection that has been made anew.
    pub async fn resume(&mut self) {
        (self.sight.health, self.unacknowledged) = (Health::Connected, None);
        self.sight.replica.reconnect();
        self.subscribe(false).await;
    }

    /// Takes in a reply and all that are waiting behind it, so that only the newest screen is drawn.
    pub async fn take_in(&mut self, first: Result<Option<Reply>>) -> Result<()> {
        let mut next = Some(first);
        while let Some(reply) = next {
            let sight = &mut self.sight;
            match reply? {
                Some(Reply::Frame(task, frame)) if task == sight.task.id => {
                    match sight.replica.receive(&frame)? {
                        Received::Applied => {
                            let is_wanted = frame.seq.is_multiple_of(ACK_EVERY);
                            let due = Instant::now() + if is_wanted { ACK_DELAY.1 } else { ACK_DELAY.0 };
                            self.unacknowledged = Some((
                                frame.seq,
                                self.unacknowledged.map_or(due, |(_, earlier)| due.min(earlier)),
                            ));
                        }
                        Received::Resync => self.subscribe(true).await,
                        Received::Ignored => {}
                    }
                }
                Some(Reply::Status(task)) if task.id == sight.task.id => {
                    sight.health = if task.state.has_ended() { Health::Finished } else { Health::Connected };
                    sight.task = task;
                }
                Some(Reply::Closed(_, refusal)) => bail!(refusal),
                Some(_) => {}
                None if sight.health == Health::Finished => self.is_closed = true,
                None => sight.health = Health::Lost,
            }
            next = (self.sight.health == Health::Connected)
                .then(|| self.connection.recv().now_or_never())
                .flatten();
        }
        Ok(())
    }

    pub fn ack_due(&self) -> Option<Instant> {
        self.unacknowledged.map(|(_, due)| due)
    }

    /// Lets more frames come. Done after drawing, so that it reports a true pace.
    pub async fn acknowledge(&mut self) {
        if let Some((seq, _)) = self.unacknowledged.take() {
            self.connection.send(Request::Ack { task: self.sight.task.id, seq }).await;
        }
    }

    async fn subscribe(&mut self, resync: bool) {
        self.connection
            .send(Request::Subscribe { task: self.sight.task.id, max_fps: self.max_fps, resync })
            .await;
    }
}
