//! One session through a link: a guest of a share, for as long as that lasts.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use medulla_link::Visitor;
use medulla_model::protocol::{Refusal, RefusalKind, Reply};

use super::asker::Asker;
use super::connection::Connection;
use super::outbox::Outbox;
use crate::registry::Registry;
use crate::shares::Share;

pub fn serve_guest(registry: Arc<Registry>, share: Arc<Share>, visitor: Visitor) -> BoxFuture<'static, ()> {
    serve(registry, share, visitor).boxed()
}

async fn serve(registry: Arc<Registry>, share: Arc<Share>, Visitor { mut requests, replies }: Visitor) {
    let outbox = Outbox(replies);
    let serving = async {
        let _seat = share.seat(None);
        let mut connection = Connection::new(Asker::guest(registry, share.clone()), outbox.clone());
        while let Some(request) = requests.recv().await {
            connection.receive(&request).await?;
        }
        Ok(())
    };
    let outcome = tokio::select! {
        biased;
        reason = share.ended_for(Duration::ZERO) => Err(Refusal::new(RefusalKind::Failed, reason)),
        outcome = serving => outcome,
    };
    drop(requests);
    if let Err(refusal) = outcome {
        outbox.send(Reply::Goodbye(refusal)).await.ok();
    }
}
