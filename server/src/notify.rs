//! Runs the user's `notify` command, once for each event.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::OptionFuture;
use medulla_local::{Config, NOTIFIER_VARIABLE, TASK_VARIABLE};
use medulla_model::event::{Event, EventsQuery};
use medulla_model::share::Scope;
use medulla_model::task::State;
use tokio::process::Command;
use tokio::time::{sleep, timeout};

use crate::store::{Lane, Store};

/// Commands run in the order of their events, but none holds up the next for longer than this.
const TURN: Duration = Duration::from_secs(1);

/// A command that runs for longer than this is killed.
const LIFETIME: Duration = Duration::from_secs(60);

pub async fn run(store: Arc<Store>) {
    loop {
        if let Err(error) = follow(&store).await {
            tracing::warn!("cannot notify: {error:#}");
            sleep(Duration::from_secs(2)).await;
        }
    }
}

async fn follow(store: &Store) -> Result<()> {
    let mut since = store.read(|db| db.notified()).await?;
    loop {
        let page = store
            .events(Lane::Owner, &Scope::All, EventsQuery { task: None, since, last: None, follow: true })
            .await?;
        // While the file is unreadable the events wait, rather than go untold.
        let command = Config::load()?.notify.map(|command| command.into_arguments());
        for event in page.events.iter().filter(|event| command.is_some() || event.id == page.through) {
            since = event.id;
            // Stored first: after a crash, an event is not told twice.
            store.write(move |db| db.set_notified(since)).await?;
            if let Some(Err(error)) =
                OptionFuture::from(command.as_ref().map(|command| tell(command, event))).await
            {
                tracing::warn!("the notify command failed: {error:#}");
            }
        }
    }
}

async fn tell(command: &[String], event: &Event) -> Result<()> {
    let (program, arguments) = command.split_first().context("it is empty")?;
    let status = if let Some(State::Exited(exit)) = event.state {
        exit.shell_status().to_string()
    } else {
        String::new()
    };
    let mut child = Command::new(program)
        .args(arguments)
        .env("MEDULLA_EVENT", event.kind())
        .env(TASK_VARIABLE, event.task.to_string())
        .env(NOTIFIER_VARIABLE, "1")
        .env("MEDULLA_NAME", event.name.as_str())
        .env("MEDULLA_STATE", event.state.map_or("", State::name))
        .env("MEDULLA_TEXT", event.text.as_deref().unwrap_or_default())
        .env("MEDULLA_STATUS", status)
        .stdin(Stdio::null())
        .spawn()
        .with_context(|| format!("cannot run '{program}'"))?;
    let running = tokio::spawn(async move {
        match timeout(LIFETIME, child.wait()).await {
            Ok(Ok(status)) if status.success() => {}
            Ok(outcome) => tracing::warn!("the notify command failed: {outcome:?}"),
            Err(_) => child.kill().await.unwrap_or(()),
        }
    });
    timeout(TURN, running).await.ok();
    Ok(())
}
