//! Who asks.

/// Each lane has threads of its own, so that a guest's work never stands in front of the owner's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// The owner, and the server itself.
    Owner,
    /// Anyone who came through a link.
    Guest,
}
