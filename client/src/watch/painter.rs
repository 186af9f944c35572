//! Turns pictures into the output that changes one into the next.
//!
//! Nothing is cleared before it is drawn, and each paint is one synchronized update, so nothing flickers.

use std::fmt::Write;
use std::sync::Arc;

use medulla_model::screen::{Cursor, Layout, Link, Row, Screen, Style};

/// What the whole terminal should show.
#[derive(PartialEq)]
pub struct Picture {
    pub cols: usize,
    pub rows: Vec<Arc<Row>>,
    pub cursor: Cursor,
}

impl From<&Screen> for Picture {
    fn from(screen: &Screen) -> Self {
        Self { cols: screen.size.cols().into(), rows: screen.rows.clone(), cursor: screen.cursor }
    }
}

#[derive(Default)]
pub struct Painter {
    shown: Option<Picture>,
}

impl Painter {
    pub fn paint(&mut self, picture: Picture) -> String {
        let shown = self
            .shown
            .take()
            .filter(|shown| (shown.cols, shown.rows.len()) == (picture.cols, picture.rows.len()));
        let mut out = String::new();
        if shown.as_ref() != Some(&picture) {
            out.push_str("\x1b[?2026h\x1b[?25l");
            for (index, row) in picture.rows.iter().enumerate() {
                if shown.as_ref().is_none_or(|shown| shown.rows[index] != *row) {
                    write!(out, "\x1b[{}H", index + 1).ok();
                    paint_row(&mut out, row, picture.cols);
                }
            }
            let Cursor { row, col, visible, shape } = picture.cursor;
            if shown.map_or(0, |shown| shown.cursor.shape) != shape {
                write!(out, "\x1b[{shape} q").ok();
            }
            write!(out, "\x1b[{};{}H{}\x1b[?2026l", row + 1, col + 1, if visible { "\x1b[?25h" } else { "" })
                .ok();
        }
        self.shown = Some(picture);
        out
    }
}

/// The output that puts `screen` on a terminal of its size.
pub fn paint(screen: &Screen) -> String {
    String::from(if screen.modes.alternate_screen { "\x1b[?1049h" } else { "" })
        + &Painter::default().paint(screen.into())
}

/// Draws a row from its first column. It starts and ends with no style in force.
fn paint_row(out: &mut String, row: &Row, cols: usize) {
    let (mut current, mut col) = (&Style::PLAIN, 0);
    for run in row.runs() {
        switch_style(out, current, &run.style);
        current = &run.style;
        let width = run.width();
        col += width;
        // Terminals disagree on the width of some glyphs. One that comes out too narrow must leave
        // nothing old beside it, and neither kind may shift what follows.
        if run.layout == Layout::WideCluster {
            write!(out, "\x1b[{width}X").ok();
        }
        out.push_str(&run.text);
        if !run.text.is_ascii() && col < cols {
            write!(out, "\x1b[{}G", col + 1).ok();
        }
    }
    switch_style(out, current, &Style::PLAIN);
    if col < cols {
        out.push_str("\x1b[K");
    }
}

fn switch_style(out: &mut String, from: &Style, to: &Style) {
    if from.link != to.link {
        write!(out, "\x1b]8;;{}\x1b\\", to.link.as_ref().map_or("", Link::uri)).ok();
    }
    if from != to {
        to.write_sgr(out);
    }
}
