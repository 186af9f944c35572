mod properties;
mod recordings;
mod screen;
mod transcript;

use std::collections::BTreeMap;

use medulla_model::transcript::{Block, styled};

use super::*;
pub use properties::{Step, steps};
pub use recordings::recordings;

/// An emulator, and a store that checks each edit as it applies it.
pub struct Bench {
    pub emulator: Emulator,
    /// Each part as a block of its own, by id, and whether it is on screen.
    parts: BTreeMap<u64, (Block, bool)>,
    /// How many revs the edits so far would have taken.
    revs: u64,
}

impl Bench {
    pub fn new(cols: u16, rows: u16) -> Self {
        Self {
            emulator: Emulator::new(TaskId(1), Size::new(cols, rows).unwrap()),
            parts: BTreeMap::new(),
            revs: 0,
        }
    }

    /// Prints `output` as a pty would, with each line feed made a CR LF.
    pub fn print(&mut self, output: &str) -> &mut Self {
        self.emulator.feed(output.replace('\n', "\r\n").as_bytes(), Timestamp(1));
        self
    }

    fn resize(&mut self, cols: u16, rows: u16) -> &mut Self {
        self.emulator.resize(Size::new(cols, rows).unwrap(), Timestamp(1));
        self
    }

    fn commit(&mut self) -> &mut Self {
        let edits = self.emulator.take_edits();
        for id in edits.outdated {
            assert!(self.parts.remove(&id).unwrap().1, "a sealed line was changed");
        }
        for id in edits.sealed_unchanged {
            assert!(mem::take(&mut self.parts.get_mut(&id).unwrap().1), "a line was sealed twice");
        }
        self.revs += edits.retracted.len() as u64;
        for (blocks, on_screen) in [(edits.sealed, false), (edits.on_screen, true)] {
            for block in blocks {
                block.check().unwrap();
                for part in block.parts() {
                    self.revs += 1;
                    let old =
                        self.parts.insert(part.id, (Block::new(block.task, block.kind, part), on_screen));
                    assert!(old.is_none(), "an id was used twice");
                }
            }
        }
        self
    }

    fn restart(&mut self) -> &mut Self {
        self.commit();
        self.emulator = Emulator::restore(&self.emulator.checkpoint()).unwrap();
        self
    }

    fn parts(&mut self) -> Vec<Block> {
        let mut parts: Vec<_> = self.commit().parts.values().map(|(block, _)| block.clone()).collect();
        parts.sort_by_key(|block| block.seq);
        assert!(parts.is_sorted_by(|a, b| a.seq < b.seq), "a seq was used twice");
        parts
    }

    pub fn styled_log(&mut self) -> String {
        self.parts().iter().map(Block::running_text).collect()
    }

    fn log(&mut self) -> String {
        styled::plain_pieces(&self.styled_log()).collect()
    }

    fn screen(&mut self) -> String {
        let rows: Vec<_> = self.emulator.screen().rows.iter().map(|row| row.text()).collect();
        rows.join("\n").trim_end().into()
    }

    fn answers(&mut self) -> String {
        String::from_utf8(self.emulator.take_answers()).unwrap()
    }
}
