//! Takes over the user's terminal, and gives it back on every way out.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crossterm::event::{self, Event};
use crossterm::terminal::{disable_raw_mode, enable_raw_mode, is_raw_mode_enabled, window_size};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::sync::mpsc;

use super::keyboard::RESET_MODES;
use super::signals::{CaughtSignals, DISTURBING, ENDING, exit_on};

/// The alternate screen, without autowrap.
const ENTER: &str = "\x1b[?1049h\x1b[?7l";

/// Reports of clicks, drags and the wheel.
pub const MOUSE: &str = "\x1b[?1002h\x1b[?1006h";

/// Ends any update, link and style, then restores the cursor, autowrap and the primary screen.
const LEAVE: &str = "\x1b[?2026l\x1b]8;;\x1b\\\x1b[0m\x1b[0 q\x1b[?25h\x1b[?7h\x1b[?1049l";

pub struct Terminal {
    /// Standard output without its line buffer, so that a frame is one write.
    output: File,
    signals: CaughtSignals,
    /// Columns and rows.
    pub size: (usize, usize),
    /// The output that sets its input modes.
    modes: String,
}

/// Columns and rows.
pub fn size() -> (usize, usize) {
    let known = window_size().ok().filter(|size| size.columns > 0 && size.rows > 0);
    known.map_or((80, 24), |size| (size.columns.into(), size.rows.into()))
}

/// Keys and the mouse, for as long as this process lives. The library's own stream spins each time that it is polled.
pub fn events() -> mpsc::Receiver<Event> {
    let (sender, events) = mpsc::channel(16);
    std::thread::spawn(move || while event::read().is_ok_and(|event| sender.blocking_send(event).is_ok()) {});
    events
}

/// The output that puts `text` on the clipboard.
pub fn copy_command(text: &str) -> String {
    format!("\x1b]52;c;{}\x07", STANDARD.encode(text))
}

impl Terminal {
    pub fn take_over(modes: &str) -> Result<Self> {
        let signals = CaughtSignals::catch(DISTURBING.into_iter().chain(ENDING))?;
        let output = io::stdout().as_fd().try_clone_to_owned()?.into();
        let mut terminal = Self { signals, output, size: size(), modes: modes.into() };
        let report_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report_panic(panic);
        }));
        terminal.enter()?;
        Ok(terminal)
    }

    pub fn write(&mut self, text: &str) -> io::Result<()> {
        self.output.write_all(text.as_bytes())
    }

    /// Waits until the terminal must be drawn anew, and says whether its modes were reset too. On a
    /// signal to end, exits with the status that a shell gives for it. Cancel safe.
    pub async fn next_disturbance(&mut self) -> Result<bool> {
        let signal = self.signals.next().await;
        match signal {
            Signal::SIGWINCH => self.size = size(),
            Signal::SIGTSTP => self.stop(Pid::this())?,
            Signal::SIGCONT => {
                // After a SIGSTOP, the shell will have put its own settings back.
                give_back();
                self.enter()?;
            }
            signal => {
                give_back();
                exit_on(signal);
            }
        }
        Ok(signal != Signal::SIGWINCH)
    }

    /// Does what Ctrl-Z does: it stops the shell's whole job, of which this may be only a child.
    pub fn suspend(&mut self) -> Result<()> {
        self.stop(Pid::from_raw(0))
    }

    /// Returns when the shell continues it.
    fn stop(&mut self, processes: Pid) -> Result<()> {
        give_back();
        kill(processes, Signal::SIGSTOP)?;
        self.enter()
    }

    fn enter(&mut self) -> Result<()> {
        enable_raw_mode().context("cannot take over this terminal")?;
        self.size = size();
        Ok(self.write(&format!("{ENTER}{}", self.modes))?)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

fn give_back() {
    if is_raw_mode_enabled().unwrap_or(false) {
        let mut out = io::stdout();
        write!(out, "{RESET_MODES}{LEAVE}").and_then(|()| out.flush()).ok();
        disable_raw_mode().ok();
    }
}
