//! A screen as the rules read it, and the finding of a question on it.

use std::ops::Range;

use medulla_model::screen::{Attributes, Cursor, Glyph, Row, Screen, Size, Style};
use unicode_width::UnicodeWidthStr;

use crate::emulator::Flow;

const SIDE_BORDERS: [char; 3] = ['│', '┃', '║'];
const POINTERS: [char; 5] = ['❯', '›', '>', '●', '▶'];

/// How far above its options a dialog's question may be.
const QUESTION_REACH: usize = 20;

/// A program wraps its text at a space, so a row that runs on may be this much short of full.
const LONG_WORD: usize = 12;

pub struct ScreenText<'a> {
    /// Each row, without side borders or trailing space.
    pub rows: Vec<String>,
    /// The same, down to the last that shows anything.
    pub text: String,
    pub title: String,
    /// The text left of the cursor, where a program that works by lines would have put a prompt:
    /// on the primary screen, and with nothing below it.
    pub cursor_line: Option<String>,
    pub is_alternate: bool,
    pub is_pasting_marked: bool,
    pub flow: Flow,
    screen: &'a Screen,
}

fn unboxed(row: String) -> String {
    row.replace(SIDE_BORDERS, " ").replace('\u{a0}', " ").trim_end().to_owned()
}

/// Whether a row has nothing but space and the lines of boxes.
pub fn is_decoration(row: &str) -> bool {
    row.chars().all(|c| c == ' ' || ('─'..='▟').contains(&c))
}

/// Text as it is whatever its wrapping.
pub fn squeezed(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace()).collect()
}

impl<'a> ScreenText<'a> {
    pub fn new(screen: &'a Screen) -> Self {
        Self::within(screen, screen.size.cols())
    }

