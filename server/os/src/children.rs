//! Learns how this process's children end. It needs no descriptor for each, and knows them by pid alone, so
//! it also serves for those that were started before an `exec`.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use medulla_model::task::Exit;
use parking_lot::Mutex;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::sys;

/// Says how one child ended, once it has.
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

    /// From now on reaps every child that has ended, watched or not.
    pub fn reap(&self) -> io::Result<JoinHandle<()>> {
        let mut ends = signal(SignalKind::child())?;
        let watched = self.0.clone();
        Ok(tokio::spawn(async move {
            loop {
                while let Some((pid, exit)) = sys::reap_child() {
                    if let Some(watcher) = watched.lock().remove(&pid) {
                        watcher.send(exit).ok();
                    }
                }
                ends.recv().await;
            }
        }))
    }
}
