//! One client's streams, calls and keyboard, whatever carries its messages.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;

use anyhow::{Context, Result};
use futures_util::FutureExt;
use medulla_model::codec::{self, DecodeError};
use medulla_model::protocol::{
    CallId, Closed, MAX_OPEN, Refusal, RefusalKind, Reply, Request, Right, Subscribe,
};
use medulla_model::task::TaskId;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::asker::Asker;
use super::dispatch::{Answering, dispatch};
use super::keyboard::Console;
use super::outbox::{Outbox, refusal};
use super::stream::{self, Wishes};

/// All that is open ends when this is dropped.
pub struct Connection {
    asker: Asker,
    outbox: Outbox,
    calls: HashMap<CallId, AbortOnDropHandle<()>>,
    streams: HashMap<TaskId, OpenStream>,
    /// The last epoch given out. All streams draw on it, so one that is reopened starts higher.
    epoch: u32,
    /// Only for an asker who may type.
    keyboard: Option<Console>,
}

struct OpenStream {
    wishes: watch::Sender<Wishes>,
    _serving: AbortOnDropHandle<()>,
}

impl Connection {
    pub fn new(asker: Asker, outbox: Outbox) -> Self {
        let keyboard = (asker.right() == Right::Owner).then(Console::default);
        Self { asker, outbox, calls: HashMap::new(), streams: HashMap::new(), epoch: 0, keyboard }
    }

    /// Acts on a message. It is refused only if even its envelope is unreadable, which ends the connection.
    pub async fn receive(&mut self, message: &[u8]) -> Result<(), Refusal> {
        let unreadable = |error: DecodeError| Refusal::new(RefusalKind::Unreadable, error.to_string());
        let Some(request) = Request::decode(message).map_err(unreadable)? else { return Ok(()) };
        match request {
            Request::Ack { task, seq } => {
                if let Some(stream) = self.streams.get(&task) {
                    stream.wishes.send_modify(|wishes| wishes.acked = wishes.acked.max(seq));
                }
            }
            Request::Subscribe(subscribe) => {
                if let Err(refusal) = self.subscribe(subscribe) {
                    self.outbox.send(Reply::Closed(Closed { task: subscribe.task, refusal })).await.ok();
                }
            }
            Request::Unsubscribe(task) => drop(self.streams.remove(&task)),
            Request::Call { id, name, arguments } => {
                if let Err(refusal) = self.call(id, &name, &arguments) {
                    self.outbox.send(Reply::Refused(id, refusal)).await.ok();
                }
            }
            Request::Cancel(id) => drop(self.calls.remove(&id)),
            Request::Keyboard(undecoded) => {
                if let Some(keyboard) = &mut self.keyboard {
                    keyboard
                        .handle(codec::decode(&undecoded).map_err(unreadable)?, &self.asker.around().live)
                        .await;
                }
            }
        }
        Ok(())
    }

    fn call(&mut self, id: CallId, name: &str, arguments: &[u8]) -> Result<(), Refusal> {
        self.calls.remove(&id);
        self.require_room()?;
        let answering = dispatch(&self.asker, name, arguments)?;
        self.calls.insert(id, spawn(answer(id, answering, self.outbox.clone())));
        Ok(())
    }

    fn subscribe(&mut self, Subscribe { task, max_fps, resync }: Subscribe) -> Result<(), Refusal> {
        self.epoch = self.epoch.saturating_add(1);
        let epoch = self.epoch;
        if let Some(stream) = self.streams.get(&task).filter(|stream| !stream.wishes.is_closed()) {
            stream.wishes.send_modify(|wishes| {
                *wishes = Wishes { max_fps, epoch: if resync { epoch } else { wishes.epoch }, ..*wishes };
            });
            return Ok(());
        }
        self.require_room()?;
        let (wishes, wished) = watch::channel(Wishes { epoch, max_fps, acked: 0 });
        let serving = spawn(stream::serve(self.asker.clone(), task, wished, self.outbox.clone()));
        self.streams.insert(task, OpenStream { wishes, _serving: serving });
        Ok(())
    }

    fn require_room(&mut self) -> Result<(), Refusal> {
        self.calls.retain(|_, call| !call.is_finished());
        self.streams.retain(|_, stream| !stream.wishes.is_closed());
        if self.calls.len() + self.streams.len() < MAX_OPEN {
            return Ok(());
        }
        Err(Refusal::new(
            RefusalKind::Busy,
            format!("{MAX_OPEN} streams and calls are open on one connection"),
        ))
    }
}

fn spawn(work: impl Future<Output = ()> + Send + 'static) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(tokio::spawn(work))
}

/// Sends exactly one reply, even if the handler panics.
async fn answer(id: CallId, answering: Answering, outbox: Outbox) {
    let answered = async {
        let outcome = AssertUnwindSafe(answering).catch_unwind().await.ok();
        let answer = outcome.context("the server failed; see server.log")??;
        outbox.send(Reply::Answer(id, answer)).await
    };
    if let Err(error) = answered.await {
        outbox.send(Reply::Refused(id, refusal(error))).await.ok();
    }
}
