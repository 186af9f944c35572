//! One line of text being typed.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Default)]
pub struct LineEditor(String);

pub enum Edit {
    Editing,
    Entered(String),
    Cancelled,
}

impl LineEditor {
    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn paste(&mut self, text: &str) {
        self.0 += text;
    }

    pub fn press(&mut self, key: KeyEvent) -> Edit {
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Enter, _) => return Edit::Entered(std::mem::take(&mut self.0)),
            (KeyCode::Esc, _) | (KeyCode::Char('c'), true) => return Edit::Cancelled,
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => _ = self.0.pop(),
            (KeyCode::Char('u'), true) => self.0.clear(),
            (KeyCode::Char('w'), true) => {
                self.0.truncate(self.0.trim_end().rfind(' ').map_or(0, |space| space + 1))
            }
            (KeyCode::Char(c), false) => self.0.push(c),
            _ => {}
        }
        Edit::Editing
    }
}
