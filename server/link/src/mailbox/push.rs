//! Carries letters on a WebSocket.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures_util::{SinkExt, Stream, StreamExt};
use medulla_model::codec;
use tokio::net::TcpStream;
use tokio::sync::{Notify, mpsc};
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream, connect_async_tls_with_config};

use super::messages::{Denial, Letter, MAX_BATCH, MAX_BODY, MAX_PUSHED, Open, PUSH_PATH};
use super::{Event, Line, OPEN_PATIENCE};

/// After this much silence the relay is pinged; after as much again, the socket is dead.
const SILENCE: Duration = Duration::from_secs(14);

pub type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

pub async fn open(line: &Line) -> Result<Socket> {
    let url = format!("{}{PUSH_PATH}", line.relay).replacen("http", "ws", 1);
    let limits = WebSocketConfig::default()
        .max_message_size(Some(MAX_PUSHED))
        .max_frame_size(Some(MAX_PUSHED))
        .read_buffer_size(16 << 10)
        .write_buffer_size(16 << 10)
        .max_write_buffer_size(MAX_BODY);
    let opening = async {
        let tls = Connector::Rustls(Arc::new(line.tls.clone()));
        let (mut socket, _) = connect_async_tls_with_config(url, Some(limits), true, Some(tls)).await?;
        let open = Open { owner: line.owner.clone(), cursor: *line.cursor() };
        socket.send(Message::binary(codec::encode(&open))).await?;
        codec::decode::<Result<(), Denial>>(&next(&mut socket).await?.into_data())??;
        Ok(socket)
    };
    timeout(OPEN_PATIENCE, opening).await.context("it does not answer")?
}

pub async fn carry(line: &Line, socket: Socket, outbox: &mut mpsc::Receiver<Letter>) -> Result<Infallible> {
    *line.cursor() = None;
    line.report(Event::Opened).await;
    let ((mut sink, mut stream), ping) = (socket.split(), Notify::new());
    let sending = async {
        let mut letters = Vec::new();
        loop {
            tokio::select! {
                1.. = outbox.recv_many(&mut letters, MAX_BATCH) => {}
                () = ping.notified() => sink.feed(Message::Ping(Default::default())).await?,
            }
            for letter in letters.drain(..) {
                sink.feed(Message::binary(codec::encode(&letter))).await?;
            }
            sink.flush().await?;
        }
    };
    let receiving = async {
        loop {
            let message = match timeout(SILENCE, next(&mut stream)).await {
                Ok(message) => message?,
                Err(_) => {
                    ping.notify_one();
                    timeout(SILENCE, next(&mut stream)).await.context("it has gone silent")??
                }
            };
            if let Message::Binary(bytes) = message {
                line.report(Event::Received(codec::decode(&bytes)?)).await;
            }
        }
    };
    tokio::select! {
        failed = sending => failed,
        failed = receiving => failed,
    }
}

async fn next(stream: &mut (impl Stream<Item = tungstenite::Result<Message>> + Unpin)) -> Result<Message> {
    match stream.next().await.transpose()? {
        Some(Message::Close(Some(close))) if !close.reason.is_empty() => bail!("{}", close.reason),
        Some(Message::Close(_)) | None => bail!("it closed the connection"),
        Some(message) => Ok(message),
    }
}
