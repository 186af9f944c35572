//! The places from which a recording can be played: its very beginning, and its keyframes.

use anyhow::{Context, Result, ensure};
use medulla_model::screen::Size;
use medulla_model::task::{TaskId, TaskInfo};

use super::Recordings;
use crate::emulator::Emulator;
use crate::store::{Lane, Moment, Store};

impl Recordings {
    /// Those that are kept, in the journal's order. There is at least one.
    pub(super) async fn starts(&self, lane: Lane, info: &TaskInfo) -> Result<Vec<Moment>> {
        let (task, name) = (info.id, &info.name);
        let first = self.journal(task).earliest()?.with_context(|| format!("'{name}' has no recording"))?;
        let mut starts = self.store.read_for(lane, move |db| db.keyframes(task, first)).await?;
        if first == 0 {
            starts.insert(0, Moment { offset: 0, at: info.created_at });
        }
        ensure!(
            !starts.is_empty(),
            "too little of the recording of '{name}' is kept; raise recording_mb in config.toml"
        );
        Ok(starts)
    }
}

/// The terminal as it was at one of them.
pub async fn terminal_at(store: &Store, lane: Lane, task: TaskId, start: Moment) -> Result<Emulator> {
    if start.offset == 0 {
        return Ok(Emulator::new(task, Size::DEFAULT));
    }
    let keyframe = store.read_for(lane, move |db| db.keyframe(task, start)).await?;
    Emulator::restore(&keyframe.context("that part of the recording is no longer kept")?)
}
