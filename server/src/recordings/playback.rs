//! Plays a task's journal back from the keyframe before a time.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use medulla_local::now;
use medulla_model::recording::{Playback, PlaybackQuery};
use medulla_model::screen::{Patch, diff};
use medulla_model::time::Timestamp;

use super::rerun::Rerun;
use super::starts::terminal_at;
use super::timeline::Timeline;
use super::{PAGE_BYTES, Recordings};
use crate::journal::Event;
use crate::store::{Lane, PAGE_TIME, Pace};

/// Changes closer together than this are one step of a playback.
const STEP: Duration = Duration::from_millis(33);

const MAX_STEPS: u16 = 500;

impl Recordings {
    pub async fn playback(&self, lane: Lane, query: PlaybackQuery) -> Result<Playback> {
        let _place = lane.admit().await;
        let info = self.store.peek(|db| db.task(query.task))?;
        let starts = self.starts(lane, &info).await?;
        let (store, journal) = (self.store.clone(), self.journal(info.id));
        lane.scan(async move {
            let mut pace = Pace::start();
            let timeline = Timeline::read(&journal, &starts, &mut pace).await?;
            let earliest = timeline.earliest();
            let end = if info.state.has_ended() { info.state_since } else { now() };
            let latest = end.max(timeline.last()).max(earliest);
            let from = meant_time(&timeline, &query);
            // People give times to the second.
            ensure!(
                from.0 / 1000 >= earliest.0 / 1000,
                "the recording of '{}' starts later: the earliest time kept is {earliest}",
                info.name
            );
            let from = from.max(earliest);

            let start = *starts.iter().rfind(|&&start| timeline.time_of(start) <= from).unwrap_or(&starts[0]);
            let emulator = terminal_at(&store, lane, info.id, start).await?;
            let mut rerun = Rerun::new(emulator, journal.play_from(start.offset), timeline, pace)?;
            if start.offset == 0 && from == earliest {
                // A journal's first records give the terminal its size.
                rerun
                    .advance_while(|_, event| matches!(event, Event::Started { .. } | Event::Resized(_)))
                    .await?;
            }
            let steps = play(&mut rerun, from, query.steps.min(MAX_STEPS)).await?;
            Ok(Playback { extent: (earliest, latest), steps, has_more: rerun.upcoming().is_some() })
        })
        .await
    }
}

/// The time on the timeline that a query asks for.
fn meant_time(timeline: &Timeline, query: &PlaybackQuery) -> Timestamp {
    let Some(time) = query.from else { return timeline.earliest() };
    // A player goes on from a time that it was given, which is on the timeline already.
    let once_shown = if query.steps == 0 { timeline.as_once_shown(time, now()) } else { None };
    timeline.as_time_ago(time, now()).or(once_shown).unwrap_or(time)
}

/// The screen at `from`, and up to `changes` of its later changes.
async fn play(rerun: &mut Rerun, from: Timestamp, changes: u16) -> Result<Vec<(Timestamp, Patch)>> {
    rerun.advance_while(|at, _| at <= from).await?;
    let mut shown = rerun.screen(from);
    let mut steps = vec![(from, diff(None, &shown))];
    let (began, page_end) = (Instant::now(), rerun.offset() + PAGE_BYTES);
    for _ in 0..changes {
        let Some(next) = rerun.upcoming() else { break };
        let at = rerun.advance_while(|at, _| at <= next + STEP).await?;
        let screen = rerun.screen(at);
        steps.push((at, diff(Some(&shown), &screen)));
        shown = screen;
        if rerun.offset() >= page_end || began.elapsed() >= PAGE_TIME {
            break;
        }
    }
    Ok(steps)
}
