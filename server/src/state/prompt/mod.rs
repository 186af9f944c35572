//! Reads a prompt off a screen: all that it asks, what it offers, and how it is to be answered.

mod buttons;
mod context;
mod dialog;
mod dialog_patterns;
mod line;
mod list;
mod menu;
mod menus;
mod open;
mod pending;
mod plan;
mod reading;
mod rest;
mod setting;
#[cfg(test)]
mod tests;
mod wording;

pub use context::EarlierPrompts;
pub use dialog_patterns::DialogPatterns;
pub use menu::Menu;
pub use menus::lowest as lowest_menu;
pub use open::{Asked, OpenPrompt, Relation, Touch};
pub use pending::PendingCall;
pub use reading::{Form, Reading};
pub use rest::Rest;
pub use setting::Setting;
use wording::Wording;

use medulla_model::prompt::{PromptKind, PromptOption};
use medulla_model::text::{disarmed, one_line};
use xxhash_rust::xxh3::xxh3_64;

use super::screen_text::{ScreenText, squeezed};
use crate::emulator::Wanted;
use crate::static_regex::static_regex;

/// A longer text is cut, and is then not whole.
const MAX_TEXT_BYTES: usize = 64 << 10;

static_regex!(SECRET, r"(?i)\b(?:password|passphrase|passcode|pin|token|secret|api.?key)\b");

pub fn read(view: &ScreenText<'_>, setting: &Setting<'_>) -> Reading {
    let review = setting.dialog.and_then(|patterns| dialog::review(view, patterns));
    let menu = review.or_else(|| lowest_menu(view)).filter(|_| setting.tty.takes_keys);
    let is_left_behind =
        menu.as_ref().is_some_and(|menu| setting.dialog.is_none() && menu.is_above_line_prompt(view));
    let form = match menu.filter(|_| !is_left_behind) {
        _ if setting.takes_message => Form::Line { replies: Vec::new(), is_inline: false, is_field: false },
        Some(menu) if menu.has_field => Form::Line { replies: Vec::new(), is_inline: false, is_field: true },
        Some(menu) => Form::Menu(menu),
        None if setting.takes_words && setting.dialog.is_none() || is_left_behind => {
            line::form(view, setting)
        }
        None => Form::Opaque,
    };
    let options: Vec<PromptOption> = form.options();
    let mut kind = if form.is_multiple() { PromptKind::Choice } else { PromptKind::of(&options) };
    let Wording { mut text, gist, is_gist_partial, mut is_whole, call } = match (&form, setting.dialog) {
        _ if setting.takes_message => Wording::plain(setting.headline),
        (Form::Menu(menu), Some(patterns)) => (patterns.plan.as_ref())
            .and_then(|plan| plan::wording(view, menu, plan, setting.calls))
            .unwrap_or_else(|| dialog::wording(view, Some(menu), kind, patterns, setting)),
        (Form::Opaque, Some(patterns)) if !setting.calls.is_empty() => {
            dialog::wording(view, None, PromptKind::Permission, patterns, setting)
        }
        (Form::Menu(menu), None) => of_menu(view, menu, kind, setting),
        (Form::Line { .. }, _) => line::wording(view, kind, setting),
        (Form::Opaque, _) => Wording::plain(setting.headline),
    };
    let is_secret = setting.tty.echo_is_off && !setting.tty.takes_keys || SECRET.is_match(&gist);
    kind = match (kind, &form, setting.wanted) {
        (PromptKind::Text, ..) if setting.takes_message => PromptKind::Text,
        (PromptKind::Text, _, Some(Wanted::Permission)) => PromptKind::Permission,
        (PromptKind::Text, Form::Line { .. }, _) if is_secret => PromptKind::Secret,
        (PromptKind::Text, Form::Opaque, None) if setting.tty.takes_keys => PromptKind::Choice,
        (kind, ..) => kind,
    };

    text = disarmed(text.trim_matches('\n'));
    if text.len() > MAX_TEXT_BYTES {
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        is_whole = false;
    }
    let lines: Vec<_> = gist.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let mut question = one_line(&disarmed(&lines.join("⏎")));
    if question.is_empty() {
        question = "(input)".into();
    } else if (is_gist_partial || !is_whole) && !question.ends_with('…') {
        question += " …";
    }
    let below = if let Form::Menu(menu) = &form { &view.rows[menu.rows.end..] } else { &[] };
    Reading {
        repeats: view
            .rows
            .iter()
            .filter(|row| lines.last().is_some_and(|last| row.starts_with(last)))
            .count(),
        screen: xxh3_64(squeezed(&view.text).as_bytes()),
        below: squeezed(&below.concat()),
        size: view.size(),
        tty: setting.tty,
        is_in_agent: setting.dialog.is_some(),
        is_faint: kind == PromptKind::Text
            && !view.has_prompt()
            && !setting.is_reported
            && setting.dialog.is_none(),
        text: if text.is_empty() { question.clone() } else { text },
        kind,
        question,
        is_whole,
        form,
        call,
    }
}

/// What is above an ordinary program's menu.
fn of_menu(view: &ScreenText<'_>, menu: &Menu, kind: PromptKind, setting: &Setting<'_>) -> Wording {
    let above = context::above(view, menu.rows.start, setting.earlier);
    let text = [above.text, menu.lead.clone()].join("\n").trim_matches('\n').to_owned();
    let headline = if menu.lead.is_empty() { view.question_in(&text) } else { menu.lead.clone() };
    Wording::led_up_to(text, headline, kind, above.is_whole && !menu.is_scrolled, setting)
}
