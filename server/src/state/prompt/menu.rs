//! Options of which one is highlighted, and which are chosen with the arrows and Enter.

use std::ops::Range;

use medulla_model::prompt::PromptOption;
use medulla_model::screen::{Attributes, Style, Underline};

use crate::state::screen_text::{ScreenText, is_decoration};
use crate::static_regex::static_regex;

static_regex!(
    HINT,
    r"(?i)[↑↓←→⏎↵]|\b(?:enter|return|esc|arrows?|space|tab|navigate|select|quit)\b|^ *\d+/\d+\b"
);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Menu {
    pub items: Vec<Item>,
    pub highlighted: Option<usize>,
    /// Whether the items stand side by side.
    pub is_row: bool,
    /// The rows of the screen that they take.
    pub rows: Range<usize>,
    /// What is before them on their row.
    pub lead: String,
    /// Whether there are more than it shows.
    pub is_scrolled: bool,
    /// Whether they are the buttons of a box that has a field to type in.
    pub has_field: bool,
    /// Whether they are the buttons of a box, or a list in one.
    pub is_boxed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub option: PromptOption,
    /// If it has a box to tick.
    pub is_ticked: Option<bool>,
}

impl Item {
    pub fn new(label: &str) -> Self {
        Self { option: PromptOption { label: label.trim().into(), detail: None }, is_ticked: None }
    }
}

impl Menu {
    pub fn is_multiple(&self) -> bool {
        self.items.iter().any(|item| item.is_ticked.is_some())
    }

    /// Whether it is plainly a program's question, with nothing else to say so: only hints come after it.
    pub fn is_last_word(&self, view: &ScreenText<'_>) -> bool {
        let below = view.rows[self.rows.end..].iter().filter(|row| !is_decoration(row));
        let (hints, others): (Vec<_>, Vec<_>) = below.partition(|row| HINT.is_match(row));
        // An editor or a pager may show anything, but has its cursor out and gives no such hints.
        let is_widget = !view.is_alternate || !hints.is_empty() || !view.cursor().visible;
        self.is_boxed
            || self.highlighted.is_some()
                && others.len() <= 1
                && is_widget
                && !self.is_above_line_prompt(view)
    }

    /// Whether a program has gone on from it, and now asks for a line.
    pub fn is_above_line_prompt(&self, view: &ScreenText<'_>) -> bool {
        let is_below = view.cursor().visible && usize::from(view.cursor().row) >= self.rows.end;
        is_below && view.has_prompt() && view.cursor_line.as_ref().is_some_and(|line| !HINT.is_match(line))
    }
}

/// Which of the labels at these rows and columns is drawn to stand out.
pub fn standing_out(view: &ScreenText<'_>, places: &[(usize, usize)]) -> Option<usize> {
    let styles: Vec<_> = places.iter().map(|&(row, column)| view.style_at(row, column)).collect();
    let only = |holds: &dyn Fn(usize, &Style) -> bool| {
        let mut found = styles.iter().enumerate().filter(|(place, style)| holds(*place, style));
        found.next().filter(|_| found.next().is_none()).map(|(place, _)| place)
    };
    // The margin before the first label has the colour of the dialog itself.
    let &(row, column) = places.first()?;
    let ground = view.style_at(row, column.saturating_sub(4)).bg;
    only(&|_, style| style.attributes.contains(Attributes::INVERSE))
        .or_else(|| only(&|place, _| view.cursor().visible && view.is_cursor_near(places[place])))
        .or_else(|| {
            only(&|_, style| styles.len() > 2 && styles.iter().filter(|other| *other == style).count() == 1)
        })
        .or_else(|| only(&|_, style| style.bg != ground))
        .or_else(|| only(&|_, style| style.underline != Underline::None))
        .or_else(|| only(&|_, style| !style.attributes.contains(Attributes::DIM)))
        .or_else(|| only(&|_, style| style.attributes.contains(Attributes::BOLD)))
}
