//! Searches transcripts by scanning them, on several cores. There is no index for ingest to keep up.

mod candidates;
mod matcher;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use medulla_model::share::Scope;
use medulla_model::transcript::{Block, Course, Found, MAX_CONTEXT, Place, SearchQuery, Seq};

use super::readers::Readers;
use super::{Lane, PAGE_TIME, Pace, Reader, Store};
use crate::emulator::BLOCK_BYTES;
use candidates::{Candidate, PAGE_BLOCKS};
use matcher::Matcher;

/// A page ends once it weighs this much, counting each block as its text and a little more.
const PAGE_BYTES: usize = 2 << 20;
const BLOCK_WEIGHT: usize = 64;

/// Fewer blocks than this are not worth a thread.
const BLOCKS_PER_THREAD: usize = 64;

/// So many small blocks are read in one transaction.
const BLOCKS_PER_READ: usize = 32;

/// Compiling cannot be interrupted, and can take a millisecond for each byte.
const MAX_GUEST_EXPRESSION_BYTES: usize = 1024;

impl Store {
    /// One page of a search. Dropping the future ends the work.
    pub async fn search(&self, lane: Lane, scope: Scope, query: SearchQuery) -> Result<Found> {
        let is_long = query.pattern.is_regex && query.pattern.text.len() > MAX_GUEST_EXPRESSION_BYTES;
        ensure!(
            lane == Lane::Owner || !is_long,
            "through a link, a regular expression may have at most {MAX_GUEST_EXPRESSION_BYTES} bytes"
        );
        let _place = lane.admit().await;
        lane.scan(search(self.readers.clone(), lane, scope, query)).await
    }
}

async fn search(readers: Arc<Readers>, lane: Lane, scope: Scope, query: SearchQuery) -> Result<Found> {
    let matcher = Matcher::new(&query.pattern)?;
    let candidates = readers.read_here(lane, |db| db.candidates(&scope, &query)).await?;
    let threads = candidates.len().div_ceil(BLOCKS_PER_THREAD).min(lane.threads());
    let page = Arc::new(Page {
        readers,
        lane,
        query,
        candidates,
        began: Instant::now(),
        taken: AtomicUsize::new(0),
        weight: AtomicUsize::new(0),
    });
    let shares = try_join_all((0..threads).map(|_| lane.scan(page.clone().scan(matcher.clone())))).await?;
    let mut scanned: Vec<_> = shares.into_iter().flatten().collect();
    scanned.sort_by_key(|(index, _)| *index);
    // What lies beyond a candidate that a thread left unscanned is for the next page.
    let unbroken = scanned.into_iter().enumerate().take_while(|(place, (index, _))| place == index);
    let scanned = unbroken.map(|(_, (_, blocks))| blocks).collect();
    page.readers.read_here(lane, |db| page.assemble(db, scanned)).await
}

/// What the threads that scan one page share.
struct Page {
    readers: Arc<Readers>,
    lane: Lane,
    query: SearchQuery,
    candidates: Vec<Candidate>,
    began: Instant,
    /// How many of the candidates threads have taken.
    taken: AtomicUsize,
    /// The weight of all that they have found.
    weight: AtomicUsize,
}

/// Blocks, with the index of the candidate that they come from.
type Portion = Vec<(usize, Vec<Block>)>;

impl Page {
    /// One thread's work: what is found in each candidate that it takes.
    async fn scan(self: Arc<Self>, mut matcher: Matcher) -> Result<Portion> {
        let enough = if let Course::All(_) = self.query.course { PAGE_BYTES } else { 1 };
        let mut pace = Pace::start();
        let mut share = Vec::new();
        let mut own_weight = 0;
        while self.weight.load(Ordering::Relaxed) < enough {
            let taken = self.readers.read_here(self.lane, |db| self.take(db)).await?;
            if taken.is_empty() {
                break;
            }
            for (index, blocks) in taken {
                let found = self.find_in(&self.candidates[index], blocks, &mut matcher, &mut pace).await?;
                let weight: usize = found.iter().map(|block| block.text.len() + BLOCK_WEIGHT).sum();
                share.push((index, found));
                self.weight.fetch_add(weight, Ordering::Relaxed);
                own_weight += weight;
                if own_weight >= enough || self.began.elapsed() >= PAGE_TIME {
                    return Ok(share);
                }
            }
        }
        Ok(share)
    }

