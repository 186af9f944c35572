//! What both ends of a medulla connection must agree on.
//!
//! Everything here is a plain value or a pure function: no I/O, no clock, no runtime.

pub mod codec;
pub mod control;
pub mod event;
pub mod input;
pub mod inquiry;
pub mod prompt;
pub mod protocol;
pub mod recording;
pub mod screen;
pub mod share;
pub mod task;
pub mod text;
pub mod time;
pub mod transcript;

/// A message that decoded, but that no honest peer would send.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed message: {0}")]
pub struct Malformed(pub &'static str);

pub(crate) fn require(condition: bool, otherwise: &'static str) -> Result<(), Malformed> {
    if condition { Ok(()) } else { Err(Malformed(otherwise)) }
}
