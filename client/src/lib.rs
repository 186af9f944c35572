//! medulla's commands, each a client of the server.

mod batch;
mod caller;
pub mod commands;
mod dashboard;
mod describe;
mod duration;
mod fleet;
mod history;
mod json;
mod line_editor;
mod message;
mod moment;
mod output;
mod prompt;
mod remotes;
mod session;
mod table;
mod time_limit;
mod watch;

/// A mistake on the command line that shows only once a command has begun.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Misuse(&'static str);
