//! Columns of text.

use std::io::{self, IsTerminal, Write};

use medulla_model::text::printable;
use unicode_width::UnicodeWidthStr;

use crate::describe::clip;

/// The least that the last column is cut to.
const LAST_WIDTH: usize = 10;

/// A table without its empty columns. On a terminal, the last is cut to fit.
pub struct Table<const N: usize> {
    /// Until it has been written.
    header: Option<[String; N]>,
    widths: [usize; N],
}

impl<const N: usize> Table<N> {
    pub fn new(header: [&str; N]) -> Self {
        Self { header: Some(header.map(String::from)), widths: [0; N] }
    }

    pub fn is_empty(&self) -> bool {
        self.header.is_some()
    }

    /// Writes more rows, in line with the earlier ones as far as they fit.
    pub fn write(&mut self, out: &mut impl Write, rows: &[[String; N]]) -> io::Result<()> {
        let header = self.header.take_if(|_| !rows.is_empty());
        let cells: Vec<_> =
            header.iter().chain(rows).map(|row| row.each_ref().map(|cell| printable(cell))).collect();
        for column in (0..N - 1).filter(|&column| rows.iter().any(|row| !row[column].is_empty())) {
            let widths = cells.iter().map(|row| row[column].width() + 2);
            self.widths[column] = widths.fold(self.widths[column], usize::max);
        }
        let terminal = io::stdout().is_terminal().then(crossterm::terminal::window_size).and_then(Result::ok);
        let cols = terminal.map(|size| usize::from(size.columns)).filter(|&cols| cols > 0);
        let last_width = cols.unwrap_or(usize::MAX).saturating_sub(self.widths.iter().sum()).max(LAST_WIDTH);
        let mut line = String::new();
        for row in &cells {
            line.clear();
            for (cell, width) in row.iter().zip(self.widths).filter(|(_, width)| *width > 0) {
                line += cell;
                line.extend(std::iter::repeat_n(' ', width - cell.width()));
            }
            line += &clip(&row[N - 1], last_width);
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
