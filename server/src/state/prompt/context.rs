//! What leads up to an ordinary program's question: all that it has printed since it was last answered.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::state::screen_text::{ScreenText, is_decoration, squeezed};
use crate::static_regex::static_regex;

static_regex!(
    /// The heading of a widget whose cursor is not on its line.
    HEADING,
    r"^(?:◆|\?|\[\?\]) +\S"
);
static_regex!(TOP_OF_BOX, r"^ *[┌╭╔].*[┐╮╗]$");

const REMEMBERED: usize = 4;

/// So many lines above a prompt say where it was.
const ANCHORING_LINES: usize = 50;

/// The last prompts that a task was given input at, the newest first, and the one that it is at.
#[derive(Clone, Debug, Default)]
pub struct EarlierPrompts {
    answered: VecDeque<Arc<Mark>>,
    present: Option<Arc<Mark>>,
}

/// Where a prompt was on its screen. A task's own text may look like a prompt, but not with all that was above it.
#[derive(Debug, PartialEq, Eq)]
struct Mark {
    above: Vec<String>,
    /// Without any sign before it, which a widget changes once it is answered.
    question: String,
    /// Whether its answer shows on the next line.
    is_answered_below: bool,
}

impl EarlierPrompts {
    /// The task is at a prompt. `echoes` says whether the terminal shows what is typed.
    pub fn note_prompt(&mut self, view: &ScreenText<'_>, echoes: bool) {
        if view.is_alternate || self.is_being_answered(view) {
            return;
        }
        let heading = heading_row(view);
        let row = heading.unwrap_or_else(|| view.line_start(view.last_row()));
        let mut above: Vec<_> = view.lines(0..row).iter().map(|line| squeezed(line)).collect();
        above.drain(..above.len().saturating_sub(ANCHORING_LINES));
        let line = view.line_from(row);
        let words =
            if HEADING.is_match(&line) { line.split_once(' ').map_or("", |(_, words)| words) } else { &line };
        // A widget drops its hints, too.
        let words = words.split(['(', '›', '…']).next().filter(|_| heading.is_some()).unwrap_or(words);
        let is_answered_below = line.starts_with('◆') || echoes && !view.has_prompt();
        self.present = Some(Mark { above, question: squeezed(words), is_answered_below }.into());
    }

    /// It has been given input there.
    pub fn note_input(&mut self) {
        if let Some(mark) = self.present.take() {
            self.answered.push_front(mark);
            self.answered.truncate(REMEMBERED);
        }
    }

    /// Whether the cursor is still on the line of the prompt that last had input, after what was typed.
    pub fn is_being_answered(&self, view: &ScreenText<'_>) -> bool {
        let lines = squeezed_lines(view, view.last_row() + 1);
        let is_typed_at = |mark: &Arc<Mark>| {
            mark.is_at(&lines, lines.len() - 1)
                && !lines[lines.len() - 1].ends_with(&mark.question)
                && !mark.question.is_empty()
        };
        view.has_prompt() && self.answered.front().is_some_and(is_typed_at)
    }
}

impl Mark {
    /// Whether it is the line at `place`. The top line may have lost its start.
    fn is_at(&self, lines: &[String], place: usize) -> bool {
        let mut pairs = lines[..place].iter().enumerate().rev().zip(self.above.iter().rev());
        (place <= self.above.len() || self.above.len() == ANCHORING_LINES)
            && lines[place].contains(&self.question)
            && pairs.all(|((at, line), was)| line == was || at == 0 && was.ends_with(line.as_str()))
            && (!self.question.is_empty() || place == self.above.len())
    }
}

fn squeezed_lines(view: &ScreenText<'_>, end: usize) -> Vec<String> {
    view.lines(0..end).iter().map(|line| squeezed(line)).collect()
}

/// The row of the heading of the widget at the end of the screen, if that is not a line with the cursor on it.
pub fn heading_row(view: &ScreenText<'_>) -> Option<usize> {
    let is_inline = view.has_prompt() && view.cursor().visible;
    view.rows.iter().rposition(|row| HEADING.is_match(row)).filter(|_| !is_inline)
}

pub struct Context {
    pub text: String,
    /// Whether its start is on the screen.
    pub is_whole: bool,
}

/// The rows above `end`, back to the last answer or to the top of a box.
pub fn above(view: &ScreenText<'_>, end: usize, earlier: &EarlierPrompts) -> Context {
    if let Some(top) =
        (0..end).rfind(|&row| TOP_OF_BOX.is_match(&view.rows[row])).filter(|_| view.is_boxed(end))
    {
        return Context { text: tidy(view, top..end), is_whole: true };
    }
    // The heading of this very question may be among them.
    let lines = squeezed_lines(view, heading_row(view).map_or(end, |heading| heading.min(end)));
    let after_answer = |place| {
        let mark = earlier.answered.iter().find(|mark| mark.is_at(&lines, place))?;
        Some(place + 1 + usize::from(mark.is_answered_below && !mark.question.is_empty()))
    };
    let first_line = (0..lines.len()).rev().find_map(after_answer);
    let mut starts = (0..end).filter(|&row| view.line_start(row) == row);
    let start = first_line.map_or(0, |line| starts.nth(line).unwrap_or(end));
    Context { text: tidy(view, start..end), is_whole: first_line.is_some() || !view.flow.has_scrolled }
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
