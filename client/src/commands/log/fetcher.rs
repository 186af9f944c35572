//! Fetches what `log` was asked for, and hands it to the printer.

use anyhow::Result;
use medulla_model::task::TaskId;
use medulla_model::transcript::{Block, ChangesQuery, Follow, Rev, SnapshotQuery, Stream};

use super::interleaving::Interleaving;
use super::printer::Printer;
use crate::session::Session;

pub struct Fetcher {
    session: Session,
    task: Option<TaskId>,
    stream: Option<Stream>,
    /// Every change up to this has gone to the printer.
    pub cursor: Rev,
    /// The newest rev that is known of.
    pub head: Rev,
    pub printer: Printer,
}

impl Fetcher {
    pub fn new(
        session: Session,
        task: Option<TaskId>,
        stream: Option<Stream>,
        since: Rev,
        printer: Printer,
    ) -> Self {
        Self { session, task, stream, cursor: since, head: 0, printer }
    }

    /// Reads one transcript in its own order.
    pub async fn snapshot(&mut self, task: TaskId, last: Option<u64>) -> Result<()> {
        let mut query =
            SnapshotQuery { task, stream: self.stream.unwrap_or(Stream::Output), since: self.cursor, last };
        let blocks = loop {
            let interleaving =
                Interleaving::open(&self.session, query.clone(), self.stream.is_none()).await?;
            self.printer.learn(vec![interleaving.progress().clone()]);
            (self.cursor, self.head) = (query.since.max(interleaving.rev()), interleaving.rev());
            let Some((count, reach)) = last.zip(query.last).filter(|_| interleaving.has_conversation())
            else {
                return interleaving.read(|block| Ok(self.printer.print(vec![block])?)).await;
            };
            match interleaving.last(count, reach).await? {
                Some(blocks) => break blocks,
                None => query.last = Some(reach.saturating_mul(8)),
            }
        };
        Ok(self.printer.print(blocks)?)
    }

    /// Reads changes in rev order, up to the newest that there was at the start.
    pub async fn catch_up(&mut self, mut last: Option<u64>, is_delta: bool) -> Result<()> {
        let mut start = None;
        while start.is_none_or(|start| self.cursor < start) {
            let mut blocks = self.changes(last.take(), None).await?.0;
            let start = *start.get_or_insert(self.head);
            // A first reading needs no word of what was gone before it began.
            blocks.retain(|block| is_delta || block.kind.has_text() || block.rev > start);
            self.printer.print(blocks)?;
        }
        Ok(())
    }

    pub async fn follow(&mut self) -> Result<()> {
        loop {
            self.printer.pause()?;
            let (blocks, has_ended) =
                self.changes(None, Some(Follow { holding: self.printer.holding() })).await?;
            self.printer.print(blocks)?;
            if self.cursor >= self.head {
                self.printer.release_settled()?;
                if has_ended {
                    return Ok(());
                }
            }
        }
    }

    /// The next page of changes, and whether the one task being read has ended.
    async fn changes(&mut self, last: Option<u64>, follow: Option<Follow>) -> Result<(Vec<Block>, bool)> {
        let query = ChangesQuery { task: self.task, since: self.cursor, stream: self.stream, last, follow };
        let changes = self.session.call(query).await?;
        let has_ended = self.task.is_some() && changes.tasks.iter().all(|known| known.writing.is_none());
        self.printer.learn(changes.tasks);
        (self.cursor, self.head) = (changes.through, changes.head);
        Ok((changes.blocks, has_ended))
    }
}
