//! Options that stand side by side, and the boxes of `dialog`, whiptail and pinentry.

use regex::Regex;

use super::list::is_filled;
use super::menu::{Item, Menu, standing_out};
use crate::state::screen_text::{ScreenText, is_decoration};
use crate::static_regex::static_regex;

static_regex!(BRACKETED_ROW, r"^ *(?:< *[A-Z][\w ]*> *)+$");
static_regex!(BRACKETED, r"< *(?<label>[A-Z][\w ]*?) *>");
static_regex!(RADIO_ROW, r"^ *[●○] [^/]+(?: / [●○] [^/]+)+$");
static_regex!(RADIO, r"[●○] (?<label>[^/]+)");
static_regex!(TOGGLE_ROW, r"^(?<lead>\? .*?) [›…»] \w+ / \w+$");
static_regex!(TOGGLE, r"[›…»/] (?<label>\w+)");
static_regex!(
    SPACED_ROW,
    r"^ *(?:Allow|Accept|Approve|Confirm|Yes|OK)\b.*  (?:Reject|Deny|Cancel|No)\b(?:  .*)?$"
);
static_regex!(SPACED, r"(?:^|  )(?<label>[A-Z]\w*(?: \w+)*)");
static_regex!(BOX, r"^(?:\[[ *X]\]|\([ *]\))");
static_regex!(FIELD, r"_{8}");
static_regex!(SCROLL_MARK, r"[↑↓▒▮]$|─[0-9 ]*[0-9]%─|[v^↑↓]\([+-]\)");

pub fn find(view: &ScreenText<'_>) -> Option<Menu> {
    let (row, text) = view.rows.iter().enumerate().rev().find(|(_, row)| {
        [&BRACKETED_ROW, &RADIO_ROW, &TOGGLE_ROW, &SPACED_ROW].iter().any(|kind| kind.is_match(row))
    })?;
    if BRACKETED_ROW.is_match(text) {
        return boxed(view, side_by_side(view, row, &BRACKETED, 0));
    } else if RADIO_ROW.is_match(text) {
        let highlighted = RADIO.find_iter(text).position(|found| found.as_str().starts_with('●'));
        return Some(Menu { highlighted, ..side_by_side(view, row, &RADIO, 0) });
    }
    Some(match TOGGLE_ROW.captures(text) {
        Some(found) => {
            Menu { lead: found["lead"].into(), ..side_by_side(view, row, &TOGGLE, found["lead"].len()) }
        }
        None => side_by_side(view, row, &SPACED, 0),
    })
}

fn side_by_side(view: &ScreenText<'_>, row: usize, button: &Regex, from: usize) -> Menu {
    let text = &view.rows[row];
    let labels: Vec<_> =
        button.captures_iter(&text[from..]).filter_map(|found| found.name("label")).collect();
    let places: Vec<_> =
        labels.iter().map(|label| (row, text[..from + label.start()].chars().count())).collect();
    Menu {
        items: labels.iter().map(|label| Item::new(label.as_str())).collect(),
        highlighted: if places.len() == 1 { Some(0) } else { standing_out(view, &places) },
        is_row: true,
        rows: row..row + 1,
        ..Menu::default()
    }
}

/// While the cursor is above a box's buttons, it is in a field or on a list, and Enter takes that.
fn boxed(view: &ScreenText<'_>, buttons: Menu) -> Option<Menu> {
    let (row, cursor) = (buttons.rows.start, usize::from(view.cursor().row));
    view.rows[row + 1..].iter().take(2).find(|below| below.contains(['─', '-']))?;
    let is_scrolled = view.rows[..row].iter().any(|row| SCROLL_MARK.is_match(row));
    let buttons = Menu { is_boxed: true, is_scrolled, ..buttons };
    if cursor >= row || buttons.items[0].option.label == "Yes" {
        return Some(buttons);
    } else if view.cursor().visible
        && (FIELD.is_match(&view.rows[cursor]) || is_decoration(&view.rows[cursor]))
    {
        return Some(Menu { has_field: true, ..buttons });
    }
    let is_listed =
        |other: &usize| !is_decoration(&view.rows[*other]) && view.indent(*other) == view.indent(cursor);
    let first = (0..=cursor).rev().take_while(is_listed).last()?;
    let listed = first..(first..row).take_while(is_listed).last()? + 1;
    let item = |text: &String| {
        let words =
            text.trim_end_matches(['↑', '↓', '▒', '▮']).split_whitespace().collect::<Vec<_>>().join(" ");
        let mark = BOX.find(&words);
        let label = &words[mark.map_or(0, |mark| mark.end())..];
        Item { is_ticked: mark.map(|mark| is_filled(mark.as_str())), ..Item::new(label) }
    };
    let items = view.rows[listed.clone()].iter().map(item).collect();
    Some(Menu { items, highlighted: Some(cursor - first), rows: listed, is_row: false, ..buttons })
}
