//! The words of an agent's dialog.

use medulla_model::prompt::PromptKind;

use super::context::tidy;
use super::dialog_patterns::DialogPatterns;
use super::menu::{Item, Menu};
use super::pending::{self, Agreement};
use super::setting::Setting;
use super::wording::Wording;
use crate::state::screen_text::ScreenText;
use crate::static_regex::static_regex;

// A command is always indented, so nothing in one can pass for the top of its dialog.
static_regex!(TOP, r"^(?:─{8}| ?╭─{8})");
static_regex!(
    CUT,
    r"^ *(?:\[… [0-9]+ lines?\].*|[↑↓] [0-9]+ more .*|\.\.\. .*[0-9]+ .*hidden.*|… \+[0-9]+ lines?.*)$"
);

pub fn wording(
    view: &ScreenText<'_>,
    menu: Option<&Menu>,
    kind: PromptKind,
    patterns: &DialogPatterns,
    setting: &Setting<'_>,
) -> Wording {
    let end = menu.map_or(view.rows.len(), |menu| menu.rows.start);
    let (start, is_framed) = top(view, end);
    let is_cut = !is_framed || view.rows[start..].iter().any(|row| CUT.is_match(row));
    let shown = tidy(view, start..end);
    let lines: Vec<_> = shown.lines().filter(|line| !CUT.is_match(line)).collect();
    let headline = match view.question_in(&lines.join("\n")) {
        question if question.ends_with('?') => question,
        _ if kind == PromptKind::Permission => lines.first().unwrap_or(&"").to_string(),
        _ if menu.is_some_and(|menu| menu.items[0].option.label.starts_with("Submit")) => {
            "(answers to review)".into()
        }
        last_words => last_words,
    };
    let is_complete = menu.is_some_and(|menu| !menu.is_scrolled);
    let is_partial = is_cut || patterns.partial.as_ref().is_some_and(|partial| partial.is_in(&shown));

    let agreement = match (kind, setting.calls) {
        (PromptKind::Permission, calls) => pending::agreement(&lines, is_cut, calls),
        (_, [only]) if is_cut && pending::quotes(&lines, only) => Agreement::Subject(only),
        _ => Agreement::None,
    };
    match agreement {
        Agreement::Command { call, lines: replaced, command } => {
            let (before, after) = (&lines[..replaced.start], &lines[replaced.end..]);
            let sign = if lines[replaced.start].trim_start().starts_with("$ ") { "$ " } else { "" };
            let command = format!("{sign}{command}");
            let own_words = [before, after].concat();
            // The agent's own question comes before any reason that the model gives.
            let first_question = own_words.iter().map(|line| line.trim()).find(|line| line.ends_with('?'));
            let headline =
                first_question.map_or_else(|| view.question_in(&own_words.join("\n")), String::from);
            let text = [before, &[command.as_str()], after].concat().join("\n");
            let rest = after.iter().copied().filter(|line| line.trim() != headline);
            let gist = [headline.as_str(), &command].into_iter().chain(rest).collect::<Vec<_>>().join("\n");
            Wording { text, gist, is_gist_partial: false, is_whole: is_complete, call: Some(call.id.clone()) }
        }
        Agreement::Subject(call) => Wording {
            text: if is_partial { format!("{shown}\n\n{}", call.text) } else { shown.clone() },
            gist: match kind {
                PromptKind::Permission => {
                    format!("{headline}\n{}", call.text.lines().next().unwrap_or_default())
                }
                _ => headline,
            },
            is_gist_partial: is_partial || kind == PromptKind::Permission,
            is_whole: is_complete,
            call: Some(call.id.clone()),
        },
        doubt @ (Agreement::None | Agreement::Doubtful) => Wording {
            gist: if kind == PromptKind::Permission { shown.clone() } else { headline },
            is_gist_partial: false,
            is_whole: is_complete && !is_partial && matches!(doubt, Agreement::None),
            call: None,
            text: shown,
        },
    }
}

/// The one option of a page on which an agent shows the answers to its questions.
pub fn review(view: &ScreenText<'_>, patterns: &DialogPatterns) -> Option<Menu> {
    let row = view.text[..patterns.review.as_ref()?.position_in(&view.text)?].matches('\n').count();
    Some(Menu {
        items: vec![Item::new("Submit")],
        highlighted: Some(0),
        rows: row..row + 1,
        ..Menu::default()
    })
}

/// The first row of the dialog that reaches down to `end`, and whether that is certain to be its first.
fn top(view: &ScreenText<'_>, end: usize) -> (usize, bool) {
    // A bar or a border runs down the side of some, from their top.
    if let Some((column, border)) = view.border_of(end.min(view.rows.len() - 1)) {
        let outside = (0..end).rev().find(|&row| view.border_of(row) != Some((column, border)));
        let is_framed = outside.is_some_and(|row| border == '┃' || TOP.is_match(&view.rows[row]));
        return (outside.map_or(0, |row| row + 1), is_framed);
    }
    // The others are indented, under a rule or under two blank rows.
    let is_outside = |row: &usize| view.indent(*row) == Some(0) && !view.rows[*row].starts_with('╌');
    let outside = (0..end).rev().find(is_outside);
    let first = outside.map_or(0, |row| row + 1);
    if outside.is_some_and(|row| TOP.is_match(&view.rows[row])) {
        return (first, true);
    }
    let is_blank = |row: usize| view.is_blank(row);
    let gap = (first..end.saturating_sub(3)).find(|&row| is_blank(row) && is_blank(row + 1));
    match outside {
        Some(_) => (gap.unwrap_or(first), true),
        None => (0, is_blank(0)),
    }
}
