//! Reads one stream of a transcript in its own order, as it stood at one moment.

use std::collections::VecDeque;

use anyhow::Result;
use medulla_model::transcript::{Block, Progress, Rev, SealedQuery, SnapshotQuery};

use crate::session::{PendingCall, Session};

pub struct Pager {
    /// The moment.
    pub rev: Rev,
    pub progress: Progress,
    on_screen: VecDeque<Block>,
    sealed: VecDeque<Block>,
    session: Session,
    query: SealedQuery,
    /// It is asked for at once, so that the server unpacks it while this one is printed.
    next_page: Option<PendingCall<SealedQuery>>,
}

impl Pager {
    /// Opens it as it is now, or as it was `at` an earlier rev. That suits only a stream with no screen.
    pub async fn open(session: &Session, query: SnapshotQuery, at: Option<Rev>) -> Result<Self> {
        let snapshot = session.call(query).await?;
        let rev = at.unwrap_or(snapshot.sealed.until);
        let query = SealedQuery { until: rev, ..snapshot.sealed };
        Ok(Self {
            rev,
            progress: snapshot.progress,
            on_screen: snapshot.on_screen.into(),
            sealed: VecDeque::new(),
            session: session.clone(),
            next_page: Some(session.call(query.clone())),
            query,
        })
    }

    /// The next block, if it is `wanted`.
    pub async fn next_if(&mut self, wanted: impl Fn(&Block) -> bool) -> Result<Option<Block>> {
        while self.sealed.is_empty()
            && let Some(asked) = self.next_page.take()
        {
            let page = asked.await?;
            self.sealed = page.blocks.into();
            if let Some(from) = page.next {
                self.next_page = Some(self.session.call_ahead(SealedQuery { from, ..self.query }).await);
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
