//! From a `TASK` argument to a session and a task.

use anyhow::{Context, Result, bail, ensure};
use medulla_model::protocol::calls::{Find, GrantQuery, List};
use medulla_model::share::Scope;
use medulla_model::task::TaskInfo;

use super::{Patience, Session, Target, require_own};
use crate::remotes::Remote;

impl Session {
    /// Goes wherever a `TASK` argument leads, and gives the task unless it means several.
    pub async fn to_tasks(argument: Option<&str>, patience: Patience) -> Result<(Self, Option<TaskInfo>)> {
        let (target, mut name) = argument.map_or(Ok((Target::Local, None)), Target::parse)?;
        let session = Self::open(target, patience);
        if let (Target::Link(_), None) = (session.target(), &name)
            && let Scope::Only(tasks) = session.call(GrantQuery {}).await?.scope
            && let [only] = tasks[..]
        {
            name = Some(only.to_string());
        }
        let task = match name {
            Some(name) => Some(session.find(&name).await?),
            None => None,
        };
        Ok((session, task))
    }

    /// Goes to the one task that a `TASK` argument means.
    pub async fn to_task(argument: &str, patience: Patience) -> Result<(Self, TaskInfo)> {
        let (session, task) = Self::to_tasks(Some(argument), patience).await?;
        if let Some(task) = task {
            return Ok((session, task));
        } else if let Some(Remote { name, .. }) = session.target().remote() {
            bail!("name one task, as in {name}:NAME; `medulla ls {name}` lists them");
        }
        let mut tasks = session.call(List { all: false }).await?.tasks;
        let names = tasks.iter().take(5).map(|task| task.name.as_str()).collect::<Vec<_>>().join(", ");
        ensure!(tasks.len() <= 1, "the link shares {} tasks ({names}); add /NAME to its end", tasks.len());
        Ok((session, tasks.pop().context("the link shares no task just now")?))
    }

    /// Goes to a task that is to be changed, which no link allows.
    pub async fn to_own_task(argument: &str, patience: Patience) -> Result<(Self, TaskInfo)> {
        require_own(argument)?;
        Self::to_task(argument, patience).await
    }

    /// The task that a name or an id means.
    pub async fn find(&self, name: &str) -> Result<TaskInfo> {
        let error = match self.call(Find { name: name.into() }).await {
            Err(error) if self.has_failed() => return Err(error),
            Err(error) => error,
            found => return found,
        };
        match (self.target().remote(), Remote::named(name)) {
            (Some(remote), _) => Err(error.context(remote.name.clone())),
            (None, Ok(Some(_))) => {
                bail!("no task '{name}'; the remote's are {name}:NAME, and all of them {name}:")
            }
            _ => Err(error),
        }
    }
}
