use anyhow::Result;
use medulla_model::protocol::calls;

use crate::session::{Patience, Session};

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
        let (session, task) = Session::to_own_task(&self.task, Patience::Usual).await?;
        session.call(calls::Remove { tasks: vec![task.id] }).await.map(drop)
    }
}
