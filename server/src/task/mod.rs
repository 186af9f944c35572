//! A task that has not ended.
//!
//! Each has one owner, its [`actor`], which holds all that is known of it, takes [`cue`]s and publishes one
//! [`Status`]. The rest of the server holds a [`Task`], through which it reaches that. What the actor decides with
//! is pure, and takes the time as an argument: the [`life`] cycle, the [`input`] queue and the schedule of looks.
//!
//! Output does not pass through the actor. The task's [`projection`] feeds it to the [`Display`], which is all that
//! is behind a lock, and the actor hears of it at most once between two looks.

mod actor;
mod answering;
mod cue;
mod display;
mod handle;
mod input;
mod life;
mod live;
mod looking;
mod parking;
mod projection;
mod slot;
mod surroundings;
mod turns;

pub use actor::{Origin, spawn};
pub use answering::answer;
pub use cue::Status;
pub use handle::{Attachment, Task, Updates};
pub use input::submission::{Precondition, Submission, Untyped, fresh_id};
pub use life::Legacy;
pub use live::LiveTasks;
pub use surroundings::Surroundings;
