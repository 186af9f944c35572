//! The difference between two screens, and how to apply it.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Cursor, MAX_TITLE_BYTES, Modes, Row, Run, Screen, Size};
use crate::{Malformed, require};

/// The steps from one screen to another, in the order that they are applied.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Patch {
    /// Starts over from a blank screen of this size.
    pub size: Option<Size>,
    /// Moves rows.
    pub scroll: Option<Scroll>,
    /// Changes rows, each at most once, from the top.
    pub rows: Vec<RowPatch>,
    /// Replaces the cursor.
    pub cursor: Option<Cursor>,
    /// Replaces the title.
    pub title: Option<String>,
    /// Replaces the modes.
    pub modes: Option<Modes>,
}

/// Copies rows up or down. Those that are not overwritten stay as they were.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scroll {
    /// The first row copied.
    pub from: u16,
    /// Where it lands.
    pub to: u16,
    /// How many rows.
    pub count: u16,
}

/// Changes one row: cuts it or pads it with blanks to `width`, then overwrites the spans.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowPatch {
    /// Which row.
    pub row: u16,
    /// Its new width, in cells.
    pub width: u16,
    /// Its new content, from the left.
    pub spans: Vec<Span>,
}

/// New content for some neighbouring cells.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// The cells left alone since the previous span, or since the start of the row.
    pub skip: u16,
    /// What comes after them.
    pub runs: Vec<Run>,
}

impl Patch {
    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The screen that it makes of `base`. Whatever a peer sent, that is within the limits and
    /// holds no control character.
    pub fn apply(&self, base: Option<&Screen>) -> Result<Screen, Malformed> {
        let screen = self.size.map(Screen::blank).or_else(|| base.cloned());
        let mut screen = screen.ok_or(Malformed("a full frame without a size"))?;
        let size = screen.size;
        if let Some(scroll) = self.scroll {
            let end = u32::from(scroll.from.max(scroll.to)) + u32::from(scroll.count);
            require(end <= size.rows().into(), "a scroll past the screen")?;
            scroll.apply(&mut screen.rows);
        }
        require(self.rows.is_sorted_by(|a, b| a.row < b.row), "rows out of order")?;
        for patch in &self.rows {
            require(patch.row < size.rows() && patch.width <= size.cols(), "a row past the screen")?;
            let row = &mut screen.rows[usize::from(patch.row)];
            *row = Arc::new(patch.apply(row)?);
        }
        if let Some(cursor) = self.cursor {
            require(cursor.row < size.rows() && cursor.col < size.cols(), "a cursor past the screen")?;
            require(cursor.shape <= 6, "an unknown cursor shape")?;
            screen.cursor = cursor;
        }
        if let Some(title) = &self.title {
            require(title.len() <= MAX_TITLE_BYTES && !title.contains(char::is_control), "an unsafe title")?;
            screen.title.clone_from(title);
        }
        screen.modes = self.modes.unwrap_or(screen.modes);
        Ok(screen)
    }
}

impl Scroll {
    pub(super) fn apply(self, rows: &mut [Arc<Row>]) {
        let moved = rows[self.from.into()..][..self.count.into()].to_vec();
        rows[self.to.into()..][..moved.len()].clone_from_slice(&moved);
    }
}

impl RowPatch {
    fn apply(&self, old: &Row) -> Result<Row, Malformed> {
        let (mut row, mut col, width) = (Row::default(), 0, usize::from(self.width));
        let (mut old_runs, mut old_col) = (old.runs(), 0);
        let mut keep = |row: &mut Row, cells: Range<usize>| {
            while let Some(run) = old_runs.first().filter(|_| old_col < cells.end) {
                let old_end = old_col + run.width();
                let (from, to) = (cells.start.max(old_col), cells.end.min(old_end));
                if from < to {
                    let text = run.text_in(from - old_col..to - old_col);
                    row.put_text(
                        from,
                        &run.style,
                        run.layout,
                        text.ok_or(Malformed("half of a wide character"))?,
                    );
                }
                if old_end > cells.end {
                    break;
                }
                (old_runs, old_col) = (&old_runs[1..], old_end);
            }
            Ok(())
        };
        // Where the last text was put. A span without any only skips.
        let mut kept_from = 0;
        for span in &self.spans {
            col += usize::from(span.skip);
            span.runs.iter().try_for_each(Run::check)?;
            for run in span.runs.iter().filter(|run| !run.text.is_empty()) {
                require(col + run.width() <= width, "a span past its row")?;
                keep(&mut row, kept_from..col)?;
                row.put_text(col, &run.style, run.layout, &run.text);
                col += run.width();
                kept_from = col;
            }
        }
        keep(&mut row, kept_from..width).map(|()| row)
    }
}
