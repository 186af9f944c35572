//! The SQLite projection: tasks, their transcripts and their checkpoints.
//!
//! Writes have one thread, and reads have those of their asker's [`Lane`], but a look-up of a few rows is made
//! on the spot. No read outlasts one page of an answer, so a slow client cannot make the write-ahead log grow.

mod blocks;
mod commit;
mod conversation;
mod events;
mod family;
mod lane;
mod news;
mod notified;
mod readers;
mod recordings;
mod removal;
mod revs;
mod schema;
mod search;
mod shares;
mod spans;
mod sql;
mod standing;
mod tasks;
#[cfg(test)]
mod tests;
mod transcript;
mod worker;

use std::path::Path;
use std::sync::Arc;
use std::thread::{self, ThreadId};
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::watch;
use tokio::time::sleep;

pub use blocks::Damaged;
use blocks::Packer;
pub use commit::{Commit, LastWord};
pub use lane::{Lane, PAGE_TIME, Pace};
use news::News;
pub use notified::Untold;
use readers::Readers;
pub use recordings::{Archivable, Moment};
use removal::{Ballast, Pages};
pub use shares::StoredShare;
pub use spans::{Circumstances, Span};
pub use sql::narrowed;
pub use standing::{LastTurn, Standing, TimeLimits};
pub use tasks::{Adoption, no_such_task};
use worker::Worker;

/// The pause before a write that must not be lost is tried again.
const RETRY: Duration = Duration::from_secs(1);

pub struct Store {
    pub news: News,
    /// Whether the last write that must not be lost failed.
    is_failing: watch::Sender<bool>,
    writer: Worker<Writer>,
    readers: Arc<Readers>,
    /// One for the thread that opened the store, which must wait for no other, and one for the rest.
    peekers: (ThreadId, [Mutex<Reader>; 2]),
    /// Held while removed tasks are erased.
    erasing: tokio::sync::Mutex<()>,
}

/// The connection that changes the database. Each of its methods is one transaction.
pub struct Writer {
    db: Connection,
    packer: Packer,
    pages: Pages,
    ballast: Ballast,
}

/// A connection that reads it. Each call to [`Store::read`] sees one moment.
pub struct Reader {
    db: Connection,
    packer: Packer,
}

impl Writer {
    fn open(path: &Path) -> Result<Self> {
        let ballast = Ballast::beside(path);
        ballast.release_if_disk_is_full();
        let db = schema::open_for_writing(path)?;
        revs::recover(&db, &medulla_os::boot_id().unwrap_or_default())?;
        ballast.fill();
        Ok(Self { db, packer: Packer::new()?, pages: Pages::open(path)?, ballast })
    }
}

impl Reader {
    fn open(path: &Path) -> Result<Self> {
        Ok(Self { db: schema::open_for_reading(path)?, packer: Packer::new()? })
    }

    fn at_one_moment<T>(&self, job: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let _moment = self.db.unchecked_transaction()?;
        job(self)
    }
}

/// Makes one change, and does not return until it would survive a power cut.
fn synced(db: &Connection, sql: &str, parameters: impl rusqlite::Params) -> rusqlite::Result<()> {
    db.pragma_update(None, "synchronous", "FULL")?;
    let outcome = db.execute(sql, parameters);
    db.pragma_update(None, "synchronous", "NORMAL")?;
    outcome.map(drop)
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let explain = |error: anyhow::Error| {
            let advice = if error.is::<schema::TooNew>() {
                ""
            } else {
                " (if it is damaged, move it aside to start afresh)"
            };
            error.context(format!("cannot open {}{advice}", path.display()))
        };
        let writer = Writer::open(path).map_err(explain)?;
        let peeker = || Reader::open(path).map(Mutex::new).map_err(explain);
        Ok(Self {
            news: News::default(),
            is_failing: watch::Sender::new(false),
            writer: Worker::start("store-writer", writer)?,
            readers: Readers::open(path).map_err(explain)?.into(),
            peekers: (thread::current().id(), [peeker()?, peeker()?]),
            erasing: ().into(),
        })
    }

    pub async fn write<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Writer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.writer.run(job).await
    }

    /// Writes to the store. While that fails the caller is held, and nothing is lost.
    pub async fn persist(&self, write: impl Fn(&mut Writer) -> Result<()> + Clone + Send + 'static) {
        loop {
            let mut outcome = self.write(write.clone()).await;
            if outcome.is_err() {
                let write = write.clone();
                outcome = self.write(move |db| db.at_a_pinch(write)).await;
            }
            let has_failed = outcome.is_err();
            self.is_failing.send_if_modified(|failing| std::mem::replace(failing, has_failed) != has_failed);
            let Err(error) = outcome else { return };
            tracing::error!("cannot write to the database: {error:#}");
            sleep(RETRY).await;
        }
    }

    /// Whether [`Self::persist`] is failing, so that readers need not wait for a commit.
    pub fn is_failing(&self) -> watch::Receiver<bool> {
        self.is_failing.subscribe()
    }

    /// Reads for the server itself.
    pub async fn read<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Reader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.read_for(Lane::Owner, job).await
    }

    /// Dropping the future skips the job, or interrupts it.
    pub async fn read_for<T: Send + 'static>(
        &self,
        lane: Lane,
        job: impl FnOnce(&Reader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.readers.clone().read(lane, job).await
    }

    /// Reads a few rows, which is quicker than asking another thread to, and waits for no long read.
    pub fn peek<T>(&self, job: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
        let (owner, peekers) = &self.peekers;
        peekers[usize::from(thread::current().id() != *owner)].lock().at_one_moment(job)
    }
}
