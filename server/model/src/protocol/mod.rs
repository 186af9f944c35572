//! What a client and a server say to each other, on the unix socket and through links.
//!
//! It needs only a transport that carries whole messages. Every call stands alone and may be
//! repeated, so after a reconnect a client asks again and loses nothing.

pub mod calls;
mod message;
mod refusal;

pub use calls::{Call, Right};
pub use message::{CallId, Closed, Reply, Request, Subscribe};
pub use refusal::{Refusal, RefusalKind};

/// What each connection opens with. The protocol grows without changing it.
pub const VERSION: u32 = 2;

/// The most streams and unanswered calls that one connection may have.
pub const MAX_OPEN: usize = 256;
