//! Carries letters in HTTP requests.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use medulla_model::codec;
use reqwest::Client;
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::messages::{
    Batch, Cursor, Denial, Letter, MAX_BATCH, MAX_BODY, POLL_PATH, POLL_WAIT, POST_PATH, Poll, Post,
};
use super::{Event, Line, OPEN_PATIENCE};

/// How long a request may take beyond any wait at the relay.
const PATIENCE: Duration = Duration::from_secs(15);

/// The pause before a failed request is made again, which it is once.
const RETRY: Duration = Duration::from_millis(100);

pub async fn carry(line: &Line, outbox: &mut mpsc::Receiver<Letter>) -> Result<Infallible> {
    let client = Client::builder().tls_backend_preconfigured(line.tls.clone()).connect_timeout(OPEN_PATIENCE);
    let client = client.redirect(reqwest::redirect::Policy::none());
    let http =
        Http { line, client: if line.relay.is_loopback() { client.no_proxy() } else { client }.build()? };
    // Without a cursor the relay answers at once, and whatever it sends again is dropped here.
    let first = http.poll(None).await?;
    line.report(Event::Opened).await;
    let receiving = async {
        let mut batch = first;
        loop {
            let fresh = batch.take_fresh(&mut line.cursor()).context("it numbers its envelopes wrongly")?;
            for envelope in fresh {
                line.report(Event::Received(envelope)).await;
            }
            let cursor = *line.cursor();
            batch = http.poll(cursor).await?;
        }
    };
    let sending = async {
        loop {
            let mut post = Post { owner: line.owner.clone(), letters: Vec::new() };
            ensure!(outbox.recv_many(&mut post.letters, MAX_BATCH).await > 0, "the mailbox was dropped");
            http.request::<()>(POST_PATH, &post, PATIENCE).await?;
        }
    };
    tokio::select! {
        failed = sending => failed,
        failed = receiving => failed,
    }
}

struct Http<'a> {
    line: &'a Line,
    client: Client,
}

impl Http<'_> {
    async fn poll(&self, cursor: Option<Cursor>) -> Result<Batch> {
        let poll = Poll { owner: self.line.owner.clone(), cursor, limit: MAX_BATCH as u32 };
        let patience = if cursor.is_some() { POLL_WAIT + PATIENCE } else { OPEN_PATIENCE };
        self.request(POLL_PATH, &poll, patience).await
    }

    /// Repeating a request is safe: a cursor means the same twice, and sessions drop repeated letters.
    async fn request<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
        patience: Duration,
    ) -> Result<T> {
        let body = codec::encode(body);
        let answer = match self.try_request(path, body.clone(), patience).await {
            // This mailbox's own return to push supersedes a poll, and then there is no second try.
            Err(_) | Ok(Err(Denial::Superseded | Denial::Isolated)) => {
                sleep(RETRY).await;
                self.try_request(path, body, patience).await
            }
            answer => answer,
        };
        Ok(answer.map_err(|error| anyhow!("{}", error.root_cause()))??)
    }

    async fn try_request<T: DeserializeOwned>(
        &self,
        path: &str,
        body: Vec<u8>,
        patience: Duration,
    ) -> Result<Result<T, Denial>> {
        let request = self.client.post(format!("{}{path}", self.line.relay)).body(body).timeout(patience);
        let mut response = request.send().await?;
        let status = response.status();
        ensure!(status != 404, "there is no medulla relay of this version there (HTTP {status})");
        ensure!(status.is_success(), "it answered HTTP {status}");
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            ensure!(bytes.len() + chunk.len() <= MAX_BODY, "its answer is too large");
            bytes.extend_from_slice(&chunk);
        }
        codec::decode(&bytes).ok().context("it does not answer as a medulla relay does")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mailbox::messages::Envelope;

    #[test]
    fn redelivered_envelopes_are_dropped_by_id() {
        let mut cursor = None;
        let mut deliver = |series, ids: std::ops::Range<u8>| {
            let after = Cursor { series, id: u64::from(ids.start) - 1 };
            let envelopes = ids.map(|id| Envelope { from: None, payload: vec![id] }).collect();
            Batch { after, envelopes }
                .take_fresh(&mut cursor)
                .unwrap()
                .iter()
                .map(|e| e.payload[0])
                .collect::<Vec<_>>()
        };
        assert_eq!(deliver(7, 1..3), [1, 2]);
        assert_eq!(deliver(7, 1..5), [3, 4]);
        assert_eq!(deliver(7, 2..3), [0; 0]);
        assert_eq!(deliver(7, 4..6), [5]);
        assert_eq!(deliver(8, 1..2), [1]);
    }
}
