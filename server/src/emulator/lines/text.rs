//! Turns rows of cells into the text of a transcript line.

use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::{Color, NamedColor};
use medulla_model::screen::Style;
use medulla_model::transcript::MAX_PART_BYTES;
use serde::{Deserialize, Serialize};

use crate::emulator::capture::{look_alike, style_of};
use crate::emulator::print::TAB_END;

const SPACERS: Flags = Flags::WIDE_CHAR_SPACER.union(Flags::LEADING_WIDE_CHAR_SPACER);

/// A line in the making. Part of the checkpoint format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LineText {
    styled: String,
    /// How much of `styled` is SGR sequences.
    sgr_bytes: usize,
    /// The style at the end of `styled`.
    style: Style,
    /// The length of `styled` without its trailing blanks, and whether a style is in force there.
    solid: (usize, bool),
    /// Where in `styled` the blanks of a tab began, until its end is found.
    tab_from: Option<usize>,
}

impl LineText {
    pub fn clear(&mut self) {
        self.styled.clear();
        *self = Self { styled: std::mem::take(&mut self.styled), ..Self::default() };
    }

    /// Whether `cells` can be added without making the line too long for one part.
    pub fn has_room_for(&self, cells: &[Cell]) -> bool {
        let room = MAX_PART_BYTES.saturating_sub(self.styled.len() - self.sgr_bytes);
        let bytes = |cell: &Cell| glyph(cell).map(char::len_utf8).sum::<usize>();
        room >= cells.len() * medulla_model::screen::MAX_GLYPH_BYTES
            || room >= cells.iter().filter(|cell| !cell.flags.intersects(SPACERS)).map(bytes).sum::<usize>()
    }

    pub fn push(&mut self, cells: &[Cell]) {
        let mut rest = if self.style == Style::PLAIN { self.push_plain(cells) } else { cells };
        while let Some(first) = rest.first() {
            let length = rest.iter().position(|cell| !look_alike(cell, first)).unwrap_or(rest.len());
            self.push_run(&rest[..length]);
            rest = &rest[length..];
        }
    }

    /// Adds what most rows have, plain ASCII, and gives the cells from about where there is something else.
    fn push_plain<'a>(&mut self, mut cells: &'a [Cell]) -> &'a [Cell] {
        let (start, mut ascii) = (self.styled.len(), [0; 128]);
        while cells.first().is_some_and(is_plain_ascii) {
            let (length, mut is_plain) = (cells.len().min(ascii.len()), true);
            for (byte, cell) in ascii.iter_mut().zip(cells) {
                (*byte, is_plain) = (cell.c as u8, is_plain & is_plain_ascii(cell));
            }
            let Some(Ok(text)) = is_plain.then(|| str::from_utf8(&ascii[..length])) else { break };
            self.styled += text;
            cells = &cells[length..];
        }
        self.note_solid(start);
        cells
    }

    /// Adds cells that have one style.
    fn push_run(&mut self, cells: &[Cell]) {
        if cells.iter().all(|cell| cell.flags.intersects(SPACERS)) {
            return;
        }
        let style = style_of(&cells[0]);
        if style != self.style {
            let before = self.styled.len();
            style.write_sgr(&mut self.styled);
            self.sgr_bytes += self.styled.len() - before;
            (self.style, self.tab_from) = (style, None);
        }
        // A tab that began on the previous row may yet shorten what is there.
        let start = self.tab_from.unwrap_or(self.styled.len());
        for cell in cells {
            if cell.flags.intersects(SPACERS | TAB_END) || cell.c == '\t' || cell.extra.is_some() {
                self.push_unusual(cell);
            } else {
                self.styled.push(cell.c);
            }
        }
        self.note_solid(start);
    }

    /// Moves the end of the solid text past any that was added at `start`.
    fn note_solid(&mut self, start: usize) {
        let added = self.styled[start..].trim_end_matches(' ').len();
        if added > 0 {
            self.solid = (start + added, self.style != Style::PLAIN);
        }
    }

    fn push_unusual(&mut self, cell: &Cell) {
        if cell.flags.intersects(SPACERS) {
            return;
        }
        if cell.c == '\t' {
            self.tab_from = Some(self.styled.len());
        }
        self.styled.push(if cell.c == '\t' { ' ' } else { cell.c });
        if cell.flags.contains(TAB_END)
            && let Some(from) = self.tab_from.take()
            && self.styled[from..].bytes().all(|byte| byte == b' ')
        {
            self.styled.truncate(from);
            self.styled.push('\t');
        }
        self.styled.extend(glyph(cell).skip(1));
    }

    /// The finished text. A line that `continues` keeps its trailing blanks.
    pub fn finish(&mut self, continues: bool) -> &str {
        let (length, is_styled) =
            if continues { (self.styled.len(), self.style != Style::PLAIN) } else { self.solid };
        self.styled.truncate(length);
        if is_styled {
            Style::PLAIN.write_sgr(&mut self.styled);
        }
        &self.styled
    }
}

/// Has no branches, as it is asked of nearly every character that any task prints.
#[inline]
fn is_plain_ascii(cell: &Cell) -> bool {
    matches!(cell.fg, Color::Named(NamedColor::Foreground))
        & matches!(cell.bg, Color::Named(NamedColor::Background))
        & cell.flags.difference(Flags::WRAPLINE).is_empty()
        & cell.extra.is_none()
        & matches!(cell.c, ' '..='~')
}

fn glyph(cell: &Cell) -> impl Iterator<Item = char> {
    std::iter::once(cell.c).chain(cell.zerowidth().unwrap_or_default().iter().copied())
}

/// Whether a cell puts anything in the transcript.
pub fn has_text(cell: &Cell) -> bool {
    glyph(cell).any(|c| c != ' ') || cell.flags.contains(TAB_END)
}
