use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::session::{Patience, Session};
use crate::watch::{self, Watch};

/// Watch a task's screen, or work in it
///
/// By default no key reaches the task, and it keeps its own size. In a smaller terminal the view follows the
/// cursor: the arrow keys or h, j, k and l pan, and f follows again. q or Ctrl-C leaves. A task
/// that has ended shows its last screen.
///
/// PageUp, the wheel, b, u and g go back through the whole transcript, with the keys of less. There
/// / and ? search, v or a drag selects, y copies, c turns between output and conversation, and q
/// returns to the screen.
///
/// With -i the task gets the keyboard, the mouse and this terminal's size; of several such
/// terminals, it has the size of the one that typed last. Ctrl-\ detaches, or the detach_key in
/// config.toml. When the task ends, so does this, with the task's status.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n clock -- sh -c 'while date; do sleep 1; done'
  medulla attach clock")]
pub struct Attach {
    /// The task: a name, an id, REMOTE:NAME or a link
    task: String,

    /// Give the task the keyboard
    #[arg(short, long)]
    interactive: bool,

    /// Draw at most this many frames a second
    #[arg(long, value_name = "N", default_value_t = watch::DEFAULT_FPS)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    fps: u16,
}

impl Attach {
    pub async fn execute(self) -> Result<ExitCode> {
        let (session, task) = match self.interactive {
            true => Session::to_own_task(&self.task, Patience::Lasting).await?,
            false => Session::to_task(&self.task, Patience::Lasting).await?,
        };
        ensure!(
            !self.interactive || !task.state.has_ended(),
            "'{}' has ended; without -i, attach shows its last screen",
            task.name
        );
        Watch::new(self.fps, self.interactive)?.run(session, task).await
    }
}
