//! Mailboxes over plain HTTP. A request may come to any relay, which passes it to the one with the mailbox.

use std::net::IpAddr;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::{Extension, Router, routing};
use medulla_link::mailbox::messages::{
    Batch, Denial, MAX_BATCH, POLL_PATH, POLL_WAIT, POST_PATH, Poll, Post,
};
use medulla_model::codec;
use serde::{Serialize, de::DeserializeOwned};
use tokio::time::Instant;

use crate::errand::{forward, read, write};
use crate::listen::Client;
use crate::office::Office;
use crate::routing::Errand;

pub fn routes() -> Router<Arc<Office>> {
    Router::new()
        .route(POLL_PATH, routing::post(|office, client, body| answer(office, client, body, poll)))
        .route(POST_PATH, routing::post(|office, client, body| answer(office, client, body, post)))
}

async fn answer<In: DeserializeOwned, Out: Serialize, F: Future<Output = Result<Out, Denial>>>(
    State(office): State<Arc<Office>>,
    Extension(client): Extension<Client>,
    body: Bytes,
    serve: fn(Arc<Office>, IpAddr, In) -> F,
) -> Result<impl IntoResponse, StatusCode> {
    let request = codec::decode(&body).or(Err(StatusCode::BAD_REQUEST))?;
    let outcome =
        serve(office.clone(), client.address, request).await.inspect_err(|why| office.metrics.refused(why));
    // Another relay's page may list this one's shares. Only the key in a request grants anything.
    Ok(([(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")], codec::encode(&outcome)))
}

pub async fn poll(office: Arc<Office>, client: IpAddr, poll: Poll) -> Result<Batch, Denial> {
    let (label, cursor, limit) = (office.gate.admit(&poll.owner)?, poll.cursor, poll.limit as usize);
    let deadline = Instant::now() + POLL_WAIT;
    let mailbox = loop {
        if let Some(mailbox) = office.find(label)? {
            break mailbox;
        }
        let errand = Errand::Poll { cursor, limit: limit.min(office.routing.batch_limit()) };
        match forward::<Batch>(&office, label, errand).await? {
            Some(batch)
                if batch.envelopes.is_empty() && Some(batch.after) == cursor && Instant::now() < deadline => {
            }
            Some(batch) => return Ok(batch),
            None => break office.open(label, cursor, client)?,
        }
    };
    read(&office, &mailbox, cursor, limit, deadline - Instant::now()).await
}

/// All of a mailbox's letters leave from its own relay, which keeps them in order.
pub async fn post(office: Arc<Office>, _: IpAddr, Post { owner, letters }: Post) -> Result<(), Denial> {
    let label = office.gate.admit(&owner)?;
    if letters.len() > MAX_BATCH {
        return Err(Denial::Size);
    } else if let Some(mailbox) = office.find(label)? {
        return write(&office, &mailbox, letters);
    }
    for letters in letters.chunks(office.routing.batch_limit()) {
        forward::<()>(&office, label, Errand::Post(letters.into())).await?.ok_or(Denial::Superseded)?;
    }
    Ok(())
}
