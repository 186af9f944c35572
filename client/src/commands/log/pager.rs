//! Reads one stream of a transcript in its own order, as it stood at one moment.

use std::collections::VecDeque;

use anyhow::Result;
use medulla_model::transcript::{Block, Progress, Rev, SealedQuery, SnapshotQuery};
use medulla_model::viewer::Query;

use crate::connection::{Connection, unpack};

pub struct Pager {
    /// The moment.
    pub rev: Rev,
    pub progress: Progress,
    on_screen: VecDeque<Block>,
    sealed: VecDeque<Block>,
    next_page: Option<SealedQuery>,
    /// Whether that has been asked for, so that the server unpacks it while this one is printed.
    has_asked: bool,
}

impl Pager {
    /// Opens it as it is now, or as it was `at` an earlier rev. That suits only a stream with no screen.
    pub async fn open(connection: &mut Connection, query: SnapshotQuery, at: Option<Rev>) -> Result<Self> {
        let snapshot = unpack!(connection.ask(Query::Snapshot(query)).await?, Snapshot);
        let rev = at.unwrap_or(snapshot.sealed.until);
        let next_page = Some(SealedQuery { until: rev, ..snapshot.sealed });
        Ok(Self {
            rev,
            progress: snapshot.progress,
            on_screen: snapshot.on_screen.into(),
            sealed: VecDeque::new(),
            next_page,
            has_asked: false,
        })
    }

    /// The next block, if it is `wanted`.
    pub async fn next_if(
        &mut self,
        connection: &mut Connection,
        wanted: impl Fn(&Block) -> bool,
    ) -> Result<Option<Block>> {
        while self.sealed.is_empty()
            && let Some(query) = self.next_page.take()
        {
            let answer = match std::mem::take(&mut self.has_asked) {
                true => connection.standing_answer().await?,
                false => connection.ask(Query::Sealed(query.clone())).await?,
            };
            let page = unpack!(answer, Sealed);
            (self.sealed, self.next_page) =
                (page.blocks.into(), page.next.map(|from| SealedQuery { from, ..query }));
            if let Some(next) = &self.next_page {
                self.has_asked = connection.stand(Query::Sealed(next.clone())).await;
            }
        }
        let sealed_seq = self.sealed.front().map_or(u64::MAX, |block| block.seq);
        // A line that was on screen and has not changed is in both.
        self.on_screen.pop_front_if(|line| line.seq == sealed_seq);
        let is_on_screen = self.on_screen.front().is_some_and(|line| line.seq < sealed_seq);
        Ok(if is_on_screen { &mut self.on_screen } else { &mut self.sealed }
            .pop_front_if(|block| wanted(block)))
    }
}
