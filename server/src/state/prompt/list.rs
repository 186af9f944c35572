//! Options that stand one above another.

use super::menu::{FINISHING_LABELS, Item, Menu, standing_out};
use crate::state::screen_text::{ScreenText, is_decoration};
use crate::static_regex::static_regex;

static_regex!(
    ROW,
    r"(?x) ^\ *
      (?: (?<pointer>[❯›>▶▸►→»➜➤]) (?:\ +|(?<tight>[○◯●◉◻◼])\ +) )?
      (?: (?<mark>[○◯●◉◻◼☐☑☒⬡⬢⬚]|\[[\ xX*✓✔•]\]|\([\ xX*•]\))\ + )?
      (?: (?<number>[0-9]{1,3})[.)]\ + (?: (?<late>\[[\ xX*✓✔•]\]|[☐☑☒])\ + )? )?
      (?<label>\S.*)$"
);
static_regex!(TICK, r"^(?<mark>[•✓✔]) +");
static_regex!(NOT_AN_OPTION, r"^(?:[↑↓←]|\((?:Use|Move)|\[↑|[0-9]+/[0-9]+\b)");
static_regex!(MORE, r"(?i)^ *(?:[▲▼]|\.\.\.|\(Move up and down.*|\(Use arrow keys to reveal.*)$");
static_regex!(ENTER_TICKS, r"\benter toggle\b");

/// So many rows of one option are its label's or its detail.
const MAX_ITEM_ROWS: usize = 12;

/// A margin of so many columns may be left where text is wrapped.
const MARGIN: usize = 6;

struct Parsed<'a> {
    is_pointed_at: bool,
    mark: Option<&'a str>,
    number: Option<usize>,
    /// The column of its number, or else of its label.
    start: usize,
    label_start: usize,
    label: &'a str,
}

fn parse(row: &str) -> Option<Parsed<'_>> {
    let found = ROW.captures(row)?;
    let (label, number) = (found.name("label")?, found.name("number"));
    let column = |byte: usize| row[..byte].chars().count();
    let mark = found.name("tight").or(found.name("mark"));
    // Before a number, or the gap that a button has for one, a filled circle is a pointer.
    let is_bullet =
        (number.is_some() || row.contains("●  ")) && mark.is_some_and(|mark| mark.as_str() == "●");
    Some(Parsed {
        is_pointed_at: found.name("pointer").is_some() || is_bullet,
        mark: mark.filter(|_| !is_bullet).or(found.name("late")).map(|mark| mark.as_str()),
        number: number.and_then(|number| number.as_str().parse().ok()),
        start: column(number.unwrap_or(label).start()),
        label_start: column(label.start()),
        label: label.as_str(),
    })
}

/// The lowest list that is numbered, and the lowest that is not.
pub fn find(view: &ScreenText<'_>) -> Vec<Menu> {
    let rows: Vec<_> = view.rows.iter().map(|row| parse(row)).collect();
    let numbered = numbered(&rows).and_then(|places| assemble(view, &rows, &places));
    // The rows of a numbered option may look like a list of their own.
    let is_apart =
        |menu: &Menu| numbered.as_ref().is_none_or(|numbered| menu.rows.start >= numbered.rows.end);
    let marked = marked(&rows).and_then(|places| assemble(view, &rows, &places)).filter(is_apart);
    numbered.into_iter().chain(marked).collect()
}

/// The rows of the last run of numbers.
pub fn numbered_rows(view: &ScreenText<'_>) -> Option<Menu> {
    let rows: Vec<_> = view.rows.iter().map(|row| parse(row)).collect();
    assemble(view, &rows, &numbered(&rows)?)
}

fn numbered(rows: &[Option<Parsed<'_>>]) -> Option<Vec<usize>> {
    let last = rows.iter().rposition(|row| row.as_ref().is_some_and(|row| row.number.is_some()))?;
    let (mut places, mut below) = (vec![last], rows[last].as_ref()?);
    for (place, row) in rows[..last].iter().enumerate().rev() {
        if below.number == Some(1) || places[0] - place > MAX_ITEM_ROWS {
            break;
        }
        let is_next = |row: &&Parsed<'_>| {
            row.number.map(|number| number + 1) == below.number && row.start.abs_diff(below.start) <= 1
        };
        if let Some(row) = row.as_ref().filter(is_next) {
            places.insert(0, place);
            below = row;
        }
    }
    // A list with boxes may end in a button, which has no number.
    let is_finish =
        |row: &Option<Parsed<'_>>| row.as_ref().is_some_and(|row| FINISHING_LABELS.contains(&row.label));
    if rows[last].as_ref()?.mark.is_some() && rows.get(last + 1).is_some_and(is_finish) {
        places.push(last + 1);
    }
    (places.len() > 1).then_some(places)
}

