use anyhow::Result;
use medulla_model::control::Control;

use crate::connection::Connection;

/// Delete an ended task, with its transcript and recording
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n scrap -- true
  medulla wait scrap
  medulla rm scrap")]
pub struct Rm {
    /// The task's name or id
    task: String,
}

impl Rm {
    pub async fn execute(self) -> Result<()> {
        let (mut connection, task) = Connection::to_own_task(&self.task).await?;
        connection.command(Control::Remove(vec![task.id])).await.map(drop)
    }
}
