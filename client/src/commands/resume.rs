use std::process::ExitCode;

use anyhow::{Result, ensure};
use medulla_model::protocol::calls;
use medulla_model::task::{State, TaskInfo};

use crate::batch::Batch;
use crate::caller;
use crate::output::say;
use crate::session::Session;

/// Start ended or lost tasks again
///
/// Each keeps its id, name, arguments and directory, and gets this command's environment. Its
/// transcript continues. A shell starts where it last was. An agent resumes its conversation where
/// it last worked, with its flags and no more rights than it last had, and without its first
/// prompt. Prints each task's name.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n stamp -- date
  medulla wait stamp
  medulla resume stamp")]
pub struct Resume {
    /// Each task's name or id
    #[arg(required_unless_present = "lost", value_name = "TASK")]
    tasks: Vec<String>,

    /// Take all that were lost, as after a reboot, but for those whose names newer tasks have
    #[arg(long, conflicts_with = "tasks")]
    lost: bool,

    /// Have an agent begin a new conversation; this also wakes a parked one
    #[arg(long)]
    fresh: bool,
}

impl Resume {
    pub async fn execute(self) -> Result<ExitCode> {
        let mut batch = Batch::of(&self.tasks).await?;
        if self.lost {
            batch.tasks = lost(&batch.session).await?;
            if batch.tasks.is_empty() {
                say!("medulla: no task is lost");
            }
        }
        batch.run(1, async |session, task| self.start(session, task).await).await
    }

    async fn start(&self, session: &Session, task: &TaskInfo) -> Result<()> {
        let can_start = task.state.has_ended() || self.fresh && task.state == State::Parked;
        ensure!(can_start, "'{}' has not ended: it is {}", task.name, task.state.name());
        let resume = calls::Resume {
            task: task.id,
            ended_at: task.state_since,
            afresh: self.fresh,
            caller: caller::inherit(task.id)?,
        };
        // With nobody reading the names, the tasks are still to be started.
        caller::announce(session.call(resume).await?).ok();
        Ok(())
    }
}

/// The lost tasks that their names still mean, in the order of their creation.
async fn lost(session: &Session) -> Result<Vec<TaskInfo>> {
    let mut lost = Vec::new();
    for task in session.call(calls::List { all: true }).await?.tasks {
        if task.state == State::Lost && session.find(task.name.as_str()).await?.id == task.id {
            lost.push(task);
        }
    }
    lost.sort_by_key(|task| task.created_at);
    Ok(lost)
}
