//! Feeds all that reads other programs' bytes with damaged copies of good input.

mod journal;
mod messages;
mod sessions;
mod terminal;
