//! Shows a task's screen on this terminal, and for its owner, hands over the keyboard.

mod keyboard;
mod painter;
mod replay;
mod scrollback;
pub mod signals;
mod status;
mod subject;
mod terminal;
mod view;
mod viewport;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use medulla_local::TASK_VARIABLE;
use medulla_model::control::Keyboard;
use medulla_model::input::Key;
use medulla_model::protocol::calls;
use medulla_model::screen::Size;
use medulla_model::task::{State, TaskInfo};
use tokio::time::{sleep, timeout};

use crate::describe;
use crate::output::say;
use crate::session::{Patience, Session};
use keyboard::KeyReader;
pub use painter::{Painter, paint};
pub use replay::{FASTEST, Replayer, SLOWEST};
pub use scrollback::WHEEL_ROWS;
use subject::Subject;
pub use terminal::{MOUSE, Terminal, copy_command};
use view::{Gesture, Keys, View};

pub const DEFAULT_FPS: u16 = 60;

/// How long the server has to take the last keys, or word that the task has been seen.
const LAST_KEYS: Duration = Duration::from_secs(1);

/// How to watch. Making one checks all that can be checked before there is a task.
pub struct Watch {
    max_fps: u16,
    /// The detach key and its name, if the task gets the keyboard.
    detach: Option<(Key, String)>,
}

/// The size for a task that fills a terminal of these columns and rows, but for the status line.
fn room((cols, rows): (usize, usize)) -> Size {
    let within = |length: usize, least, most: u16| length.clamp(least, most.into()) as u16;
    Size::new(within(cols, 2, Size::MAX_COLS), within(rows.saturating_sub(1), 1, Size::MAX_ROWS))
        .expect("it was clamped")
}

pub fn require_terminal() -> Result<()> {
    ensure!(
        io::stdout().is_terminal(),
        "watching needs a terminal; `medulla screen` and `medulla log -f` do not"
    );
    Ok(())
}

impl Watch {
    pub fn new(max_fps: u16, is_interactive: bool) -> Result<Self> {
        require_terminal()?;
        ensure!(
            !is_interactive || io::stdin().is_terminal(),
            "-i needs a terminal to read; `medulla send` does not"
        );
        Ok(Self { max_fps, detach: is_interactive.then(KeyReader::detach_key).transpose()? })
    }

    /// The size that a new task should start with, if this is going to set its size.
    pub fn size(&self) -> Option<Size> {
        self.detach.as_ref().map(|_| room(terminal::size()))
    }

    /// Watches until the user leaves. With the keyboard, it also ends when the task does, and with its status.
    pub async fn run(self, session: Session, task: TaskInfo) -> Result<ExitCode> {
        let inside = std::env::var(TASK_VARIABLE).is_ok_and(|id| id == task.id.to_string());
        ensure!(
            !inside || task.state.has_ended(),
            "this is '{}' itself; attach from another terminal",
            task.name
        );
        let is_interactive = self.detach.is_some();
        let keys = || {
            self.detach
                .map_or_else(|| Keys::ReadOnly(terminal::events()), |key| Keys::Task(KeyReader::new(key)))
        };
        let mut view = View::new(keys, is_interactive, session.clone(), task.id)?;
        session.set_patience(Patience::Watching);
        let mut subject = Subject::open(session, task, self.max_fps);
        show(&mut view, &mut subject, is_interactive).await?;
        drop(view);

        let task = subject.task();
        if !is_interactive {
            return Ok(ExitCode::SUCCESS);
        } else if !task.state.has_ended() {
            // The server takes messages in order, so it has every key once it answers this.
            timeout(LAST_KEYS, subject.session.call(calls::Ping {})).await.ok();
            say!("[detached from {}]", task.name);
            return Ok(ExitCode::SUCCESS);
        }
        // As when a program ends in this terminal, what it last showed stays to be read.
        let rows = subject.screen().into_iter().flat_map(|screen| &screen.rows);
        let last_screen: String = rows.map(|row| row.text() + "\n").collect();
        let farewell = format!("{}\n[{} {}]", last_screen.trim_end(), task.name, describe::state(task.state));
        say!("{}", farewell.trim_start());
        Ok(if let State::Exited(exit) = task.state { exit.shell_status().into() } else { ExitCode::FAILURE })
    }
}

async fn show(view: &mut View, subject: &mut Subject, is_interactive: bool) -> Result<()> {
    let (mut gesture, mut seen) = (Some(Gesture::Resize), None);
    loop {
        let is_typed = matches!(gesture, Some(Gesture::Type(_)));
        match gesture {
            Some(Gesture::Leave) => return Ok(()),
            Some(Gesture::Resize) if is_interactive => {
                subject.session.type_in(Keyboard::Attach(subject.task().id, view.room()));
            }
            Some(Gesture::Type(typed)) => {
                let (is_typing, detaches) = (typed.is_typing(), typed.detaches);
                if !typed.bytes.is_empty() {
                    subject.session.type_in(Keyboard::Input { bytes: typed.bytes, is_typing });
                }
                if detaches {
                    return Ok(());
                }
            }
            _ => {}
        }
        // A key changes nothing here, and goes out only once this waits.
        if !is_typed {
            view.draw(subject)?;
            subject.drawn();
        }
        let task = subject.task();
        if task.unseen && subject.session.target().is_local() && seen != Some(task.state_since) {
            seen = Some(task.state_since);
            let marking = subject.session.call(calls::MarkSeen { task: task.id, as_of: task.state_since });
            timeout(LAST_KEYS, marking).await.ok();
        }
        if is_interactive && subject.is_final() {
            return Ok(());
        }
        let tick = status::until_it_changes(subject.task());
        gesture = tokio::select! {
            changed = subject.changed() => changed.map(|()| None)?,
            gesture = view.next_gesture() => gesture?,
            () = sleep(tick.unwrap_or_default()), if tick.is_some() => None,
        };
    }
}
