//! Where a connection leads, and which machine and task an argument means.

use std::fmt::Display;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use medulla_link::Link;
use medulla_model::share::Scope;
use medulla_model::task::TaskInfo;
use medulla_model::viewer::Query;

use super::{Connection, unpack};
use crate::remotes::Remote;

#[derive(Clone)]
pub enum Target {
    Local,
    Link(Arc<Link>),
    Remote(Arc<Remote>),
}

impl Target {
    /// The machine in `NAME`, `REMOTE:NAME` or a link, and the task if one is named.
    pub fn parse(argument: &str) -> Result<(Self, Option<String>)> {
        if Link::resembles(argument) {
            let link: Link = argument.parse()?;
            return Ok((Self::Link(link.clone().into()), link.task));
        }
        Ok(match argument.split_once(':') {
            Some((remote, task)) => {
                (Self::Remote(Remote::find(remote)?.into()), (!task.is_empty()).then(|| task.into()))
            }
            None => (Self::Local, Some(argument.into())),
        })
    }

    pub fn is_local(&self) -> bool {
        matches!(self, Self::Local)
    }

    pub fn remote(&self) -> Option<&Remote> {
        if let Self::Remote(remote) = self { Some(remote) } else { None }
    }

    /// What one of its tasks is called here: a remote's is `REMOTE:NAME`.
    pub fn qualify(&self, task: impl Display) -> String {
        self.remote().map_or_else(|| task.to_string(), |remote| format!("{}:{task}", remote.name))
    }
}

/// Refuses an argument that leads to another machine, without connecting to it.
pub fn require_own(argument: &str) -> Result<()> {
    ensure!(Target::parse(argument)?.0.is_local(), "links are read-only; run this on the task's own machine");
    Ok(())
}

impl Connection {
    /// Connects to wherever a `TASK` argument leads, and gives the task unless it means several.
    pub async fn to_tasks(argument: Option<&str>) -> Result<(Self, Option<TaskInfo>)> {
        let (target, mut name) = argument.map_or(Ok((Target::Local, None)), Target::parse)?;
        let mut connection = Self::to(target).await?;
        if let (Target::Link(_), None) = (&connection.target, &name)
            && let Scope::Only(tasks) = unpack!(connection.ask(Query::Grant).await?, Grant).scope
            && let [only] = tasks[..]
        {
            name = Some(only.to_string());
        }
        let task = match name {
            Some(name) => Some(connection.find(&name).await?),
            None => None,
        };
        Ok((connection, task))
    }

    /// Connects to the one task that a `TASK` argument means.
    pub async fn to_task(argument: &str) -> Result<(Self, TaskInfo)> {
        let (mut connection, task) = Self::to_tasks(Some(argument)).await?;
        if let Some(task) = task {
            return Ok((connection, task));
        } else if let Some(Remote { name, .. }) = connection.target.remote() {
            bail!("name one task, as in {name}:NAME; `medulla ls {name}` lists them");
        }
        let mut tasks = unpack!(connection.ask(Query::List { all: false }).await?, Tasks);
        let names = tasks.iter().take(5).map(|task| task.name.as_str()).collect::<Vec<_>>().join(", ");
        ensure!(tasks.len() <= 1, "the link shares {} tasks ({names}); add /NAME to its end", tasks.len());
        Ok((connection, tasks.pop().context("the link shares no task just now")?))
    }

    /// Connects to a task that is to be changed, which no link allows.
    pub async fn to_own_task(argument: &str) -> Result<(Self, TaskInfo)> {
        require_own(argument)?;
        Self::to_task(argument).await
    }

    /// The task that a name or an id means.
    pub async fn find(&mut self, name: &str) -> Result<TaskInfo> {
        let error = match self.ask(Query::Find(name.into())).await {
            Ok(found) => return Ok(unpack!(found, Task)),
            Err(error) => error,
        };
        match (self.target.remote(), Remote::named(name)) {
            (Some(remote), _) => Err(error.context(remote.name.clone())),
            (None, Ok(Some(_))) => {
                bail!("no task '{name}'; the remote's are {name}:NAME, and all of them {name}:")
            }
            _ => Err(error),
        }
    }
}
