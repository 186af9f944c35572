//! Puts text on the grid, with the widths that programs assume.

use alacritty_terminal::index::Column;
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::{CharsetIndex, Handler, StandardCharset};
use medulla_model::screen::MAX_GLYPH_BYTES;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::terminal::{Terminal, line};

/// Marks the last of the cells that a tab passed over; the first holds `'\t'`. alacritty leaves
/// this bit unused, and clears it when it writes the cell.
pub const TAB_END: Flags = Flags::from_bits_retain(1 << 15);

const JOINER: char = '\u{200d}';

/// Letters that a joiner links, as in Indic scripts, all come before this and keep their own cells.
const FIRST_SYMBOL: char = '\u{2190}';

impl Terminal {
    pub fn control(&mut self, byte: u8) {
        match byte {
            b'\r' => self.term.carriage_return(),
            b'\n' | 0x0b | 0x0c => self.linefeed(),
            b'\t' => self.tab(),
            0x07 => self.ring_bell(),
            0x08 => self.term.backspace(),
            0x0e => self.set_active_charset(CharsetIndex::G1),
            0x0f => self.set_active_charset(CharsetIndex::G0),
            _ => {}
        }
    }

    /// Whether ASCII stands for itself, overwrites what is there, and wraps.
    pub fn prints_as_usual(&self) -> bool {
        *self.term.mode() & (TermMode::LINE_WRAP | TermMode::INSERT) == TermMode::LINE_WRAP
            && self.term.grid().cursor.charsets[self.charset()] == StandardCharset::Ascii
    }

    /// Prints most of what most programs print, a row at a time.
    pub fn print_ascii(&mut self, mut text: &[u8]) {
        let is_usual = self.prints_as_usual();
        while !text.is_empty() {
            self.wrap_if_due();
            let (piece, rest) = text.split_at(text.len().min(self.cols() - self.col()));
            if !(is_usual && self.fill(piece)) {
                piece.iter().for_each(|&byte| self.print(byte.into()));
            }
            text = rest;
        }
    }

    /// Writes ASCII that fits in the cursor's row, unless that would cut a wide character in two.
    fn fill(&mut self, text: &[u8]) -> bool {
        let (row, start, cols) = (line(self.row()), self.col(), self.cols());
        let (end, grid) = (start + text.len(), self.term.grid_mut());
        let template = grid.cursor.template.clone();
        let cells = &mut grid[row][Column(start)..Column(end)];
        if cells[0].flags.contains(Flags::WIDE_CHAR_SPACER)
            || cells[text.len() - 1].flags.contains(Flags::WIDE_CHAR)
        {
            return false;
        }
        for (cell, &byte) in cells.iter_mut().zip(text) {
            *cell = Cell { c: byte.into(), ..template.clone() };
        }
        (grid.cursor.point.column, grid.cursor.input_needs_wrap) = (Column(end.min(cols - 1)), end == cols);
        self.printed(text[text.len() - 1].into(), end);
        true
    }

    pub fn print(&mut self, c: char) {
        let Some(width) = c.width().map(|width| width.min(2)) else { return };
        if self.combine(c, width) || width == 0 {
            return;
        }
        self.wrap_if_due();
        if width == 2 && self.col() + 1 == self.cols() && self.has(TermMode::LINE_WRAP) {
            self.input(' ', 1);
            self.term.grid_mut().cursor_cell().flags.insert(Flags::LEADING_WIDE_CHAR_SPACER);
            self.wrap();
        }
        let end = if self.has(TermMode::INSERT) { self.cols() } else { self.col() + width };
        self.input(c, width);
        self.printed(c, end.min(self.cols()));
    }

    /// Has alacritty write a character, without the harm that it can do to the cells nearby.
    fn input(&mut self, c: char, width: usize) {
        let (row, above, last) =
            (line(self.row()), line(self.row().saturating_sub(1)), Column(self.cols() - 1));
        for col in (self.col()..self.cols()).take(width).map(Column) {
            // Writing over the right half of a glyph erases the cell to its left, even if the left half is long gone.
            let cells = &mut self.term.grid_mut()[row];
            if cells[col].flags.contains(Flags::WIDE_CHAR_SPACER)
                && (col == 0 || !cells[col - 1].flags.contains(Flags::WIDE_CHAR))
            {
                cells[col].flags.remove(Flags::WIDE_CHAR_SPACER);
            }
        }
        let is_padded = self.col() <= 1
            && self.row() > 0
            && self.term.grid()[above][last].flags.contains(Flags::LEADING_WIDE_CHAR_SPACER);
        self.term.input(c);
        if is_padded {
            // alacritty makes the padding a real space when the glyph that it was for is redrawn.
            self.term.grid_mut()[above][last].flags.insert(Flags::LEADING_WIDE_CHAR_SPACER);
        }
    }

