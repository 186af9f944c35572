//! Plays a task's journal back from the keyframe before a time.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use medulla_local::now;
use medulla_model::recording::{Playback, PlaybackQuery};
use medulla_model::screen::{Screen, Size, diff};
use medulla_model::task::TaskInfo;
use medulla_model::time::Timestamp;
use tokio::task::spawn_blocking;

use super::Recordings;
use crate::emulator::Emulator;
use crate::journal::{Event, Offset, Player};
use crate::store::Lane;

/// Changes closer together than this are one step of a playback.
const STEP: Duration = Duration::from_millis(33);

/// A page ends once it has covered this much of the journal.
pub(super) const PAGE_BYTES: Offset = 1 << 20;
const MAX_STEPS: u16 = 500;

/// A terminal being taken through its recording.
struct Rerun {
    emulator: Emulator,
    player: Player,
    /// The record that comes next.
    upcoming: Option<(Timestamp, Event)>,
}

impl Rerun {
    /// Takes in every record up to `time`, and gives the time of the last.
    fn advance(&mut self, time: Timestamp) -> Result<Timestamp> {
        self.advance_while(|at, _| at <= time)
    }

    fn advance_while(&mut self, wanted: impl Fn(Timestamp, &Event) -> bool) -> Result<Timestamp> {
        let mut last = Timestamp::default();
        while let Some((at, event)) = self.upcoming.take_if(|(at, event)| wanted(*at, event)) {
            match event {
                Event::Output(bytes) => self.emulator.feed(&bytes, at),
                Event::Resized(size) => self.emulator.resize(size, at),
                Event::Started { .. } => self.emulator.start_over(),
                Event::Exited(_) | Event::Parked => self.emulator.end_sync(),
            }
            (last, self.upcoming) = (last.max(at), self.player.next()?);
        }
        Ok(last)
    }

    fn screen(&mut self, time: Timestamp) -> Arc<Screen> {
        if self.emulator.sync_time_left(time) == Some(Duration::ZERO) {
            self.emulator.end_sync();
        }
        self.emulator.screen()
    }
}

impl Recordings {
    pub async fn playback(
        &self,
        lane: Lane,
        PlaybackQuery { task, from, steps }: PlaybackQuery,
    ) -> Result<Playback> {
        let info = self.store.peek(|db| db.task(task))?;
        let (earliest, _) = self.rerun_from(lane, &info, None).await?;
        let latest = if info.state.has_ended() { info.state_since } else { now() }.max(earliest);
        let from = from.unwrap_or(earliest);
        // People give times to the second.
        ensure!(
            from.0 / 1000 >= earliest.0 / 1000,
            "the recording of '{}' starts later: the earliest time kept is {earliest}",
            info.name
        );
        let from = from.max(earliest);
        let (_, (emulator, offset)) = self.rerun_from(lane, &info, Some(from)).await?;
        let mut player = self.journal(task).play_from(offset);
        spawn_blocking(move || {
            let mut rerun = Rerun { upcoming: player.next()?, emulator, player };
            // A journal's first records give the terminal its size.
            rerun.advance_while(|at, event| {
                at <= from
                    || offset == 0
                        && from == earliest
                        && matches!(event, Event::Started { .. } | Event::Resized(_))
            })?;
            let (mut shown, end) = (rerun.screen(from), rerun.player.offset() + PAGE_BYTES);
            let mut patches = vec![(from, diff(None, &shown))];
            while let Some((next, _)) = rerun.upcoming
                && patches.len() <= usize::from(steps.min(MAX_STEPS))
                && (rerun.player.offset() < end || patches.len() == 1)
            {
                let at = rerun.advance(next + STEP)?;
                let screen = rerun.screen(at);
                patches.push((at, diff(Some(&shown), &screen)));
                shown = screen;
            }
            Ok(Playback { extent: (earliest, latest), steps: patches, has_more: rerun.upcoming.is_some() })
        })
        .await?
    }

    /// The last terminal that is kept from before `time`, or else the earliest; with its time and offset.
    pub(super) async fn rerun_from(
        &self,
        lane: Lane,
        info: &TaskInfo,
        time: Option<Timestamp>,
    ) -> Result<(Timestamp, (Emulator, Offset))> {
        let task = info.id;
        let first =
            self.journal(task).earliest()?.with_context(|| format!("'{}' has no recording", info.name))?;
        let keyframe = match time {
            None if first == 0 => None,
            _ => self.store.read_for(lane, move |db| db.keyframe(task, first, time)).await?,
        };
        match keyframe {
            Some((at, offset, terminal)) => Ok((at, (Emulator::restore(&terminal)?, offset))),
            None if first == 0 => Ok((info.created_at, (Emulator::new(task, Size::DEFAULT), 0))),
            None => anyhow::bail!(
                "too little of the recording of '{}' is kept; raise recording_mb in config.toml",
                info.name
            ),
        }
    }
}
