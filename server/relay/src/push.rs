//! Mailboxes on a WebSocket.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Error, Result};
use axum::Extension;
use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::response::Response;
use futures_util::{SinkExt, StreamExt};
use medulla_link::mailbox::messages::{Denial, MAX_BATCH, MAX_BODY, MAX_PUSHED, Open};
use medulla_model::codec;
use tokio::time::timeout;

use crate::listen::{Client, HANDSHAKE};
use crate::mailbox::{Delivery, Mailbox, ReadingTurn};
use crate::office::Office;

/// Clients ping or write well within this. A hidden browser tab's timers may fire only once a minute.
const SILENCE: Duration = Duration::from_secs(90);

pub async fn upgrade(
    State(office): State<Arc<Office>>,
    Extension(client): Extension<Client>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let limited =
        upgrade.max_message_size(MAX_PUSHED).max_frame_size(MAX_PUSHED).max_write_buffer_size(MAX_BODY);
    limited.read_buffer_size(4 << 10).write_buffer_size(4 << 10).on_upgrade(async move |mut socket| {
        let close = match serve(&office, &client, &mut socket).await.map_err(Error::downcast::<Denial>) {
            Err(Ok(refusal)) => {
                office.metrics.refused(&refusal);
                CloseFrame { code: close_code::POLICY, reason: refusal.to_string().into() }
            }
            _ if office.stop.is_cancelled() => {
                CloseFrame { code: close_code::RESTART, reason: "it is stopping".into() }
            }
            _ => return,
        };
        timeout(HANDSHAKE, socket.send(Message::Close(Some(close)))).await.ok();
    })
}

async fn serve(office: &Office, client: &Client, socket: &mut WebSocket) -> Result<()> {
    let first = timeout(HANDSHAKE, socket.recv()).await?.context("closed")??;
    let Open { owner, cursor } = codec::decode(&first.into_data())?;
    let opened = office.gate.admit(&owner).and_then(|label| office.open(label, cursor, client.address));
    let answer = Message::binary(codec::encode(&opened.as_ref().map(drop)));
    let mailbox = match opened {
        Ok(mailbox) => mailbox,
        Err(refusal) => return socket.send(answer).await.map_or(Ok(()), |()| Err(refusal.into())),
    };
    let turn = mailbox.take_turn(cursor, Delivery::Push);
    office.greet(&mailbox, cursor);
    let outcome = async {
        socket.send(answer).await?;
        carry(office, &mailbox, turn, socket).await
    };
    let outcome = office.stop.run_until_cancelled(outcome).await;
    office.close(&mailbox, turn);
    outcome.unwrap_or(Ok(()))
}

async fn carry(office: &Office, mailbox: &Mailbox, turn: ReadingTurn, socket: &mut WebSocket) -> Result<()> {
    let (mut sink, mut stream) = socket.split();
    let sending = async {
        loop {
            mailbox.filled(turn).await?;
            for envelope in mailbox.read(MAX_BATCH, Delivery::Push).envelopes {
                sink.feed(Message::binary(codec::encode(&envelope))).await?;
            }
            sink.flush().await?;
        }
    };
    let receiving = async {
        while let Some(message) = timeout(SILENCE, stream.next()).await? {
            match message? {
                Message::Binary(bytes) => office.deliver(mailbox, codec::decode(&bytes)?)?,
                Message::Close(_) => break,
                other => mailbox.charge(other.into_data().len())?,
            }
        }
        Ok(())
    };
    tokio::select! {
        failed = sending => failed,
        ended = receiving => ended,
    }
}
