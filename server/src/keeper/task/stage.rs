//! Where a task is in its life, as far as the keeper needs to know. Both are part of a hand-over.

use medulla_model::task::Exit;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Stage {
    Running {
        pid: u32,
    },
    /// The program has gone. Others may print for a moment longer, and a round of ending may be under way.
    Lingering {
        pid: u32,
        #[serde(with = "HandedExit")]
        exit: Exit,
    },
    Parked {
        #[serde(with = "HandedExit")]
        exit: Exit,
    },
    /// Its exit is recorded, though the journal may have yet to take that.
    Over,
}

/// What the end of the program is to mean.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Intent {
    Exit,
    /// It was woken and has had no input, so its end is a failure to wake, and it is parked again.
    OnTrial,
    Park,
    Kill,
}

/// Keeps a hand-over as it is, however the model comes to spell an exit.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Exit")]
enum HandedExit {
    Code(u8),
    Signal(u8),
}

impl Stage {
    pub fn is_running(self) -> bool {
        matches!(self, Self::Running { .. })
    }

    /// The session of the program's terminal, while that number cannot be another's.
    pub fn session(self) -> Option<u32> {
        match self {
            Self::Running { pid } | Self::Lingering { pid, .. } => Some(pid),
            Self::Parked { .. } | Self::Over => None,
        }
    }
}
