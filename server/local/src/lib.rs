//! How medulla's processes on one machine find, start and talk to each other.
//!
//! The client, the server and the keeper all need this, and none of them may depend on another.

mod config;
mod daemon;
mod environment;
mod home;
mod listener;
pub mod wire;

pub use config::{CommandLine, Config, parse_toml};
pub use daemon::Daemon;
pub use environment::{
    NOTIFIER_VARIABLE, TASK_VARIABLE, is_push_disabled, now, raise_file_limit, relay_token,
};
pub use home::Home;
pub use listener::Listener;