/// The rows that are aligned with the last to have a pointer or a mark.
fn marked(rows: &[Option<Parsed<'_>>]) -> Option<Vec<usize>> {
    let is_marked = |row: &Parsed<'_>| (row.is_pointed_at || row.mark.is_some()) && row.number.is_none();
    // A prompt at the very edge, right under a rule, is that of a field.
    let is_field = |place: usize, row: &Parsed<'_>| {
        row.start == 2
            && rows[..place]
                .last()
                .is_some_and(|above| above.as_ref().is_some_and(|above| above.label.starts_with("────")))
    };
    let is_anchor =
        |&place: &usize| rows[place].as_ref().is_some_and(|row| is_marked(row) && !is_field(place, row));
    let last = (0..rows.len()).rfind(is_anchor)?;
    let anchor = rows[last].as_ref()?;
    let is_sibling = |place: &usize| {
        rows[*place].as_ref().is_some_and(|row| {
            (row.start, row.mark.is_some()) == (anchor.start, anchor.mark.is_some())
                && !NOT_AN_OPTION.is_match(row.label)
                && !is_decoration(row.label)
        })
    };
    let is_within = |place: &usize| {
        is_sibling(place)
            || rows[*place].as_ref().is_some_and(|row| row.start > anchor.start && !is_marked(row))
    };
    let first = (0..last).rev().take_while(is_within).last().unwrap_or(last);
    let places: Vec<_> = (first..rows.len()).take_while(is_within).filter(is_sibling).collect();
    (places.len() > 1).then_some(places)
}

fn assemble(view: &ScreenText<'_>, rows: &[Option<Parsed<'_>>], places: &[usize]) -> Option<Menu> {
    let heads: Vec<_> = places.iter().filter_map(|&place| rows[place].as_ref()).collect();
    let pointed: Vec<_> = (0..heads.len()).filter(|&place| heads[place].is_pointed_at).collect();
    // Without a pointer, a filled circle is one.
    let is_radio = pointed.is_empty()
        && heads.iter().all(|head| matches!(head.mark, None | Some("●" | "○" | "◉" | "◯")));
    let filled: Vec<_> = (0..heads.len()).filter(|&place| heads[place].mark.is_some_and(is_filled)).collect();
    let labels: Vec<_> = places.iter().zip(&heads).map(|(&row, head)| (row, head.label_start)).collect();
    let highlighted = match (&pointed[..], &filled[..]) {
        (&[only], _) => Some(only),
        ([], &[only]) if is_radio => Some(only),
        ([], []) => standing_out(view, &labels),
        ([], _) if !is_radio => standing_out(view, &labels),
        _ => return None,
    };

    let has_ticks = heads.iter().all(|head| TICK.is_match(head.label));
    let (mut items, mut end) = (Vec::new(), 0);
    for (index, (&place, head)) in places.iter().zip(&heads).enumerate() {
        let is_its_own = |row: &usize| view.indent(*row).is_some_and(|indent| indent >= head.start);
        let next = places.get(index + 1).copied().unwrap_or(rows.len());
        let is_hint = |row: &usize| NOT_AN_OPTION.is_match(view.rows[*row].trim_start());
        end =
            (place + 1..next).take_while(|row| is_its_own(row) && !is_hint(row)).last().unwrap_or(place) + 1;
        let tick = TICK.captures(head.label).filter(|_| has_ticks);
        let label = &head.label[tick.as_ref().map_or(0, |tick| tick[0].len())..];
        let mark = tick.as_ref().map(|tick| &tick["mark"]).or(head.mark).filter(|_| !is_radio);
        items.push(Item { is_ticked: mark.map(is_filled), ..item(view, label, place..end) });
    }
    let is_more =
        |row: Option<usize>| row.and_then(|row| view.rows.get(row)).is_some_and(|row| MORE.is_match(row));
    let is_scrolled = heads[0].number.is_some_and(|first| first != 1)
        || is_more(places[0].checked_sub(1))
        || is_more(Some(end));
    Some(Menu {
        items,
        highlighted,
        rows: places[0]..end,
        is_scrolled,
        skipped: heads[0].number.map_or(0, |first| first.saturating_sub(1)),
        is_ticked_by_enter: view.rows[end..].iter().any(|row| ENTER_TICKS.is_match(row)),
        ..Menu::default()
    })
}

pub fn is_filled(mark: &str) -> bool {
    !matches!(mark, "○" | "◯" | "◻" | "☐" | "⬡" | "⬚" | "[ ]" | "( )" | "•")
}

/// An option's rows go on with its label for as long as they were wrapped, and are its detail from there.
fn item(view: &ScreenText<'_>, first: &str, rows: std::ops::Range<usize>) -> Item {
    let (label, beside) = first.split_once("  ").unwrap_or((first, ""));
    let (mut label, mut detail) = (label.to_owned(), beside.trim().to_owned());
    for pair in view.rows[rows].windows(2) {
        let words = pair[1].trim();
        let word = words.split(' ').next().unwrap_or_default();
        let was_wrapped =
            pair[0].chars().count() + word.chars().count() + MARGIN > usize::from(view.size().cols());
        let part = if was_wrapped && detail.is_empty() { &mut label } else { &mut detail };
        *part = format!("{part} {words}").trim_start().into();
    }
    let mut item = Item::new(&label);
    item.option.detail = Some(detail).filter(|detail| !detail.is_empty());
    item
}
