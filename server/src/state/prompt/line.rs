//! A prompt that is answered by typing.

use medulla_model::prompt::{PromptKind, PromptOption};

use super::menu::Menu;
use super::reading::{Form, Reply};
use super::setting::Setting;
use super::wording::Wording;
use super::{context, list, menus};
use crate::state::screen_text::{ScreenText, is_decoration};
use crate::static_regex::static_regex;

static_regex!(
    LETTERS,
    r"(?i)[\[(] *(?<list>y(?:es)? *[/,|] *no?(?: *[/,|] *[\w?]+)*|no? *[/|] *y(?:es)?)(?:/\[\w+\])? *[\])]"
);
// These ask yes or no without saying so.
static_regex!(COREUTILS, r"^(?:\S*/)?(?:rm|cp|mv|ln): .*\?$");
// The heading of a widget whose cursor is not on its line.
static_regex!(HEADING, r"^(?:◆|\?|\[\?\]) +\S");
static_regex!(FIELD, r"[ *]*_{8}.*");

/// So many lines lead up to a prompt for words.
const CONTEXT_LINES: usize = 20;

pub fn form(view: &ScreenText<'_>, setting: &Setting<'_>) -> Form {
    let question = view.line_question();
    let reply = |typed: &str| {
        let typed = typed.trim();
        let (label, typed) = match typed.to_lowercase().as_str() {
            lower @ ("y" | "yes") => ("Yes", lower.into()),
            lower @ ("n" | "no") => ("No", lower.into()),
            _ => (typed, typed.to_owned()),
        };
        Reply { option: PromptOption { label: label.into(), detail: None }, typed }
    };
    let is_just_above = |menu: &Menu| {
        let between = view.rows[menu.rows.end..].iter().filter(|row| !row.is_empty());
        !menu.is_scrolled && between.count() <= 2 && !setting.tty.echo_is_off
    };
    let replies = match LETTERS.captures_iter(&question).last() {
        Some(found) => found["list"].split(['/', ',', '|']).map(reply).collect(),
        None if COREUTILS.is_match(&question) => ["y", "n"].map(reply).into(),
        None => {
            let items =
                list::numbered_rows(view).filter(is_just_above).into_iter().flat_map(|menu| menu.items);
            items
                .zip(1..)
                .map(|(item, number)| Reply { option: item.option, typed: format!("{number}") })
                .collect()
        }
    };
    Form::Line { replies, is_inline: view.has_prompt() }
}

pub fn wording(view: &ScreenText<'_>, kind: PromptKind, setting: &Setting<'_>) -> Wording {
    // What is typed into a field or under a heading is no part of the question.
    if let Some(buttons) = menus::lowest(view).filter(|menu| menu.has_field) {
        let field = usize::from(view.cursor().row);
        let text = context::above(view, field.min(buttons.rows.start), None, setting.earlier).text;
        let label = FIELD.split(&view.rows[field]).next().unwrap_or_default().trim();
        let label =
            label.split_inclusive(':').next().filter(|label| label.ends_with(':')).unwrap_or_default();
        return Wording::plain(&format!("{text}\n{label}").replace("\n\n", "\n"));
    } else if setting.tty.takes_keys
        && !(view.has_prompt() && view.cursor().visible)
        && let Some(heading) = view.rows.iter().rfind(|row| HEADING.is_match(row))
    {
        return Wording::plain(heading);
    }

    let line = view.line_question();
    let last = view.rows.iter().rposition(|row| !is_decoration(row)).unwrap_or(0);
    let above = context::above(view, view.line_start(last), Some(&line), setting.earlier);
    let blanks = view.rows[..view.line_start(last)]
        .iter()
        .rev()
        .take_while(|row| row.is_empty() && !above.text.is_empty());
    let mut lines: Vec<_> = above.text.lines().chain(blanks.map(|_| "")).chain([line.as_str()]).collect();
    if kind == PromptKind::Text {
        lines.drain(..lines.len().saturating_sub(CONTEXT_LINES));
    }
    let is_told = setting.is_reported && !lines.contains(&setting.headline);
    lines.extend(is_told.then_some(setting.headline));
    Wording {
        text: lines.join("\n"),
        is_whole: above.is_whole || kind != PromptKind::Permission,
        ..Wording::plain(setting.headline)
    }
}
