//! The two ends of one screen stream. Time is passed in, as a duration from any fixed start.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Patch, Patches, Screen, diff};
use crate::Malformed;

/// How many frames may be unacknowledged: enough for 60 a second over a 130 ms round trip.
const WINDOW: u64 = 7 + ACK_EVERY;

/// A viewer need acknowledge only one in so many frames, and the last of a burst.
pub const ACK_EVERY: u64 = 3;

/// How long a frame may go unacknowledged before an empty one asks whether it arrived.
const PROBE_AFTER: Duration = Duration::from_secs(3);

/// One step of a screen stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// Rises each time that the viewer's stream starts over.
    pub epoch: u32,
    /// Rises with each frame.
    pub seq: u64,
    /// The frame that the patch applies to, or `None` for a full frame.
    pub base_seq: Option<u64>,
    /// The change.
    pub patch: Patch,
}

impl Frame {
    /// A full frame outside any stream.
    pub fn single(screen: &Screen) -> Self {
        Self { epoch: 0, seq: 0, base_seq: None, patch: diff(None, screen) }
    }
}

/// The server's end: decides when a frame goes out, and what it holds.
#[derive(Debug)]
pub struct Sender {
    epoch: u32,
    seq: u64,
    acked: u64,
    gap: Duration,
    /// The screen that the viewer holds if every frame arrived, and when the last one left.
    sent: Option<(Arc<Screen>, Duration)>,
}

impl Sender {
    /// A stream that has sent nothing.
    pub fn new(epoch: u32, max_fps: u16) -> Self {
        let mut sender = Self { epoch, seq: 0, acked: 0, gap: Duration::ZERO, sent: None };
        sender.set_max_fps(max_fps);
        sender
    }

    /// Changes the pace.
    pub fn set_max_fps(&mut self, max_fps: u16) {
        self.gap = Duration::from_secs(1) / u32::from(max_fps.clamp(1, 1000));
    }

    /// Forgets what the viewer holds, so that a full frame comes next.
    pub fn resync(&mut self, epoch: u32) {
        (self.epoch, self.acked, self.sent) = (epoch, self.seq, None);
    }

    /// Notes that the viewer applied a frame.
    pub fn ack(&mut self, seq: u64) {
        self.acked = self.acked.max(seq.min(self.seq));
    }

    /// When a change may go out, or `None` until the viewer has caught up. Streams with one start and
    /// one pace keep to one beat, and so come to hold the same screens.
    pub fn ready_at(&self) -> Option<Duration> {
        let next_beat =
            |at: Duration| at + self.gap - Duration::from_nanos_u128(at.as_nanos() % self.gap.as_nanos());
        let paced = self.sent.as_ref().map_or(Duration::ZERO, |(_, at)| next_beat(*at));
        (self.seq - self.acked < WINDOW).then_some(paced)
    }

    /// The frame that brings the viewer to the screen of `patches`, unless it is there already.
    pub fn frame(&mut self, patches: &mut Patches, now: Duration) -> Option<Frame> {
        let screen = patches.screen().clone();
        if let Some((sent, _)) = &mut self.sent
            && (Arc::ptr_eq(sent, &screen) || patches.patch_from(Some(sent)).is_empty())
        {
            *sent = screen;
            return None;
        }
        let patch = patches.patch_from(self.sent.as_ref().map(|(sent, _)| sent)).clone();
        Some(self.send(patch, screen, now))
    }

    /// When to [`probe`](Self::probe), if any frame is unacknowledged.
    pub fn probe_at(&self) -> Option<Duration> {
        self.sent.as_ref().filter(|_| self.acked < self.seq).map(|(_, at)| *at + PROBE_AFTER)
    }

    /// An empty frame, which makes a viewer that missed the last one ask to start over.
    pub fn probe(&mut self, now: Duration) -> Option<Frame> {
        let (screen, _) = self.sent.take()?;
        Some(self.send(Patch::default(), screen, now))
    }

    fn send(&mut self, patch: Patch, screen: Arc<Screen>, now: Duration) -> Frame {
        let base_seq = patch.size.is_none().then_some(self.seq);
        self.seq += 1;
        self.sent = Some((screen, now));
        Frame { epoch: self.epoch, seq: self.seq, base_seq, patch }
    }
}

/// What a viewer must do about a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Received {
    /// Show the new screen and acknowledge the frame.
    Applied,
    /// Nothing.
    Ignored,
    /// Subscribe again, with `resync`.
    Resync,
}

/// The viewer's end: a copy of the screen that only ever holds states that the task had.
#[derive(Debug, Default)]
pub struct Replica {
    screen: Option<Screen>,
    /// The epoch and seq of the last frame applied.
    position: Option<(u32, u64)>,
    /// The epoch whose gap has been reported.
    reported: Option<u32>,
}

impl Replica {
    /// The newest screen, once there has been one.
    pub fn screen(&self) -> Option<&Screen> {
        self.screen.as_ref()
    }

    /// Prepares for a new connection, whose numbering starts over. The screen stays until then.
    pub fn reconnect(&mut self) {
        (self.position, self.reported) = (None, None);
    }

    /// Takes in a frame.
    pub fn receive(&mut self, frame: &Frame) -> Result<Received, Malformed> {
        if Some((frame.epoch, frame.seq)) <= self.position {
            return Ok(Received::Ignored);
        }
        let base = match frame.base_seq {
            None => None,
            Some(seq) if self.position == Some((frame.epoch, seq)) => self.screen.as_ref(),
            Some(_) => {
                // One request answers all the frames in flight; a probe means that it was lost.
                let first = self.reported.replace(frame.epoch) != Some(frame.epoch);
                return Ok(if first || frame.patch.is_empty() {
                    Received::Resync
                } else {
                    Received::Ignored
                });
            }
        };
        self.screen = Some(frame.patch.apply(base)?);
        self.position = Some((frame.epoch, frame.seq));
        Ok(Received::Applied)
    }
}
