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

/// The buttons that end a list of boxes.
pub const FINISHING_LABELS: [&str; 3] = ["Submit", "Next", "Done"];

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
    /// How many there are before the first that it shows, if their numbers tell.
    pub skipped: usize,
    /// Whether Enter ticks one, so that Tab is what goes on.
    pub is_ticked_by_enter: bool,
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

    /// The place in the whole list of the one that is highlighted.
    pub fn place(&self) -> Option<usize> {
        Some(self.skipped + self.highlighted?)
    }

    pub fn item(&self, place: usize) -> Option<&Item> {
        self.items.get(place.checked_sub(self.skipped)?)
    }

    /// The place of the button that submits what is ticked.
    pub fn finish(&self) -> Option<usize> {
        let is_finish =
            |item: &Item| item.is_ticked.is_none() && FINISHING_LABELS.contains(&&*item.option.label);
        Some(self.skipped + self.items.iter().position(is_finish)?)
    }

    /// Whether `other` is the same list, scrolled by less than it shows.
    pub fn overlaps(&self, other: &Self) -> bool {
        let pairs =
            (self.skipped..).zip(&self.items).filter_map(|(place, item)| Some((item, other.item(place)?)));
        let alike: Vec<_> = pairs.map(|(item, other)| item.option.label == other.option.label).collect();
        self.is_scrolled && other.is_scrolled && !alike.is_empty() && !alike.contains(&false)
    }

    /// Whether it is plainly a program's question, with nothing else to say so: only hints come after it.
    pub fn is_last_word(&self, view: &ScreenText<'_>) -> bool {
        let below = view.rows[self.rows.end..].iter().filter(|row| !is_decoration(row));
        let (hints, others): (Vec<_>, Vec<_>) = below.partition(|row| HINT.is_match(row));
        // An editor or a pager may show anything, but has its cursor out and gives no such hints.
        // Nor does a line that only starts with `>`, as npm prints one, have a heading.
        let has_heading =
            !view.is_alternate && view.rows[..self.rows.start].last().is_some_and(|row| !row.is_empty());
        let is_widget = has_heading || !hints.is_empty() || !view.cursor().visible;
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
