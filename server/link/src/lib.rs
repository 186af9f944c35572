//! Share links: messages of any kind, encrypted end to end, over a relay's mailboxes.
//!
//! A [`mailbox`] moves opaque letters and may lose them. A session turns those into an ordered,
//! authenticated stream, or ends; the viewer then opens another and asks again.

#[cfg(test)]
mod fuzz;
mod host;
mod keys;
mod link;
pub mod mailbox;
mod noise;
mod session;
mod viewer;

pub use host::{Host, HostEvent, Visitor};
pub use keys::{Address, MailboxKey, ShareKeys, new_token};
pub use link::{Link, RelayUrl};
pub use session::MAX_PLAINTEXT as MAX_REQUEST;
pub use viewer::{Viewer, ViewerEvent};
