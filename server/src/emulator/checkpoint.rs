//! Saves a terminal, so that a new server goes on exactly where the old one was.
//!
//! The format is JSON of medulla's own types, so it does not change when alacritty does. It is
//! stored data: a change to it takes a new version, and the old ones must still be read.

use std::collections::HashMap;
use std::mem;

use alacritty_terminal::grid::{self, Dimensions, Grid};
use alacritty_terminal::index::{Column, Point};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::term::color::COUNT as COLORS;
use alacritty_terminal::vte::ansi::{
    CharsetIndex, CursorShape, CursorStyle, Handler, NamedMode, NamedPrivateMode, Rgb, StandardCharset,
    TabulationClearMode,
};
use anyhow::{Context, Result, ensure};
use medulla_model::screen::{Size, Style};
use medulla_model::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::Emulator;
use super::capture::{Styler, cell_in, look_alike};
use super::lines::Lines;
use super::print::TAB_END;
use super::signals::Signals;
use super::terminal::{Shadow, Terminal, blank_grid, line};

/// Version 2 has more to say of status reports.
const VERSION: u32 = 2;

const PRIVATE_MODES: [(TermMode, NamedPrivateMode); 12] = [
    (TermMode::APP_CURSOR, NamedPrivateMode::CursorKeys),
    (TermMode::ORIGIN, NamedPrivateMode::Origin),
    (TermMode::LINE_WRAP, NamedPrivateMode::LineWrap),
    (TermMode::SHOW_CURSOR, NamedPrivateMode::ShowCursor),
    (TermMode::MOUSE_REPORT_CLICK, NamedPrivateMode::ReportMouseClicks),
    (TermMode::MOUSE_DRAG, NamedPrivateMode::ReportCellMouseMotion),
    (TermMode::MOUSE_MOTION, NamedPrivateMode::ReportAllMouseMotion),
    (TermMode::FOCUS_IN_OUT, NamedPrivateMode::ReportFocusInOut),
    (TermMode::UTF8_MOUSE, NamedPrivateMode::Utf8Mouse),
    (TermMode::SGR_MOUSE, NamedPrivateMode::SgrMouse),
    (TermMode::ALTERNATE_SCROLL, NamedPrivateMode::AlternateScroll),
    (TermMode::BRACKETED_PASTE, NamedPrivateMode::BracketedPaste),
];

/// A saved run's layout has bit `n` set for the flag at index `n`.
const LAYOUT: [Flags; 5] =
    [Flags::WRAPLINE, Flags::WIDE_CHAR, Flags::WIDE_CHAR_SPACER, Flags::LEADING_WIDE_CHAR_SPACER, TAB_END];

const CHARSETS: [CharsetIndex; 4] = [CharsetIndex::G0, CharsetIndex::G1, CharsetIndex::G2, CharsetIndex::G3];

#[derive(Serialize, Deserialize)]
struct Checkpoint<L> {
    version: u32,
    size: Size,
    styles: Vec<Style>,
    showing: SavedGrid,
    #[serde(rename = "parked")]
    hidden_primary: Option<SavedGrid>,
    private_modes: Vec<u16>,
    insert: bool,
    newline: bool,
    keypad: bool,
    cursor_shape: u8,
    cursor_blinks: bool,
    tab_stops: Vec<usize>,
    palette: Vec<(usize, [u8; 3])>,
    shadow: Shadow,
    signals: Signals,
    lines: L,
    unfinished: (Vec<u8>, Timestamp),
}

#[derive(Serialize, Deserialize)]
struct SavedGrid {
    rows: Vec<Vec<SavedRun>>,
    cursor: SavedCursor,
    saved_cursor: SavedCursor,
}

/// A style's index, a layout, one character for each cell, and what combines with the last.
#[derive(Serialize, Deserialize)]
struct SavedRun(usize, u8, String, String);

#[derive(Serialize, Deserialize)]
struct SavedCursor {
    row: usize,
    col: usize,
    wrap_due: bool,
    style: usize,
    line_drawing: [bool; 4],
}

