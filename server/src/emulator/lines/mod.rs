//! Follows which transcript line each row of the primary screen belongs to.
//!
//! A line's identity moves with its first row. Text is read off the grid only when a row leaves the
//! screen or when edits are taken, so a line redrawn a thousand times in between is one change.

mod ledger;
mod spares;
mod text;

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;

use alacritty_terminal::grid::Grid;
use alacritty_terminal::term::cell::{Cell, Flags};
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use medulla_model::transcript::Seq;
use serde::{Deserialize, Serialize};

use super::terminal::line;
pub use ledger::{BLOCK_BYTES, Edits};
use ledger::{Identity, Ledger};
use text::LineText;
pub use text::has_text;

/// The weightiest thing that has happened since edits were last taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unsaved {
    #[default]
    Nothing,
    /// The alternate screen changed, which the transcript leaves out.
    Screen,
    /// Lines may have changed in place.
    Edits,
    /// The program moved on to a new line.
    Lines,
}

/// What goes with one row. Part of the checkpoint format.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Mark {
    /// The line that starts on this row, if one does.
    line: Identity,
    /// The start of this row's line, where that has scrolled off.
    above: Option<Box<OpenLine>>,
    /// No text lies at or past this column.
    pub used: usize,
    /// A line feed has left this row, so it is a line even if it is blank.
    fed: bool,
}

impl Mark {
    /// The mark of a row that continues this one's line.
    pub fn continuation(&self) -> Self {
        Self { used: self.used, fed: self.fed, ..Self::default() }
    }

