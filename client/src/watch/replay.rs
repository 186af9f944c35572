//! Plays a task's recording on this terminal.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Context, Result};
use crossterm::event::{Event, KeyCode, KeyModifiers};
use medulla_model::recording::PlaybackQuery;
use medulla_model::screen::{Patch, Screen};
use medulla_model::task::TaskInfo;
use medulla_model::time::Timestamp;
use tokio::time::{Instant, sleep};

use super::painter::Painter;
use super::status::Bar;
use super::terminal::{self, Terminal};
use super::viewport::Viewport;
use crate::describe::local_time;
use crate::session::Session;

/// While idle time is skipped, no pause is longer than this.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// How often the end of a running task's recording is asked for more.
const LIVE_EDGE_CHECK: Duration = Duration::from_millis(250);

pub const SLOWEST: f64 = 1.0 / 16.0;
pub const FASTEST: f64 = 1024.0;

pub struct Replayer {
    pub session: Session,
    pub task: TaskInfo,
    pub speed: f64,
    pub skips_idle: bool,
}

/// A place in the recording, and what is known to come next.
struct Reel {
    screen: Screen,
    position: Timestamp,
    upcoming: VecDeque<(Timestamp, Patch)>,
    has_more: bool,
    extent: (Timestamp, Timestamp),
}

impl Replayer {
    pub async fn run(mut self, from: Option<Timestamp>) -> Result<()> {
        let mut reel = self.load(from).await?;
        let (mut terminal, mut events) = (Terminal::take_over("")?, terminal::events());
        let (mut painter, mut viewport, mut is_paused) = (Painter::default(), Viewport::default(), false);
        loop {
            if reel.upcoming.is_empty() && (reel.has_more || !self.task.state.has_ended()) {
                reel = self.load(Some(reel.position)).await?;
                if reel.upcoming.is_empty() {
                    self.task = self.session.find(&self.task.id.to_string()).await?;
                }
            }
            let (cols, rows) = terminal.size;
            let mut picture = viewport.crop(&reel.screen, cols, rows.saturating_sub(1));
            picture.rows.push(self.bar(&reel, is_paused).row(cols).into());
            terminal.write(&painter.paint(picture))?;

            let (began, pause) = (Instant::now(), self.pause(&mut reel).filter(|_| !is_paused));
            let event = tokio::select! {
                () = sleep(pause.unwrap_or_default()), if pause.is_some() => None,
                event = events.recv() => Some(event.context("the terminal has gone")?),
                disturbed = terminal.next_disturbance() => disturbed.map(|_| painter = Painter::default()).map(|()| None)?,
            };
            if pause.is_some() {
                reel.advance(began.elapsed().mul_f64(self.speed))?;
            }
            let Some(Event::Key(key)) = event else { continue };
            let seek = |seconds: i64| Timestamp(reel.position.0.saturating_add_signed(seconds * 1000));
            let target = match key.code {
                KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => return Ok(()),
                KeyCode::Char('q') | KeyCode::Esc => return Ok(()),
                KeyCode::Left => seek(-5),
                KeyCode::Right => seek(5),
                KeyCode::PageUp => seek(-60),
                KeyCode::PageDown => seek(60),
                KeyCode::Home | KeyCode::Char('g') => reel.extent.0,
                KeyCode::End | KeyCode::Char('G') => reel.extent.1,
                KeyCode::Char('.') => reel.upcoming.front().map_or(reel.position, |step| step.0),
                other => {
                    match other {
                        KeyCode::Char(' ') => is_paused = !is_paused,
                        KeyCode::Char('+' | '=') => self.speed = (self.speed * 2.0).min(FASTEST),
                        KeyCode::Char('-') => self.speed = (self.speed / 2.0).max(SLOWEST),
                        KeyCode::Char('i') => self.skips_idle = !self.skips_idle,
                        other => _ = viewport.press(other),
                    }
                    continue;
                }
            };
            reel = self.load(Some(target.min(reel.extent.1).max(reel.extent.0))).await?;
        }
    }

    async fn load(&mut self, from: Option<Timestamp>) -> Result<Reel> {
        let query = PlaybackQuery { task: self.task.id, from, steps: 200 };
        let playback = self.session.call(query).await?;
        let mut upcoming = VecDeque::from(playback.steps);
        let (position, first) = upcoming.pop_front().context("the recording is empty")?;
        Ok(Reel {
            screen: first.apply(None)?,
            position,
            upcoming,
            has_more: playback.has_more,
            extent: playback.extent,
        })
    }

    /// How long until the screen or the clock must be drawn again, unless the recording is over.
    fn pause(&self, reel: &mut Reel) -> Option<Duration> {
        let Some((next, _)) = reel.upcoming.front() else {
            return (!self.task.state.has_ended()).then_some(LIVE_EDGE_CHECK);
        };
        if self.skips_idle {
            reel.position = reel.position.max(*next - LONGEST_PAUSE);
        }
        Some(next.since(reel.position).div_f64(self.speed).min(Duration::from_secs(1)))
    }

    fn bar(&self, reel: &Reel, is_paused: bool) -> Bar {
        let state = match (reel.upcoming.is_empty(), is_paused) {
            (true, _) if self.task.state.has_ended() => "end",
            (_, true) => "paused",
            (true, false) => "live",
            (false, false) => "playing",
        };
        Bar {
            name: self.session.target().qualify(&self.task.name),
            middle: format!("{state}  {}  {}x", local_time(reel.position), self.speed),
            detail: if self.skips_idle { "skipping idle time" } else { "" }.into(),
            hint: "space pauses, ←→ seek, +- speed, i idle".into(),
            keys: "q leaves".into(),
        }
    }
}

impl Reel {
    /// Moves on by `time`, but no further than is known.
    fn advance(&mut self, time: Duration) -> Result<()> {
        let known = self.upcoming.back().map_or(self.position, |step| step.0);
        self.position = Timestamp(self.position.0.saturating_add(time.as_millis().max(1) as u64)).min(known);
        while let Some((_, patch)) = self.upcoming.pop_front_if(|step| step.0 <= self.position) {
            self.screen = patch.apply(Some(&self.screen))?;
        }
        Ok(())
    }
}