    /// Reads the next candidates: a large one, or several small ones.
    fn take(&self, db: &Reader) -> Result<Portion> {
        let mut taken = Vec::new();
        let mut bytes = 0;
        while bytes < BLOCK_BYTES && taken.len() < BLOCKS_PER_READ {
            let index = self.taken.fetch_add(1, Ordering::Relaxed);
            let Some(candidate) = self.candidates.get(index) else { break };
            let blocks = db.load(candidate)?;
            bytes += blocks.iter().map(|block| block.text.len()).sum::<usize>();
            taken.push((index, blocks));
        }
        Ok(taken)
    }

    /// The matches in a candidate's blocks, with their context.
    async fn find_in(
        &self,
        candidate: &Candidate,
        blocks: Vec<Block>,
        matcher: &mut Matcher,
        pace: &mut Pace,
    ) -> Result<Vec<Block>> {
        let mut hits = Vec::new();
        for block in &blocks {
            hits.extend(matcher.hits(block, pace).await?);
        }
        hits.retain(|&seq| self.is_ahead(candidate, seq));
        let (hits, context) = match self.query.course {
            Course::All(context) => (&hits[..], u64::from(context.min(MAX_CONTEXT))),
            Course::Next => (&hits[..hits.len().min(1)], 0),
            Course::Previous => (&hits[hits.len().saturating_sub(1)..], 0),
        };
        let (Some(first), Some(last)) = (hits.first(), hits.last()) else { return Ok(Vec::new()) };
        let around = if context == 0 {
            blocks
        } else {
            let seqs = first.saturating_sub(context)..=last + context;
            self.readers.read_here(self.lane, |db| db.between(candidate.task, candidate.stream, seqs)).await?
        };
        let mut hits = hits.iter().peekable();
        let mut is_wanted = |seq: Seq| {
            while hits.next_if(|&hit| hit + context < seq).is_some() {}
            hits.peek().is_some_and(|&&hit| hit <= seq + context)
        };
        Ok(around.iter().flat_map(|block| block.filter(|part| is_wanted(part.seq))).collect())
    }

    /// Whether a part is at or beyond the place at which the search starts.
    fn is_ahead(&self, candidate: &Candidate, seq: Seq) -> bool {
        match self.query.from {
            Some(from) if from.task == candidate.task && from.stream == candidate.stream => {
                if self.query.course == Course::Previous { seq <= from.seq } else { seq >= from.seq }
            }
            _ => true,
        }
    }

    /// Makes the answer of what was found in each of the first so many candidates.
    fn assemble(&self, db: &Reader, scanned: Vec<Vec<Block>>) -> Result<Found> {
        let mut found = Found::default();
        if scanned.len() < self.candidates.len() || scanned.len() == PAGE_BLOCKS {
            let Candidate { task, stream, seqs, .. } = &self.candidates[scanned.len() - 1];
            let is_backwards = self.query.course == Course::Previous;
            let seq = if is_backwards { seqs.start().saturating_sub(1) } else { seqs.end() + 1 };
            found.next = Some(Place { task: *task, stream: *stream, seq });
        }
        for blocks in scanned.into_iter().filter(|blocks| !blocks.is_empty()) {
            if found.tasks.last().is_none_or(|known| known.task != blocks[0].task) {
                // A task that was removed meanwhile may have been scanned only in part.
                let Some(progress) = db.progress(blocks[0].task)? else { continue };
                found.tasks.push(progress);
            }
            found.blocks.extend(blocks);
            if !matches!(self.query.course, Course::All(_)) {
                return Ok(Found { next: None, ..found });
            }
        }
        Ok(found)
    }
}
