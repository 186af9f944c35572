//! Remembers what the store holds for each line on screen, and collects the changes to it.

use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use medulla_model::transcript::{Block, Kind, Part, Seq};
use serde::{Deserialize, Serialize};

use super::spares::Spares;

/// A block is closed once it has this much text.
pub const BLOCK_BYTES: usize = 64 << 10;

/// Changes to one task's stored transcript, to be applied in the order of the fields.
///
/// The blocks have no revs yet: the store gives those as it commits.
#[derive(Debug, Default)]
pub struct Edits {
    /// On-screen lines whose stored version is replaced by one below.
    pub outdated: Vec<u64>,
    /// On-screen lines that became final as they were.
    pub sealed_unchanged: Vec<u64>,
    /// The id and seq of each stored retraction whose line is among those below again.
    pub revived: Vec<(u64, Seq)>,
    /// Lines that were erased.
    pub retracted: Vec<Block>,
    /// Final lines.
    pub sealed: Vec<Block>,
    /// Lines that can still change, one to a block.
    pub on_screen: Vec<Block>,
    /// The seq of the cursor's line.
    pub writing: Seq,
}

/// What is known of a line apart from its text. Part of the checkpoint format.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Identity {
    pub seq: Option<Seq>,
    /// When it was first and last written.
    pub written: Option<(Timestamp, Timestamp)>,
    stored: Option<Stored>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Stored {
    id: u64,
    seq: Seq,
    created_at: Timestamp,
    fingerprint: u64,
}

impl Identity {
    pub fn new(seq: Seq) -> Self {
        Self { seq: Some(seq), ..Self::default() }
    }

    pub fn touch(&mut self, first: Timestamp, last: Timestamp) {
        self.written =
            Some(self.written.map_or((first, last), |(created, updated)| (created, updated.max(last))));
    }
}

/// Part of the checkpoint format.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ledger {
    task: TaskId,
    last_id: u64,
    #[serde(skip)]
    edits: Edits,
    /// The id and seq that would extend the last sealed block.
    #[serde(skip)]
    extends: Option<(u64, Seq)>,
    #[serde(skip)]
    pub sealed_bytes: usize,
    #[serde(skip)]
    spares: Spares<Stored>,
}

impl Ledger {
    pub fn new(task: TaskId) -> Self {
        Self {
            task,
            last_id: 0,
            edits: Edits::default(),
            extends: None,
            sealed_bytes: 0,
            spares: Spares::default(),
        }
    }

    pub fn task(&self) -> TaskId {
        self.task
    }

    pub fn take(&mut self, writing: Seq) -> Edits {
        (self.extends, self.sealed_bytes) = (None, 0);
        Edits { writing, ..std::mem::take(&mut self.edits) }
    }

    /// Records the text of a line that is still on screen.
    pub fn show(&mut self, line: &mut Identity, text: &str, continues: bool, now: Timestamp) {
        let spare = if line.stored.is_none() { self.revive() } else { None };
        if let Some(part) = self.revise(line, spare, text, continues, now) {
            let Part { id, seq, created_at, .. } = part;
            line.stored = Some(Stored { id, seq, created_at, fingerprint: fingerprint(text, continues) });
            self.edits.on_screen.push(Block::new(self.task, Kind::Output, part));
        }
    }

    /// Records the final text of a line.
    pub fn seal(&mut self, line: Identity, text: &str, continues: bool, now: Timestamp) {
        self.spares.note_kept();
        let Some(part) = self.revise(&line, None, text, continues, now) else {
            return self.seal_as_stored(line);
        };
        match self.edits.sealed.last_mut() {
            Some(block) if self.extends == Some((part.id, part.seq)) && block.text.len() < BLOCK_BYTES => {
                block.push(part);
            }
            _ => self.edits.sealed.push(Block::new(self.task, Kind::Output, part)),
        }
        self.extends = (!continues).then_some((part.id + 1, part.seq + 1));
        self.sealed_bytes += text.len() + 1;
    }

    pub fn seal_as_stored(&mut self, line: Identity) {
        self.edits.sealed_unchanged.extend(line.stored.map(|stored| stored.id));
    }

    /// Records that a line is gone. If it was never stored, nobody needs telling.
    pub fn retract(&mut self, line: &mut Identity, now: Timestamp) {
        if let Some(stored @ Stored { id, seq, created_at, .. }) = line.stored.take() {
            self.spares.note_retracted(stored);
            let part = Part { id, seq, rev: 0, created_at, updated_at: now, text: "", continues: false };
            self.edits.outdated.push(id);
            self.edits.retracted.push(Block::new(self.task, Kind::Retracted, part));
        }
    }

    /// Takes back the retraction of a line that a new one is to stand in for, if one is spare.
    fn revive(&mut self) -> Option<Stored> {
        let spare = self.spares.take()?;
        match self.edits.retracted.iter().rposition(|block| block.id == spare.id) {
            Some(unstored) => drop(self.edits.retracted.remove(unstored)),
            None => self.edits.revived.push((spare.id, spare.seq)),
        }
        Some(spare)
    }

    /// The part to store for a line, unless the store has it already. A new line becomes the `spare` one.
    fn revise<'a>(
        &mut self,
        line: &Identity,
        spare: Option<Stored>,
        text: &'a str,
        continues: bool,
        now: Timestamp,
    ) -> Option<Part<'a>> {
        let seq = line.seq.expect("a line is numbered before it is recorded");
        let (first, last) = line.written.unwrap_or((now, now));
        let (id, created_at) = match line.stored {
            Some(stored) if (stored.seq, stored.fingerprint) == (seq, fingerprint(text, continues)) => {
                return None;
            }
            Some(stored) => {
                self.edits.outdated.push(stored.id);
                (stored.id, stored.created_at)
            }
            None if let Some(spare) = spare => (spare.id, spare.created_at),
            None => {
                self.last_id += 1;
                (self.last_id, first)
            }
        };
        Some(Part { id, seq, rev: 0, created_at, updated_at: last.max(created_at), text, continues })
    }
}

fn fingerprint(text: &str, continues: bool) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(text.as_bytes(), continues.into())
}
