//! Reads a transcript in its own order, with each agent's messages where that agent ran.

use anyhow::Result;
use medulla_model::transcript::{Block, Kind, Part, Progress, Rev, Seq, SnapshotQuery, Stream};

use super::pager::Pager;
use crate::session::Session;

pub struct Interleaving {
    lines: Pager,
    messages: Option<Pager>,
}

impl Interleaving {
    /// Opens one stream. If that is the output, the conversation may be `woven` in.
    pub async fn open(session: &Session, query: SnapshotQuery, woven: bool) -> Result<Self> {
        let lines = Pager::open(session, query.clone(), None).await?;
        let mut messages = None;
        if woven && !lines.progress.agent_spans.is_empty() {
            let query = SnapshotQuery { stream: Stream::Conversation, ..query };
            messages = Some(Pager::open(session, query, Some(lines.rev)).await?);
        }
        Ok(Self { lines, messages })
    }

    pub fn rev(&self) -> Rev {
        self.lines.rev
    }

    pub fn progress(&self) -> &Progress {
        &self.lines.progress
    }

    pub fn has_conversation(&self) -> bool {
        self.messages.is_some()
    }

    pub async fn read(mut self, mut take: impl FnMut(Block) -> Result<()>) -> Result<()> {
        while let Some(block) = self.lines.next_if(|_| true).await? {
            let Some(messages) = &mut self.messages else {
                take(block)?;
                continue;
            };
            for (due, piece) in cut_between_agents(&block, &self.lines.progress) {
                while let Some(message) = messages.next_if(|message| message.seq < due).await? {
                    take(message)?;
                }
                take(piece)?;
            }
        }
        while let Some(messages) = &mut self.messages
            && let Some(message) = messages.next_if(|_| true).await?
        {
            take(message)?;
        }
        Ok(())
    }

    /// The last `count` lines and messages, not counting what agents drew. It was opened with the last `reach`
    /// of each stream, and gives `None` if those are too few.
    pub async fn last(self, count: u64, reach: u64) -> Result<Option<Vec<Block>>> {
        let (progress, mut blocks) = (self.progress().clone(), Vec::new());
        let (mut first_line_at, mut lines) = (None, 0);
        let take = |block: Block| {
            if block.kind == Kind::Output {
                first_line_at = first_line_at.or(block.stamps.first().map(|stamp| stamp.created_at));
                lines += whole_lines(&block);
            }
            blocks.extend(progress.without_drawing(block));
            Ok(())
        };
        self.read(take).await?;
        let unread_until = first_line_at.filter(|_| lines >= reach);
        if let Some(time) = unread_until {
            // Lines that were not read may come after the messages of agents that had left by then.
            let current =
                progress.agent_spans.iter().find(|span| span.until.is_none_or(|until| until > time));
            let first_message = current.map_or(Seq::MAX, |span| span.first_message);
            blocks.retain(|block| block.kind == Kind::Output || block.seq >= first_message);
        }
        let found: u64 = blocks.iter().map(whole_lines).sum();
        Ok((found >= count || unread_until.is_none())
            .then(|| skip_lines(blocks, found.saturating_sub(count))))
    }
}

/// A block in pieces, each with the seq up to which messages come before it.
fn cut_between_agents(block: &Block, progress: &Progress) -> Vec<(Seq, Block)> {
    let due = |part: &Part<'_>| {
        let yet_to_begin = progress.agent_spans.iter().find(|span| span.from > part.created_at);
        yet_to_begin.map_or(Seq::MAX, |span| span.first_message)
    };
    let mut pieces: Vec<(Seq, Block)> = Vec::new();
    for part in block.parts() {
        match pieces.last_mut() {
            Some((reached, piece)) if *reached >= due(&part) => piece.push(part),
            _ => pieces.push((due(&part), block.only(part))),
        }
    }
    pieces
}

fn whole_lines(block: &Block) -> u64 {
    block.count() - u64::from(block.continues)
}

fn skip_lines(blocks: Vec<Block>, mut count: u64) -> Vec<Block> {
    let trim = |block: Block| {
        let lines = whole_lines(&block);
        let rest = block.skip(count);
        count = count.saturating_sub(lines);
        rest
    };
    blocks.into_iter().filter_map(trim).collect()
}
