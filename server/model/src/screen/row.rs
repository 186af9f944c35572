//! One row of a screen, as runs of text that carry their own widths.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Style;
use crate::{Malformed, require};

/// The most text in one cell. The longest emoji takes 35 bytes.
pub const MAX_GLYPH_BYTES: usize = 48;

/// How a run's text maps to cells, so that no viewer needs a table of widths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Layout {
    /// Each character takes one cell.
    Narrow,
    /// Each character takes two cells.
    Wide,
    /// All of the text takes one cell.
    NarrowCluster,
    /// All of the text takes two cells.
    WideCluster,
}

impl Layout {
    pub(super) fn of(glyph: Glyph<'_>) -> Self {
        match (glyph.text.chars().nth(1).is_some(), glyph.wide) {
            (false, false) => Self::Narrow,
            (false, true) => Self::Wide,
            (true, false) => Self::NarrowCluster,
            (true, true) => Self::WideCluster,
        }
    }

    fn is_cluster(self) -> bool {
        matches!(self, Self::NarrowCluster | Self::WideCluster)
    }

    fn is_wide(self) -> bool {
        matches!(self, Self::Wide | Self::WideCluster)
    }

    fn width_of(self, text: &str) -> usize {
        let glyphs = if self.is_cluster() { text.len().min(1) } else { text.chars().count() };
        glyphs << usize::from(self.is_wide())
    }
}

/// What is drawn in one cell, or across two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Glyph<'a> {
    /// A character, with any that combine with it.
    pub text: &'a str,
    /// Whether it takes two cells.
    pub wide: bool,
    /// How it looks.
    pub style: &'a Style,
}

impl Glyph<'_> {
    /// What an untouched cell shows.
    pub const BLANK: Glyph<'static> = Glyph { text: " ", wide: false, style: &Style::PLAIN };

    /// How many cells it takes.
    pub fn width(&self) -> usize {
        1 + usize::from(self.wide)
    }
}

/// Neighbouring glyphs of one style and layout.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Run {
    /// How they look.
    pub style: Style,
    /// How the text divides into them.
    pub layout: Layout,
    /// Their text.
    pub text: String,
}

impl Run {
    /// Its glyphs, from the left.
    pub fn glyphs(&self) -> impl Iterator<Item = Glyph<'_>> {
        let cluster = self.layout.is_cluster();
        let wide = self.layout.is_wide();
        self.text.split_inclusive(move |_| !cluster).map(move |text| Glyph { text, wide, style: &self.style })
    }

    /// How many cells it takes.
    pub fn width(&self) -> usize {
        self.layout.width_of(&self.text)
    }

    /// Adds text to the last of `runs` if it belongs there, else starts another.
    pub(super) fn append(runs: &mut Vec<Run>, style: &Style, layout: Layout, text: &str) {
        match runs.last_mut() {
            Some(last) if last.layout == layout && !layout.is_cluster() && last.style == *style => {
                last.text += text
            }
            _ => runs.push(Run { style: style.clone(), layout, text: text.to_owned() }),
        }
    }

    /// The text in some of its cells, unless their edge is in the middle of a glyph.
    pub(super) fn text_in(&self, cells: Range<usize>) -> Option<&str> {
        if self.layout == Layout::Narrow && self.text.is_ascii() {
            return self.text.get(cells);
        }
        let byte = |cell| {
            let ends = self.glyphs().scan((0, 0), |end, glyph| {
                *end = (end.0 + glyph.width(), end.1 + glyph.text.len());
                Some(*end)
            });
            [(0, 0)].into_iter().chain(ends).find(|end| end.0 == cell).map(|end| end.1)
        };
        Some(&self.text[byte(cells.start)?..byte(cells.end)?])
    }

    pub(super) fn check(&self) -> Result<(), Malformed> {
        require(!self.text.contains(char::is_control), "a control character on a screen")?;
        require(!self.layout.is_cluster() || self.text.len() <= MAX_GLYPH_BYTES, "too much text in one cell")
    }
}

/// A row in its one canonical form: the longest runs possible, and no blanks at the end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Row {
    runs: Vec<Run>,
    width: usize,
}

impl Row {
    /// Puts `glyph` at `col`, which must not be left of the row's end.
    pub fn put(&mut self, col: usize, glyph: Glyph<'_>) {
        self.put_text(col, glyph.style, Layout::of(glyph), glyph.text);
    }

    /// The same for glyphs of one style and layout.
    pub fn put_text(&mut self, col: usize, style: &Style, layout: Layout, text: &str) {
        let layout = if layout.is_cluster() {
            Layout::of(Glyph { text, wide: layout.is_wide(), style })
        } else {
            layout
        };
        let text = if layout == Layout::Narrow && *style == Style::PLAIN {
            text.trim_end_matches(' ')
        } else {
            text
        };
        if !text.is_empty() {
            if col > self.width {
                Run::append(&mut self.runs, &Style::PLAIN, Layout::Narrow, &" ".repeat(col - self.width));
            }
            Run::append(&mut self.runs, style, layout, text);
            self.width = col + layout.width_of(text);
        }
    }

    /// Its runs, from the left.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// Its glyphs, from the left.
    pub fn glyphs(&self) -> impl Iterator<Item = Glyph<'_>> {
        self.runs.iter().flat_map(Run::glyphs)
    }

    /// The cells up to the last one that shows anything.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Its text, without trailing spaces.
    pub fn text(&self) -> String {
        let mut text: String = self.runs.iter().map(|run| run.text.as_str()).collect();
        text.truncate(text.trim_end_matches(' ').len());
        text
    }
}

impl<'a> FromIterator<Glyph<'a>> for Row {
    fn from_iter<I: IntoIterator<Item = Glyph<'a>>>(glyphs: I) -> Self {
        let (mut row, mut col) = (Self::default(), 0);
        for glyph in glyphs {
            row.put(col, glyph);
            col += glyph.width();
        }
        row
    }
}
