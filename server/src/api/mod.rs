//! Serves the protocol, to the owner on the unix socket and to guests through links.
//!
//! [`socket`] and [`link`] each make an [`asker::Asker`] and carry bytes. All that follows is shared:
//! a [`connection`] holds what is open, [`dispatch`] checks each call's right, and [`handlers`] answer.

mod asker;
mod connection;
mod dispatch;
mod handlers;
mod keyboard;
mod link;
mod outbox;
mod socket;
mod stream;

pub use link::serve_guest;
pub use socket::Owner;
