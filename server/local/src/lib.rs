//! How medulla's processes on one machine find, start and talk to each other.
//!
//! The client, the server and the keeper all need this, and none of them may depend on another.

mod claim;
mod config;
mod daemon;
mod environment;
mod home;
mod listener;
mod role;
pub mod wire;

pub use config::{CommandLine, Config, parse_toml};
pub use environment::{is_push_disabled, now, relay_token};
pub use home::Home;
pub use listener::{HandedListener, Listener};
pub use medulla_os::{NOTIFIER_VARIABLE, TASK_VARIABLE};
pub use role::Daemon;
