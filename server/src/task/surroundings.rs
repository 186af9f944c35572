//! What all tasks share.

use std::sync::Arc;

use anyhow::Result;
use medulla_local::{Config, Home};
use tokio::runtime::Handle;
use tokio::time::Instant;

use super::live::LiveTasks;
use crate::keeper::link::KeeperLink;
use crate::recordings::Recordings;
use crate::state::RuleFile;
use crate::store::Store;

pub struct Surroundings {
    pub home: Home,
    pub store: Arc<Store>,
    pub recordings: Arc<Recordings>,
    pub keeper: KeeperLink,
    pub rules: RuleFile,
    pub live: LiveTasks,
    /// Where floods, commits and looks are done, so that none holds up the main thread.
    pub bulk: Handle,
    /// Timers that repeat count from this, so that the server wakes once for all tasks.
    pub beat: Instant,
}

impl Surroundings {
    /// Opens the store. No task is live, and the keeper has yet to be connected to.
    pub fn open(home: Home, bulk: Handle) -> Result<Arc<Self>> {
        let store = Arc::new(Store::open(&home.file("medulla.db"))?);
        Ok(Arc::new(Self {
            recordings: Recordings::new(home.clone(), store.clone()),
            keeper: KeeperLink::new(home.clone())?,
            rules: RuleFile::new(&Config::directory()?),
            live: LiveTasks::new(store.clone()),
            store,
            home,
            bulk,
            beat: Instant::now(),
        }))
    }
}
