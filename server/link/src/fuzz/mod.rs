//! Feeds all that reads what a relay, a peer or a person gives it with damaged copies of good input.

mod links;
mod mailbox;
mod session;
