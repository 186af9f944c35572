//! This terminal: what it shows of the task, and what the user does in it.

use std::io;
use std::sync::Arc;

use anyhow::Result;
use crossterm::event::{Event, KeyCode, KeyModifiers};
use medulla_model::screen::{Modes, Row, Screen, Size};
use medulla_model::task::TaskId;
use tokio::sync::mpsc;

use super::keyboard::{KeyReader, Typed, switch_modes};
use super::painter::Painter;
use super::scrollback::{Scrollback, Showing};
use super::status::{self, Bar};
use super::subject::Subject;
use super::terminal::{MOUSE, Terminal};
use super::viewport::Viewport;
use crate::history::History;
use crate::session::Session;

/// Where keys go.
pub enum Keys {
    /// They move the view.
    ReadOnly(mpsc::Receiver<Event>),
    Task(KeyReader),
}

/// What the user has done that concerns more than the view.
pub enum Gesture {
    Leave,
    Type(Typed),
    Resize,
}

pub struct View {
    keys: Keys,
    terminal: Terminal,
    painter: Painter,
    viewport: Viewport,
    /// The status line and the width that it was last laid out for.
    status: Option<((Bar, usize), Arc<Row>)>,
    /// The task's input modes that this terminal has been put in.
    modes: Option<Modes>,
    scrollback: Option<Scrollback>,
    /// Where the scrollback comes from.
    session: Session,
    task: TaskId,
}

impl View {
    pub fn new(
        keys: impl FnOnce() -> Keys,
        is_interactive: bool,
        session: Session,
        task: TaskId,
    ) -> Result<Self> {
        let terminal = Terminal::take_over(if is_interactive { "" } else { MOUSE })?;
        Ok(Self {
            keys: keys(),
            terminal,
            painter: Painter::default(),
            viewport: Viewport::default(),
            status: None,
            modes: None,
            scrollback: None,
            session,
            task,
        })
    }

    /// The room that there is for the task.
    pub fn room(&self) -> Size {
        super::room(self.terminal.size)
    }

    pub fn draw(&mut self, subject: &Subject) -> io::Result<()> {
        // With no screen yet, a blank one still has a status line, to say why.
        let blank =
            (subject.screen().is_none() && subject.trouble().is_some()).then(|| Screen::blank(self.room()));
        let Some(screen) = subject.screen().or(blank.as_ref()) else { return Ok(()) };
        match self
            .scrollback
            .as_mut()
            .map(|scrollback| scrollback.picture(subject.name(), self.terminal.size))
        {
            Some(Showing::Page(picture, command)) => {
                return self.terminal.write(&(command + &self.painter.paint(picture)));
            }
            Some(Showing::Closed) => self.scrollback = None,
            Some(Showing::Loading) | None => {}
        }
        let (cols, rows) = self.terminal.size;
        let detach =
            if let Keys::Task(keyboard) = &self.keys { Some(keyboard.detach_name.as_str()) } else { None };
        let mut picture = self.viewport.crop(screen, cols, rows.saturating_sub(1));
        let bar = (status::live(subject, screen, &self.viewport, detach), cols);
        self.status.take_if(|(known, _)| *known != bar);
        let (_, row) = self.status.get_or_insert_with(|| {
            let row = bar.0.row(cols).into();
            (bar, row)
        });
        picture.rows.push(row.clone());
        let mut output = String::new();
        if detach.is_some() {
            output = switch_modes(self.modes.replace(screen.modes).as_ref(), &screen.modes);
        }
        self.terminal.write(&(output + &self.painter.paint(picture)))
    }

    /// Handles one key or signal, after which the view should be drawn. Cancel safe.
    pub async fn next_gesture(&mut self) -> Result<Option<Gesture>> {
        let keys = async {
            match &mut self.keys {
                Keys::Task(keyboard) => Err(Gesture::Type(keyboard.next().await)),
                Keys::ReadOnly(events) => events.recv().await.ok_or(Gesture::Leave),
            }
        };
        tokio::select! {
            event = keys => match event {
                Ok(event) => self.handle(&event),
                Err(action) => Ok(Some(action)),
            },
            modes_were_reset = self.terminal.next_disturbance() => {
                self.painter = Painter::default();
                if modes_were_reset? {
                    self.modes = None;
                }
                Ok(Some(Gesture::Resize))
            }
            () = History::changed(self.scrollback.as_mut().map(|scrollback| &mut scrollback.history)) => Ok(None),
        }
    }

    fn handle(&mut self, event: &Event) -> Result<Option<Gesture>> {
        let (cols, rows) = (self.terminal.size.0, self.terminal.size.1.saturating_sub(1).max(1));
        let key =
            event.as_key_press_event().map(|key| (key.code, key.modifiers.contains(KeyModifiers::CONTROL)));
        match (key, &mut self.scrollback) {
            // The terminal's byte for Ctrl-\ is read as Ctrl-4.
            (Some((KeyCode::Char('c' | '\\' | '4'), true)), _) => return Ok(Some(Gesture::Leave)),
            (Some((KeyCode::Char('q' | 'Q'), _) | (KeyCode::Char('d'), true)), None) => {
                return Ok(Some(Gesture::Leave));
            }
            (Some((KeyCode::Char('z'), true)), _) => {
                self.terminal.suspend()?;
                self.painter = Painter::default();
            }
            (Some((KeyCode::Char('l'), true)), _) => self.painter = Painter::default(),
            (_, Some(_)) => _ = self.scrollback.take_if(|scrollback| !scrollback.handle(event, rows)),
            (Some((code, _)), None) if self.viewport.press(code) => {}
            _ if Scrollback::is_opened_by(event) => {
                let history = History::open(self.session.clone(), self.task, (cols, rows));
                self.scrollback.insert(Scrollback::new(history)).handle(event, rows);
            }
            _ => {}
        }
        Ok(None)
    }
}
