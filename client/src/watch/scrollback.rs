//! The keys and the status line for going back through a transcript.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEventKind};
use medulla_model::screen::Cursor;

use super::painter::Picture;
use super::status::Bar;
use super::terminal::copy_command;
use crate::history::{History, Navigation};
use crate::line_editor::{Edit, LineEditor};

/// How far one notch of the wheel scrolls.
pub const WHEEL_ROWS: isize = 3;

pub struct Scrollback {
    pub history: History,
    /// The text being typed for a search, and whether that goes backwards.
    prompt: Option<(LineEditor, bool)>,
    /// The row where the button went down, until the mouse moves.
    pressed_at: Option<usize>,
    is_dragging: bool,
    last_copy: Option<u32>,
}

pub enum Showing {
    Loading,
    /// With any command for the clipboard.
    Page(Picture, String),
    /// The user has scrolled back down to the live screen.
    Closed,
}

impl Scrollback {
    pub fn new(history: History) -> Self {
        Self { history, prompt: None, pressed_at: None, is_dragging: false, last_copy: None }
    }

    /// Whether an event on the live screen opens the scrollback.
    pub fn is_opened_by(event: &Event) -> bool {
        match event {
            Event::Key(key) => matches!(
                key.code,
                KeyCode::PageUp | KeyCode::Up | KeyCode::Char('b' | 'u' | 'k' | 'g' | '/' | '?')
            ),
            Event::Mouse(mouse) => mouse.kind == MouseEventKind::ScrollUp,
            _ => false,
        }
    }

    /// Acts on an event, and says whether the scrollback stays open.
    pub fn handle(&mut self, event: &Event, rows: usize) -> bool {
        let navigation = match event {
            Event::Key(key) => return self.press(*key, rows as isize),
            Event::Mouse(mouse) => match mouse.kind {
                MouseEventKind::ScrollUp => Navigation::Scroll(-WHEEL_ROWS),
                MouseEventKind::ScrollDown => Navigation::Scroll(WHEEL_ROWS),
                MouseEventKind::Down(MouseButton::Left) => {
                    self.pressed_at = Some(mouse.row.into());
                    return true;
                }
                MouseEventKind::Drag(MouseButton::Left) => {
                    self.pressed_at
                        .take()
                        .into_iter()
                        .for_each(|row| self.history.navigate(Navigation::Select(Some(row))));
                    self.is_dragging = true;
                    Navigation::SelectTo(mouse.row.into())
                }
                MouseEventKind::Up(_) if std::mem::take(&mut self.is_dragging) => Navigation::Copy,
                _ => return true,
            },
            _ => return true,
        };
        self.history.navigate(navigation);
        true
    }

    fn press(&mut self, key: KeyEvent, page: isize) -> bool {
        if let Some((prompt, backwards)) = &mut self.prompt {
            match prompt.press(key) {
                Edit::Editing => return true,
                Edit::Entered(text) if text.is_empty() => {
                    self.history.navigate(Navigation::FindAgain { reversed: false })
                }
                Edit::Entered(text) => {
                    self.history.navigate(Navigation::Find { text, backwards: *backwards })
                }
                Edit::Cancelled => {}
            }
            self.prompt = None;
            return true;
        }
        self.history.navigate(match key.code {
            KeyCode::Char('f') if key.modifiers.contains(KeyModifiers::CONTROL) => Navigation::Scroll(page),
            KeyCode::Esc | KeyCode::End | KeyCode::Char('q' | 'G' | 'f') => return false,
            KeyCode::Up | KeyCode::Char('k') => Navigation::Scroll(-1),
            KeyCode::Down | KeyCode::Enter | KeyCode::Char('j') => Navigation::Scroll(1),
            KeyCode::PageUp | KeyCode::Char('b') => Navigation::Scroll(-page),
            KeyCode::PageDown | KeyCode::Char(' ') => Navigation::Scroll(page),
            KeyCode::Char('u') => Navigation::Scroll(-page / 2),
            KeyCode::Char('d') => Navigation::Scroll(page / 2),
            KeyCode::Home | KeyCode::Char('g') => Navigation::Top,
            KeyCode::Char(letter @ ('n' | 'N')) => Navigation::FindAgain { reversed: letter == 'N' },
            KeyCode::Char('c') => Navigation::SwitchStream,
            KeyCode::Char('v' | 'V') => Navigation::Select(None),
            KeyCode::Char('y') => Navigation::Copy,
            KeyCode::Char(mark @ ('/' | '?')) => {
                self.prompt = Some((LineEditor::default(), mark == '?'));
                return true;
            }
            _ => return true,
        });
        true
    }

    pub fn picture(&mut self, name: String, (cols, rows): (usize, usize)) -> Showing {
        let height = rows.saturating_sub(1).max(1);
        let Some(mut page) = self.history.page((cols, height)) else { return Showing::Loading };
        if page.is_past_end {
            return Showing::Closed;
        }
        let copied = page.copied.filter(|(count, _)| self.last_copy.replace(*count) != Some(*count));
        let command = copied.map(|(_, text)| copy_command(&text)).unwrap_or_default();
        let (middle, detail) = match &self.prompt {
            Some((prompt, backwards)) => {
                (format!("{}{}▏", if *backwards { '?' } else { '/' }, prompt.text()), String::new())
            }
            None => (format!("history, line {}", page.line), page.note),
        };
        let bar = Bar {
            name,
            middle,
            detail,
            hint: "/ finds, v selects, y copies".into(),
            keys: "q goes back".into(),
        };
        page.rows.resize(height, Default::default());
        page.rows.push(bar.row(cols).into());
        Showing::Page(Picture { cols, rows: page.rows, cursor: Cursor::default() }, command)
    }
}
