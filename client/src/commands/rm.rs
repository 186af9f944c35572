use std::process::ExitCode;

use anyhow::Result;
use medulla_model::protocol::calls;

use crate::batch::Batch;

/// Delete ended tasks, with their transcripts and recordings
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n scrap -- true
  medulla wait scrap
  medulla rm scrap")]
pub struct Rm {
    /// Each task's name or id
    #[arg(required = true, value_name = "TASK")]
    tasks: Vec<String>,
}

impl Rm {
    pub async fn execute(self) -> Result<ExitCode> {
        let batch = Batch::of(&self.tasks).await?;
        batch
            .run(1, async |session, task| {
                session.call(calls::Remove { tasks: vec![task.id] }).await.map(drop)
            })
            .await
    }
}