    pub fn starts_line(&self) -> bool {
        self.above.is_some()
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct OpenLine {
    line: Identity,
    text: LineText,
}

/// Where a line's identity is kept: on its row, or above it.
#[derive(Clone, Copy)]
enum Head {
    Above(usize),
    On(usize),
}

/// Part of the checkpoint format.
#[derive(Debug, Serialize, Deserialize)]
pub struct Lines {
    marks: VecDeque<Mark>,
    ledger: Ledger,
    last_seq: Seq,
    /// No row at or below this one has a seq.
    numbered_end: usize,
    /// Whether rows have left by the top since the screen was last cleared.
    #[serde(default)]
    pub has_scrolled: bool,
    /// When the output being taken in was printed.
    pub now: Timestamp,
    #[serde(skip)]
    pub unsaved: Unsaved,
    #[serde(skip)]
    spare: Option<Box<OpenLine>>,
}

pub fn is_wrapped(row: &[Cell]) -> bool {
    row.last().is_some_and(|cell| cell.flags.contains(Flags::WRAPLINE))
}

impl Lines {
    pub fn new(task: TaskId, rows: usize) -> Self {
        Self {
            marks: (0..rows).map(|_| Mark::default()).collect(),
            ledger: Ledger::new(task),
            last_seq: 0,
            numbered_end: 0,
            has_scrolled: false,
            now: Timestamp::default(),
            unsaved: Unsaved::Nothing,
            spare: None,
        }
    }

    /// Moves the transcript to a blank screen, leaving the lines of this one as they are stored.
    pub fn start_over(&mut self, rows: usize) -> Self {
        for mark in self.marks.drain(..) {
            mark.above
                .iter()
                .map(|open| open.line)
                .chain([mark.line])
                .for_each(|l| self.ledger.seal_as_stored(l));
        }
        let mut next = Self::new(self.ledger.task(), rows);
        mem::swap(&mut next.ledger, &mut self.ledger);
        Self { last_seq: self.last_seq, now: self.now, unsaved: Unsaved::Lines, ..next }
    }

    pub fn rows(&self) -> usize {
        self.marks.len()
    }

    pub fn note(&mut self, unsaved: Unsaved) {
        self.unsaved = self.unsaved.max(unsaved);
    }

    pub fn unsaved_bytes(&self) -> usize {
        self.ledger.sealed_bytes
    }

    #[inline]
    pub fn wrote(&mut self, row: usize, end: usize) {
        let mark = &mut self.marks[row];
        mark.used = mark.used.max(end);
        mark.line.touch(self.now, self.now);
    }

    pub fn fed(&mut self, row: usize) {
        let mark = &mut self.marks[row];
        mark.fed = true;
        mark.line.written.get_or_insert((self.now, self.now));
        self.unsaved = Unsaved::Lines;
    }

    pub fn erased(&mut self, rows: Range<usize>) {
        for mark in self.marks.range_mut(rows) {
            (mark.used, mark.fed) = (0, false);
            mark.line.written = mark.line.written.map(|(first, _)| (first, self.now));
        }
    }

    /// Before the top `count` rows of `region` scroll off it: makes their lines final.
    pub fn scroll_out(&mut self, grid: &Grid<Cell>, region: Range<usize>, count: usize) {
        let top = region.start;
        // A line feed that scrolls has passed the last row, so the usual case needs no search.
        let end = if self.marks[region.end - 1].fed { region.end } else { self.end(grid, self.rows()) };
        self.number_above(top);
        self.has_scrolled = true;
        for row in top..top + count {
            let open = if row < end { self.seal_row(top, &grid[line(row)][..]) } else { None };
            self.delete_rows(region.clone(), 1);
            self.hand_down(top, open);
        }
        self.unsaved = Unsaved::Lines;
    }

    /// Makes final a plain line that never came onto the screen, which must have no lines.
    pub fn pass(&mut self, text: &str) {
        self.last_seq += 1;
        self.has_scrolled = true;
        self.ledger.seal(Identity::new(self.last_seq), text.trim_end_matches(' '), false, self.now);
    }

    /// Makes all lines on screen final. Blank ones at the end count only above row `blanks_until`.
    pub fn seal_screen(&mut self, grid: &Grid<Cell>, blanks_until: usize) {
        let (end, rows) = (self.end(grid, blanks_until), self.rows());
        if end > 0 {
            self.scroll_out(grid, 0..rows, end);
        }
        self.delete_rows(0..rows, rows);
        self.has_scrolled = false;
    }

    /// Before the top `count` of `rows` are deleted, and blank ones come in at the bottom.
    pub fn delete_rows(&mut self, rows: Range<usize>, count: usize) {
        for _ in 0..count {
            self.discard(rows.start);
            self.marks.insert(rows.end - 1, Mark::default());
        }
        self.unnumber_from(rows.end);
    }

    /// Before `count` blank rows come in at the top of `rows`, and push others off the bottom.
    pub fn insert_rows(&mut self, rows: Range<usize>, count: usize) {
        // What scrolled off stays above the new rows.
        self.seal_above(rows.start, false);
        self.unnumber_from(rows.start);
        for _ in 0..count.min(rows.len()) {
            self.discard(rows.end - 1);
            self.marks.insert(rows.start, Mark::default());
        }
    }

    /// Gives the marks to `rearrange`, which may add rows but must keep the lines in order.
    pub fn rearrange(
        &mut self,
        rearrange: impl FnOnce(VecDeque<Mark>, &mut dyn FnMut(Mark)) -> VecDeque<Mark>,
    ) {
        let marks = mem::take(&mut self.marks);
        self.marks = rearrange(marks, &mut |mut dropped| self.ledger.retract(&mut dropped.line, self.now));
        self.numbered_end = self.rows();
    }

    /// Makes the top row's line final and drops the row, as the screen shrinks.
    pub fn drop_top_row(&mut self, cells: &[Cell]) {
        self.has_scrolled = true;
        let open = self.seal_row(0, cells);
        self.discard(0);
        self.hand_down(0, open);
    }

    /// The changes that bring the store up to date with the screen.
    pub fn take_edits(&mut self, grid: &Grid<Cell>) -> Edits {
        let cursor = grid.cursor.point.line.0 as usize;
        let end = self.end(grid, cursor);
        let (mut writing, mut last_seq) = (None, None);
        let mut open: Option<(Head, LineText)> = None;
        for row in 0..end {
            let whole_row = &grid[line(row)][..];
            let cells = &whole_row[..self.marks[row].used];
            if let Some(above) = &self.marks[row].above {
                let resumed = (Head::Above(row), above.text.clone());
                open.replace(resumed).into_iter().for_each(|ended| self.show(ended, false));
            }
            let (head, mut text) = match open.take() {
                Some((head, text)) if text.has_room_for(cells) => {
                    let mut identity = *self.identity(head);
                    self.absorb(row, &mut identity);
                    *self.identity(head) = identity;
                    (head, text)
                }
                full => {
                    full.into_iter().for_each(|full| self.show(full, true));
                    (Head::On(row), LineText::default())
                }
            };
            text.push(cells);
            last_seq = Some(self.number(head));
            writing = writing.or(last_seq.filter(|_| row == cursor));
            if is_wrapped(whole_row) && row + 1 < end {
                open = Some((head, text));
            } else {
                self.show((head, text), false);
            }
        }
        if cursor == end && end > 0 && is_wrapped(&grid[line(end - 1)][..]) {
            // The cursor has wrapped onto a row that is still empty, so its line is the last one.
            writing = last_seq;
        }
        for mark in self.marks.range_mut(end..) {
            self.ledger.retract(&mut mark.line, self.now);
            mark.line.written = None;
        }
        self.unsaved = Unsaved::Nothing;
        self.ledger.take(writing.unwrap_or(self.last_seq + 1))
    }

    /// How many rows hold lines. Blank ones at the end count only above row `blanks_until`.
    fn end(&self, grid: &Grid<Cell>, blanks_until: usize) -> usize {
        let is_line = |&row: &usize| {
            let mark = &self.marks[row];
            (mark.fed && row < blanks_until)
                || mark.above.is_some()
                || grid[line(row)][..][..mark.used].iter().any(has_text)
        };
        (0..self.rows()).rfind(is_line).map_or(0, |last| last + 1)
    }

    /// Adds a row that is leaving to its line. That is made final, or returned if it goes on.
    fn seal_row(&mut self, row: usize, whole_row: &[Cell]) -> Option<Box<OpenLine>> {
        let cells = &whole_row[..self.marks[row].used];
        if self.marks[row].above.as_ref().is_some_and(|open| !open.text.has_room_for(cells)) {
            self.seal_above(row, true);
        }
        self.number(self.head(row));
        let mut open = match self.marks[row].above.take() {
            Some(mut open) => {
                self.absorb(row, &mut open.line);
                open
            }
            None => {
                let mut open = self.spare.take().unwrap_or_default();
                open.line = mem::take(&mut self.marks[row].line);
                open
            }
        };
        open.text.push(cells);
        if is_wrapped(whole_row) {
            return Some(open);
        }
        self.seal(open, false);
        None
    }

    /// Lets `row` continue a line whose start has just left.
    fn hand_down(&mut self, row: usize, open: Option<Box<OpenLine>>) {
        match open {
            Some(open) if self.marks[row].above.is_some() => self.seal(open, false),
            Some(open) => self.marks[row].above = Some(open),
            None => {}
        }
    }

    fn seal_above(&mut self, row: usize, continues: bool) {
        if self.marks[row].above.is_some() {
            self.number_above(row);
            self.number(Head::Above(row));
            self.marks[row].above.take().into_iter().for_each(|open| self.seal(open, continues));
        }
    }

    fn seal(&mut self, mut open: Box<OpenLine>, continues: bool) {
        self.ledger.seal(open.line, open.text.finish(continues), continues, self.now);
        open.text.clear();
        self.spare = Some(open);
    }

    fn show(&mut self, (head, mut text): (Head, LineText), continues: bool) {
        self.number(head);
        let mut identity = *self.identity(head);
        self.ledger.show(&mut identity, text.finish(continues), continues, self.now);
        *self.identity(head) = identity;
    }

    /// Makes `row` part of an earlier row's line.
    fn absorb(&mut self, row: usize, into: &mut Identity) {
        let own = &mut self.marks[row].line;
        self.ledger.retract(own, self.now);
        if let Some((first, last)) = own.written {
            into.touch(first, last);
        }
    }

    /// Removes a row's mark. Its line is retracted, all but a start that has already scrolled off.
    fn discard(&mut self, row: usize) {
        self.seal_above(row, false);
        if let Some(mut mark) = self.marks.remove(row) {
            self.ledger.retract(&mut mark.line, self.now);
        }
    }

    fn head(&self, row: usize) -> Head {
        if self.marks[row].above.is_some() { Head::Above(row) } else { Head::On(row) }
    }

    fn identity(&mut self, head: Head) -> &mut Identity {
        match head {
            Head::Above(row) => &mut self.marks[row].above.as_mut().expect("the head is above its row").line,
            Head::On(row) => &mut self.marks[row].line,
        }
    }

    /// A line's seq. A line without one takes the next, so all lines below it need later ones.
    fn number(&mut self, head: Head) -> Seq {
        if let Some(seq) = self.identity(head).seq {
            return seq;
        }
        let (Head::Above(row) | Head::On(row)) = head;
        self.unnumber_from(row + 1);
        self.marks[row].line.seq = None;
        self.last_seq += 1;
        self.numbered_end = row + 1;
        let seq = self.last_seq;
        *self.identity(head).seq.insert(seq)
    }

    /// Before a line at `row` is made final: keeps the lines above it ahead of it.
    fn number_above(&mut self, row: usize) {
        (0..row).for_each(|row| _ = self.number(self.head(row)));
    }

    fn unnumber_from(&mut self, row: usize) {
        let end = self.numbered_end.min(self.rows());
        for mark in self.marks.range_mut(row.min(end)..end) {
            mark.line.seq = None;
            mark.above.iter_mut().for_each(|open| open.line.seq = None);
        }
        self.numbered_end = end.min(row);
    }
}
