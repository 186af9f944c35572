//! A terminal being taken through its recording.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use medulla_model::screen::Screen;
use medulla_model::time::Timestamp;

use super::timeline::Timeline;
use crate::emulator::Emulator;
use crate::journal::{Event, Offset, Player};
use crate::store::{Moment, Pace};

/// Nobody wants the lines that scroll off in a rerun. They are dropped once there are this many bytes.
const MAX_UNWANTED_BYTES: usize = 1 << 20;

pub struct Rerun {
    emulator: Emulator,
    player: Player,
    timeline: Timeline,
    pace: Pace,
    /// The record that comes next, with its time on the timeline.
    upcoming: Option<(Timestamp, Event)>,
}

impl Rerun {
    pub fn new(emulator: Emulator, player: Player, timeline: Timeline, pace: Pace) -> Result<Self> {
        let mut rerun = Self { emulator, player, timeline, pace, upcoming: None };
        rerun.read_ahead()?;
        Ok(rerun)
    }

    pub fn offset(&self) -> Offset {
        self.player.offset()
    }

    /// The time of the next record.
    pub fn upcoming(&self) -> Option<Timestamp> {
        self.upcoming.as_ref().map(|(at, _)| *at)
    }

    /// Takes in records for as long as they are `wanted`, and gives the latest of their times.
    pub async fn advance_while(&mut self, wanted: impl Fn(Timestamp, &Event) -> bool) -> Result<Timestamp> {
        let mut latest = Timestamp::default();
        while let Some((at, event)) = self.upcoming.take_if(|(at, event)| wanted(*at, event)) {
            match event {
                Event::Output(bytes) => self.feed(&bytes, at).await,
                Event::Resized(size) => self.emulator.resize(size, at),
                Event::Started { .. } => self.emulator.start_over(),
                Event::Exited(_) | Event::Parked => self.emulator.end_sync(),
            }
            latest = latest.max(at);
            self.read_ahead()?;
            self.pace.step().await;
        }
        Ok(latest)
    }

    pub fn screen(&mut self, time: Timestamp) -> Arc<Screen> {
        if self.emulator.sync_time_left(time) == Some(Duration::ZERO) {
            self.emulator.end_sync();
        }
        self.emulator.screen()
    }

    async fn feed(&mut self, mut bytes: &[u8], at: Timestamp) {
        while !bytes.is_empty() {
            bytes = self.emulator.feed_some(bytes, at);
            if self.emulator.unsaved_bytes() > MAX_UNWANTED_BYTES {
                self.emulator.take_edits();
            }
            self.pace.step().await;
        }
    }

    fn read_ahead(&mut self) -> Result<()> {
        let record = self.player.next()?;
        let offset = self.player.offset();
        self.upcoming = record.map(|(at, event)| (self.timeline.time_of(Moment { offset, at }), event));
        Ok(())
    }
}
