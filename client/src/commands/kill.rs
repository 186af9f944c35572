use std::process::ExitCode;

use anyhow::Result;
use medulla_model::protocol::calls;

use crate::batch::Batch;

/// A stubborn task takes seconds, so they do not queue up behind one.
const AT_ONCE: usize = 16;

/// End the processes of tasks
///
/// All that a task started is sent SIGHUP, then SIGTERM, then SIGKILL, two seconds apart, until
/// nothing is left; also if the task itself has ended. Child tasks are spared, and so is a daemon
/// that has left the terminal and listens on a unix socket. The transcript stays.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n nap -- sleep 600
  medulla kill nap")]
pub struct Kill {
    /// Each task's name or id
    #[arg(required = true, value_name = "TASK")]
    tasks: Vec<String>,
}

impl Kill {
    pub async fn execute(self) -> Result<ExitCode> {
        let batch = Batch::of(&self.tasks).await?;
        batch
            .run(AT_ONCE, async |session, task| session.call(calls::Kill { task: task.id }).await.map(drop))
            .await
    }
}
