//! Recordings that were made while the clock was changed.

use std::path::Path;
use std::time::Duration;

use medulla_local::now;
use medulla_model::recording::{Playback, PlaybackQuery};
use medulla_model::screen::Size;
use medulla_model::time::Timestamp;
use tempfile::TempDir;

use super::*;
use crate::agents::{AGENTS, Opening};
use crate::journal::Event;
use crate::store::Lane;

const TASK: TaskId = TaskId(1);
const HOUR: Duration = Duration::from_hours(1);
const MINUTE: Duration = Duration::from_mins(1);

struct Recorded {
    recordings: Arc<Recordings>,
    _directory: TempDir,
}

impl Recorded {
    /// A task that showed 0 at the first of these times, 1 at the next, and so on.
    async fn at(times: &[Timestamp]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let home = Home::at(directory.path());
        let store = Arc::new(Store::open(&home.file("medulla.db")).unwrap());
        let created_at = times[0];
        store
            .write(move |db| {
                db.imported_task(
                    TASK,
                    None,
                    (AGENTS[0], &Opening::new(Path::new("task"), "", None)),
                    created_at,
                )
            })
            .await
            .unwrap();
        let mut journal = Journal::of(&home, TASK).create(0).unwrap();
        journal.append(created_at, &Event::Resized(Size::DEFAULT)).unwrap();
        for (number, &at) in times.iter().enumerate() {
            journal.append(at, &Event::Output(format!("\r{number}").into())).unwrap();
        }
        Self { recordings: Recordings::new(home, store), _directory: directory }
    }

    async fn play(&self, from: Option<Timestamp>, steps: u16) -> Playback {
        self.recordings.playback(Lane::Owner, PlaybackQuery { task: TASK, from, steps }).await.unwrap()
    }

    async fn shown_at(&self, time: Timestamp) -> String {
        self.play(Some(time), 0).await.steps[0].1.apply(None).unwrap().rows[0].text()
    }

    /// The minutes between its changes, as a player finds them that asks for one at a time.
    async fn pauses(&self) -> Vec<u64> {
        let (mut pauses, mut from) = (Vec::new(), None);
        loop {
            let page = self.play(from, 1).await;
            let [(before, _), (after, _)] = page.steps[..] else { return pauses };
            assert!(page.extent.0 <= before && after <= page.extent.1);
            pauses.push(after.since(before).as_secs() / 60);
            from = Some(after);
        }
    }
}

#[tokio::test]
async fn the_present_is_the_last_screen_whatever_the_clock_did() {
    let (past, future) = (now() - HOUR, now() + HOUR);
    let recent = now() - MINUTE;
    for times in [[future, future + MINUTE], [past, future], [future, recent], [past - HOUR, recent]] {
        assert_eq!(Recorded::at(&times).await.shown_at(now()).await, "1", "{times:?}");
    }
}

#[tokio::test]
async fn a_recording_that_is_all_in_the_future_plays_and_has_a_past() {
    let start = now() + HOUR;
    let recorded = Recorded::at(&[start, start + MINUTE, start + 3 * MINUTE]).await;
    assert_eq!(recorded.pauses().await, [1, 2]);
    assert_eq!(recorded.shown_at(start).await, "0");
    assert_eq!(recorded.shown_at(now() - MINUTE).await, "1");
}

#[tokio::test]
async fn a_recording_keeps_its_order_and_its_pace_across_a_setback() {
    let (old, new) = (now() + HOUR, now() - 10 * MINUTE);
    let times = [old, old + MINUTE, old + 3 * MINUTE, new, new + 4 * MINUTE, new + 9 * MINUTE];
    let recorded = Recorded::at(&times).await;
    assert_eq!(recorded.pauses().await, [1, 2, 4, 5]);
    assert_eq!(recorded.shown_at(new + 5 * MINUTE).await, "4");
    // Before the setback: by today's clock, and by the clock as it was.
    assert_eq!(recorded.shown_at(new - MINUTE).await, "1");
    assert_eq!(recorded.shown_at(old + 2 * MINUTE).await, "1");
}
