//! Fetches what `log` was asked for, and hands it to the printer.

use anyhow::Result;
use medulla_model::task::TaskId;
use medulla_model::transcript::{Block, ChangesQuery, Follow, Kind, Rev, Seq, SnapshotQuery, Stream};
use medulla_model::viewer::Query;

use super::pager::Pager;
use super::printer::Printer;
use crate::connection::{Connection, Patience, unpack};

pub struct Reader {
    connection: Connection,
    task: Option<TaskId>,
    stream: Option<Stream>,
    /// Every change up to this has gone to the printer.
    pub cursor: Rev,
    /// The newest rev that is known of.
    pub head: Rev,
    pub printer: Printer,
}

impl Reader {
    pub fn new(
        connection: Connection,
        task: Option<TaskId>,
        stream: Option<Stream>,
        since: Rev,
        printer: Printer,
    ) -> Self {
        Self { connection, task, stream, cursor: since, head: 0, printer }
    }

    /// Reads one transcript in its own order, with each agent's messages where that agent ran.
    pub async fn snapshot(&mut self, task: TaskId, last: Option<u64>) -> Result<()> {
        let query =
            SnapshotQuery { task, stream: self.stream.unwrap_or(Stream::Output), since: self.cursor, last };
        let mut lines = Pager::open(&mut self.connection, query.clone(), None).await?;
        self.printer.learn(vec![lines.progress.clone()]);
        let spans = if self.stream.is_none() { lines.progress.agent_spans.clone() } else { Vec::new() };
        let conversation = SnapshotQuery { stream: Stream::Conversation, ..query };
        match spans.last() {
            None => self.print_from(&mut lines, Seq::MAX).await?,
            Some(span) if last.is_some() && span.until.is_some() => return self.catch_up(last, false).await,
            Some(_) => {
                let mut messages = Pager::open(&mut self.connection, conversation, Some(lines.rev)).await?;
                while last.is_none()
                    && let Some(block) = lines.next_if(&mut self.connection, |_| true).await?
                {
                    for part in block.parts() {
                        let yet_to_begin = spans.iter().find(|span| span.from > part.created_at);
                        self.print_from(
                            &mut messages,
                            yet_to_begin.map_or(Seq::MAX, |span| span.first_message),
                        )
                        .await?;
                        self.printer.print(vec![block.only(part)])?;
                    }
                }
                self.print_from(&mut messages, Seq::MAX).await?;
            }
        }
        (self.cursor, self.head) = (self.cursor.max(lines.rev), lines.rev);
        Ok(())
    }

    /// Reads changes in rev order, up to the newest that there was at the start.
    pub async fn catch_up(&mut self, mut last: Option<u64>, is_delta: bool) -> Result<()> {
        let mut start = None;
        while start.is_none_or(|start| self.cursor < start) {
            let mut blocks = self.changes(last.take(), None).await?.0;
            let start = *start.get_or_insert(self.head);
            // A first reading needs no word of what was gone before it began.
            blocks.retain(|block| {
                is_delta || matches!(block.kind, Kind::Output | Kind::Message) || block.rev > start
            });
            self.printer.print(blocks)?;
        }
        Ok(())
    }

    pub async fn follow(&mut self) -> Result<()> {
        self.connection.set_patience(Patience::Endless);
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
        let changes = unpack!(self.connection.ask(Query::Changes(query)).await?, Changes);
        let has_ended = self.task.is_some() && changes.tasks.iter().all(|known| known.writing.is_none());
        self.printer.learn(changes.tasks);
        (self.cursor, self.head) = (changes.through, changes.head);
        Ok((changes.blocks, has_ended))
    }

    async fn print_from(&mut self, pager: &mut Pager, before: Seq) -> Result<()> {
        while let Some(block) = pager.next_if(&mut self.connection, |block| block.seq < before).await? {
            self.printer.print(vec![block])?;
        }
        Ok(())
    }
}
