//! The status line.

use std::time::Duration;

use medulla_local::now;
use medulla_model::screen::{Attributes, Glyph, Row, Screen, Style};
use medulla_model::task::{State, TaskInfo};
use medulla_model::text::printable;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::subject::Subject;
use super::viewport::Viewport;
use crate::describe::{self, clip};

const BAR: Style = Style { attributes: Attributes::INVERSE, ..Style::PLAIN };
const NAME: Style = Style { attributes: Attributes::INVERSE.union(Attributes::BOLD), ..Style::PLAIN };

/// The least that a name is cut to.
const NAME_WIDTH: usize = 6;

/// The most of the detail that a hint makes way for.
const DETAIL_WIDTH: usize = 30;

/// A status line. As room runs out the hint goes first, then the detail, then the end of the name.
#[derive(PartialEq)]
pub struct Bar {
    pub name: String,
    pub middle: String,
    pub detail: String,
    pub hint: String,
    /// How to leave.
    pub keys: String,
}

/// The status line under a live screen. `detach` names the key that leaves, if other keys go to the task.
pub fn live(subject: &Subject, screen: &Screen, viewport: &Viewport, detach: Option<&str>) -> Bar {
    let (task, trouble) = (subject.task(), subject.trouble());
    let (state, detail) = match (&trouble, &task.question) {
        (Some(trouble), _) => ("stale".into(), trouble.as_str()),
        (_, Some(question)) => {
            (format!("waiting {}", describe::age(now().since(task.state_since))), question.as_str())
        }
        (_, None) => (describe::result(task.state, task.outcome), screen.title.as_str()),
    };
    let panning = if viewport.is_following() { "arrows pan" } else { "f follows" };
    let hint = match detach {
        Some(_) => String::new(),
        None if viewport.is_cropped() => format!("{}, {panning}", screen.size),
        None => "PageUp for history".into(),
    };
    let (middle, keys) = match detach {
        Some(key) => (state, format!("{key} detaches")),
        None => (format!("{state}  read-only"), "q leaves".into()),
    };
    Bar { name: subject.name(), middle, detail: detail.into(), hint, keys }
}

/// How soon the age of a task's question reads differently, if it has one.
pub fn until_it_changes(task: &TaskInfo) -> Option<Duration> {
    let waited = now().since(task.state_since);
    let unit = if waited.as_secs() < 60 { 1000 } else { 60_000 };
    (task.state == State::Waiting).then(|| Duration::from_millis(unit - waited.as_millis() as u64 % unit))
}

impl Bar {
    pub fn row(&self, cols: usize) -> Row {
        let (middle, mut right) = (format!("  {} ", printable(&self.middle)), format!(" {} ", self.keys));
        let mut room = cols.saturating_sub(middle.width() + right.width());
        let name = format!(" {}", clip(&self.name, room.saturating_sub(1).max(NAME_WIDTH)));
        room = room.saturating_sub(name.width());
        let (detail, hint) = (format!(" {}", printable(&self.detail)), format!(" {} ", self.hint));
        if !self.hint.is_empty() && hint.width() + detail.width().min(DETAIL_WIDTH) <= room {
            room -= hint.width();
            right.insert_str(0, &hint);
        }
        let detail = clip(&detail, room);
        let rest = format!("{middle}{detail}{:1$}{right}", "", room.saturating_sub(detail.width()));

        let mut width = 0;
        let fits = |glyph: &Glyph<'_>| {
            width += glyph.width();
            width <= cols
        };
        glyphs(&name, &NAME).chain(glyphs(&rest, &BAR)).take_while(fits).collect()
    }
}

fn glyphs<'a>(text: &'a str, style: &'a Style) -> impl Iterator<Item = Glyph<'a>> {
    text.graphemes(true).filter(|text| text.width() > 0).map(move |text| Glyph {
        text,
        wide: text.width() > 1,
        style,
    })
}
