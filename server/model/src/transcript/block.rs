//! Runs of parts, packed for storing and sending.

use serde::{Deserialize, Serialize};

use super::{Message, Rev, Seq, styled};
use crate::codec::fields::growing;
use crate::task::TaskId;
use crate::time::Timestamp;
use crate::{Malformed, require};

/// The most text in one part, colours not counted. A longer line continues in the next part.
pub const MAX_PART_BYTES: usize = 64 << 10;

/// What a block's parts are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Lines of output.
    Output,
    /// Lines that were erased. They have no text.
    Retracted,
    /// The one record that a removed task leaves.
    Removed,
    /// One message of a conversation.
    Message,
    /// One of a later release.
    #[serde(other)]
    Unknown,
}

impl Kind {
    /// Whether it is something that was said, rather than word of something gone.
    pub fn has_text(self) -> bool {
        matches!(self, Self::Output | Self::Message)
    }
}

/// The times that some neighbouring parts share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// How many parts.
    pub count: u32,
    /// When they were first printed.
    pub created_at: Timestamp,
    /// When they were last changed.
    pub updated_at: Timestamp,
}

/// Parts of one task whose ids, seqs and revs all count up by one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    /// The task.
    pub task: TaskId,
    /// What the parts are.
    pub kind: Kind,
    /// The first part's id.
    pub id: u64,
    /// The first part's seq.
    pub seq: Seq,
    /// The first part's rev.
    pub rev: Rev,
    /// The parts' times, in order.
    pub stamps: Vec<Stamp>,
    /// Each part's [`styled`] text, followed by a line end.
    pub text: String,
    /// Whether the last part's line goes on in another part.
    pub continues: bool,
    /// Present for [`Kind::Message`], whose one part may have many lines and has `id` 0.
    #[serde(with = "growing")]
    pub message: Option<Message>,
}

/// One line of a transcript, or a piece of a very long one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part<'a> {
    /// Its identity within its task.
    pub id: u64,
    /// Its place in the stream.
    pub seq: Seq,
    /// Its last change.
    pub rev: Rev,
    /// When it was first printed.
    pub created_at: Timestamp,
    /// When it was last changed.
    pub updated_at: Timestamp,
    /// Its [`styled`] text.
    pub text: &'a str,
    /// Whether its line goes on in the next part.
    pub continues: bool,
}

impl Block {
    /// A block of one part.
    pub fn new(task: TaskId, kind: Kind, part: Part<'_>) -> Self {
        let Part { id, seq, rev, .. } = part;
        let mut block = Self {
            task,
            kind,
            id,
            seq,
            rev,
            stamps: Vec::with_capacity(1),
            text: String::with_capacity(part.text.len() + 1),
            continues: false,
            message: None,
        };
        block.push(part);
        block
    }

    /// Adds a part. Its id, seq and rev are taken to follow the last one's.
    pub fn push(&mut self, part: Part<'_>) {
        let Part { created_at, updated_at, .. } = part;
        match self.stamps.last_mut() {
            Some(last) if (last.created_at, last.updated_at) == (created_at, updated_at) => last.count += 1,
            _ => self.stamps.push(Stamp { count: 1, created_at, updated_at }),
        }
        self.text.push_str(part.text);
        self.text.push('\n');
        self.continues = part.continues;
    }

    /// How many parts it holds.
    pub fn count(&self) -> u64 {
        self.stamps.iter().map(|stamp| u64::from(stamp.count)).sum()
    }

    /// Its text, without the last line end if that line goes on in another block.
    pub fn running_text(&self) -> &str {
        &self.text[..self.text.len() - usize::from(self.continues)]
    }

    /// Its parts, in order.
    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let count = self.count();
        let stamps = self.stamps.iter().flat_map(|stamp| std::iter::repeat_n(stamp, stamp.count as usize));
        // The last part takes all that is left, as a message has many lines.
        let ends = memchr::memchr_iter(b'\n', self.text.as_bytes()).take(count.saturating_sub(1) as usize);
        let texts = ends
            .chain(self.text.len().checked_sub(1))
            .scan(0, |start, end| self.text.get(std::mem::replace(start, end + 1)..end));
        (0..).zip(stamps).zip(texts).map(move |((index, stamp), text)| Part {
            id: self.id + index,
            seq: self.seq + index,
            rev: self.rev + index,
            created_at: stamp.created_at,
            updated_at: stamp.updated_at,
            text,
            continues: self.continues && index + 1 == count,
        })
    }

    /// The block without its first `count` parts, if any are left.
    pub fn skip(self, count: u64) -> Option<Self> {
        if count == 0 {
            return Some(self);
        }
        self.filter(|part| part.seq - self.seq >= count).pop()
    }

    /// One of its parts, as a block of its own.
    pub fn only(&self, part: Part<'_>) -> Self {
        Self { message: self.message.clone(), ..Self::new(self.task, self.kind, part) }
    }

    /// The parts that pass `test`, in as few blocks as will hold them.
    pub fn filter(&self, mut test: impl FnMut(&Part<'_>) -> bool) -> Vec<Self> {
        let (mut blocks, mut next_seq): (Vec<Self>, _) = (Vec::new(), None);
        for part in self.parts().filter(|part| test(part)) {
            match blocks.last_mut().filter(|_| next_seq == Some(part.seq)) {
                Some(last) => last.push(part),
                None => blocks.push(self.only(part)),
            }
            next_seq = Some(part.seq + 1);
        }
        blocks
    }

    /// Checks a block from a peer.
    pub fn check(&self) -> Result<(), Malformed> {
        let is_of_one_kind = self.message.is_some() == (self.kind == Kind::Message);
        require(is_of_one_kind || self.kind == Kind::Unknown, "a block is of two kinds")?;
        let lines = || memchr::memchr_iter(b'\n', self.text.as_bytes()).count() as u64;
        require(
            self.count() == self.message.as_ref().map_or_else(lines, |_| 1) && self.text.ends_with('\n'),
            "a block's text and times disagree",
        )?;
        require(self.id.max(self.seq).max(self.rev) < 1 << 63, "a part's number is too large")?;
        require(styled::is_safe(&self.text), "a control character in a transcript")
    }
}

/// For `#[serde(with)]`: blocks among named fields are compact, and are checked as they are read.
pub(super) mod checked {
    use serde::de::{Deserializer, Error};

    use super::Block;
    use crate::codec::fields::compact;
    pub use crate::codec::fields::compact::serialize;

    pub fn deserialize<'de, D: Deserializer<'de>>(reader: D) -> Result<Vec<Block>, D::Error> {
        let blocks: Vec<Block> = compact::deserialize(reader)?;
        blocks.iter().try_for_each(Block::check).map_err(|malformed| D::Error::custom(malformed.0))?;
        Ok(blocks)
    }
}