impl Emulator {
    /// The terminal's whole state. Take it right after the edits, and store the two together.
    pub fn checkpoint(&mut self) -> Vec<u8> {
        let tab_stops = self.terminal.tab_stops();
        let terminal = &self.terminal;
        let mut saver = Saver { styler: Styler::new(), styles: Vec::new(), indexes: HashMap::new() };
        let palette =
            (0..COLORS).filter_map(|index| terminal.term.colors()[index].map(|c| (index, [c.r, c.g, c.b])));
        let checkpoint = Checkpoint {
            version: VERSION,
            size: terminal.size,
            showing: saver.grid(terminal.term.grid()),
            hidden_primary: terminal.hidden_primary.as_ref().map(|grid| saver.grid(grid)),
            styles: saver.styles,
            private_modes: PRIVATE_MODES.iter().filter(|m| terminal.has(m.0)).map(|m| m.1 as u16).collect(),
            insert: terminal.has(TermMode::INSERT),
            newline: terminal.has(TermMode::LINE_FEED_NEW_LINE),
            keypad: terminal.has(TermMode::APP_KEYPAD),
            cursor_shape: terminal.cursor_shape(),
            cursor_blinks: terminal.term.cursor_style().blinking,
            tab_stops,
            palette: palette.collect(),
            shadow: terminal.shadow.clone(),
            signals: terminal.signals.clone(),
            lines: &terminal.lines,
            unfinished: self.unfinished.clone(),
        };
        serde_json::to_vec(&checkpoint).expect("a checkpoint is plain data")
    }

    pub fn restore(bytes: &[u8]) -> Result<Self> {
        let saved: Checkpoint<Lines> = serde_json::from_slice(bytes).context("unreadable checkpoint")?;
        ensure!((1..=VERSION).contains(&saved.version), "a checkpoint of version {}", saved.version);
        ensure!(
            saved.lines.rows() == usize::from(saved.size.rows()),
            "a checkpoint's lines do not match its size"
        );
        let mut terminal = Terminal::new(saved.size, saved.lines);
        terminal.set_scrolling_region(saved.shadow.region.start + 1, Some(saved.shadow.region.end));
        (terminal.shadow, terminal.signals) = (saved.shadow, saved.signals);
        terminal.set_active_charset(terminal.charset());

        let term = &mut terminal.term;
        term.clear_tabs(TabulationClearMode::All);
        for col in saved.tab_stops {
            term.goto(0, col);
            term.set_horizontal_tabstop();
        }
        for (_, mode) in PRIVATE_MODES {
            match saved.private_modes.contains(&(mode as u16)) {
                true => term.set_private_mode(mode.into()),
                false => term.unset_private_mode(mode.into()),
            }
        }
        let modes = [(saved.insert, NamedMode::Insert), (saved.newline, NamedMode::LineFeedNewLine)];
        modes.into_iter().filter(|(set, _)| *set).for_each(|(_, mode)| term.set_mode(mode.into()));
        if saved.keypad {
            term.set_keypad_application_mode();
        }
        let shape = match saved.cursor_shape {
            0 => CursorShape::HollowBlock,
            1 | 2 => CursorShape::Block,
            3 | 4 => CursorShape::Underline,
            _ => CursorShape::Beam,
        };
        term.set_cursor_style(Some(CursorStyle { shape, blinking: saved.cursor_blinks }));
        saved
            .palette
            .into_iter()
            .for_each(|(index, [r, g, b])| term.set_color(index % COLORS, Rgb { r, g, b }));

        let cells: Vec<Cell> = saved.styles.iter().map(cell_in).collect();
        let load = |grid: SavedGrid| grid.load(saved.size, &cells).context("a checkpoint's grid is damaged");
        *term.grid_mut() = load(saved.showing)?;
        terminal.hidden_primary = saved.hidden_primary.map(load).transpose()?;
        Ok(Self { unfinished: saved.unfinished, ..Self::around(terminal) })
    }
}

