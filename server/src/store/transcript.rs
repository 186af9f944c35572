//! Answers to the transcript queries. Each costs time in proportion to what it returns.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use medulla_model::share::Scope;
use medulla_model::task::TaskId;
use medulla_model::transcript::{
    Block, Changes, ChangesQuery, Kind, Progress, Rev, SealedPage, SealedQuery, Seq, Snapshot, SnapshotQuery,
    Stream,
};
use rusqlite::{OptionalExtension, Params, params};

use super::blocks::{COLUMNS, code};
use super::sql::{bounded, scope_as_json};
use super::tasks::no_such_task;
use super::{Reader, revs};
use crate::emulator::BLOCK_BYTES;

/// A page ends once it weighs this much, counting each block as its text and a little more.
const PAGE_BYTES: usize = 512 << 10;
const BLOCK_WEIGHT: usize = 64;

/// The `kind` of a stream's parts.
pub(super) fn kind_of(stream: Stream) -> u64 {
    code(if stream == Stream::Output { Kind::Output } else { Kind::Message })
}

/// What follows `FROM` to select a scope's blocks of some kinds that changed after `?2`, in order of rev.
/// `?1` is the scope as JSON.
fn by_rev(scope: &Scope, kinds: &[Kind], newest_first: bool) -> String {
    let kinds: Vec<_> = kinds.iter().map(|&kind| code(kind).to_string()).collect();
    let is_visible = format!("(task NOT IN removals OR kind = {})", code(Kind::Removed));
    let kinds = format!("kind IN ({}) AND {is_visible}", kinds.join(", "));
    let (order, beyond) = if newest_first { ("DESC", "<") } else { ("ASC", ">") };
    if let Scope::All = scope {
        return format!("blocks WHERE ?1 IS NULL AND last_rev > ?2 AND {kinds} ORDER BY last_rev {order}");
    }
    let first = |among: &str| {
        format!(
            "(SELECT last_rev FROM blocks INDEXED BY blocks_by_task WHERE {among} ORDER BY last_rev {order} LIMIT 1)"
        )
    };
    let start = first("task = value AND last_rev > ?2");
    let step = first(&format!("task = owner AND last_rev {beyond} rev"));
    // The queue of an ordered recursion merges the tasks, and reads no further than the caller does.
    format!(
        "(WITH RECURSIVE walk (rev, owner) AS (
              SELECT {start}, value FROM json_each(?1) UNION ALL SELECT {step}, owner FROM walk WHERE rev > ?2 ORDER BY 1 {order}
          ) SELECT rev FROM walk WHERE rev > ?2) CROSS JOIN blocks ON last_rev = rev WHERE {kinds}"
    )
}

impl Reader {
    pub fn snapshot(&self, query: &SnapshotQuery) -> Result<Snapshot> {
        let (task, since) = (query.task, bounded(query.since));
        let kind = kind_of(query.stream);
        let progress = self.progress(task)?.with_context(|| no_such_task(task))?;
        let mut from = if since == 0 { 0 } else { self.first_changed(task, kind, since)? };
        if let Some(last) = query.last {
            let newest_first = "SELECT last_seq, min(count, last_rev - ?2), continues FROM blocks INDEXED BY blocks_by_seq
                                WHERE task = ?1 AND kind = ?4 AND last_rev > ?2 AND last_seq >= ?3 ORDER BY last_seq DESC";
            from = from.max(self.start_of_last(last, newest_first, [task.0, since, from, kind])?);
        }
        let on_screen = format!(
            "SELECT {COLUMNS} FROM blocks INDEXED BY blocks_on_screen
             WHERE task = ? AND on_screen AND last_rev > ? AND last_seq >= ? AND kind = ? ORDER BY last_seq"
        );
        let mut select = self.db.prepare_cached(&on_screen)?;
        let on_screen = select.query_and_then([task.0, since, from, kind], |row| self.packer.block(row))?;
        let sealed = SealedQuery {
            task,
            stream: query.stream,
            from,
            before: None,
            since,
            until: revs::head(&self.db)?,
        };
        Ok(Snapshot { on_screen: on_screen.collect::<Result<_>>()?, sealed, progress })
    }

