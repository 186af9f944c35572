//! Learns how this process's children end. It needs no descriptor for each, and knows them by pid alone, so
//! it also serves for those that were started before an `exec`.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use medulla_model::task::Exit;
use parking_lot::Mutex;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::oneshot;

use crate::sys;

/// Says how one child ended, once it has been reaped.
pub type Exiting = oneshot::Receiver<Exit>;

/// The children whose ends are awaited.
#[derive(Clone, Default)]
pub struct Children(Arc<Mutex<HashMap<u32, oneshot::Sender<Exit>>>>);

impl Children {
    /// Awaits a child's end. On a runtime of one thread, call it before yielding, and no end is missed.
    pub fn watch(&self, pid: u32) -> Exiting {
        let (sender, exiting) = oneshot::channel();
        self.0.lock().insert(pid, sender);
        exiting
    }
}

/// Reaps every child, watched or not. While it is not asked to, their statuses stay with the kernel.
pub struct Reaper {
    children: Children,
    ends: Signal,
    /// Children may have ended before there was a handler for the signal.
    is_first_time: bool,
}

impl Reaper {
    /// One that tells those who watch `children`.
    pub fn new(children: Children) -> io::Result<Self> {
        Ok(Self { children, ends: signal(SignalKind::child())?, is_first_time: true })
    }

    /// Waits until children may have ended, and reaps those that have. Cancel safe.
    pub async fn reap(&mut self) {
        if !std::mem::take(&mut self.is_first_time) {
            self.ends.recv().await;
        }
        while let Some((pid, exit)) = sys::reap_child() {
            if let Some(watcher) = self.children.0.lock().remove(&pid) {
                watcher.send(exit).ok();
            }
        }
    }
}
