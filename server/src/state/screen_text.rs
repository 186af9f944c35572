//! A screen as the rules read it, and the finding of a question on it.

use medulla_model::screen::{Attributes, Glyph, Row, Screen};

const SIDE_BORDERS: [char; 3] = ['│', '┃', '║'];
const POINTERS: [char; 5] = ['❯', '›', '>', '●', '▶'];

/// How far above its options a dialog's question may be.
const QUESTION_REACH: usize = 20;

pub struct ScreenText<'a> {
    /// The rows down to the last that shows anything, without side borders or trailing space.
    pub text: String,
    pub title: String,
    /// The text left of the cursor, where a program that works by lines would have put a prompt:
    /// on the primary screen, and with nothing below it.
    pub cursor_line: Option<String>,
    pub is_alternate: bool,
    pub is_pasting_marked: bool,
    screen: &'a Screen,
}

fn unboxed(row: String) -> String {
    row.replace(SIDE_BORDERS, " ").replace('\u{a0}', " ").trim_end().to_owned()
}

impl<'a> ScreenText<'a> {
    pub fn new(screen: &'a Screen) -> Self {
        let rows: Vec<_> = screen.rows.iter().map(|row| unboxed(row.text())).collect();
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
            screen,
        }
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

    /// What a program that works by lines is asking: the last thing that it printed.
    pub fn line_question(&self) -> String {
        let lines: Vec<_> = self.text.lines().collect();
        self.unwrapped(&lines, 2)
    }

    /// What the dialog whose options start at `start` is asking.
    pub fn question_above(&self, start: usize) -> String {
        let end = self.text[start..].find('\n').map_or(self.text.len(), |end| start + end);
        let all: Vec<_> = self.text[..end].lines().collect();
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
        // Text is wrapped at a space, so a row that it runs on from may be a long word short of full.
        let mut question = self.unwrapped(&lines[..=last], 12);
        if let Some(mark) = question.rfind('?').filter(|&mark| mark > 0) {
            question.truncate(mark + 1);
        }
        let command = lines[last..].iter().map(|line| line.trim()).find(|line| line.starts_with("$ "));
        [Some(question.as_str()), command].into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// The last of `lines`, joined to those before it that come within `slack` of the right edge.
    fn unwrapped(&self, lines: &[&str], slack: usize) -> String {
        let cols = usize::from(self.screen.size.cols());
        let runs_on =
            |line: &&&str| line.chars().count() + slack > cols && line.contains(char::is_alphabetic);
        let earlier = lines.iter().rev().skip(1).take_while(runs_on).take(3).count();
        let parts = &lines[lines.len().saturating_sub(earlier + 1)..];
        let gap = |line: &str| if line.chars().count() < cols { " " } else { "" };
        parts.iter().flat_map(|line| [line, gap(line)]).collect::<String>().trim().into()
    }
}
