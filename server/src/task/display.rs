//! A task's emulator, as its projection feeds it and its viewers read it.
//!
//! This is all of a task that is behind a lock, so that a frame waits for no other work of the task's.

use std::sync::Arc;
use std::time::Duration;

use medulla_model::screen::{Frame, Patches, Screen, Sender};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::emulator::{Emulator, Unsaved};

pub struct Display {
    /// Whoever needs both locks takes this one first.
    framing: Mutex<Framing>,
    emulation: Mutex<Emulation>,
    shown: watch::Sender<Shown>,
}

struct Emulation {
    emulator: Emulator,
    /// Whether edits have been taken from it and are not yet in the store.
    is_committing: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Shown {
    /// Whether the journal has been read as far as an earlier server may have shown it.
    pub is_replayed: bool,
    /// When the screen last may have changed, other than by that replay.
    pub changed_at: Option<Instant>,
}

/// Makes the frames for all viewers, so that each distinct diff is computed once.
#[derive(Default)]
struct Framing {
    /// The newest screen that a viewer has asked for, and when that was.
    newest: Option<(Patches, Instant)>,
    frames: usize,
    diffs: usize,
}

impl Display {
    pub(super) fn new(emulator: Emulator) -> Self {
        Self {
            framing: Mutex::default(),
            emulation: Mutex::new(Emulation { emulator, is_committing: false }),
            shown: watch::Sender::default(),
        }
    }

    pub fn changes(&self) -> watch::Receiver<Shown> {
        self.shown.subscribe()
    }

    pub fn is_replayed(&self) -> bool {
        self.shown.borrow().is_replayed
    }

    pub async fn replayed(&self) {
        self.changes().wait_for(|shown| shown.is_replayed).await.ok();
    }

    /// The screen, which is never older than one that an earlier server showed.
    pub async fn screen(&self) -> Arc<Screen> {
        self.replayed().await;
        self.emulator().screen()
    }

    /// The frame to a screen from no earlier than `since`, and whether that screen is the very newest.
    ///
    /// Viewers wake on one beat. If each took the newest screen of a busy task, none could share a diff.
    pub fn frame(&self, sender: &mut Sender, since: Instant, now: Duration) -> (Option<Frame>, bool) {
        let Framing { newest, frames, diffs } = &mut *self.framing.lock();
        let (patches, _) = match newest {
            Some(recent) if recent.1 >= since => recent,
            _ => {
                let (at, screen) = (Instant::now(), self.emulator().screen());
                let known = newest.take().filter(|(known, _)| Arc::ptr_eq(known.screen(), &screen));
                newest.insert((known.map_or_else(|| screen.into(), |(known, _)| known), at))
            }
        };
        let computed = patches.computed();
        let frame = sender.frame(patches, now);
        *frames += usize::from(frame.is_some());
        *diffs += patches.computed() - computed;
        (frame, self.emulator().shows(patches.screen()))
    }

    /// Whether that is still its screen.
    pub(super) fn shows(&self, screen: &Arc<Screen>) -> bool {
        self.emulator().shows(screen)
    }

    pub fn account_of_frames(&self) -> String {
        let framing = self.framing.lock();
        format!("{} sent, from {} diffs", framing.frames, framing.diffs)
    }

    pub(super) fn emulator(&self) -> MappedMutexGuard<'_, Emulator> {
        MutexGuard::map(self.emulation.lock(), |emulation| &mut emulation.emulator)
    }

    /// Whether the store has every line that it has shown.
    pub(super) fn is_stored(&self) -> bool {
        let is_replayed = self.is_replayed();
        let emulation = self.emulation.lock();
        is_replayed && emulation.emulator.unsaved() < Unsaved::Edits && !emulation.is_committing
    }

    pub(super) fn set_committing(&self, is_committing: bool) {
        self.emulation.lock().is_committing = is_committing;
    }

    pub(super) fn note_change(&self) {
        self.shown.send_if_modified(|shown| {
            shown.changed_at = shown.is_replayed.then(Instant::now);
            shown.is_replayed
        });
    }

    pub(super) fn note_replayed(&self) {
        self.shown.send_if_modified(|shown| !std::mem::replace(&mut shown.is_replayed, true));
    }
}
