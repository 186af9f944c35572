//! The task behind a session: connects, carries messages, and connects again.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use medulla_model::codec::named;
use medulla_model::protocol::Reply;
use medulla_model::protocol::calls::Pong;
use medulla_model::text::printable;
use tokio::net::UnixStream;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until};

use super::exchange::{DriverInput, Exchange, PING};
use super::health::{Failure, Health, Unreachable};
use super::pulse::{Beat, Pulse};
use super::transport::{Transport, server_in_words};
use super::{Patience, Target};
use crate::output::say;

/// The pause before a remote that has failed is tried again.
const RETRY: Duration = Duration::from_secs(1);

pub struct Driver {
    target: Target,
    inputs: mpsc::UnboundedReceiver<DriverInput>,
    health: watch::Sender<Health>,
    patience: watch::Receiver<Patience>,
    exchange: Exchange,
    /// What the server last said keeps its tasks still.
    trouble: Option<String>,
}

impl Driver {
    pub fn new(
        target: Target,
        inputs: mpsc::UnboundedReceiver<DriverInput>,
        health: watch::Sender<Health>,
        patience: watch::Receiver<Patience>,
    ) -> Self {
        Self { target, inputs, health, patience, exchange: Exchange::default(), trouble: None }
    }

    /// Runs until the session fails. Its end drops every call and stream, whose holders then read why.
    pub async fn run(mut self, mut socket: Option<UnixStream>) {
        let mut first_patience = self.patience();
        loop {
            let Err(error) = self.keep_connected(socket.take(), first_patience).await;
            self.exchange.disconnected();
            if self.patience() != Patience::Persistent {
                return self.set_health(Health::Failed(Failure::of(error)));
            }
            self.set_health(Health::Away(Unreachable::reason(&error)));
            self.while_disconnected(sleep(RETRY)).await;
            // The first try was brief, so that its absence would soon be known. Now there is no hurry.
            first_patience = Patience::Usual;
        }
    }

    async fn keep_connected(&mut self, socket: Option<UnixStream>, patience: Patience) -> Result<Infallible> {
        let mut transport =
            self.while_disconnected(Transport::open(self.target.clone(), socket, patience)).await?;
        loop {
            self.carry(&mut transport).await?;
            self.exchange.disconnected();
            // It is made anew only for something, so a server that was stopped on purpose stays so.
            self.until_wanted().await;
            if !matches!(*self.health.borrow(), Health::Away(_)) {
                self.set_health(Health::Reconnecting);
            }
            self.while_disconnected(transport.reconnect(self.patience())).await?;
        }
    }

    async fn until_wanted(&mut self) {
        while !self.exchange.is_waiting() {
            let input = next_errand(&mut self.inputs).await;
            self.exchange.run(input, Instant::now());
        }
    }

    async fn while_disconnected<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        loop {
            tokio::select! {
                outcome = &mut work => return outcome,
                input = next_errand(&mut self.inputs) => self.exchange.run(input, Instant::now()),
            }
        }
    }

    /// Carries messages until the connection breaks.
    async fn carry(&mut self, transport: &mut Transport) -> Result<()> {
        self.exchange.connected();
        if *self.health.borrow() == Health::Connecting {
            self.set_health(Health::Connected);
        } else {
            // Only an answer shows that the trouble is over: a host also takes connections to a share that has ended.
            self.exchange.ping();
        }
        let mut pulse = Pulse::new(Instant::now());
        loop {
            for message in self.exchange.take_outgoing() {
                transport.send(message);
            }
            // A link has keepalives of its own.
            let beat_due = pulse.due().filter(|_| self.target.is_local() && self.exchange.is_waiting());
            tokio::select! {
                // So a break is noticed before keys go into it, and a server is heard before it is blamed.
                biased;
                message = transport.recv() => {
                    let Some(message) = message? else { return Ok(()) };
                    pulse.heard(Instant::now());
                    self.receive(&message, transport)?;
                }
                input = next_errand(&mut self.inputs) => {
                    if !matches!(input, DriverInput::Drawn { .. }) {
                        pulse.asked(Instant::now());
                    }
                    self.exchange.run(input, Instant::now());
                }
                () = at(self.exchange.ack_due()) => self.exchange.acknowledge(Instant::now()),
                () = at(beat_due) => match pulse.beat(Instant::now()) {
                    Beat::Ping => self.exchange.ping(),
                    Beat::Wait => {}
                    Beat::Alarm => self.note_silence()?,
                },
            }
        }
    }

    fn receive(&mut self, message: &[u8], transport: &mut Transport) -> Result<()> {
        match Reply::decode(message).context("cannot understand the server")? {
            Some(Reply::Answer(PING, pong)) => {
                self.note_trouble(named::decode(&pong).ok().and_then(|pong: Pong| pong.trouble))
            }
            Some(reply) => self.exchange.receive(reply)?,
            None => {}
        }
        transport.note_served();
        if matches!(*self.health.borrow(), Health::Silent(_)) && self.patience().tells_of_silence() {
            say!("medulla: the server answers again");
        }
        self.set_health(Health::Connected);
        Ok(())
    }

    fn note_silence(&mut self) -> Result<()> {
        let silence = format!("{} does not answer", server_in_words());
        ensure!(self.patience().outlasts_silence(), "{silence}; `medulla server restart` keeps its tasks");
        if self.patience().tells_of_silence() {
            say!("medulla: {silence}; still waiting");
        }
        self.set_health(Health::Silent(silence));
        Ok(())
    }

    /// The server answers, but may know why nothing else happens.
    fn note_trouble(&mut self, trouble: Option<String>) {
        if self.patience().tells_of_silence() && trouble != self.trouble {
            if let Some(trouble) = &trouble {
                say!("medulla: {}", printable(trouble));
            }
            self.trouble = trouble;
        }
    }

    fn patience(&self) -> Patience {
        *self.patience.borrow()
    }

    fn set_health(&self, health: Health) {
        if *self.health.borrow() != health {
            self.health.send_replace(health);
        }
    }
}

/// Once the last holder of the session has gone, this task is about to be aborted.
async fn next_errand(inputs: &mut mpsc::UnboundedReceiver<DriverInput>) -> DriverInput {
    match inputs.recv().await {
        Some(input) => input,
        None => std::future::pending().await,
    }
}

/// Waits until `time`, or for ever.
async fn at(time: Option<Instant>) {
    match time {
        Some(time) => sleep_until(time).await,
        None => std::future::pending().await,
    }
}
