//! Decides what starts a task again: the command that continues its conversation, its own, or none.

use std::ffi::OsString;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use medulla_model::task::TaskId;
use tokio::task::spawn_blocking;

use crate::agents::{self, AGENTS, Launch, Past};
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

fn plan(store: &Store, task: TaskId, afresh: bool) -> Result<Start> {
    let info = store.peek(|db| db.task(task))?;
    let ((command, origin), span, is_astray) =
        store.peek(|db| Ok((db.command_and_cwd(task)?, db.last_span(task)?, db.is_astray(task)?)))?;
    let as_it_was = Start { command: command.clone(), advice: None, continues: false, is_alone: false };
    let named = || AGENTS.into_iter().find(|&agent| matches!(Launch::find(agent, &command), Ok(Some(_))));
    let unbound =
        info.agent.as_deref().and_then(agents::named).or_else(named).filter(|_| is_astray || afresh);
    let Some(agent) = span.as_ref().map(|span| span.agent).or(unbound) else { return Ok(as_it_was) };
    let circumstances = span.as_ref().map(|span| span.circumstances.clone()).unwrap_or_default();

    let continuing = || {
        let launch = match Launch::find(agent, &command) {
            Ok(Some(launch)) if !launch.is_batch() => launch,
            Ok(None) if circumstances.is_main && !afresh => bail!("its command does not name the agent"),
            Err(why) if !afresh => return Err(why),
            Ok(None) if !afresh => {
                let resuming = span.as_ref().map(|span| agent.resuming(&span.session).join(" "));
                let advice = resuming.map(|words| {
                    format!("`{} {words}` continues the conversation that it had", agent.profile().name)
                });
                return Ok(Start { advice, ..as_it_was });
            }
            _ => return Ok(as_it_was),
        };
        let past = Past {
            session: span.as_ref().and_then(|span| agent.locate(&span.session)),
            prompts: store.peek(|db| db.first_prompts(task, info.created_at))?,
            origin: origin.into(),
            directory: circumstances.directory,
            mode: circumstances.mode,
        };
        if let (false, Some(span), None) = (afresh, &span, &past.session) {
            bail!("its session in {} is gone", span.session.file.display());
        }
        ensure!(
            afresh || !is_astray,
            "its session could not be told from another that began with the same prompt"
        );
        let command = launch.again(&past, past.session.as_ref().filter(|_| !afresh))?;
        Ok(Start { command, advice: None, continues: !afresh, is_alone: launch.is_alone() })
    };
    match continuing() {
        Err(why) if !afresh => {
            bail!(
                "its conversation cannot be continued, as {why:#}; `medulla resume --fresh {}` starts afresh",
                info.name
            )
        }
        outcome => outcome.context("it cannot be started without its first prompt"),
    }
}
