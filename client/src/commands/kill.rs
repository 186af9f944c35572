use anyhow::Result;
use medulla_model::protocol::calls;

use crate::session::{Patience, Session};

/// End a task's processes
///
/// All that the task started is sent SIGHUP, then SIGTERM, then SIGKILL, two seconds apart, until
/// nothing is left; also if the task itself has ended. Child tasks are spared, and so is a daemon
/// that has left the terminal and listens on a unix socket. The transcript stays.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n nap -- sleep 600
  medulla kill nap")]
pub struct Kill {
    /// The task's name or id
    task: String,
}

impl Kill {
    pub async fn execute(self) -> Result<()> {
        let (session, task) = Session::to_own_task(&self.task, Patience::Usual).await?;
        session.call(calls::Kill { task: task.id }).await.map(drop)
    }
}
