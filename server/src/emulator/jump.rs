//! Jump scrolling: plain lines that would be off the screen before anyone could look skip the grid.

use alacritty_terminal::term::cell::Cell;
use medulla_model::transcript::MAX_PART_BYTES;

use super::lines::is_wrapped;
use super::terminal::{Terminal, line};
use super::tokens::printable_length;

/// A longer line may have to be split into parts, which goes by rows.
const MAX_LINE: usize = MAX_PART_BYTES / 2;

const LINE_END: &str = "\r\n";

impl Terminal {
    /// Prints the whole lines of plain ASCII that `output` starts with, if it is scrolling. Gives their length.
    pub fn print_plain_lines(&mut self, output: &[u8]) -> usize {
        if !self.is_scrolling_plainly() {
            return 0;
        }
        let (lines, length) = plain_lines(output);
        let (passing, staying) = lines.split_at(lines.len().saturating_sub(self.rows() - 1));
        // The first may end a line that is on the grid already.
        if let [first, unseen @ ..] = passing {
            self.print_ascii(first.as_bytes());
            self.control(b'\r');
            self.index_by(self.rows());
            self.place_cursor(0, 0);
            unseen.iter().for_each(|text| self.lines.pass(text));
            let last = unseen.iter().rev().find_map(|text| text.chars().next_back());
            self.shadow.last_printed = last.or(self.shadow.last_printed);
        }
        for text in staying {
            self.print_ascii(text.as_bytes());
            LINE_END.bytes().for_each(|byte| self.control(byte));
        }
        length
    }

    /// Whether each further line would scroll the whole primary screen, and be stored just as it is printed.
    fn is_scrolling_plainly(&self) -> bool {
        let grid = self.term.grid();
        self.hidden_primary.is_none()
            && self.shadow.region == (0..self.rows())
            && self.row() + 1 == self.rows()
            && !is_wrapped(&grid[line(self.row())][..])
            && grid.cursor.template == Cell::default()
            && self.prints_as_usual()
    }
}

/// The lines, and their length with their ends.
fn plain_lines(output: &[u8]) -> (Vec<&str>, usize) {
    let (mut lines, mut rest) = (Vec::new(), output);
    while let (text, after) = rest.split_at(printable_length(rest))
        && let Some(after) = after.strip_prefix(LINE_END.as_bytes()).filter(|_| text.len() <= MAX_LINE)
    {
        lines.push(str::from_utf8(text).expect("it is ASCII"));
        rest = after;
    }
    (lines, output.len() - rest.len())
}