    pub fn sealed(&self, query: &SealedQuery) -> Result<SealedPage> {
        let SealedQuery { task, from, before, since, until, stream } = *query;
        self.progress(task)?.with_context(|| no_such_task(task))?;
        let (blocks, is_full) = self.page(
            // No block has more parts than bytes, which bounds the search.
            &format!("blocks INDEXED BY blocks_by_seq WHERE task = ?1 AND kind = ?6 AND last_seq >= ?2 AND last_rev > ?3 AND last_rev <= ?4
             AND last_seq + 1 - count < ?5 AND last_seq < ?5 + {BLOCK_BYTES} ORDER BY last_seq"),
            [task.0, from, since, until, before.unwrap_or(Seq::MAX), kind_of(stream)].map(bounded),
        )?;
        let next = blocks.last().filter(|_| is_full).map(|block| block.seq + block.count());
        let trim = |block: Block| {
            let unwanted =
                from.saturating_sub(block.seq).max(since.saturating_add(1).saturating_sub(block.rev));
            block.skip(unwanted)
        };
        Ok(SealedPage { blocks: blocks.into_iter().filter_map(trim).collect(), next })
    }

    pub fn changes(&self, scope: &Scope, query: &ChangesQuery) -> Result<Changes> {
        let (head, mut since) = (revs::head(&self.db)?, bounded(query.since));
        let kinds: &[_] = match query.stream {
            Some(Stream::Output) => &[Kind::Output, Kind::Retracted, Kind::Removed],
            Some(Stream::Conversation) => &[Kind::Message, Kind::Removed],
            None => &[Kind::Output, Kind::Message, Kind::Retracted, Kind::Removed],
        };
        let tasks = scope_as_json(scope);
        if let Some(last) = query.last {
            let with_text: Vec<_> = kinds.iter().copied().filter(|kind| kind.has_text()).collect();
            let newest_first =
                format!("SELECT last_rev, count, continues FROM {}", by_rev(scope, &with_text, true));
            since =
                since.max(self.start_of_last(last, &newest_first, params![tasks, since])?.saturating_sub(1));
        }
        let (blocks, is_full) = self.page(&by_rev(scope, kinds, false), params![tasks, since])?;
        let through =
            blocks.last().filter(|_| is_full).map_or(head.max(since), |block| block.rev + block.count() - 1);

        let held = query.follow.iter().flat_map(|follow| &follow.holding).map(|&(task, _)| task);
        let named: BTreeSet<_> = blocks
            .iter()
            .map(|block| block.task)
            .chain(held)
            .chain(query.task)
            .filter(|&task| scope.covers(task))
            .collect();
        let tasks =
            named.into_iter().filter_map(|task| self.progress(task).transpose()).collect::<Result<_>>()?;
        let trim = |block: Block| {
            let unwanted = since.saturating_add(1).saturating_sub(block.rev);
            block.skip(unwanted)
        };
        Ok(Changes { blocks: blocks.into_iter().filter_map(trim).collect(), through, head, tasks })
    }

    pub(super) fn progress(&self, task: TaskId) -> Result<Option<Progress>> {
        let mut select = self
            .db
            .prepare_cached("SELECT name, iif(ended_at IS NULL, writing, NULL) FROM tasks WHERE id = ?")?;
        let found: Option<(String, _)> =
            select.query_one([bounded(task.0)], |row| row.try_into()).optional()?;
        found
            .map(|(name, writing)| {
                Ok(Progress { task, name: name.try_into()?, writing, agent_spans: self.agent_spans(task)? })
            })
            .transpose()
    }

    /// A seq at or before every line that changed after `since`.
    fn first_changed(&self, task: TaskId, kind: u64, since: Rev) -> Result<Seq> {
        let mut select = self.db.prepare_cached(
            "SELECT min(last_seq + 1 - count) FROM blocks INDEXED BY blocks_by_task
             WHERE task = ? AND last_rev > ? AND kind = ?",
        )?;
        Ok(select
            .query_one(params![task.0, since, kind], |row| row.get::<_, Option<Seq>>(0))?
            .unwrap_or(bounded(Seq::MAX)))
    }

    /// The position at which the last `lines` whole lines start. `newest_first` selects each block's
    /// last position, its count, and whether it continues.
    fn start_of_last(&self, mut lines: u64, newest_first: &str, parameters: impl Params) -> Result<u64> {
        let mut select = self.db.prepare_cached(newest_first)?;
        for block in select.query_map(parameters, |row| <(u64, u64, u64)>::try_from(row))? {
            let (last, count, unfinished) = block?;
            match lines.checked_sub(count - unfinished) {
                Some(left) => lines = left,
                None => return Ok(last + 1 - lines - unfinished),
            }
        }
        Ok(0)
    }

    /// The first page of the blocks that `rest` selects, and whether more may follow.
    fn page(&self, rest: &str, parameters: impl Params) -> Result<(Vec<Block>, bool)> {
        let mut select = self.db.prepare_cached(&format!("SELECT {COLUMNS} FROM {rest}"))?;
        let (mut blocks, mut weight) = (Vec::new(), 0);
        for block in select.query_and_then(parameters, |row| self.packer.block(row))? {
            let block = block?;
            weight += block.text.len() + BLOCK_WEIGHT;
            blocks.push(block);
            if weight >= PAGE_BYTES {
                return Ok((blocks, true));
            }
        }
        Ok((blocks, false))
    }
}