    /// Only so many columns at the left.
    pub fn within(screen: &'a Screen, cols: u16) -> Self {
        let left = |row: &Row| {
            let mut width = 0;
            let fits = |glyph: &Glyph<'_>| {
                width += glyph.width();
                width <= usize::from(cols)
            };
            row.glyphs().take_while(fits).map(|glyph| glyph.text).collect()
        };
        let text = |row: &Row| if cols < screen.size.cols() { left(row) } else { row.text() };
        let rows: Vec<_> = screen.rows.iter().map(|row| unboxed(text(row))).collect();
        let (cursor_row, cursor_col) = (usize::from(screen.cursor.row), usize::from(screen.cursor.col));
        let is_last = rows[cursor_row + 1..].iter().all(String::is_empty);
        let cursor_line = (is_last && !screen.modes.alternate_screen).then(|| {
            let (mut line, mut width) = (String::new(), 0);
            for glyph in screen.rows[cursor_row].glyphs() {
                if width < cursor_col {
                    line.push_str(glyph.text);
                    width += glyph.width();
                }
            }
            line + &" ".repeat(cursor_col.saturating_sub(width))
        });
        Self {
            text: rows.join("\n").trim_end().into(),
            title: screen.title.clone(),
            cursor_line,
            is_alternate: screen.modes.alternate_screen,
            is_pasting_marked: screen.modes.bracketed_paste,
            rows,
            flow: Flow::default(),
            screen,
        }
    }

    pub fn with_flow(self, flow: &Flow) -> Self {
        Self { flow: flow.clone(), ..self }
    }

    pub fn size(&self) -> Size {
        self.screen.size
    }

    pub fn cursor(&self) -> Cursor {
        self.screen.cursor
    }

    /// Whether the cursor is at the start of a label with this row and column, or on its bracket.
    pub fn is_cursor_near(&self, (row, column): (usize, usize)) -> bool {
        usize::from(self.cursor().row) == row && usize::from(self.cursor().col).abs_diff(column) <= 1
    }

    pub fn style_at(&self, row: usize, column: usize) -> Style {
        self.screen.rows[row].glyphs().nth(column).map_or(Style::PLAIN, |glyph| glyph.style.clone())
    }

    /// `None` for a row with no text.
    pub fn indent(&self, row: usize) -> Option<usize> {
        self.rows[row].chars().position(|c| c != ' ')
    }

    /// Whether a row has not even a border.
    pub fn is_blank(&self, row: usize) -> bool {
        self.screen.rows[row].text().trim().is_empty()
    }

    /// The border that a row starts with, and its column.
    pub fn border_of(&self, row: usize) -> Option<(usize, char)> {
        let first = self.screen.rows[row].text().chars().enumerate().find(|(_, c)| *c != ' ');
        first.filter(|(column, c)| SIDE_BORDERS.contains(c) && *column < usize::from(self.size().cols()) / 2)
    }

    pub fn is_boxed(&self, row: usize) -> bool {
        row < self.rows.len() && self.border_of(row).is_some()
    }

    /// Some rows, with each that was wrapped joined to the next.
    pub fn lines(&self, rows: Range<usize>) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for row in rows.clone() {
            match lines.last_mut().filter(|_| row > rows.start && self.runs_on(row - 1)) {
                Some(line) => {
                    let trimmed = usize::from(self.size().cols()).saturating_sub(self.rows[row - 1].width());
                    *line = format!("{line}{:trimmed$}{}", "", self.rows[row]).trim_end().into();
                }
                None => lines.push(self.rows[row].clone()),
            }
        }
        lines
    }

    /// The line that starts on `row`.
    pub fn line_from(&self, row: usize) -> String {
        self.lines(row..self.rows.len()).swap_remove(0)
    }

    /// The first row of the line that `row` is part of.
    pub fn line_start(&self, row: usize) -> usize {
        (0..row).rev().take_while(|&above| self.runs_on(above)).last().unwrap_or(row)
    }

    fn runs_on(&self, row: usize) -> bool {
        self.flow.wrapped.get(row) == Some(&true)
    }

    /// The text without what is dim or under a drawn cursor, as hints are. Rules and prompts stay.
    pub fn vivid(&self) -> String {
        let is_hint = |glyph: &Glyph<'_>| {
            glyph.style.attributes.intersects(Attributes::DIM | Attributes::INVERSE)
                && !glyph.text.starts_with(|c| POINTERS.contains(&c) || ('─'..='▟').contains(&c))
        };
        let vivid = |row: &Row| {
            unboxed(row.glyphs().map(|glyph| if is_hint(&glyph) { " " } else { glyph.text }).collect())
        };
        self.screen.rows.iter().map(|row| vivid(row)).collect::<Vec<_>>().join("\n").trim_end().into()
    }

    pub fn has_prompt(&self) -> bool {
        self.cursor_line.as_ref().is_some_and(|line| !line.trim().is_empty())
    }

    /// Whether the last row ends in a cursor that the program has drawn itself, as one blank in reverse video.
    pub fn has_drawn_cursor(&self) -> bool {
        let glyphs = self.screen.rows[self.last_row()].glyphs().enumerate();
        let inverse: Vec<_> =
            glyphs.filter(|(_, glyph)| glyph.style.attributes.contains(Attributes::INVERSE)).collect();
        let length = self.rows[self.last_row()].chars().count();
        !self.cursor().visible && matches!(inverse[..], [(place, _)] if place >= length && length > 0)
    }

    /// What a program that works by lines is asking: the last thing that it printed.
    pub fn line_question(&self) -> String {
        let last = self.last_row();
        self.lines(self.line_start(last)..last + 1).concat().trim().into()
    }

    /// The last that shows anything.
    pub fn last_row(&self) -> usize {
        self.rows.iter().rposition(|row| !row.is_empty()).unwrap_or(0)
    }

    /// What the dialog whose options start at `start` is asking.
    pub fn question_above(&self, start: usize) -> String {
        self.question_in(
            &self.text[..self.text[start..].find('\n').map_or(self.text.len(), |end| start + end)],
        )
    }

    /// The last question in some of this screen's text, or else its last words.
    pub fn question_in(&self, text: &str) -> String {
        let all: Vec<_> = text.lines().collect();
        let lines = &all[all.len().saturating_sub(QUESTION_REACH)..];
        let is_prose = |line: &&str| {
            let words = line.trim_start_matches(POINTERS).trim_start();
            let is_numbered = words.trim_start_matches(char::is_numeric).starts_with(['.', ')']);
            !is_numbered && !line.trim_start().starts_with(POINTERS) && words.contains(char::is_alphabetic)
        };
        let asks = |line: &&str| is_prose(line) && (line.ends_with('?') || line.contains("? "));
        let Some(last) = lines.iter().rposition(asks).or_else(|| lines.iter().rposition(is_prose)) else {
            return String::new();
        };
        let mut question = self.unwrapped(&lines[..=last]);
        if let Some(mark) = question.rfind("? ").filter(|&mark| mark > 0 && !question.ends_with('?')) {
            question.truncate(mark + 1);
        }
        question
    }

    /// The last of `lines`, joined to those before it that come within a long word of the right edge.
    fn unwrapped(&self, lines: &[&str]) -> String {
        let cols = usize::from(self.screen.size.cols());
        let runs_on =
            |line: &&&str| line.chars().count() + LONG_WORD > cols && line.contains(char::is_alphabetic);
        let earlier = lines.iter().rev().skip(1).take_while(runs_on).count();
        let parts = &lines[lines.len().saturating_sub(earlier + 1)..];
        let gap = |line: &str| if line.chars().count() < cols { " " } else { "" };
        parts.iter().flat_map(|line| [line, gap(line)]).collect::<String>().trim().into()
    }
}
