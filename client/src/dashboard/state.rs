//! What the dashboard is showing, and what keys and the mouse do to that.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use medulla_model::task::TaskId;
use ratatui::layout::{Position, Rect};

use super::actions::Action;
use super::list::{ListedTask, Outline};
use super::machines::TaskKey;
use crate::history::{History, Navigation};
use crate::line_editor::{Edit, LineEditor};
use crate::watch::WHEEL_ROWS;

const PAGE_ROWS: isize = 10;

#[derive(Default)]
pub struct Model {
    pub list: Outline,
    pub is_loaded: bool,
    pub is_grid: bool,
    /// The user wants the transcript where the screen would be, and the other way round.
    pub is_flipped: bool,
    pub history: Option<History>,
    /// The task that the history is of.
    pub history_of: Option<TaskKey>,
    pub mode: Mode,
    pub note: String,
    /// Words on this machine's server, while it does not answer.
    pub silence: Option<String>,
    /// Where each task was last drawn, and where the transcript was.
    pub places: Vec<(Rect, TaskKey)>,
    pub preview: Rect,
    pub grid_columns: usize,
}

#[derive(Default)]
pub enum Mode {
    #[default]
    Browsing,
    Typing(Purpose, LineEditor),
    /// A question, and what a yes does, whichever task is selected by then.
    Confirming(String, Action),
    Help,
    Shared(String),
}

pub enum Purpose {
    Filter,
    Message(Box<ListedTask>),
    Command,
}

pub enum Reaction {
    Quit,
    Suspend,
    Do(Action),
}

impl Model {
    /// The selected task, if it is its transcript that is to be shown.
    pub fn wants_transcript(&self) -> Option<&ListedTask> {
        let task = self.list.selected().filter(|_| !self.is_grid)?;
        (task.info.state.has_ended() != self.is_flipped).then_some(task)
    }

    pub fn handle(&mut self, event: Event) -> Option<Reaction> {
        match (event, &mut self.mode) {
            (Event::Key(key), _) => return self.press(key),
            (Event::Paste(text), Mode::Typing(_, prompt)) => prompt.paste(&text),
            (Event::Mouse(mouse), Mode::Browsing) => return self.point(mouse),
            _ => {}
        }
        None
    }

    fn press(&mut self, key: KeyEvent) -> Option<Reaction> {
        self.note.clear();
        let action = match std::mem::take(&mut self.mode) {
            Mode::Browsing => return self.browse(key),
            Mode::Confirming(_, action) if matches!(key.code, KeyCode::Char('y' | 'Y')) => action,
            Mode::Confirming(..) | Mode::Help | Mode::Shared(_) => return None,
            Mode::Typing(purpose, mut prompt) => match (prompt.press(key), purpose) {
                (Edit::Editing, purpose) => {
                    if let Purpose::Filter = purpose {
                        self.list.set_filter(prompt.text());
                    }
                    self.mode = Mode::Typing(purpose, prompt);
                    return None;
                }
                (Edit::Entered(text), Purpose::Message(task)) => Action::Send(task.info.id, text),
                (Edit::Entered(line), Purpose::Command) => Action::Start(line),
                (Edit::Cancelled, Purpose::Filter) => {
                    self.list.set_filter("");
                    return None;
                }
                _ => return None,
            },
        };
        Some(Reaction::Do(action))
    }

    fn browse(&mut self, key: KeyEvent) -> Option<Reaction> {
        let (task, row) =
            (self.list.selected().cloned(), if self.is_grid { self.grid_columns as isize } else { 1 });
        match key.code {
            KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => {
                return Some(Reaction::Quit);
            }
            KeyCode::Char('z') if key.modifiers.contains(KeyModifiers::CONTROL) => {
                return Some(Reaction::Suspend);
            }
            _ if key.modifiers.contains(KeyModifiers::CONTROL) => {}
            KeyCode::Char('q') => return Some(Reaction::Quit),
            KeyCode::Up | KeyCode::Char('k') => self.list.step(-row),
            KeyCode::Down | KeyCode::Char('j') => self.list.step(row),
            KeyCode::Left | KeyCode::BackTab | KeyCode::Char('h') => self.list.step(-1),
            KeyCode::Right | KeyCode::Tab | KeyCode::Char('l') => self.list.step(1),
            KeyCode::Home => self.list.step(isize::MIN),
            KeyCode::End => self.list.step(isize::MAX),
            KeyCode::PageUp => self.scroll(-PAGE_ROWS),
            KeyCode::PageDown => self.scroll(PAGE_ROWS),
            KeyCode::Esc => self.list.set_filter(""),
            KeyCode::Char('t') => (self.is_flipped, self.is_grid) = (!self.is_flipped, false),
            KeyCode::Char('g') => self.is_grid = !self.is_grid,
            KeyCode::Char('?') => self.mode = Mode::Help,
            KeyCode::Char('/') => self.mode = Mode::Typing(Purpose::Filter, LineEditor::default()),
            KeyCode::Char('n') => self.mode = Mode::Typing(Purpose::Command, LineEditor::default()),
            KeyCode::Char('m' | 'i' | 'x' | 's') if !task.as_ref()?.machine.is_local() => {
                self.note = format!("{} is on another machine, and links are read-only", task?.name)
            }
            KeyCode::Char('m' | 'i' | 'x') if task.as_ref()?.info.state.has_ended() => {
                self.note = format!("{} has ended", task?.name)
            }
            KeyCode::Char('m') => {
                self.mode = Mode::Typing(Purpose::Message(task?.into()), LineEditor::default())
            }
            KeyCode::Char('x') => self.confirm("Kill", &task?, Action::Kill),
            KeyCode::Char('s') => self.confirm("Make a new link to", &task?, Action::Share),
            KeyCode::Enter | KeyCode::Char('a' | 'i') => {
                return Some(Reaction::Do(Action::Attach {
                    task: task?.argument(),
                    is_interactive: key.code == KeyCode::Char('i'),
                }));
            }
            _ => {}
        }
        None
    }

    fn confirm(&mut self, verb: &str, task: &ListedTask, action: fn(TaskId) -> Action) {
        self.mode = Mode::Confirming(format!("{verb} {}?", task.name), action(task.info.id));
    }

    fn point(&mut self, mouse: MouseEvent) -> Option<Reaction> {
        let position = Position::new(mouse.column, mouse.row);
        let notch = match mouse.kind {
            MouseEventKind::ScrollUp => -1,
            MouseEventKind::ScrollDown => 1,
            MouseEventKind::Down(MouseButton::Left) if self.preview.contains(position) => {
                return Some(Reaction::Do(Action::Attach {
                    task: self.list.selected()?.argument(),
                    is_interactive: false,
                }));
            }
            MouseEventKind::Down(MouseButton::Left) => {
                self.list.select(self.places.iter().find(|(place, _)| place.contains(position))?.1);
                return None;
            }
            _ => return None,
        };
        if self.preview.contains(position) {
            self.scroll(notch * WHEEL_ROWS)
        } else {
            self.list.step(notch)
        }
        None
    }

    /// Scrolls the transcript. Scrolling up from a screen turns to that.
    fn scroll(&mut self, rows: isize) {
        match &self.history {
            Some(history) => history.navigate(Navigation::Scroll(rows)),
            None => self.is_flipped ^= rows < 0 && !self.is_grid,
        }
    }
}
