use std::io::{self, Write};

use anyhow::{Context, Result};
use medulla_local::{Daemon, Home};
use medulla_model::protocol::calls;
use medulla_model::text::printable;

use crate::json;
use crate::session::{Session, this_program};

/// Look at, restart or stop the background server
///
/// Every other command starts the server when it needs one.
#[derive(Debug, clap::Subcommand)]
#[command(after_help = "Example:\n  medulla ls\n  medulla server status")]
pub enum Server {
    /// Describe the server; fails if none is running
    #[command(after_help = "Example:\n  medulla ls\n  medulla server status --json")]
    Status {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },

    /// Replace the server with this program; tasks and viewers carry on
    #[command(after_help = "Example:\n  medulla server restart")]
    Restart,

    /// Stop the server; refuses while tasks are running
    #[command(after_help = "Example:\n  medulla server stop")]
    Stop {
        /// End the running tasks first
        #[arg(long)]
        kill: bool,
    },
}

impl Server {
    pub async fn execute(self) -> Result<()> {
        let home = Home::locate()?;
        match self {
            Self::Status { json } => status(&home, json).await,
            Self::Restart => Daemon::Server.restart(&home, &this_program()?).await.map(drop),
            Self::Stop { kill } => stop(&home, kill).await,
        }
    }
}

/// Connects to the server if there is one, or a keeper that is about to bring one back.
async fn connect(home: &Home) -> Result<Option<Session>> {
    match Daemon::Keeper.pid(home)? {
        Some(_) => Ok(Some(Session::local())),
        None => Session::if_running(home).await,
    }
}

async fn status(home: &Home, as_json: bool) -> Result<()> {
    let session = connect(home).await?.context("no server is running; `medulla run` starts one")?;
    let status = session.call(calls::StatusQuery {}).await?;
    let (home, mut out) = (home.path().to_string_lossy(), io::stdout());
    if as_json {
        let mut fields = serde_json::to_value(status)?;
        fields["home"] = home.into();
        return Ok(json::write_line(&mut out, &fields)?);
    }
    writeln!(
        out,
        "version     {}\npid         {}\nkeeper pid  {}",
        status.version, status.pid, status.keeper_pid
    )?;
    if let Some(note) = &status.keeper_note {
        writeln!(out, "note        {}", printable(note))?;
    }
    Ok(writeln!(out, "live tasks  {}\nhome        {}", status.live_tasks, printable(&home))?)
}

async fn stop(home: &Home, kill: bool) -> Result<()> {
    let Some(session) = connect(home).await? else { return Ok(()) };
    session.call(calls::Stop { kill }).await?;
    let server = Daemon::Server.pid(home)?;
    drop(session);
    match server {
        Some(pid) => Daemon::Server.wait_until_gone(home, pid).await,
        None => Ok(()),
    }
}
