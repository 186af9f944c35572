//! The way to one client.

use anyhow::{Error, Result};
use medulla_model::codec::MAX_MESSAGE;
use medulla_model::protocol::{Refusal, RefusalKind, Reply};
use tokio::sync::mpsc;

/// Replies are encoded by whoever makes them, so one that is too large is its maker's error, and never
/// reaches the transport.
#[derive(Clone)]
pub struct Outbox(pub mpsc::Sender<Vec<u8>>);

impl Outbox {
    pub async fn send(&self, reply: Reply) -> Result<()> {
        let message = reply.encode();
        drop(reply);
        Refusal::unless_within("the answer", message.len(), MAX_MESSAGE)?;
        Ok(self.0.send(message).await?)
    }
}

/// An error as a client is told of it.
pub fn refusal(error: Error) -> Refusal {
    let kind = error.downcast_ref::<Refusal>().map_or(RefusalKind::Failed, |refusal| refusal.kind);
    Refusal::new(kind, format!("{error:#}"))
}
