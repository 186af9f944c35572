//! Which of the things on a screen that look like menus is one.

use super::menu::Menu;
use super::{buttons, list};
use crate::state::screen_text::ScreenText;

/// Anything like one above the lowest is only text, such as a command that quotes a dialog.
pub fn lowest(view: &ScreenText<'_>) -> Option<Menu> {
    list::find(view).into_iter().chain(buttons::find(view)).max_by_key(|menu| menu.rows.end)
}
