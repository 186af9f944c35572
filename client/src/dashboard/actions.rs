//! What the dashboard does to tasks. Each is a run of the command that does it, so it behaves and
//! fails just as that does.

use std::path::Path;
use std::pin::pin;
use std::process::{Output, Stdio};

use anyhow::{Context, Result};
use medulla_local::now;
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use nix::sys::signal::{Signal, kill, raise};
use nix::unistd::Pid;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use crate::watch::signals::{CaughtSignals, ENDING, exit_on};

pub enum Action {
    Send(TaskId, String),
    Start(String),
    Share(TaskId),
    Kill(TaskId),
    Attach { task: String, is_interactive: bool },
}

/// What came of an action.
pub enum Upshot {
    /// One line.
    Note(String),
    /// A task's name, and a time before it started.
    Started(String, Timestamp),
    /// A link, and what it exposes.
    Shared(String, String),
}

impl Action {
    pub async fn perform(self, program: &Path) -> Upshot {
        self.run(program).await.unwrap_or_else(|error| Upshot::Note(format!("{error:#}")))
    }

    async fn run(self, program: &Path) -> Result<Upshot> {
        let mut command = Command::new(program);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let done = match &self {
            // A message goes by standard input, where other users cannot see it.
            Self::Send(task, _) => (command.args(["send", &task.to_string(), "-"]), "sent"),
            Self::Share(task) => (command.args(["share", &task.to_string()]), ""),
            Self::Kill(task) => (command.args(["kill", &task.to_string()]), "killed"),
            Self::Start(line) => (command.args(["run", "--"]).args(words(line)), ""),
            Self::Attach { task, is_interactive } => {
                command.stdin(Stdio::inherit()).stdout(Stdio::inherit());
                (command.arg("attach").args(is_interactive.then_some("-i")).arg(task), "")
            }
        }
        .1;
        let (began, mut child) = (now(), command.spawn()?);
        if let (Some(mut stdin), Self::Send(_, text)) = (child.stdin.take(), &self) {
            stdin.write_all(text.as_bytes()).await?;
        }
        let output = match self {
            Self::Attach { .. } => finish_attach(child).await?,
            _ => child.wait_with_output().await?,
        };
        let [printed, said] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        Ok(match (said.strip_prefix("medulla: "), self) {
            (Some(error), _) => Upshot::Note(error.trim().into()),
            (None, Self::Share(_)) => Upshot::Shared(printed.trim().into(), said.into()),
            (None, Self::Start(_)) => Upshot::Started(printed.trim().into(), began),
            (None, _) => Upshot::Note(done.into()),
        })
    }
}

/// Waits for an attach. The dashboard's signals stay caught meanwhile, so this sees to them.
async fn finish_attach(child: Child) -> Result<Output> {
    let pid = Pid::from_raw(child.id().context("it has ended")? as i32);
    let mut signals = CaughtSignals::catch(ENDING.into_iter().chain([Signal::SIGTSTP]))?;
    let mut output = pin!(child.wait_with_output());
    loop {
        tokio::select! {
            output = &mut output => return Ok(output?),
            signal = signals.next() => match signal {
                // Until it has connected, the terminal sends these to both, and they are meant for it.
                Signal::SIGINT | Signal::SIGQUIT => {}
                Signal::SIGTSTP => raise(Signal::SIGSTOP)?,
                // It ends first, and so gives the terminal back.
                ending => {
                    [ending, Signal::SIGCONT].into_iter().try_for_each(|signal| kill(pid, signal))?;
                    output.await?;
                    exit_on(ending)
                }
            },
        }
    }
}

/// A typed command as a program and its arguments. One that uses the shell's syntax goes to the shell.
fn words(line: &str) -> Vec<String> {
    let is_plain = !line.contains(['|', '&', ';', '<', '>', '$', '`', '*', '?', '~', '(', '=', '#']);
    shlex::split(line).filter(|_| is_plain).unwrap_or_else(|| vec!["sh".into(), "-c".into(), line.into()])
}
