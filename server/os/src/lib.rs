//! What medulla needs of the operating system. All that differs between systems is here, and so is all `unsafe`.
//!
//! What the system will not tell is [`Unknown`], which is never the same as "no".

mod children;
pub mod daemon;
mod disk;
pub mod limits;
pub mod lock;
mod proc;
mod process;
mod pty;
mod socket_path;
mod succession;
mod sys;
mod tree;
mod tty;

pub use children::{Children, Exiting, Reaper};
pub use disk::{Disk, allocate};
pub use proc::{Unknown, boot_id, own_executable};
pub use process::Process;
pub use pty::{Pty, Spawned};
pub use socket_path::SocketPath;
pub use succession::{Descriptor, Testament};
pub use sys::{bound_spare_memory, release_free_memory, wake_promptly};
pub use tree::{
    NOTIFIER_VARIABLE, PastSession, Remains, Survivor, TASK_VARIABLE, Tree, leader_of, left_behind,
};
pub use tty::Tty;
