//! What leads up to an ordinary program's question.

use std::collections::VecDeque;

use crate::state::screen_text::{ScreenText, is_decoration};
use crate::static_regex::static_regex;

static_regex!(ANSWERED, r"^ *[◇✔√┌] .");
static_regex!(TOP_OF_BOX, r"^ *[┌╭╔].*[┐╮╗]$");

const REMEMBERED: usize = 8;

/// A shorter prompt, such as `$`, could start any line.
const TELLING_CHARS: usize = 4;

/// The lines on which a task has last asked for one, the newest first. Each marks where an earlier request ends.
#[derive(Clone, Debug, Default)]
pub struct EarlierPrompts(VecDeque<EarlierPrompt>);

#[derive(Clone, Debug)]
struct EarlierPrompt {
    line: String,
    /// A shell's has the command that led to the next question.
    is_shells: bool,
}

impl EarlierPrompts {
    pub fn note(&mut self, line: &str, is_shells: bool) {
        let line = line.trim_end();
        if line.chars().count() >= TELLING_CHARS {
            // It may have gained what is being typed.
            let known =
                self.0.iter().position(|known| line.starts_with(&known.line) && known.is_shells == is_shells);
            let known = known.and_then(|place| self.0.remove(place));
            self.0.push_front(known.unwrap_or(EarlierPrompt { line: line.into(), is_shells }));
            self.0.truncate(REMEMBERED);
        }
    }

    /// Whether `line` is the last question, with whatever has been typed at it.
    pub fn is_being_answered(&self, line: &str) -> bool {
        self.0.front().is_some_and(|last| !last.is_shells && line.starts_with(&last.line))
    }
}

pub struct Context {
    pub text: String,
    /// Whether its start is on the screen.
    pub is_whole: bool,
}

/// The rows above `end`, back to an earlier prompt, an earlier asking of `question`, or the top of a box.
pub fn above(view: &ScreenText<'_>, end: usize, question: Option<&str>, earlier: &EarlierPrompts) -> Context {
    let start = (0..end).rev().find_map(|row| {
        let text = &view.rows[row];
        let prompt = earlier.0.iter().find(|prompt| text.starts_with(&prompt.line));
        let is_repeat = question.is_some_and(|question| question.len() > 1 && text.starts_with(question));
        match prompt {
            Some(EarlierPrompt { is_shells: true, .. }) => Some(row),
            _ if prompt.is_some() || is_repeat => Some(row + 1),
            // What was chosen for such a question is on the row below it.
            _ if ANSWERED.is_match(text) && question.is_none() => {
                Some((row + 1 + usize::from(text.contains('◇'))).min(end))
            }
            _ => (TOP_OF_BOX.is_match(text) && view.is_boxed(end)).then_some(row),
        }
    });
    let has_scrolled = !view.is_alternate && view.cursor().row + 1 == view.size().rows();
    Context { text: tidy(view, start.unwrap_or(0)..end), is_whole: start.is_some() || !has_scrolled }
}

/// Some rows as lines: rejoined where they were wrapped, and without frames or their common indent.
pub fn tidy(view: &ScreenText<'_>, rows: std::ops::Range<usize>) -> String {
    let lines = view.lines(rows);
    let lines: Vec<_> = lines.iter().filter(|line| line.is_empty() || !is_decoration(line)).collect();
    let indent_of = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let indent = lines.iter().filter(|line| !line.is_empty()).map(|line| indent_of(line)).min().unwrap_or(0);
    let lines: Vec<_> = lines.iter().map(|line| line.get(indent..).unwrap_or_default()).collect();
    lines.join("\n").trim_matches('\n').into()
}
