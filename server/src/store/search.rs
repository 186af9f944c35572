//! Searches transcripts by scanning them, on several cores. There is no index for ingest to keep up.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
use medulla_model::share::Scope;
use medulla_model::task::TaskId;
use medulla_model::transcript::{
    Block, Course, Found, MAX_CONTEXT, Pattern, Place, SearchQuery, Seq, Stream, styled,
};
use memchr::{memchr_iter, memrchr};
use regex::Regex;
use rusqlite::{OptionalExtension, params};

use super::Reader;
use super::blocks::COLUMNS;
use super::sql::{bounded, scope_as_json};
use super::transcript::kind_of;
use crate::emulator::BLOCK_BYTES;

/// A page ends once it has scanned this many blocks, or found this much text.
const PAGE_BLOCKS: usize = 1024;
const PAGE_BYTES: usize = 2 << 20;

/// Fewer blocks than this are not worth a thread.
const BLOCKS_PER_THREAD: usize = 64;

/// One connection for each thread of a search.
pub struct Searcher(Vec<Reader>);

/// A block to scan: its key, its stream, and its seqs.
struct Candidate(u64, TaskId, Stream, RangeInclusive<Seq>);

impl Searcher {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let threads = std::thread::available_parallelism()?.get().min(8);
        (0..threads).map(|_| Reader::open(path)).collect::<Result<_>>().map(Self)
    }

    pub fn search(&mut self, scope: &Scope, query: &SearchQuery) -> Result<Found> {
        let candidates = self.0[0].candidates(scope, query)?;
        let scanned = self.scan(&candidates, query)?;
        let mut found = Found::default();
        if scanned.len() < candidates.len() || scanned.len() == PAGE_BLOCKS {
            let Candidate(_, task, stream, seqs) = &candidates[scanned.len() - 1];
            let seq = if query.course == Course::Previous {
                seqs.start().saturating_sub(1)
            } else {
                seqs.end() + 1
            };
            found.next = Some(Place { task: *task, stream: *stream, seq });
        }
        for blocks in scanned.into_iter().filter(|blocks| !blocks.is_empty()) {
            if found.tasks.last().is_none_or(|known| known.task != blocks[0].task) {
                found.tasks.extend(self.0[0].progress(blocks[0].task)?);
            }
            found.blocks.extend(blocks);
            if !matches!(query.course, Course::All(_)) {
                return Ok(Found { next: None, ..found });
            }
        }
        Ok(found)
    }

    /// What is found in each of the first so many candidates.
    fn scan(&mut self, candidates: &[Candidate], query: &SearchQuery) -> Result<Vec<Vec<Block>>> {
        let (pattern, next, bytes) = (query.pattern.compile()?, AtomicUsize::new(0), AtomicUsize::new(0));
        let enough = if let Course::All(_) = query.course { PAGE_BYTES } else { 1 };
        let work = |reader: &mut Reader| {
            let (_moment, pattern, mut found) =
                (reader.db.unchecked_transaction()?, pattern.clone(), Vec::new());
            while bytes.load(Ordering::Relaxed) < enough {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(candidate) = candidates.get(index) else { break };
                let blocks = reader.find_in(candidate, &pattern, query)?;
                bytes.fetch_add(blocks.iter().map(|block| block.text.len() + 64).sum(), Ordering::Relaxed);
                found.push((index, blocks));
            }
            anyhow::Ok(found)
        };
        let readers = self.0.iter_mut().take(candidates.len().div_ceil(BLOCKS_PER_THREAD));
        let found = std::thread::scope(|scope| {
            let threads: Vec<_> = readers.map(|reader| scope.spawn(|| work(reader))).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("a scan does not panic"))
                .collect::<Result<Vec<_>>>()
        })?;
        let mut found: Vec<_> = found.into_iter().flatten().collect();
        found.sort_by_key(|(index, _)| *index);
        Ok(found.into_iter().map(|(_, blocks)| blocks).collect())
    }
}

