//! Makes a finished task of an agent's session.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use medulla_local::now;
use medulla_model::control::Import;
use medulla_model::task::TaskInfo;
use medulla_model::text::one_line;
use tokio::task::spawn_blocking;

use super::store_messages;
use crate::agents::{AGENTS, Agent, Bookmark, Opening};
use crate::store::Store;

/// How many sessions are named to someone who has to choose one.
const LISTED: usize = 5;

/// Gives the task, and how many records could not be read.
pub async fn import(store: &Store, Import { id, name, file, session }: Import) -> Result<(TaskInfo, u64)> {
    let file = PathBuf::from(file);
    let refusal = format!("cannot import {}", file.display());
    let importing = async {
        let (agent, opening) = spawn_blocking(move || choose(&file, session.as_deref())).await??;
        let session = opening.session.clone();
        let task = store.write(move |db| db.imported_task(id, name, (agent, &opening), now())).await?;
        let intake = store_messages(store, task, agent, &session, &mut Bookmark::default()).await;
        store.news.announce_all();
        anyhow::Ok((store.peek(|db| db.task(task))?, intake?.unreadable))
    };
    importing.await.context(refusal)
}

fn choose(file: &Path, wanted: Option<&str>) -> Result<(&'static dyn Agent, Opening)> {
    // Opening a pipe could wait for ever.
    ensure!(file.metadata()?.is_file(), "it is not a regular file");
    // Closing it would drop the locks that this process has on it.
    ensure!(
        !file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"medulla.db")),
        "it is medulla's own"
    );
    for agent in AGENTS {
        let mut openings = agent.sessions_in(file)?;
        if openings.is_empty() {
            continue;
        }
        if let Some(wanted) = wanted {
            let opening = openings.into_iter().find(|opening| opening.session.id == wanted);
            return Ok((agent, opening.with_context(|| format!("it has no session '{wanted}'"))?));
        }
        if openings.iter().any(|opening| !opening.is_subagents) {
            openings.retain(|opening| !opening.is_subagents);
        }
        let newest: Vec<_> =
            openings.iter().take(LISTED).map(|opening| one_line(&opening.session.id)).collect();
        let count = openings.len();
        ensure!(
            count == 1,
            "it has {count} sessions, so choose one with --session; the newest are {}",
            newest.join(", ")
        );
        return Ok((agent, openings.remove(0)));
    }
    bail!(
        "it is not a session file of any of these: {}",
        AGENTS.map(|agent| agent.profile().title).join(", ")
    )
}
