//! Makes the frames for all of a live task's viewers, so that each distinct diff is computed once.

use std::sync::Arc;
use std::time::Duration;

use medulla_model::screen::{Frame, Patches, Sender};
use tokio::time::Instant;

use super::LiveTask;

#[derive(Default)]
pub struct Framing {
    /// The newest screen that a viewer has asked for, and when that was.
    newest: Option<(Patches, Instant)>,
    frames: usize,
    diffs: usize,
}

impl Framing {
    pub fn account(&self) -> String {
        format!("{} sent, from {} diffs", self.frames, self.diffs)
    }
}

impl LiveTask {
    /// The frame to a screen from no earlier than `since`, and whether that screen is the very newest.
    ///
    /// Viewers wake on one beat. If each took the newest screen of a busy task, none could share a diff.
    pub fn frame(&self, sender: &mut Sender, since: Instant, now: Duration) -> (Option<Frame>, bool) {
        let Framing { newest, frames, diffs } = &mut *self.framing.lock();
        let (patches, _) = match newest {
            Some(recent) if recent.1 >= since => recent,
            _ => {
                let (at, screen) = (Instant::now(), self.emulator.lock().screen());
                let known = newest.take().filter(|(known, _)| Arc::ptr_eq(known.screen(), &screen));
                newest.insert((known.map_or_else(|| screen.into(), |(known, _)| known), at))
            }
        };
        let (computed, frame) = (patches.computed(), sender.frame(patches, now));
        (*frames, *diffs) = (*frames + usize::from(frame.is_some()), *diffs + patches.computed() - computed);
        (frame, self.emulator.lock().shows(patches.screen()))
    }
}
