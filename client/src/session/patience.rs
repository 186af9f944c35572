//! How long a machine that does not answer is waited for.

use std::time::Duration;

/// How long a link is tried when it is one machine among several.
pub const BRIEF: Duration = Duration::from_secs(2);

/// How long a link that was asked for by name is tried: at first, and after a break.
const AT_FIRST: Duration = Duration::from_secs(8);
const AFTER_A_BREAK: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    /// For a command that is soon over. It fails if this machine's server does not answer.
    Usual,
    /// The same, but the relay's word that a host is away is taken at once.
    Probing,
    /// For one machine among several in a listing: probing, and for less long.
    Brief,
    /// For a command that runs for long. A link must work at first; after that nothing is given up on.
    /// It says on stderr when this machine's server does not answer.
    Lasting,
    /// The same, but even a link that has never worked is waited for, as the command has its own time-out.
    Endless,
    /// Like lasting, for a command that has the terminal, and shows the session's health itself.
    Watching,
    /// For one machine among several that are followed. It is soon reported away, and then tried for ever,
    /// whatever went wrong.
    Persistent,
}

impl Patience {
    /// How long a link is tried for its first session.
    pub(super) fn at_first(self) -> Option<Duration> {
        match self {
            Self::Brief | Self::Persistent => Some(BRIEF),
            Self::Usual | Self::Probing | Self::Lasting | Self::Watching => Some(AT_FIRST),
            Self::Endless => None,
        }
    }

    /// How long it is tried for a later one.
    pub(super) fn after_a_break(self) -> Option<Duration> {
        match self {
            Self::Brief | Self::Persistent => Some(BRIEF),
            Self::Usual | Self::Probing => Some(AFTER_A_BREAK),
            Self::Lasting | Self::Endless | Self::Watching => None,
        }
    }

    pub(super) fn trusts_absence(self) -> bool {
        matches!(self, Self::Probing | Self::Brief | Self::Persistent)
    }

    pub(super) fn outlasts_silence(self) -> bool {
        !matches!(self, Self::Usual | Self::Probing | Self::Brief)
    }

    pub(super) fn tells_of_silence(self) -> bool {
        matches!(self, Self::Lasting | Self::Endless)
    }
}
