//! One file for each verb: its arguments, its help and what it does.

mod attach;
mod events;
mod explain;
mod export;
mod import;
mod kill;
mod log;
mod ls;
mod prune;
mod remote;
mod replay;
mod resume;
mod rm;
mod run;
mod screen;
mod search;
mod send;
mod server;
mod share;
mod shares;
mod unshare;
mod wait;

use std::io::{self, BufWriter, IsTerminal, StdoutLock};
use std::os::fd::AsFd;
use std::process::ExitCode;

use anyhow::Result;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// A verb, with its arguments.
#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
#[expect(missing_docs, reason = "a doc here would replace the help that each verb gives itself")]
pub enum Command {
    Run(run::Run),
    Ls(ls::Ls),
    Attach(attach::Attach),
    Screen(screen::Screen),
    Log(log::Log),
    Search(search::Search),
    Replay(replay::Replay),
    Export(export::Export),
    Wait(wait::Wait),
    Send(send::Send),
    Events(events::Events),
    Explain(explain::Explain),
    Kill(kill::Kill),
    Resume(resume::Resume),
    Rm(rm::Rm),
    Prune(prune::Prune),
    Import(import::Import),
    Share(share::Share),
    Shares(shares::Shares),
    Unshare(unshare::Unshare),
    /// What runs when no verb is given.
    #[command(skip)]
    Dashboard,
    #[command(subcommand)]
    Remote(remote::Remote),
    #[command(subcommand)]
    Server(server::Server),
}

impl Command {
    /// The status with which it fails. As with grep, a search's failure must not look like finding nothing.
    pub fn failure(&self) -> ExitCode {
        if let Self::Search(_) = self { ExitCode::from(2) } else { ExitCode::FAILURE }
    }

    /// Carries it out.
    pub fn execute(self) -> Result<ExitCode> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let outcome = runtime.block_on(async {
            match self {
                Self::Run(command) => return command.execute().await,
                Self::Ls(command) => command.execute().await?,
                Self::Attach(command) => return command.execute().await,
                Self::Screen(command) => command.execute().await?,
                Self::Log(command) => command.execute().await?,
                Self::Wait(command) => return command.execute().await,
                Self::Send(command) => return command.execute().await,
                Self::Events(command) => command.execute().await?,
                Self::Explain(command) => command.execute().await?,
                Self::Import(command) => command.execute().await?,
                Self::Search(command) => return command.execute().await,
                Self::Replay(command) => command.execute().await?,
                Self::Export(command) => command.execute().await?,
                Self::Dashboard if io::stdout().is_terminal() && io::stdin().is_terminal() => {
                    crate::dashboard::run().await?
                }
                Self::Dashboard => ls::Ls::default().execute().await?,
                Self::Kill(command) => command.execute().await?,
                Self::Resume(command) => command.execute().await?,
                Self::Rm(command) => command.execute().await?,
                Self::Prune(command) => command.execute().await?,
                Self::Share(command) => command.execute().await?,
                Self::Shares(command) => command.execute().await?,
                Self::Unshare(command) => command.execute().await?,
                Self::Remote(command) => command.execute().await?,
                Self::Server(command) => command.execute().await?,
            }
            Ok(ExitCode::SUCCESS)
        });
        // Dropping it would wait for any look-up of a relay's name that has hung.
        runtime.shutdown_background();
        outcome
    }
}

/// Whether `NO_COLOR` allows colour.
pub(crate) fn wants_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty())
}

/// Standard output, for more than a line. Flush it, so that a failed write is an error.
fn stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(64 << 10, io::stdout().lock())
}

/// Ends the process once its pipe loses its reader. A quiet task would give no write to fail.
fn exit_when_unread() {
    std::thread::spawn(|| {
        if poll(&mut [PollFd::new(io::stdout().as_fd(), PollFlags::empty())], PollTimeout::NONE) == Ok(1) {
            std::process::exit(0);
        }
    });
}
