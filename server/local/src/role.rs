//! The two background processes, and the names by which every release knows them.

use std::fmt;

/// One of the background processes of a home.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Daemon {
    /// Emulates, stores and serves.
    Server = 0,
    /// Owns the ptys, and outlives servers.
    Keeper = 1,
}

impl Daemon {
    /// Set for a daemon that is to carry on from another, rather than start afresh.
    pub const HANDOVER_VARIABLE: &str = "MEDULLA_HANDOVER";

    /// What makes the program this daemon.
    pub fn arguments(self) -> [&'static str; 2] {
        ["daemon", self.name()]
    }

    pub(crate) fn socket_name(self) -> String {
        format!("{self}.sock")
    }

    pub(crate) fn lock_name(self) -> String {
        format!("{self}.lock")
    }

    fn name(self) -> &'static str {
        match self {
            Self::Server => "server",
            Self::Keeper => "keeper",
        }
    }
}

impl fmt::Display for Daemon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
