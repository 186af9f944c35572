//! Tells those who follow the store that there is more to read.

use tokio::sync::futures::Notified;
use tokio::sync::{Notify, watch};

#[derive(Default)]
pub struct News {
    /// A transcript has been committed, or has new lines to commit.
    pub transcripts: Topic,
    /// An event has been stored.
    pub events: Topic,
    /// A task has come, gone or changed state.
    pub roster: RosterTopic,
}

impl News {
    pub fn announce_all(&self) {
        self.transcripts.announce();
        self.events.announce();
        self.roster.announce();
    }
}

#[derive(Default)]
pub struct Topic(Notify);

impl Topic {
    pub fn announce(&self) {
        self.0.notify_waiters();
    }

    /// The first announcement after this call. Call it before reading, and await it afterwards.
    pub fn next(&self) -> Notified<'_> {
        self.0.notified()
    }
}

#[derive(Default)]
pub struct RosterTopic(watch::Sender<()>);

impl RosterTopic {
    pub fn announce(&self) {
        self.0.send_replace(());
    }

    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.0.subscribe()
    }
}
