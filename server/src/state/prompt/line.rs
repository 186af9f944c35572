//! A prompt that is answered by typing.

use medulla_model::prompt::{PromptKind, PromptOption};

use super::menu::Menu;
use super::reading::{Form, Reply};
use super::setting::Setting;
use super::wording::Wording;
use super::{context, list, menus};
use crate::state::screen_text::ScreenText;
use crate::static_regex::static_regex;

static_regex!(
    LETTERS,
    r"(?i)[\[(] *(?<list>y(?:es)? *[/,|] *no?(?: *[/,|] *[\w?/]+)*|no? *[/|] *y(?:es)?)(?:/\[\w+\])? *[\])]"
);
// These ask yes or no without saying so.
static_regex!(COREUTILS, r"^(?:\S*/)?(?:rm|cp|mv|ln): .*\?$");
static_regex!(UNDERLINE, r"[ *]*_{8}.*");

pub fn form(view: &ScreenText<'_>, setting: &Setting<'_>) -> Form {
    let heading = context::heading_row(view).filter(|_| setting.tty.takes_keys);
    let question = heading.map_or_else(|| view.line_question(), |row| view.line_from(row));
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
        Some(found) => {
            let separator = found["list"].chars().find(|c| "/,|".contains(*c)).unwrap_or('/');
            found["list"].split(separator).map(reply).collect()
        }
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
    Form::Line { replies, is_inline: view.has_prompt(), is_field: false }
}

pub fn wording(view: &ScreenText<'_>, kind: PromptKind, setting: &Setting<'_>) -> Wording {
    // What is typed into a field or under a heading is no part of the question.
    if let Some(buttons) = menus::lowest(view).filter(|menu| menu.has_field) {
        let field = usize::from(view.cursor().row);
        let text = context::above(view, field.min(buttons.rows.start), setting.earlier).text;
        let label = UNDERLINE.split(&view.rows[field]).next().unwrap_or_default().trim();
        let label =
            label.split_inclusive(':').next().filter(|label| label.ends_with(':')).unwrap_or_default();
        return Wording::plain(&format!("{text}\n{label}").replace("\n\n", "\n"));
    } else if let Some(heading) = context::heading_row(view).filter(|_| setting.tty.takes_keys) {
        return Wording::plain(&view.line_from(heading));
    } else if kind == PromptKind::Text && setting.tty.echo_is_off && !setting.tty.takes_keys {
        return Wording::plain(setting.headline);
    }

    let (line, start) = (view.line_question(), view.line_start(view.last_row()));
    let above = context::above(view, start, setting.earlier);
    let blanks = view.rows[..start].iter().rev().take_while(|row| row.is_empty() && !above.text.is_empty());
    let lines: Vec<_> = above.text.lines().chain(blanks.map(|_| "")).chain([line.as_str()]).collect();
    Wording::led_up_to(lines.join("\n"), setting.headline.into(), kind, above.is_whole, setting)
}
