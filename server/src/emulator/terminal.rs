//! alacritty's terminal, with the state that it hides and the line that each row belongs to.
//!
//! Every scroll passes through here first, so rows are read before they leave and alacritty keeps
//! no history at all.

use std::mem;
use std::ops::Range;

use alacritty_terminal::grid::{Dimensions, Grid};
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::{CharsetIndex, CursorShape, CursorStyle, Handler};
use medulla_model::screen::Size;
use medulla_model::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::lines::{Lines, Unsaved};
use super::queries::Answers;
use super::signals::Signals;

pub struct Terminal {
    pub term: Term<Answers>,
    pub size: Size,
    /// The primary screen, while the alternate one shows. `Term` would keep it out of reach.
    pub hidden_primary: Option<Grid<Cell>>,
    pub shadow: Shadow,
    pub lines: Lines,
    pub answers: Answers,
    pub signals: Signals,
    /// When the open synchronized update began.
    pub synchronizing: Option<Timestamp>,
    pub touched: Touched,
}

/// What may have changed since the screen was last captured.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Touched {
    /// There has been only text that stayed on its row, as when a keystroke is echoed.
    CursorRow,
    AnyRow,
}

/// State that `Term` keeps private or does not keep. Part of the checkpoint format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Shadow {
    pub region: Range<usize>,
    /// G1 is the active character set, rather than G0.
    pub shifted_out: bool,
    /// The cursor was sent to the top left corner, and has done nothing since.
    pub homed: bool,
    pub last_printed: Option<char>,
    pub title: String,
    pub title_stack: Vec<String>,
    /// The kitty keyboard flags that are in force, last, above those that were pushed down.
    pub keyboard: Vec<u8>,
    pub other_screen_keyboard: Vec<u8>,
    pub modify_other_keys: u8,
}

pub struct Extent(pub Size);

impl Dimensions for Extent {
    fn total_lines(&self) -> usize {
        self.screen_lines()
    }

    fn screen_lines(&self) -> usize {
        self.0.rows().into()
    }

    fn columns(&self) -> usize {
        self.0.cols().into()
    }
}

pub fn line(row: usize) -> Line {
    Line(row as i32)
}

pub fn blank_grid(size: Size) -> Grid<Cell> {
    Grid::new(size.rows().into(), size.cols().into(), 0)
}

impl Terminal {
    pub fn new(size: Size, lines: Lines) -> Self {
        let answers = Answers::default();
        // No sequence selects this shape, so it stands for the viewer's own.
        let default_cursor_style = CursorStyle { shape: CursorShape::HollowBlock, blinking: false };
        let config = Config { scrolling_history: 0, default_cursor_style, ..Config::default() };
        let term = Term::new(config, &Extent(size), answers.clone());
        let shadow = Shadow { region: 0..size.rows().into(), ..Shadow::default() };
        Self {
            term,
            size,
            hidden_primary: None,
            shadow,
            lines,
            answers,
            signals: Signals::default(),
            synchronizing: None,
            touched: Touched::AnyRow,
        }
    }

    /// Prepares for output that was printed at time `at`.
    pub fn begin(&mut self, at: Timestamp) {
        self.lines.now = at;
        self.lines.note(if self.hidden_primary.is_some() { Unsaved::Screen } else { Unsaved::Edits });
    }

    pub fn cols(&self) -> usize {
        self.size.cols().into()
    }

    pub fn rows(&self) -> usize {
        self.size.rows().into()
    }

    pub fn row(&self) -> usize {
        self.term.grid().cursor.point.line.0 as usize
    }

    pub fn col(&self) -> usize {
        self.term.grid().cursor.point.column.0
    }

    pub fn has(&self, mode: TermMode) -> bool {
        self.term.mode().contains(mode)
    }

    pub fn charset(&self) -> CharsetIndex {
        if self.shadow.shifted_out { CharsetIndex::G1 } else { CharsetIndex::G0 }
    }

    /// The transcript's lines, and the grid that they are on.
    pub fn primary(&mut self) -> (&mut Lines, &Grid<Cell>) {
        (&mut self.lines, self.hidden_primary.as_ref().unwrap_or(self.term.grid()))
    }

    /// The transcript's lines, unless the alternate screen is showing.
    pub fn showing_lines(&mut self) -> Option<&mut Lines> {
        self.hidden_primary.is_none().then_some(&mut self.lines)
    }

    /// Notes that the cursor's row was changed, and may now hold text up to column `end`.
    pub fn wrote(&mut self, end: usize) {
        let row = self.row();
        if let Some(lines) = self.showing_lines() {
            lines.wrote(row, end);
        }
    }

    pub fn erased(&mut self, rows: Range<usize>) {
        if let Some(lines) = self.showing_lines() {
            lines.erased(rows);
        }
    }

    /// Moves the cursor, in screen coordinates whatever the origin mode.
    pub fn place_cursor(&mut self, row: usize, col: usize) {
        let cursor = &mut self.term.grid_mut().cursor;
        (cursor.point.line, cursor.point.column, cursor.input_needs_wrap) = (line(row), Column(col), false);
        self.shadow.homed = false;
    }

    /// Moves down a row, scrolling at the bottom of the region.
    pub fn index(&mut self) {
        self.index_by(1);
    }

    /// The same, where a scroll is of so many rows.
    pub fn index_by(&mut self, scroll: usize) {
        let row = self.row();
        (self.shadow.homed, self.touched) = (false, Touched::AnyRow);
        if let Some(lines) = self.showing_lines() {
            lines.fed(row);
        }
        if row + 1 == self.shadow.region.end {
            self.scroll_out(scroll);
        } else if row + 1 < self.rows() {
            self.term.grid_mut().cursor.point.line += 1;
        }
    }

    /// Continues the cursor's line on the next row.
    pub fn wrap(&mut self) {
        let (row, last) = (line(self.row()), Column(self.cols() - 1));
        self.term.grid_mut()[row][last].flags.insert(Flags::WRAPLINE);
        self.wrote(self.cols());
        self.index();
        self.place_cursor(self.row(), 0);
    }

    /// Scrolls the region up. The rows that leave it stay in the transcript.
    pub fn scroll_out(&mut self, count: usize) {
        let region = self.shadow.region.clone();
        let count = count.min(region.len());
        if self.hidden_primary.is_none() {
            self.lines.scroll_out(self.term.grid(), region, count);
        }
        self.term.scroll_up(count);
    }

    /// Makes the primary screen's lines final, before it is cleared.
    pub fn seal_screen(&mut self) {
        let (lines, grid) = self.primary();
        // The cursor has usually gone home by now, which says nothing about the blank lines.
        lines.seal_screen(grid, grid.screen_lines());
    }

    /// Shows a cleared alternate screen, or goes back to the primary one. The cursor stays put.
    pub fn switch_screen(&mut self, alternate: bool) {
        if alternate == self.hidden_primary.is_some() {
            return;
        }
        let mut grid = self.hidden_primary.take().unwrap_or_else(|| blank_grid(self.size));
        grid.cursor = self.term.grid().cursor.clone();
        if alternate {
            grid.reset_region(..);
        }
        self.hidden_primary = Some(mem::replace(self.term.grid_mut(), grid)).filter(|_| alternate);
        mem::swap(&mut self.shadow.keyboard, &mut self.shadow.other_screen_keyboard);
        self.shadow.homed = false;
        self.lines.note(Unsaved::Edits);
    }
}
