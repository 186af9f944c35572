//! Decides what starts a task again: the command that continues its conversation, its own, or none.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use medulla_model::task::{TaskId, TaskInfo};
use tokio::task::spawn_blocking;

use crate::agents::{self, AGENTS, Agent, Launch, Past};
use crate::store::{Span, Store};

/// How to start a task again.
pub struct Start {
    pub command: Vec<OsString>,
    /// What its owner may want to do next.
    pub advice: Option<String>,
    continues: bool,
    /// Whether the command does nothing but start an agent.
    is_alone: bool,
}

/// How to start a task that is about to be: in its conversation, or `afresh`. Its first prompt never runs again.
pub async fn continuation(store: &Arc<Store>, task: TaskId, afresh: bool) -> Result<Start> {
    let reader = store.clone();
    let start = spawn_blocking(move || plan(&reader, task, afresh)).await??;
    let continues = start.continues;
    store.write(move |db| db.set_resumed(task, continues)).await?;
    Ok(start)
}

/// The same for one that is parked, which is never started as it first was.
pub async fn waking(store: &Arc<Store>, task: TaskId, afresh: bool) -> Result<Vec<OsString>> {
    let start = continuation(store, task, afresh).await?;
    let name = store.peek(|db| db.task(task))?.name;
    ensure!(
        start.continues || afresh,
        "its conversation is not known; `medulla resume --fresh {name}` starts afresh"
    );
    Ok(start.command)
}

/// Whether ending a task's agent and starting it again would lose nothing, and repeat nothing. It may block.
pub fn can_be_parked(store: &Store, task: TaskId) -> Result<bool> {
    let Some(Span { agent, session, .. }) = store.peek(|db| db.open_span(task))? else { return Ok(false) };
    let start = plan(store, task, false)?;
    Ok(start.continues && start.is_alone && !agent.has_schedule(&session)?)
}

/// What is known of a task that is to start again.
struct Record {
    info: TaskInfo,
    command: Vec<OsString>,
    origin: PathBuf,
    span: Option<Span>,
    is_astray: bool,
}

fn plan(store: &Store, task: TaskId, afresh: bool) -> Result<Start> {
    let record = store.peek(|db| {
        let (command, origin) = db.command_and_cwd(task)?;
        Ok(Record {
            info: db.task(task)?,
            command,
            origin: origin.into(),
            span: db.last_span(task)?,
            is_astray: db.is_astray(task)?,
        })
    })?;
    let name = &record.info.name;
    match afresh {
        true => record.afresh(store).context("it cannot be started without its first prompt"),
        false => record.continued(store).map_err(|why| {
            anyhow!("its conversation cannot be continued, as {why:#}; `medulla resume --fresh {name}` starts afresh")
        }),
    }
}

impl Record {
    fn continued(&self, store: &Store) -> Result<Start> {
        let has_run_agent = self.span.is_some() || self.info.agent.is_some() || self.info.turns > 0;
        if !has_run_agent {
            return Ok(self.as_it_was());
        }
        let Some((agent, launch)) = self.launch()? else {
            let Some(Span { agent, session, circumstances, .. }) = &self.span else {
                return Ok(self.as_it_was());
            };
            ensure!(!circumstances.is_main, "its command does not name the agent, and would run as it is");
            let advice = format!(
                "`{} {}` continues the conversation that it had",
                agent.profile().name,
                agent.resuming(session).join(" ")
            );
            return Ok(Start { advice: Some(advice), ..self.as_it_was() });
        };
        if launch.is_batch() {
            return Ok(self.as_it_was());
        }
        ensure!(
            !self.is_astray,
            "its session could not be told from another that began with the same prompt"
        );
        let Some(span) = self.span_of(agent) else {
            ensure!(!launch.has_prompt(), "its session was not found, and its first prompt would run again");
            return Ok(self.as_it_was());
        };
        if span.circumstances.is_cleared {
            return self.afresh(store);
        }
        let past = self.past(store, agent)?;
        let session = past
            .session
            .as_ref()
            .with_context(|| format!("its session in {} is gone", span.session.file.display()))?;
        Ok(Start {
            command: launch.again(&past, Some(session))?,
            advice: None,
            continues: true,
            is_alone: launch.is_alone(),
        })
    }

    fn afresh(&self, store: &Store) -> Result<Start> {
        Ok(match self.launch() {
            Ok(Some((agent, launch))) if !launch.is_batch() => {
                Start { command: launch.again(&self.past(store, agent)?, None)?, ..self.as_it_was() }
            }
            _ => self.as_it_was(),
        })
    }

    /// The agent that its command names: the one that it last ran, if that is among several.
    fn launch(&self) -> Result<Option<(&'static dyn Agent, Launch)>> {
        let last =
            self.span.as_ref().map(|span| span.agent).or(self.info.agent.as_deref().and_then(agents::named));
        let named = |agent| Launch::find(agent, &self.command).map(|found| Some((agent, found?))).transpose();
        last.into_iter().chain(AGENTS).find_map(named).transpose()
    }

    fn span_of(&self, agent: &'static dyn Agent) -> Option<&Span> {
        self.span.as_ref().filter(|span| span.agent == agent)
    }

    fn past(&self, store: &Store, agent: &'static dyn Agent) -> Result<Past> {
        let circumstances = self.span_of(agent).map(|span| span.circumstances.clone()).unwrap_or_default();
        Ok(Past {
            session: self.span_of(agent).and_then(|span| agent.locate(&span.session)),
            prompts: store.peek(|db| db.first_prompts(self.info.id, self.info.created_at))?,
            origin: self.origin.clone(),
            directory: circumstances.directory,
            mode: circumstances.mode,
        })
    }

    fn as_it_was(&self) -> Start {
        Start { command: self.command.clone(), advice: None, continues: false, is_alone: false }
    }
}
