//! Resizes the terminal without changing its transcript.
//!
//! alacritty's own reflow drops the rows below the cursor and does not say which row became which,
//! so the primary screen is wrapped again here, where each line's identity can move with it.

use std::collections::VecDeque;
use std::mem;

use alacritty_terminal::grid::{Dimensions, Grid, GridCell};
use alacritty_terminal::index::{Column, Point};
use alacritty_terminal::term::cell::{Cell, Flags};
use medulla_model::screen::Size;

use super::lines::{Lines, Mark, Unsaved, has_text, is_wrapped};
use super::terminal::{Extent, Terminal, Touched, blank_grid, line};

impl Terminal {
    pub fn resize(&mut self, size: Size) {
        if size == self.size {
            return;
        }
        let shown = mem::replace(self.term.grid_mut(), blank_grid(self.size));
        self.term.resize(Extent(size));
        *self.term.grid_mut() = match self.hidden_primary.take() {
            None => reflow(&shown, &mut self.lines, size),
            Some(primary) => {
                self.hidden_primary = Some(reflow(&primary, &mut self.lines, size));
                let mut alternate = shown;
                alternate.resize(false, size.rows().into(), size.cols().into());
                // Growing hides a row's old background from the next erase, unless the row counts as written.
                (0..size.rows().into()).for_each(|row| _ = &mut alternate[line(row)][..]);
                alternate
            }
        };
        // The task's size is stored with its edits, even while the alternate screen shows.
        self.lines.note(Unsaved::Edits);
        (self.size, self.touched) = (size, Touched::AnyRow);
        (self.shadow.region, self.shadow.homed, self.synchronizing) = (0..self.rows(), false, None);
    }
}

/// Rows of a new width, as they are filled.
struct Wrapped {
    cols: usize,
    rows: Vec<Vec<Cell>>,
    /// A row, and a column that may be one past the last.
    cursor: (usize, usize),
}

impl Wrapped {
    /// Adds one line. `cursor` is the cursor's place among its cells, if it is on this line.
    fn push_line(&mut self, cells: &[&Cell], cursor: Option<usize>) {
        let mut row: Vec<Cell> = Vec::new();
        for (index, &cell) in cells.iter().enumerate() {
            if row.len() + 1 == self.cols && cell.flags.contains(Flags::WIDE_CHAR) {
                row.push(Cell { flags: Flags::LEADING_WIDE_CHAR_SPACER, ..Cell::default() });
            }
            if row.len() == self.cols {
                row[self.cols - 1].flags.insert(Flags::WRAPLINE);
                self.rows.push(mem::take(&mut row));
            }
            if cursor == Some(index) {
                self.cursor = (self.rows.len(), row.len());
            }
            row.push(Cell { flags: cell.flags.difference(Flags::WRAPLINE), ..cell.clone() });
        }
        if let Some(beyond) = cursor.and_then(|index| index.checked_sub(cells.len())) {
            self.cursor = (self.rows.len(), (row.len() + beyond).min(self.cols));
        }
        row.resize(self.cols, Cell::default());
        self.rows.push(row);
    }
}

fn reflow(old: &Grid<Cell>, lines: &mut Lines, size: Size) -> Grid<Cell> {
    let (cols, height) = (usize::from(size.cols()), usize::from(size.rows()));
    let mut wrapped = Wrapped { cols, rows: Vec::new(), cursor: (0, 0) };
    lines.rearrange(|marks, retract| {
        let mut marks = rewrap(old, marks, &mut wrapped, retract);
        // Blank rows at the bottom go first; then rows leave by the top, as if they had scrolled.
        let is_spare = |rows: &[Vec<Cell>]| rows.len() > height.max(wrapped.cursor.0 + 1);
        while is_spare(&wrapped.rows)
            && wrapped.rows.last().is_some_and(|row| row.iter().all(is_empty))
            && marks.back().is_some_and(|mark| !mark.starts_line())
        {
            wrapped.rows.pop();
            marks.pop_back().into_iter().for_each(&mut *retract);
        }
        marks.resize_with(marks.len().max(height), Mark::default);
        marks
    });
    let leaving = wrapped.rows.len().saturating_sub(height);
    wrapped.rows.drain(..leaving).for_each(|row| lines.drop_top_row(&row));

    let mut grid = blank_grid(size);
    for (index, row) in wrapped.rows.iter().enumerate() {
        grid[line(index)][..].clone_from_slice(row);
    }
    let (row, col) = wrapped.cursor;
    grid.cursor = old.cursor.clone();
    grid.cursor.point = Point::new(line(row.saturating_sub(leaving)), Column(col.min(cols - 1)));
    grid.cursor.input_needs_wrap = col == cols;
    grid.saved_cursor = old.saved_cursor.clone();
    if old.saved_cursor.point == old.cursor.point {
        // As it is when the alternate screen shows: the program returns to where it left.
        (grid.saved_cursor.point, grid.saved_cursor.input_needs_wrap) = (grid.cursor.point, col == cols);
    }
    let saved = &mut grid.saved_cursor.point;
    *saved = Point::new(saved.line.min(line(height - 1)), saved.column.min(Column(cols - 1)));
    grid
}

/// To alacritty, the cells of a tab are empty too.
fn is_empty(cell: &Cell) -> bool {
    cell.is_empty() && !has_text(cell)
}

/// Wraps each line of `old` again, and gives the marks of the new rows.
fn rewrap(
    old: &Grid<Cell>,
    mut old_marks: VecDeque<Mark>,
    wrapped: &mut Wrapped,
    retract: &mut dyn FnMut(Mark),
) -> VecDeque<Mark> {
    let mut marks = VecDeque::new();
    let mut row = 0;
    while let Some(mut head) = old_marks.pop_front() {
        let (mut cells, mut cursor) = (Vec::new(), None);
        loop {
            let whole_row = &old[line(row)][..];
            if line(row) == old.cursor.point.line {
                cursor =
                    Some(cells.len() + old.cursor.point.column.0 + usize::from(old.cursor.input_needs_wrap));
            }
            cells.extend(
                whole_row.iter().filter(|cell| !cell.flags.contains(Flags::LEADING_WIDE_CHAR_SPACER)),
            );
            row += 1;
            if !is_wrapped(whole_row) || row == old.screen_lines() || old_marks[0].starts_line() {
                break;
            }
            old_marks.pop_front().into_iter().for_each(&mut *retract);
        }
        let is_blank =
            |cell: &Cell| is_empty(&Cell { flags: cell.flags.difference(Flags::WRAPLINE), ..cell.clone() });
        cells.truncate(cells.iter().rposition(|cell| !is_blank(cell)).map_or(0, |last| last + 1));
        wrapped.push_line(&cells, cursor);
        head.used = wrapped.cols;
        let continuations: Vec<_> =
            (marks.len() + 1..wrapped.rows.len()).map(|_| head.continuation()).collect();
        marks.push_back(head);
        marks.extend(continuations);
    }
    marks
}
