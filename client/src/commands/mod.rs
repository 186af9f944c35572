//! One file for each verb: its arguments, its help and what it does.

mod answer;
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
mod rename;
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

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::time_limit;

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
    Answer(answer::Answer),
    Send(send::Send),
    Events(events::Events),
    Explain(explain::Explain),
    Rename(rename::Rename),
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
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot start")?;
        let outcome = runtime.block_on(async {
            match self {
                Self::Run(command) => return command.execute().await,
                Self::Ls(command) => command.execute().await?,
                Self::Attach(command) => return command.execute().await,
                Self::Screen(command) => command.execute().await?,
                Self::Log(command) => command.execute().await?,
                Self::Wait(command) => return time_limit::status(command.execute().await),
                Self::Send(command) => return time_limit::status(command.execute().await),
                Self::Answer(command) => command.execute().await?,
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
                Self::Rename(command) => command.execute().await?,
                Self::Kill(command) => return command.execute().await,
                Self::Resume(command) => return command.execute().await,
                Self::Rm(command) => return command.execute().await,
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
