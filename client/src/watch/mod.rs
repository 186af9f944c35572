//! Shows a task's screen on this terminal, and for its owner, hands over the keyboard.

mod keyboard;
mod painter;
mod replay;
mod scrollback;
pub mod signals;
mod status;
mod stream;
mod terminal;
mod view;
mod viewport;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use medulla_local::TASK_VARIABLE;
use medulla_model::control::Keyboard as Message;
use medulla_model::input::Key;
use medulla_model::screen::Size;
use medulla_model::task::{State, TaskInfo};
use tokio::time::{Instant, sleep_until};

use crate::connection::Connection;
use crate::describe;
use crate::output::say;
use keyboard::Keyboard;
pub use painter::{Painter, paint};
pub use replay::{Replay, SPEEDS};
pub use scrollback::WHEEL_ROWS;
use stream::{Health, Stream};
pub use terminal::{MOUSE, Terminal, copy_command};
use view::{Action, Keys, View};

pub const DEFAULT_FPS: u16 = 60;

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
        Ok(Self { max_fps, detach: is_interactive.then(Keyboard::detach_key).transpose()? })
    }

    /// The size that a new task should start with, if this is going to set its size.
    pub fn size(&self) -> Option<Size> {
        self.detach.as_ref().map(|_| room(terminal::size()))
    }

    /// Watches until the user leaves. With the keyboard, it also ends when the task does, and with its status.
    pub async fn run(self, connection: Connection, task: TaskInfo) -> Result<ExitCode> {
        let inside = std::env::var(TASK_VARIABLE).is_ok_and(|id| id == task.id.to_string());
        ensure!(
            !inside || task.state.has_ended(),
            "this is '{}' itself; attach from another terminal",
            task.name
        );
        let is_interactive = self.detach.is_some();
        let keys = || {
            self.detach
                .map_or_else(|| Keys::ReadOnly(terminal::events()), |key| Keys::Task(Keyboard::new(key)))
        };
        let mut view = View::new(keys, is_interactive)?;
        let mut stream = Stream::open(connection, task, self.max_fps).await;
        show(&mut view, &mut stream, is_interactive).await?;
        drop(view);

        let task = &stream.sight.task;
        if !is_interactive {
            return Ok(ExitCode::SUCCESS);
        } else if !task.state.has_ended() {
            say!("[detached from {}]", task.name);
            return Ok(ExitCode::SUCCESS);
        }
        // As when a program ends in this terminal, what it last showed stays to be read.
        let rows = stream
            .sight
            .replica
            .screen()
            .into_iter()
            .flat_map(|screen| &screen.rows)
            .map(|row| row.text() + "\n");
        say!(
            "{}",
            format!(
                "{}\n[{} {}]",
                rows.collect::<String>().trim_end(),
                task.name,
                describe::state(task.state)
            )
            .trim_start()
        );
        Ok(if let State::Exited(exit) = task.state { exit.shell_status().into() } else { ExitCode::FAILURE })
    }
}

async fn show(view: &mut View, stream: &mut Stream, is_interactive: bool) -> Result<()> {
    let mut action = Some(Action::Resize);
    loop {
        match action {
            Some(Action::Leave) => return Ok(()),
            Some(Action::Resize) if is_interactive => {
                stream.connection.type_in(Message::Attach(stream.sight.task.id, view.room())).await;
            }
            Some(Action::Type(typed)) => {
                let (is_typing, detaches) = (typed.is_typing(), typed.detaches);
                if !typed.bytes.is_empty() {
                    stream.connection.type_in(Message::Input { bytes: typed.bytes, is_typing }).await;
                }
                if detaches {
                    return Ok(());
                }
            }
            _ => {}
        }
        view.draw(&stream.sight)?;
        let ack_due = stream.ack_due();
        action = match stream.sight.health {
            Health::Finished if is_interactive => return Ok(()),
            Health::Lost => Some(reconnect(view, stream).await?),
            _ => tokio::select! {
                () = sleep_until(ack_due.unwrap_or_else(Instant::now)), if ack_due.is_some() => {
                    stream.acknowledge().await;
                    None
                }
                reply = stream.connection.recv(), if stream.is_listening() => stream.take_in(reply).await.map(|()| None)?,
                action = view.next_action(&stream.sight) => action?,
            },
        };
    }
}

/// Reconnects, while the view goes on answering keys. Those meant for the task wait, and are not lost.
async fn reconnect(view: &mut View, stream: &mut Stream) -> Result<Action> {
    let mut waiting = Vec::new();
    {
        let mut reconnecting = std::pin::pin!(stream.connection.reconnect());
        loop {
            tokio::select! {
                reconnected = &mut reconnecting => break reconnected?,
                action = view.next_action(&stream.sight) => match action? {
                    Some(Action::Type(typed)) if !typed.detaches => waiting.extend(typed.bytes),
                    Some(Action::Leave | Action::Type(_)) => return Ok(Action::Leave),
                    Some(Action::Resize) | None => view.draw(&stream.sight)?,
                },
            }
        }
    }
    stream.resume().await;
    if !waiting.is_empty() {
        stream.connection.type_in(Message::Attach(stream.sight.task.id, view.room())).await;
        stream.connection.type_in(Message::Input { bytes: waiting, is_typing: true }).await;
    }
    Ok(Action::Resize)
}
