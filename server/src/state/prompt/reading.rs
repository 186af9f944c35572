//! What one look has read of a prompt, and whether another look has read the same.

use medulla_model::prompt::{PromptKind, PromptOption};
use medulla_model::screen::Size;
use medulla_os::Tty;

use super::menu::Menu;
use crate::state::screen_text::squeezed;
use crate::static_regex::static_regex;

static_regex!(
    CLOCK,
    r"(?xm) (?:^|[\ (\[]) (?: (?<minutes>[0-9]+):(?<and>[0-5][0-9]) | (?<seconds>[0-9]+)(?:\.[0-9]+)? \ ? (?:s|secs?|seconds?) )
        (?:$|[\ )\].,:?!…])
      | \ in\ +(?<within>[0-9]+) (?:\.\.\.|[…)\]]|$)
      | \ [\[(]\ *(?<bare>[0-9]+)\ *[\])] (?:$|[\ :?])
      | [\])]\ +(?<last>[0-9]+)$"
);

/// The most seconds by which a countdown moves between two looks, or across a restart.
const MAX_TICK: u64 = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    pub kind: PromptKind,
    pub text: String,
    pub question: String,
    pub is_whole: bool,
    pub form: Form,
    /// The id of the call in an agent's session that it is about.
    pub call: Option<String>,
    pub is_in_agent: bool,
    /// It has no options, no cursor after it and no word from its program, so it could be the last line of a log.
    pub is_faint: bool,
    pub tty: Tty,
    pub size: Size,
    /// A hash of the whole screen.
    pub screen: u64,
    /// How often its question is on the screen.
    pub repeats: usize,
    /// What is under its menu.
    pub below: String,
}

/// How a prompt is answered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    Menu(Menu),
    /// By typing one of `replies`, or any words. An inline one has its cursor right after its question.
    Line {
        replies: Vec<Reply>,
        is_inline: bool,
        /// Whether it is a field in a box, which may have words in it already.
        is_field: bool,
    },
    /// That cannot be told.
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    pub option: PromptOption,
    pub typed: String,
}

impl Form {
    pub fn options(&self) -> Vec<PromptOption> {
        match self {
            Self::Menu(menu) => menu.items.iter().map(|item| item.option.clone()).collect(),
            Self::Line { replies, .. } => replies.iter().map(|reply| reply.option.clone()).collect(),
            Self::Opaque => Vec::new(),
        }
    }

    pub fn is_multiple(&self) -> bool {
        matches!(self, Self::Menu(menu) if menu.is_multiple())
    }

    pub fn menu(&self) -> Option<&Menu> {
        if let Self::Menu(menu) = self { Some(menu) } else { None }
    }
}

impl Reading {
    /// Whether `later` asks the same, after no more than a redraw, a resize, a tick or a moved highlight.
    pub fn is_same(&self, later: &Self) -> bool {
        let has_scrolled =
            self.form.menu().zip(later.form.menu()).is_some_and(|(menu, later)| menu.overlaps(later));
        if !has_scrolled && !is_same_wording(&offer(&self.form.options()), &offer(&later.form.options())) {
            return false;
        } else if let (Some(call), Some(other)) = (&self.call, &later.call) {
            // One call may ask several questions.
            if call != other || self.kind == PromptKind::Permission {
                return call == other;
            }
        }
        let is_resized = self.size != later.size;
        if !self.tty.takes_keys && !is_resized && later.repeats > self.repeats {
            return false;
        }
        // Its session may have come to say more of it, or a smaller screen may show less.
        let is_same_screen = self.screen == later.screen && self.call != later.call;
        let is_part =
            |part: &Self, all: &Self| !part.is_whole && squeezed(&all.text).ends_with(&squeezed(&part.text));
        // Where a line may be wrapped anew, its spaces say nothing.
        let has_same_spaces =
            is_resized || self.call != later.call || words(&self.text) == words(&later.text);
        is_same_wording(&self.text, &later.text) && has_same_spaces
            || is_same_screen
            || is_resized && (is_part(self, later) || is_part(later, self))
    }

    /// Whether `later` is this with something typed into it.
    pub fn is_typed_into(&self, later: &Self) -> bool {
        let (text, later_text) = (squeezed(&self.text), squeezed(&later.text));
        match (&self.form, &later.form) {
            (Form::Line { .. }, Form::Line { .. }) => {
                let question = squeezed(self.text.lines().last().unwrap_or_default());
                later_text.strip_prefix(&text).is_some_and(|typed| !typed.contains(&question))
                    && later.text.lines().count() == self.text.lines().count()
            }
            _ => later_text == text && self.call == later.call,
        }
    }

    /// Whether `later` is this with just that key added.
    pub fn shows_key(&self, key: char, later: &Self) -> bool {
        squeezed(&later.text) == format!("{}{key}", squeezed(&self.text))
    }

    /// Whether `later` is only this with the echo of its answer, above a cursor that has moved on.
    pub fn is_echoed_by(&self, later: &Self) -> bool {
        matches!(
            (&self.form, &later.form),
            (Form::Line { is_inline: true, .. }, Form::Line { is_inline: false, .. })
        ) && self.is_typed_into(later)
    }

    /// Whether the same key would do the same in `later`.
    pub fn is_set_as(&self, later: &Self) -> bool {
        let setting = |reading: &Self| {
            let menu = reading.form.menu()?;
            Some((menu.place(), menu.items.iter().map(|item| item.is_ticked).collect::<Vec<_>>()))
        };
        self.is_same(later) && setting(self) == setting(later) && self.tty.takes_keys == later.tty.takes_keys
    }
}

fn words(text: &str) -> usize {
    text.split_whitespace().count()
}

/// Some options as one text, without what changes as one is highlighted.
pub fn offer(options: &[PromptOption]) -> String {
    let words =
        |option: &PromptOption| format!("{} {}|", option.label, option.detail.as_deref().unwrap_or_default());
    options.iter().map(words).collect::<String>().replace("your answer below", "your answer")
}

/// Whether two texts differ in no more than their wrapping, and a count of seconds that has gone on.
pub fn is_same_wording(text: &str, later: &str) -> bool {
    let times = |text: &str| -> Vec<u64> {
        let seconds = |found: regex::Captures<'_>| {
            let number = |name| {
                found.name(name).and_then(|digits| digits.as_str().parse::<u32>().ok()).map_or(0, u64::from)
            };
            number("minutes") * 60
                + ["and", "seconds", "within", "bare", "last"].map(number).iter().sum::<u64>()
        };
        CLOCK.captures_iter(text).map(seconds).collect()
    };
    let rest = |text: &str| squeezed(&CLOCK.replace_all(text, "\0"));
    let has_ticked = |(time, later): (u64, u64)| time.abs_diff(later) <= MAX_TICK;
    squeezed(text) == squeezed(later)
        || rest(text) == rest(later) && times(text).into_iter().zip(times(later)).all(has_ticked)
}
