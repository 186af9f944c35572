//! Blocks as rows of the database.
//!
//! `data` is one zstd frame. It holds a 32-bit count of stamps; each stamp as three 64-bit numbers
//! (parts, created, updated); then the text. Numbers are little-endian.

use std::cell::RefCell;

use anyhow::{Context, Result};
use medulla_model::codec::MAX_MESSAGE;
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use medulla_model::transcript::{Block, Kind, Message, Rev, Stamp};
use rusqlite::{Connection, Row, params};
use zstd::bulk::{Compressor, Decompressor};

/// What [`Packer::block`] needs selected.
pub const COLUMNS: &str = "last_rev, task, kind, last_id, last_seq, count, continues, data, message_id, role, message_kind, call_id, call_title, is_error";

/// The `kind` column is an index into this.
const KINDS: [Kind; 4] = [Kind::Output, Kind::Retracted, Kind::Removed, Kind::Message];

const STAMP_BYTES: usize = 24;

/// A message is read only so far, so that a page that has it can be sent. A record grows threefold as its
/// bytes that are not UTF-8 are replaced.
const MAX_TEXT_BYTES: usize = MAX_MESSAGE / 2;
const MAX_ID_BYTES: usize = 4096;

#[derive(Debug, thiserror::Error)]
#[error("medulla.db has damaged data; restore it from a backup, or `medulla rm` the task")]
pub struct Damaged;

/// What the `kind` column has for a kind.
pub fn code(kind: Kind) -> u64 {
    KINDS.iter().take_while(|&&other| other != kind).count() as u64
}

/// Compresses and expands, without setting zstd up anew for every line.
pub struct Packer {
    compressor: Compressor<'static>,
    decompressor: RefCell<Decompressor<'static>>,
}

impl Packer {
    pub fn new() -> Result<Self> {
        let mut compressor = Compressor::new(1)?;
        compressor.include_checksum(true)?;
        Ok(Self { compressor, decompressor: Decompressor::new()?.into() })
    }

    pub fn compress(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        Ok(self.compressor.compress(bytes)?)
    }

    pub fn expand(&self, frame: &[u8]) -> Result<Vec<u8>> {
        let size = zstd::zstd_safe::get_frame_content_size(frame).ok().flatten();
        let size = size.filter(|&size| size < 1 << 30).context(Damaged)?;
        self.decompressor.borrow_mut().decompress(frame, size as usize).context(Damaged)
    }

    /// Stores `block` with the revs that follow `after`, and gives the last of them.
    pub fn insert(&mut self, db: &Connection, block: &Block, after: Rev, on_screen: bool) -> Result<Rev> {
        let mut data = (block.stamps.len() as u32).to_le_bytes().to_vec();
        for stamp in &block.stamps {
            data.extend(
                [stamp.count.into(), stamp.created_at.0, stamp.updated_at.0]
                    .map(u64::to_le_bytes)
                    .as_flattened(),
            );
        }
        data.extend_from_slice(block.text.as_bytes());
        let count = block.count();
        db.prepare_cached("INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute(params![
                after + count,
                block.task.0,
                code(block.kind),
                block.id + count - 1,
                block.seq + count - 1,
                count,
                on_screen,
                block.continues,
                self.compress(&data)?,
                block.message.as_ref().map(|message| &message.id),
                block.message.as_ref().map(|message| message.role.name()),
                block.message.as_ref().map(|message| message.kind.name()),
                block.message.as_ref().and_then(|message| message.call_id.as_ref()),
                block.message.as_ref().and_then(|message| message.call.as_ref()),
                block.message.as_ref().map(|message| message.is_error),
            ])?;
        Ok(after + count)
    }

    pub fn block(&self, row: &Row<'_>) -> Result<Block> {
        let count: u64 = row.get(5)?;
        let first = |column| row.get::<_, u64>(column).map(|last| last + 1 - count);
        let mut data = self.expand(row.get_ref(7)?.as_blob()?)?;
        let stamps = read_stamps(&data).context(Damaged)?;
        data.drain(..4 + stamps.len() * STAMP_BYTES);
        Ok(Block {
            task: TaskId(row.get(1)?),
            kind: *KINDS.get(row.get::<_, usize>(2)?).context(Damaged)?,
            id: first(3)?,
            seq: first(4)?,
            rev: first(0)?,
            stamps,
            text: cut_short(String::from_utf8(data)?),
            continues: row.get(6)?,
            message: row.get::<_, Option<String>>(8)?.map(|id| message(id, row)).transpose()?,
        })
    }
}

/// Only a message can be too long, and that is one part, with no colours.
fn cut_short(mut text: String) -> String {
    if text.len() > MAX_TEXT_BYTES {
        let kept = text.floor_char_boundary(MAX_TEXT_BYTES);
        text.replace_range(kept.., &format!("\n[medulla: {} more bytes are not shown]\n", text.len() - kept));
    }
    text
}

fn message(id: String, row: &Row<'_>) -> Result<Message> {
    let name = |column| row.get::<_, String>(column).map(serde_json::Value::from);
    let bounded = |id: String| id[..id.floor_char_boundary(MAX_ID_BYTES)].to_owned();
    Ok(Message {
        id: bounded(id),
        role: serde_json::from_value(name(9)?)?,
        kind: serde_json::from_value(name(10)?)?,
        call_id: row.get::<_, Option<String>>(11)?.map(bounded),
        call: row.get(12)?,
        is_error: row.get::<_, Option<bool>>(13)?.unwrap_or_default(),
    })
}

fn read_stamps(data: &[u8]) -> Option<Vec<Stamp>> {
    let (count, rest) = data.split_first_chunk()?;
    let (numbers, _) = rest.get(..u32::from_le_bytes(*count) as usize * STAMP_BYTES)?.as_chunks();
    let stamps = numbers.as_chunks().0.iter().map(|stamp: &[_; 3]| {
        let [count, created, updated] = stamp.map(u64::from_le_bytes);
        Stamp { count: count as u32, created_at: Timestamp(created), updated_at: Timestamp(updated) }
    });
    Some(stamps.collect())
}
