//! The keeper: parent of every task, and owner of their ptys. It parses none of their output, so it
//! has no reason to crash, and it brings the server back when that does.

mod connection;
pub mod protocol;
mod revival;
mod roster;
mod service;
mod task;

pub use service::run;
