//! The stretch of one stream that is held in memory: a snapshot, pages around it, and deltas by rev.

use std::collections::BTreeMap;

use anyhow::Result;
use medulla_model::task::TaskId;
use medulla_model::transcript::{
    Block, Changes, ChangesQuery, Follow, Kind, Progress, Rev, SealedQuery, Seq, SnapshotQuery, Stream,
};

use crate::session::{PendingCall, Session};

/// How many seqs are fetched at a time.
const STRIDE: Seq = 600;

/// How many parts are kept on each side of the view.
const KEPT: usize = 2000;

pub struct Window {
    pub session: Session,
    pub task: TaskId,
    pub stream: Stream,
    /// Each part as a block of its own.
    pub parts: BTreeMap<Seq, Block>,
    /// It has every part from `start` to before `end`, or without an end, to the newest.
    start: Seq,
    end: Option<Seq>,
    cursor: Rev,
    is_live: bool,
    next_changes: Option<PendingCall<ChangesQuery>>,
}

impl Window {
    /// Opens the conversation if that is what the task has last had, and otherwise the output.
    pub async fn open(session: Session, task: TaskId) -> Result<Self> {
        let stream = Stream::Output;
        let mut window = Self {
            session,
            task,
            stream,
            parts: BTreeMap::new(),
            start: 0,
            end: None,
            cursor: 0,
            is_live: true,
            next_changes: None,
        };
        let progress = window.load_tail().await?;
        let is_agent = progress
            .agent_spans
            .last()
            .is_some_and(|span| span.until.is_none() || progress.writing.is_none());
        if is_agent {
            window.stream = Stream::Conversation;
            window.load_tail().await?;
        }
        Ok(window)
    }

    pub fn has_tail(&self) -> bool {
        self.end.is_none()
    }

    pub async fn load_tail(&mut self) -> Result<Progress> {
        // Seqs are used to page back, as one line can be longer than all that should be held.
        let (progress, after_last) = self.refresh().await?;
        self.parts.clear();
        (self.start, self.end) = (after_last, Some(after_last));
        self.load_after(after_last, 1).await?;
        self.load_before(Seq::MAX, STRIDE as usize / 2).await?;
        Ok(progress)
    }

    /// Starts over, around `seq`.
    pub async fn load_around(&mut self, seq: Seq) -> Result<()> {
        self.parts.clear();
        (self.start, self.end) = (seq, Some(seq));
        self.load_after(seq, 1).await
    }

    /// Makes sure of `count` parts before `seq`, or of all that there are.
    pub async fn load_before(&mut self, seq: Seq, count: usize) -> Result<()> {
        let mut stride = STRIDE;
        while self.start > 0 && self.parts.range(..seq).nth(count).is_none() {
            let (from, before) = (self.start.saturating_sub(stride), self.start);
            let mut next = Some(from);
            while let Some(from) = next {
                next = self.fetch(from, Some(before)).await?;
            }
            (self.start, stride) = (from, stride * 2);
        }
        Ok(())
    }

    /// Makes sure of `count` parts after `seq`, or of all that there are.
    pub async fn load_after(&mut self, seq: Seq, count: usize) -> Result<()> {
        while let Some(end) = self.end.filter(|_| self.parts.range(seq..).nth(count).is_none()) {
            let (_, after_last) = self.refresh().await?;
            let before = Some(end + STRIDE).filter(|&before| before < after_last);
            self.end = self.fetch(end, before).await?.or(before);
        }
        Ok(())
    }

    /// Lets go of what is far from the parts between `first` and `last`.
    pub fn trim_around(&mut self, first: Seq, last: Seq) {
        if let Some((&start, _)) = self.parts.range(..first).rev().nth(KEPT) {
            (self.parts, self.start) = (self.parts.split_off(&start), start);
        }
        if let Some((&end, _)) = self.parts.range(last..).nth(KEPT) {
            self.cut_at(end);
        }
    }

    /// Waits for the next changes, if they could concern it, and takes them in. Cancel safe.
    pub async fn follow(&mut self) -> Result<()> {
        if self.next_changes.is_none() && self.is_live && self.has_tail() {
            self.next_changes = Some(self.session.call(ChangesQuery {
                task: Some(self.task),
                since: self.cursor,
                stream: None,
                last: None,
                follow: Some(Follow::default()),
            }));
        }
        let Some(asked) = &mut self.next_changes else { return std::future::pending().await };
        let changes = asked.await;
        self.next_changes = None;
        self.apply(changes?);
        Ok(())
    }

    /// Takes in changes. If they are too many to keep up with, it lets go of the tail instead.
    fn apply(&mut self, changes: Changes) {
        self.is_live =
            changes.tasks.iter().any(|task| task.writing.is_some()) || changes.through < changes.head;
        let ours = |block: &&Block| match block.kind {
            Kind::Output | Kind::Retracted | Kind::Removed => self.stream == Stream::Output,
            Kind::Message => self.stream == Stream::Conversation,
            Kind::Unknown => false,
        };
        let fresh: Vec<_> = changes
            .blocks
            .iter()
            .filter(ours)
            .flat_map(|block| block.filter(|part| part.rev > self.cursor))
            .collect();
        for block in &fresh {
            let replaced = block.id..block.id + block.count();
            self.parts.retain(|_, part| part.message.is_some() || !replaced.contains(&part.id));
        }
        fresh.iter().filter(|block| block.kind.has_text()).for_each(|block| self.insert(block));
        self.cursor = self.cursor.max(changes.through);
        if self.cursor < changes.head && self.has_tail() {
            self.cut_at(self.parts.last_key_value().map_or(self.start, |(&seq, _)| seq));
        }
    }

    fn cut_at(&mut self, end: Seq) {
        self.parts.split_off(&end);
        self.end = Some(end);
    }

    /// Moves the cursor to now, and gives the seq after the stream's last.
    async fn refresh(&mut self) -> Result<(Progress, Seq)> {
        let query = SnapshotQuery { task: self.task, stream: self.stream, since: 0, last: Some(0) };
        let snapshot = self.session.call(query).await?;
        self.cursor = snapshot.sealed.until;
        Ok((snapshot.progress, snapshot.sealed.from))
    }

    /// Fetches a page, and says where the next one starts.
    async fn fetch(&mut self, from: Seq, before: Option<Seq>) -> Result<Option<Seq>> {
        // Whatever is newer than the cursor will come again as a change, which does no harm.
        let query =
            SealedQuery { task: self.task, stream: self.stream, from, before, since: 0, until: Rev::MAX };
        let page = self.session.call(query).await?;
        for block in &page.blocks {
            let parts = block.parts().filter(|part| before.is_none_or(|before| part.seq < before));
            self.parts.extend(parts.map(|part| (part.seq, block.only(part))));
        }
        Ok(page.next.filter(|&next| before.is_none_or(|before| next < before)))
    }

    fn insert(&mut self, block: &Block) {
        let parts =
            block.parts().filter(|part| part.seq >= self.start && self.end.is_none_or(|end| part.seq < end));
        self.parts.extend(parts.map(|part| (part.seq, block.only(part))));
    }
}
