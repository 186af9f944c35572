//! Where a session leads, and which machine and task an argument means.

use std::fmt::Display;
use std::sync::Arc;

use anyhow::{Result, ensure};
use medulla_link::Link;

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
