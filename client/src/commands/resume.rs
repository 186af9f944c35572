use anyhow::{Result, ensure};
use medulla_model::protocol::calls;
use medulla_model::task::State;

use crate::caller;
use crate::session::{Patience, Session};

/// Start an ended or lost task again
///
/// It keeps its id, name, arguments and directory, and gets this command's environment. Its
/// transcript continues. An agent resumes its conversation where it last worked, with its flags and
/// no more rights than it last had, and without its first prompt. Prints the task's name.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n stamp -- date
  medulla wait stamp
  medulla resume stamp")]
pub struct Resume {
    /// The task's name or id
    task: String,

    /// Have its agent begin a new conversation; this also wakes a parked one
    #[arg(long)]
    fresh: bool,
}

impl Resume {
    pub async fn execute(self) -> Result<()> {
        let (session, task) = Session::to_own_task(&self.task, Patience::Usual).await?;
        let can_start = task.state.has_ended() || self.fresh && task.state == State::Parked;
        ensure!(can_start, "'{}' has not ended: it is {}", task.name, task.state.name());
        let resume = calls::Resume {
            task: task.id,
            ended_at: task.state_since,
            afresh: self.fresh,
            caller: caller::inherit(task.id)?,
        };
        caller::announce(session.call(resume).await?)?;
        Ok(())
    }
}
