//! One connection on the unix socket, which only the owner can open.

use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use medulla_local::wire::{self, ByteReader, WireError};
use medulla_model::protocol::{Refusal, RefusalKind, Reply};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use tokio::net::UnixStream;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::asker::Asker;
use super::connection::Connection;
use super::outbox::Outbox;
use crate::registry::Registry;
use crate::shares::Shares;

/// How long a client that is being turned away has to read why.
const FAREWELL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Owner {
    pub registry: Arc<Registry>,
    pub shares: Arc<Shares>,
}

impl Owner {
    pub async fn serve(self, stream: UnixStream, stopped: CancellationToken) {
        // One that gave up while this server was stopped has told its user that nothing was done.
        let mut client = [PollFd::new(stream.as_fd(), PollFlags::empty())];
        if poll(&mut client, PollTimeout::ZERO).is_ok_and(|hung_up| hung_up > 0) {
            return;
        }
        let (reader, mut writer) = wire::open_bytes(stream, wire::CLIENT, wire::MAX_REQUEST).await;
        let (replies, mut unsent) = mpsc::channel(2);
        let mut sending = AbortOnDropHandle::new(tokio::spawn(async move {
            while let Some(reply) = unsent.recv().await
                && writer.send(reply).await.is_ok()
            {}
        }));
        let outbox = Outbox(replies);
        let connection = Connection::new(Asker::owner(self.registry, self.shares), outbox.clone());
        let outcome = tokio::select! {
            outcome = take_requests(reader, connection) => outcome,
            _ = &mut sending => Ok(()),
            () = stopped.cancelled() => Err(Refusal::new(RefusalKind::Failed, "the server was stopped")),
        };
        if let Err(refusal) = outcome {
            tracing::info!("closing a connection: {refusal}");
            let farewell = async move {
                outbox.send(Reply::Goodbye(refusal)).await.ok();
                drop(outbox);
                sending.await.ok();
            };
            timeout(FAREWELL, farewell).await.ok();
        }
    }
}

/// Serves requests until the client leaves, or sends something for which it must be turned away.
async fn take_requests(mut reader: ByteReader, mut connection: Connection) -> Result<(), Refusal> {
    loop {
        match reader.recv().await {
            Ok(request) => connection.receive(&request).await?,
            Err(WireError::Closed) => return Ok(()),
            Err(error) => return Err(Refusal::new(RefusalKind::Unreadable, error.to_string())),
        }
    }
}
