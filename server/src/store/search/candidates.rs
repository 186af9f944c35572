//! Lists the blocks that a page of a search goes through, and reads them.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use medulla_model::share::Scope;
use medulla_model::task::TaskId;
use medulla_model::transcript::{Block, Course, Place, SearchQuery, Seq, Stream};
use rusqlite::{OptionalExtension, params};

use crate::emulator::BLOCK_BYTES;
use crate::store::Reader;
use crate::store::blocks::COLUMNS;
use crate::store::sql::{bounded, scope_as_json};
use crate::store::transcript::kind_of;

/// A page ends once it has scanned this many blocks.
pub const PAGE_BLOCKS: usize = 1024;

/// A block to scan.
pub struct Candidate {
    last_rev: u64,
    pub task: TaskId,
    pub stream: Stream,
    pub seqs: RangeInclusive<Seq>,
}

impl Reader {
    /// A candidate's block or, if that has changed since it was listed, those that are in its place.
    pub(super) fn load(&self, candidate: &Candidate) -> Result<Vec<Block>> {
        let mut select =
            self.db.prepare_cached(&format!("SELECT {COLUMNS} FROM blocks WHERE last_rev = ?"))?;
        match select.query_and_then([candidate.last_rev], |row| self.packer.block(row))?.next() {
            Some(block) => Ok(vec![block?]),
            None => self.between(candidate.task, candidate.stream, candidate.seqs.clone()),
        }
    }

    /// The next blocks in the order of the search.
    pub(super) fn candidates(&self, scope: &Scope, query: &SearchQuery) -> Result<Vec<Candidate>> {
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
                Ok(Candidate { last_rev: row.get(0)?, task, stream, seqs: row.get(1)?..=row.get(2)? })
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
    pub(super) fn between(
        &self,
        task: TaskId,
        stream: Stream,
        seqs: RangeInclusive<Seq>,
    ) -> Result<Vec<Block>> {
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
