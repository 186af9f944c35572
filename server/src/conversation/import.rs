//! Makes a finished task of a session file.

use std::path::PathBuf;

use anyhow::{Context, Result};
use medulla_local::now;
use medulla_model::control::Import;
use medulla_model::task::TaskInfo;
use tokio::task::spawn_blocking;

use super::file;
use crate::store::Store;

/// Anything longer is no directory, and would weigh on every list of tasks.
const MAX_PATH: usize = 4096;

/// Gives the task, and how many of the file's lines were not records.
pub async fn import(store: &Store, Import { id, name, file: path }: Import) -> Result<(TaskInfo, u64)> {
    let path = PathBuf::from(path);
    let refusal = || format!("cannot import {}", path.display());
    let opened = path.clone();
    let (session, opening) = spawn_blocking(move || file::opening(&opened)).await?.with_context(refusal)?;
    let cwd = opening["cwd"].as_str().or(opening["payload"]["cwd"].as_str());
    let cwd = cwd.filter(|cwd| cwd.len() <= MAX_PATH).unwrap_or_default().to_owned();
    let source = path.clone();
    let task = store.write(move |db| db.imported_task(id, name, &source, &session, &cwd, now())).await?;

    let (mut offset, mut unreadable) = (0, 0);
    loop {
        let source = path.clone();
        let batch = spawn_blocking(move || file::read_batch(&source, offset)).await?.with_context(refusal)?;
        (offset, unreadable) = (batch.offset, unreadable + batch.unreadable);
        store.write(move |db| db.add_messages(task, &batch.entries, None)).await?;
        if batch.is_last {
            store.news.announce_all();
            return Ok((store.peek(|db| db.task(task))?, unreadable));
        }
    }
}