    fn printed(&mut self, last: char, end: usize) {
        (self.shadow.last_printed, self.shadow.homed) = (Some(last), false);
        self.wrote(end);
    }

    fn wrap_if_due(&mut self) {
        if self.term.grid().cursor.input_needs_wrap && self.has(TermMode::LINE_WRAP) {
            self.wrap();
        }
    }

    /// The column of the glyph just before the cursor.
    fn previous_col(&self) -> Option<usize> {
        let grid = self.term.grid();
        let col = (self.col() + usize::from(grid.cursor.input_needs_wrap)).checked_sub(1)?;
        let is_spacer = grid[line(self.row())][Column(col)].flags.contains(Flags::WIDE_CHAR_SPACER);
        col.checked_sub(is_spacer.into())
    }

    /// Adds `c` to the previous glyph if the two are one, as with an accent or most emoji sequences.
    #[inline]
    fn combine(&mut self, c: char, width: usize) -> bool {
        let is_modifier_or_flag = matches!(c, '\u{1f3fb}'..='\u{1f3ff}' | '\u{1f1e6}'..='\u{1f1ff}');
        let may_combine = width == 0 || is_modifier_or_flag || self.shadow.last_printed == Some(JOINER);
        let Some(col) = may_combine.then(|| self.previous_col()).flatten() else { return false };
        let row = line(self.row());
        let cell = &mut self.term.grid_mut()[row][Column(col)];
        let mut glyph: String = [cell.c].iter().chain(cell.zerowidth().unwrap_or_default()).collect();
        glyph.push(c);
        let is_one_emoji = || c >= FIRST_SYMBOL && glyph.graphemes(true).count() == 1;
        if glyph.len() > MAX_GLYPH_BYTES || (width > 0 && !is_one_emoji()) {
            return false;
        }
        cell.push_zerowidth(c);
        if c != '\t' && glyph.width() >= 2 && !cell.flags.contains(Flags::WIDE_CHAR) {
            let narrow = cell.clone();
            self.widen(col, narrow);
        }
        self.printed(c, col + 1);
        true
    }

    /// Prints the glyph at `col` again, two cells wide.
    fn widen(&mut self, col: usize, glyph: Cell) {
        let has_room = col + 1 < self.cols() || self.has(TermMode::LINE_WRAP);
        if !has_room || self.has(TermMode::INSERT) {
            return;
        }
        self.place_cursor(self.row(), col);
        self.shadow.last_printed = None;
        self.print('\u{3000}');
        if let Some(col) = self.previous_col() {
            let row = line(self.row());
            let flags = (glyph.flags - Flags::WRAPLINE) | Flags::WIDE_CHAR;
            self.term.grid_mut()[row][Column(col)] = Cell { flags, ..glyph };
        }
    }

    /// Moves to the next tab stop, leaving marks from which the transcript gets its tab back.
    pub fn tab(&mut self) {
        let (row, start) = (line(self.row()), self.col());
        if start + 1 == self.cols() {
            // The cursor cannot move, yet in the transcript the tab must still part two words.
            self.combine('\t', 0);
            return;
        }
        self.term.move_forward_tabs(1);
        let end = self.col();
        let passed = &mut self.term.grid_mut()[row][Column(start)..Column(end)];
        if passed
            .iter()
            .all(|cell| matches!(cell.c, ' ' | '\t') && !cell.flags.contains(Flags::WIDE_CHAR_SPACER))
        {
            for cell in passed.iter_mut() {
                (cell.c, cell.flags) = (' ', cell.flags - TAB_END);
            }
            passed[0].c = '\t';
            passed[end - start - 1].flags.insert(TAB_END);
            self.wrote(end);
        }
    }
}
