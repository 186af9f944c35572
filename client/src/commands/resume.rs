use anyhow::{Result, ensure};
use medulla_model::protocol::calls;

use crate::caller;
use crate::session::{Patience, Session};

/// Start an ended or lost task again
///
/// It keeps its id, name, arguments and directory, and gets this command's environment. Its
/// transcript continues. Claude Code and Codex resume their own conversation, with their flags but
/// without their first prompt. Prints the task's name.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n stamp -- date
  medulla wait stamp
  medulla resume stamp")]
pub struct Resume {
    /// The task's name or id
    task: String,
}

impl Resume {
    pub async fn execute(self) -> Result<()> {
        let (session, task) = Session::to_own_task(&self.task, Patience::Usual).await?;
        ensure!(task.state.has_ended(), "'{}' has not ended: it is {}", task.name, task.state.name());
        let resume =
            calls::Resume { task: task.id, ended_at: task.state_since, caller: caller::inherit(task.id)? };
        caller::announce(session.call(resume).await?)?;
        Ok(())
    }
}