/// Whether it may match a line, and yet not a text of several lines that has that one.
fn is_anchored_to_text(pattern: &Pattern) -> bool {
    pattern.is_regex && [r"\A", r"\z", "-m", "(?-"].iter().any(|anchor| pattern.text.contains(anchor))
}

/// The seqs of a block's parts that match. If the pattern can be tried on the `whole` text, that skips to each.
fn matching(block: &Block, pattern: &Regex, whole: bool) -> Vec<Seq> {
    if !whole || block.message.is_some() {
        return block
            .parts()
            .filter(|part| pattern.is_match(&styled::plain(part.text)))
            .map(|part| part.seq)
            .collect();
    }
    let (text, mut hits) = (styled::plain(&block.text), Vec::new());
    let (mut start, mut seq) = (0, block.seq);
    while let Some(found) = pattern.find_at(&text, start).filter(|found| found.start() < text.len()) {
        let before = &text.as_bytes()[start..found.start()];
        seq += memchr_iter(b'\n', before).count() as u64;
        start += memrchr(b'\n', before).map_or(0, |end| end + 1);
        let end = text[start..].find('\n').map_or(text.len(), |length| start + length);
        if found.end() > end {
            // It runs over lines, and so might every later match. Each line is tried alone from here.
            let lines = (seq..).zip(text[start..].split_terminator('\n'));
            hits.extend(lines.filter(|(_, line)| pattern.is_match(line)).map(|(seq, _)| seq));
            break;
        }
        hits.push(seq);
        (start, seq) = ((end + 1).min(text.len()), seq + 1);
    }
    hits
}

impl Reader {
    /// A candidate's matches, with their context.
    fn find_in(&self, candidate: &Candidate, pattern: &Regex, query: &SearchQuery) -> Result<Vec<Block>> {
        let &Candidate(key, task, stream, ref seqs) = candidate;
        let mut select =
            self.db.prepare_cached(&format!("SELECT {COLUMNS} FROM blocks WHERE last_rev = ?"))?;
        let blocks = match select.query_and_then([key], |row| self.packer.block(row))?.next() {
            Some(block) => vec![block?],
            // It has changed since it was listed.
            None => self.between(task, stream, seqs.clone())?,
        };
        let is_ahead = |&seq: &Seq| match query.from.filter(|from| (from.task, from.stream) == (task, stream))
        {
            Some(from) if query.course == Course::Previous => seq <= from.seq,
            from => from.is_none_or(|from| seq >= from.seq),
        };
        let is_whole = !is_anchored_to_text(&query.pattern);
        let hits: Vec<_> =
            blocks.iter().flat_map(|block| matching(block, pattern, is_whole)).filter(is_ahead).collect();
        let (hits, context) = match query.course {
            Course::All(context) => (&hits[..], u64::from(context.min(MAX_CONTEXT))),
            Course::Next => (&hits[..hits.len().min(1)], 0),
            Course::Previous => (&hits[hits.len().saturating_sub(1)..], 0),
        };
        let (Some(first), Some(last)) = (hits.first(), hits.last()) else { return Ok(Vec::new()) };
        let around = match context {
            0 => blocks,
            _ => self.between(task, stream, first.saturating_sub(context)..=last + context)?,
        };
        let mut hits = hits.iter().peekable();
        let mut is_wanted = |seq: Seq| {
            while hits.next_if(|&hit| hit + context < seq).is_some() {}
            hits.peek().is_some_and(|&&hit| hit <= seq + context)
        };
        Ok(around.iter().flat_map(|block| block.filter(|part| is_wanted(part.seq))).collect())
    }