impl Terminal {
    /// `Term` does not show its tab stops, so this tabs backwards across a row to find them.
    fn tab_stops(&mut self) -> Vec<usize> {
        let cursor = self.term.grid().cursor.clone();
        let mut stops = Vec::new();
        self.term.grid_mut().cursor.point.column = Column(self.cols());
        loop {
            let from = self.col();
            self.term.move_backward_tabs(1);
            if self.col() == from {
                break;
            }
            stops.push(self.col());
        }
        self.term.grid_mut().cursor = cursor;
        stops
    }
}

struct Saver {
    styler: Styler,
    styles: Vec<Style>,
    indexes: HashMap<Style, usize>,
}

impl Saver {
    fn style(&mut self, cell: &Cell) -> usize {
        *self.indexes.entry(self.styler.style(cell)).or_insert_with_key(|style| {
            self.styles.push(style.clone());
            self.styles.len() - 1
        })
    }

    fn grid(&mut self, grid: &Grid<Cell>) -> SavedGrid {
        SavedGrid {
            cursor: self.cursor(&grid.cursor),
            saved_cursor: self.cursor(&grid.saved_cursor),
            rows: (0..grid.screen_lines()).map(|row| self.row(&grid[line(row)][..])).collect(),
        }
    }

    fn row(&mut self, cells: &[Cell]) -> Vec<SavedRun> {
        let end = cells.iter().rposition(|cell| *cell != Cell::default()).map_or(0, |last| last + 1);
        let combined = |cell: &Cell| cell.zerowidth().unwrap_or_default().iter().collect::<String>();
        let runs =
            cells[..end].chunk_by(|a, b| a.flags == b.flags && look_alike(a, b) && combined(a).is_empty());
        runs.map(|run| {
            let layout =
                (0..).zip(LAYOUT).map(|(bit, flag)| u8::from(run[0].flags.contains(flag)) << bit).sum();
            let text = run.iter().map(|cell| cell.c).collect();
            SavedRun(self.style(&run[0]), layout, text, combined(&run[run.len() - 1]))
        })
        .collect()
    }

    fn cursor(&mut self, cursor: &grid::Cursor<Cell>) -> SavedCursor {
        SavedCursor {
            row: cursor.point.line.0 as usize,
            col: cursor.point.column.0,
            wrap_due: cursor.input_needs_wrap,
            style: self.style(&cursor.template),
            line_drawing: CHARSETS.map(|index| cursor.charsets[index] != StandardCharset::Ascii),
        }
    }
}

impl SavedGrid {
    fn load(mut self, size: Size, styles: &[Cell]) -> Option<Grid<Cell>> {
        let mut grid = blank_grid(size);
        for (row, runs) in (0..size.rows().into()).zip(mem::take(&mut self.rows)) {
            let mut cells = grid[line(row)][..].iter_mut();
            for SavedRun(style, layout, text, combined) in runs {
                let mut template = styles.get(style)?.clone();
                template
                    .flags
                    .extend((0..).zip(LAYOUT).filter(|(bit, _)| layout >> bit & 1 == 1).map(|p| p.1));
                let mut last = None;
                for c in text.chars() {
                    **last.insert(cells.next()?) = Cell { c, ..template.clone() };
                }
                let last = last?;
                combined.chars().for_each(|c| last.push_zerowidth(c));
            }
        }
        (grid.cursor, grid.saved_cursor) =
            (self.cursor.load(size, styles)?, self.saved_cursor.load(size, styles)?);
        Some(grid)
    }
}

impl SavedCursor {
    fn load(&self, size: Size, styles: &[Cell]) -> Option<grid::Cursor<Cell>> {
        let mut cursor = grid::Cursor {
            point: Point::new(line(self.row), Column(self.col)),
            template: styles.get(self.style)?.clone(),
            input_needs_wrap: self.wrap_due,
            ..Default::default()
        };
        for (index, _) in CHARSETS.into_iter().zip(self.line_drawing).filter(|(_, drawing)| *drawing) {
            cursor.charsets[index] = StandardCharset::SpecialCharacterAndLineDrawing;
        }
        (self.row < usize::from(size.rows()) && self.col < usize::from(size.cols())).then_some(cursor)
    }
}
