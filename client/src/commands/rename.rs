use anyhow::Result;
use medulla_model::protocol::calls;
use medulla_model::task::TaskName;

use crate::session::{Patience, Session};

/// Give a task another name
///
/// Its id stays, and so do the links that share it.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n draft -- sleep 600
  medulla rename draft final")]
pub struct Rename {
    /// The task's name or id
    task: String,

    /// Its new name
    name: TaskName,
}

impl Rename {
    pub async fn execute(self) -> Result<()> {
        let (session, task) = Session::to_own_task(&self.task, Patience::Usual).await?;
        session.call(calls::Rename { task: task.id, name: self.name }).await.map(drop)
    }
}