    /// The next blocks in the order of the search.
    fn candidates(&self, scope: &Scope, query: &SearchQuery) -> Result<Vec<Candidate>> {
        let from = query.from.filter(|from| scope.covers(from.task));
        let start = |task, stream| Place { task, stream, seq: 0 };
        let goes_on = matches!(query.course, Course::All(_));
        let messages = from.filter(|from| goes_on && from.stream == Stream::Output);
        let within =
            if let Scope::All = scope { "?1 IS NULL" } else { "id IN (SELECT value FROM json_each(?1))" };
        let mut later = self.db.prepare_cached(&format!(
            "SELECT id FROM tasks WHERE {within} AND ?3 AND number > ?2 ORDER BY number"
        ))?;
        let after = from.map_or(Ok(0), |from| self.number(from.task))?;
        let later =
            later.query_map(params![scope_as_json(scope), after, goes_on], |row| row.get(0).map(TaskId))?;
        let later = later.flat_map(|task| match task {
            Ok(task) => vec![Ok(start(task, Stream::Output)), Ok(start(task, Stream::Conversation))],
            Err(error) => vec![Err(error)],
        });
        let streams = from
            .into_iter()
            .chain(messages.map(|from| start(from.task, Stream::Conversation)))
            .map(Ok)
            .chain(later);
        let onwards = match query.course {
            Course::Previous => {
                format!("last_seq < ?3 + {BLOCK_BYTES} AND last_seq + 1 - count <= ?3 ORDER BY last_seq DESC")
            }
            _ => "last_seq >= ?3 ORDER BY last_seq".into(),
        };
        let mut select = self.db.prepare_cached(&format!(
            "SELECT last_rev, last_seq + 1 - count, last_seq FROM blocks INDEXED BY blocks_by_seq
             WHERE task = ?1 AND kind = ?2 AND {onwards} LIMIT ?4"
        ))?;
        let mut candidates = Vec::new();
        for place in streams {
            let Place { task, stream, seq } = place?;
            let parameters = params![task.0, kind_of(stream), bounded(seq), PAGE_BLOCKS - candidates.len()];
            for candidate in select.query_map(parameters, |row| {
                Ok(Candidate(row.get(0)?, task, stream, row.get(1)?..=row.get(2)?))
            })? {
                candidates.push(candidate?);
            }
            if candidates.len() == PAGE_BLOCKS {
                break;
            }
        }
        Ok(candidates)
    }

    /// A task's place among all tasks.
    fn number(&self, task: TaskId) -> Result<u64> {
        let mut select = self.db.prepare_cached("SELECT number FROM tasks WHERE id = ?")?;
        let number = select.query_one([bounded(task.0)], |row| row.get(0)).optional()?;
        number.context("a task was removed in the middle of the search; search again")
    }

    /// The blocks that have any of `seqs`.
    fn between(&self, task: TaskId, stream: Stream, seqs: RangeInclusive<Seq>) -> Result<Vec<Block>> {
        let mut select = self.db.prepare_cached(&format!(
            "SELECT {COLUMNS} FROM blocks INDEXED BY blocks_by_seq WHERE task = ? AND kind = ? AND last_seq >= ? ORDER BY last_seq"
        ))?;
        let mut blocks = Vec::new();
        for block in select
            .query_and_then(params![task.0, kind_of(stream), seqs.start()], |row| self.packer.block(row))?
        {
            let block = block?;
            let is_last = block.seq + block.count() > *seqs.end();
            blocks.extend((block.seq <= *seqs.end()).then_some(block));
            if is_last {
                break;
            }
        }
        Ok(blocks)
    }
}

#[cfg(test)]
mod tests {
    use medulla_model::time::Timestamp;
    use medulla_model::transcript::{Kind, Part};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn skipping_to_matches_finds_what_trying_each_line_does(
            lines in prop::collection::vec("(a|b|é| |\x1b\\[1m){0,4}", 1..8),
            text in r"(a|b|é|\^|\$|\\s|\\b|\[\^a\]|a\*|\\s\*|\\W\+|\|){0,3}",
        ) {
            let at = Timestamp(0);
            let part = |text| Part { id: 1, seq: 5, rev: 1, created_at: at, updated_at: at, text, continues: false };
            let mut block = Block::new(TaskId(1), Kind::Output, part(&lines[0]));
            lines[1..].iter().for_each(|line| block.push(part(line)));
            let pattern = Pattern { text, is_regex: true, ignores_case: false }.compile().unwrap();
            prop_assert_eq!(matching(&block, &pattern, true), matching(&block, &pattern, false));
        }
    }
}
