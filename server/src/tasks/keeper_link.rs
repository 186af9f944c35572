//! The server's end of its connection to the keeper.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use medulla_local::wire::{self, Reader};
use medulla_local::{Daemon, Home};
use medulla_model::codec::MAX_MESSAGE;
use medulla_model::task::TaskId;
use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::LiveTask;
use crate::keeper::protocol::{Binary, FIRST_LEVEL, FromKeeper, Inventory, LEVEL, PROTOCOL, ToKeeper};

pub struct KeeperLink {
    /// Taken at the start, as the system's name for it changes once the file is replaced.
    program: PathBuf,
    keeper: Mutex<Option<(u32, UnboundedSender<ToKeeper>)>>,
    reports: Mutex<Option<Reader<FromKeeper>>>,
}

impl KeeperLink {
    pub fn new() -> Result<Self> {
        Ok(Self { program: std::env::current_exe()?, keeper: Mutex::default(), reports: Mutex::default() })
    }

    /// Connects, starting a keeper if need be.
    pub async fn connect(&self, home: &Home) -> Result<Inventory> {
        match self.open(home, true).await? {
            Some(inventory) => Ok(inventory),
            None => self.open(home, false).await?.context("the keeper did not stay"),
        }
    }

    /// `None` if the keeper was asked to move.
    async fn open(&self, home: &Home, may_move: bool) -> Result<Option<Inventory>> {
        let stream = Daemon::Keeper.connect_or_start(home, &self.program).await?;
        let (mut reader, mut writer) = wire::open(stream, PROTOCOL, MAX_MESSAGE).await;
        writer.send(ToKeeper::Hello(self.program.clone().into())).await.ok();
        let (mut level, mut held) = (FIRST_LEVEL, Vec::new());
        let mut inventory = loop {
            match reader.recv().await.context("cannot take over the running tasks from their keeper")? {
                FromKeeper::Introduction(said) if may_move && Binary::own()? != said.binary => {
                    writer.send(ToKeeper::MoveTo(self.program.clone().into())).await.ok();
                    while !matches!(reader.recv().await, Err(_) | Ok(FromKeeper::Stayed(_))) {}
                    return Ok(None);
                }
                FromKeeper::Introduction(introduction) => level = introduction.level,
                FromKeeper::Held(input) => held.push(*input),
                FromKeeper::Inventory(inventory) => break inventory,
                _ => {}
            }
        };
        inventory.held.extend(held);
        if ToKeeper::Level(LEVEL).level() <= level {
            writer.send(ToKeeper::Level(LEVEL)).await.ok();
        }

        let (orders, mut queue) = unbounded_channel();
        tokio::spawn(async move {
            while let Some(order) = queue.recv().await
                && writer.send(order).await.is_ok()
            {}
        });
        *self.keeper.lock() = Some((inventory.pid, orders));
        *self.reports.lock() = Some(reader);
        Ok(Some(inventory))
    }

    pub fn pid(&self) -> u32 {
        self.keeper.lock().as_ref().map_or(0, |(pid, _)| *pid)
    }

    /// Sends a message. If the keeper has gone, [`Self::dispatch`] finds that out.
    pub fn send(&self, message: ToKeeper) {
        if let Some((_, orders)) = &*self.keeper.lock() {
            orders.send(message).ok();
        }
    }

    /// Hands each report to its task, until the keeper has gone.
    pub async fn dispatch(&self, live: impl Fn(TaskId) -> Option<Arc<LiveTask>>) {
        let Some(mut reports) = self.reports.lock().take() else { return };
        while let Ok(report) = reports.recv().await {
            match report {
                FromKeeper::Appended(task, end) => {
                    live(task).into_iter().for_each(|live| live.journal_grew(end))
                }
                FromKeeper::Failed(task, reason) => {
                    live(task).into_iter().for_each(|live| live.close_journal(Some(reason.clone())));
                }
                FromKeeper::Receipt(task, input, receipt) => {
                    live(task)
                        .into_iter()
                        .for_each(|live| _ = live.receipts.send_replace(Some((input, receipt))));
                }
                _ => {}
            }
        }
    }
}
