//! One share: its place on the relay, its viewers, and its end.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::BoxFuture;
use medulla_link::{Host, HostEvent, Visitor};
use medulla_local::now;
use medulla_model::share::RelayAccess;
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::store::StoredShare;

/// An ended share stays on its relay this long, only to tell latecomers why it has ended.
const AFTERLIFE: Duration = Duration::from_secs(10 * 60);

/// Timers stand still while a machine sleeps, so the clock is read at least this often.
const CLOCK_CHECK: Duration = Duration::from_secs(60);

const RETRY: Duration = Duration::from_secs(2);

/// So many searches and playbacks of one share run at once, which leaves room for those of other shares.
const MAX_SCANS: usize = 4;

pub struct Share {
    pub stored: StoredShare,
    pub scans: Semaphore,
    revoked_at: watch::Sender<Option<Timestamp>>,
    trouble: Mutex<Option<String>>,
    /// How many watch each task, and under `None`, how many are connected.
    audience: Mutex<HashMap<Option<TaskId>, u32>>,
}

/// One viewer's place in a share's audience.
pub struct Seat(Arc<Share>, Option<TaskId>);

impl Drop for Seat {
    fn drop(&mut self) {
        let mut audience = self.0.audience.lock();
        audience.entry(self.1).and_modify(|count| *count -= 1);
        audience.retain(|_, count| *count > 0);
    }
}

impl Share {
    pub fn new(stored: StoredShare) -> Self {
        let revoked_at = watch::Sender::new(stored.revoked_at);
        Self {
            stored,
            scans: Semaphore::new(MAX_SCANS),
            revoked_at,
            trouble: Mutex::default(),
            audience: Mutex::default(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.end().is_none_or(|(at, _)| now() < at)
    }

    /// Ends it, and says when that first happened.
    pub fn revoke(&self, at: Timestamp) -> Timestamp {
        let at = self.revoked_at.borrow().unwrap_or(at);
        self.revoked_at.send_replace(Some(at));
        at
    }

    pub fn trouble(&self) -> Option<String> {
        self.trouble.lock().clone()
    }

    pub fn viewers(&self) -> u32 {
        self.audience.lock().get(&None).copied().unwrap_or(0)
    }

    pub fn watchers(&self, task: TaskId) -> u32 {
        self.audience.lock().get(&Some(task)).copied().unwrap_or(0)
    }

    pub fn seat(self: &Arc<Self>, watching: Option<TaskId>) -> Seat {
        *self.audience.lock().entry(watching).or_default() += 1;
        Seat(self.clone(), watching)
    }

    /// Dials the relay once, and fails unless it takes the share.
    pub async fn go_online(&self, access: RelayAccess) -> Result<Host> {
        let mut host = self.dial(access)?;
        match host.next().await {
            HostEvent::Offline(error) => Err(error),
            _ => Ok(host),
        }
    }

    /// Serves viewers until the share has ended and its afterlife is over.
    pub async fn serve(
        &self,
        visit: impl Fn(Visitor) -> BoxFuture<'static, ()>,
        host: Option<Host>,
        access: impl Fn() -> Result<RelayAccess>,
    ) {
        let serving = async {
            let mut host = host;
            let mut host = loop {
                match host.take().map_or_else(|| self.dial(access()?), Ok) {
                    Ok(host) => break host,
                    Err(error) => self.note_trouble(Some(format!("{error:#}"))),
                }
                sleep(RETRY).await;
            };
            let mut visits = JoinSet::new();
            loop {
                match host.next().await {
                    HostEvent::Online => self.note_trouble(None),
                    HostEvent::Offline(error) => self.note_trouble(Some(format!("{error:#}"))),
                    HostEvent::Visitor(visitor) => _ = visits.spawn(visit(visitor)),
                }
                while visits.try_join_next().is_some() {}
            }
        };
        tokio::select! {
            biased;
            _ = self.ended_for(AFTERLIFE) => {}
            () = serving => {}
        }
    }

    fn dial(&self, access: RelayAccess) -> Result<Host> {
        let access =
            RelayAccess { poll_only: access.poll_only || medulla_local::is_push_disabled(), ..access };
        Host::open(self.stored.relay.clone(), &access, self.stored.keys.clone())
    }

    /// When it ends or ended, and why.
    fn end(&self) -> Option<(Timestamp, &'static str)> {
        let revoked = self.revoked_at.borrow().map(|at| (at, "the share was revoked by its owner"));
        let expires = self.stored.grant.expires_at.map(|at| (at, "the share has expired"));
        // Setting the clock back must not undo a revocation.
        revoked
            .into_iter()
            .chain(expires)
            .min()
            .map(|(at, why)| (if revoked.is_some() { at.min(now()) } else { at }, why))
    }

    /// Waits until it has been over for `time`, and gives the reason.
    pub async fn ended_for(&self, time: Duration) -> &'static str {
        let mut revoked = self.revoked_at.subscribe();
        loop {
            let left = match self.end() {
                Some((at, reason)) => match (at + time).since(now()) {
                    Duration::ZERO => return reason,
                    left => left.min(CLOCK_CHECK),
                },
                None => Duration::MAX,
            };
            timeout(left, revoked.changed()).await.ok();
        }
    }

    fn note_trouble(&self, trouble: Option<String>) {
        let mut known = self.trouble.lock();
        if *known != trouble {
            tracing::info!(share = %self.stored.id, "{}", trouble.as_deref().unwrap_or("back on its relay"));
            *known = trouble;
        }
    }
}
