//! One command for several tasks, which goes on past any that fails and says which.

use std::process::ExitCode;

use anyhow::{Error, Result};
use futures_util::{StreamExt, stream};
use medulla_model::task::TaskInfo;
use medulla_model::text::printable;

use crate::output::say;
use crate::session::{Patience, Session, Target, require_own};

pub struct Batch {
    pub session: Session,
    pub tasks: Vec<TaskInfo>,
    has_failed: bool,
}

impl Batch {
    /// All are looked up before any is changed, as that may change what a name means.
    pub async fn of(names: &[String]) -> Result<Self> {
        names.iter().try_for_each(|name| require_own(name))?;
        let session = Session::open(Target::Local, Patience::Usual);
        let mut batch = Self { session, tasks: Vec::new(), has_failed: false };
        for name in names {
            match batch.session.find(name).await {
                Ok(task) if batch.tasks.iter().any(|earlier| earlier.id == task.id) => {}
                Ok(task) => batch.tasks.push(task),
                Err(error) if batch.session.has_failed() => return Err(error),
                Err(error) => {
                    report(name, &error);
                    batch.has_failed = true;
                }
            }
        }
        Ok(batch)
    }

    /// Does `work` for each task, for up to `at_once` of them at a time.
    pub async fn run(
        self,
        at_once: usize,
        work: impl AsyncFn(&Session, &TaskInfo) -> Result<()>,
    ) -> Result<ExitCode> {
        let Self { session, tasks, mut has_failed } = self;
        let mut outcomes =
            stream::iter(&tasks).map(async |task| (task, work(&session, task).await)).buffered(at_once);
        while let Some((task, outcome)) = outcomes.next().await {
            match outcome {
                Ok(()) => {}
                Err(error) if session.has_failed() => return Err(error),
                Err(error) => {
                    report(task.name.as_str(), &error);
                    has_failed = true;
                }
            }
        }
        Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn report(name: &str, error: &Error) {
    let (why, quoted) = (format!("{error:#}"), format!("'{name}'"));
    say!("medulla: {}", printable(&if why.contains(&quoted) { why } else { format!("{quoted}: {why}") }));
}
