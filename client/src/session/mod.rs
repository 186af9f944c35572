//! One connection to one machine, shared by all that is asked and watched there, that outlasts its breaks.
//!
//! A [`Session`] is a handle. It hands [`DriverInput`]s to one task, the [`driver`], which connects
//! and keeps what is open in an [`exchange`], so as to put it all to the next connection.

mod access;
mod call;
mod driver;
mod exchange;
mod health;
mod lookup;
mod patience;
mod pulse;
mod subscription;
mod target;
mod transport;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Error, Result};
use medulla_local::{Daemon, Home};
use medulla_model::control::Keyboard;
use medulla_model::protocol::Call;
use medulla_model::task::TaskId;
use tokio::net::UnixStream;
use tokio::sync::{mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

pub use access::relay_access;
pub use call::PendingCall;
use driver::Driver;
use exchange::DriverInput;
pub use health::{Health, Unreachable};
pub use patience::Patience;
pub use subscription::Subscription;
pub use target::{Target, require_own};
pub use transport::{server_in_words, this_program};

/// Cheap to clone. The connection closes with the last clone, call or subscription.
#[derive(Clone)]
pub struct Session(Arc<Handle>);

struct Handle {
    target: Target,
    inputs: mpsc::UnboundedSender<DriverInput>,
    health: watch::Receiver<Health>,
    patience: watch::Sender<Patience>,
    next_call: AtomicU32,
    _driver: AbortOnDropHandle<()>,
}

impl Session {
    /// A session with this machine's server, which is started if need be.
    pub fn local() -> Self {
        Self::open(Target::Local, Patience::Usual)
    }

    /// Nothing waits for the connection, and a failure to make it is the failure of each call.
    pub fn open(target: Target, patience: Patience) -> Self {
        Self::start(target, patience, None)
    }

    /// A session with this machine's server, only if that is running.
    pub async fn if_running(home: &Home) -> Result<Option<Self>> {
        let socket = Daemon::Server.connect(home).await?;
        Ok(socket.map(|socket| Self::start(Target::Local, Patience::Usual, Some(socket))))
    }

    fn start(target: Target, patience: Patience, socket: Option<UnixStream>) -> Self {
        let (inputs, inbox) = mpsc::unbounded_channel();
        let (reporter, health) = watch::channel(Health::Connecting);
        let patience = watch::Sender::new(patience);
        let driver = Driver::new(target.clone(), inbox, reporter, patience.subscribe());
        let _driver = AbortOnDropHandle::new(tokio::spawn(driver.run(socket)));
        let next_call = AtomicU32::new(exchange::PING + 1);
        Self(Arc::new(Handle { target, inputs, health, patience, next_call, _driver }))
    }

    pub fn target(&self) -> &Target {
        &self.0.target
    }

    /// How it stands, now and from now on.
    pub fn health(&self) -> watch::Receiver<Health> {
        self.0.health.clone()
    }

    /// Waits until the first connection has been made.
    pub async fn reached(&self) -> Result<()> {
        self.health().wait_for(|health| *health != Health::Connecting).await.ok();
        if self.has_failed() { Err(self.failure()) } else { Ok(()) }
    }

    pub fn set_patience(&self, patience: Patience) {
        self.0.patience.send_replace(patience);
    }

    /// Makes a call, again on each new connection until it is answered. Dropping the future cancels it.
    pub fn call<C: Call>(&self, call: C) -> PendingCall<C> {
        PendingCall::new(self.clone(), self.0.next_call.fetch_add(1, Ordering::Relaxed), &call)
    }

    /// Makes a call and lets it go out, so that the server works on it while this thread is busy.
    pub async fn call_ahead<C: Call>(&self, call: C) -> PendingCall<C> {
        let pending = self.call(call);
        tokio::task::yield_now().await;
        pending
    }

    /// Watches a task until the subscription is dropped. Several of one task share a stream.
    pub fn subscribe(&self, task: TaskId, max_fps: u16) -> Subscription {
        Subscription::new(self.clone(), task, max_fps)
    }

    /// Passes on what an attached terminal does. While there is no connection, it waits for the next.
    pub fn type_in(&self, keyboard: Keyboard) {
        self.send(DriverInput::Keyboard(keyboard));
    }

    /// If the driver has ended, whoever waits for the input's outcome finds that out.
    fn send(&self, input: DriverInput) {
        self.0.inputs.send(input).ok();
    }

    pub fn has_failed(&self) -> bool {
        matches!(*self.0.health.borrow(), Health::Failed(_))
    }

    /// Why the driver has ended.
    fn failure(&self) -> Error {
        match &*self.0.health.borrow() {
            Health::Failed(failure) => failure.clone().into_error(),
            _ => anyhow::anyhow!("the session has ended"),
        }
    }
}
