//! The shares of one home, each kept on its relay for as long as it lasts.

mod share;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use futures_util::future::BoxFuture;
use medulla_link::{Link, RelayUrl, ShareKeys, Visitor};
use medulla_local::now;
use medulla_model::share::{Grant, NewShare, RelayAccess, Scope, ShareId, ShareInfo, Shared};
use medulla_model::task::TaskId;
use parking_lot::Mutex;
use tokio::net::TcpListener;

use crate::registry::Registry;
use crate::store::StoredShare;
pub use share::{Seat, Share};

/// Runs a relay on a listener, for hosts that have the token. The server itself knows no relay code.
pub type RunRelay = fn(TcpListener, String) -> BoxFuture<'static, ()>;

/// Serves one holder of a share's link. Shares themselves know nothing of the protocol.
pub type ServeGuest = fn(Arc<Registry>, Arc<Share>, Visitor) -> BoxFuture<'static, ()>;

const MAX_SHARES: usize = 1000;

pub struct Shares {
    registry: Arc<Registry>,
    run_relay: RunRelay,
    serve_guest: ServeGuest,
    /// The token of the embedded relays.
    embedded_token: String,
    embedded_ports: Mutex<Vec<u16>>,
    all: Mutex<BTreeMap<ShareId, Arc<Share>>>,
    /// Held while a share is made, so that a retry waits for the first try.
    creating: tokio::sync::Mutex<()>,
}

impl Shares {
    /// Puts the stored shares back on their relays.
    pub async fn recover(
        registry: Arc<Registry>,
        run_relay: RunRelay,
        serve_guest: ServeGuest,
    ) -> Result<Arc<Self>> {
        let shares = Arc::new(Self {
            registry,
            run_relay,
            serve_guest,
            embedded_token: medulla_link::new_token(),
            embedded_ports: Mutex::default(),
            all: Mutex::default(),
            creating: ().into(),
        });
        for stored in shares.registry.around.store.read(|db| db.shares()).await? {
            shares.keep(Arc::new(Share::new(stored)), None);
        }
        Ok(shares)
    }

    /// Makes a share and gives its link. Nothing is stored unless the relay takes it.
    pub async fn create(self: &Arc<Self>, new: NewShare) -> Result<Shared> {
        let _creating = self.creating.lock().await;
        let existing = self.all.lock().get(&new.id).cloned();
        let share = match existing {
            Some(share) => share,
            None => {
                ensure!(
                    self.all.lock().len() < MAX_SHARES,
                    "there are {MAX_SHARES} shares; `medulla unshare` some"
                );
                let share = Arc::new(Share::new(self.draft(new)?));
                let (dialling, access) = (share.clone(), self.access_for(&share.stored)?);
                let host = self
                    .registry
                    .around
                    .bulk
                    .spawn(async move { dialling.go_online(access).await })
                    .await??;
                let stored = share.stored.clone();
                self.registry.around.store.write(move |db| db.add_share(&stored)).await?;
                self.keep(share.clone(), Some(host));
                self.registry.around.store.news.announce_all();
                share
            }
        };
        let link = Link::new(share.stored.relay.clone(), &share.stored.keys).to_string();
        Ok(Shared { share: self.describe(&share)?, link })
    }

    pub fn list(&self) -> Result<Vec<ShareInfo>> {
        let mut open: Vec<_> = self.all.lock().values().filter(|share| share.is_open()).cloned().collect();
        open.sort_by_key(|share| share.stored.created_at);
        open.iter().map(|share| self.describe(share)).collect()
    }

    pub async fn revoke(&self, id: ShareId) -> Result<()> {
        let share = self.all.lock().get(&id).cloned();
        let share = share.with_context(|| format!("no share '{id}'; `medulla shares` lists them"))?;
        // Viewers are cut off first, so that they are even if the disk is full.
        let at = share.revoke(now());
        self.registry.around.store.news.announce_all();
        self.registry.around.store.write(move |db| db.revoke_share(id, at)).await
    }

    /// How many watch `task` through links, if it is shared.
    pub fn watchers(&self, task: TaskId) -> Option<u32> {
        let all = self.all.lock();
        let covering = all.values().filter(|share| share.stored.grant.scope.covers(task) && share.is_open());
        covering.map(|share| share.watchers(task)).reduce(|sum, count| sum + count)
    }

    fn draft(&self, NewShare { id, scope, relay, access, lifetime }: NewShare) -> Result<StoredShare> {
        let created_at = now();
        let is_embedded = relay.is_none();
        let relay = match relay {
            Some(url) => url.parse()?,
            None => {
                let port = self.embedded_ports.lock().first().copied().unwrap_or(0);
                format!("http://{}:{}", Ipv4Addr::LOCALHOST, self.embed_relay(port)?).parse::<RelayUrl>()?
            }
        };
        let grant = Grant { scope, expires_at: lifetime.map(|lifetime| created_at + lifetime) };
        Ok(StoredShare {
            id,
            grant,
            relay,
            is_embedded,
            access,
            keys: ShareKeys::generate()?,
            created_at,
            revoked_at: None,
        })
    }

    /// How to use a share's relay, which is started if it is an embedded one.
    fn access_for(&self, share: &StoredShare) -> Result<RelayAccess> {
        if !share.is_embedded {
            return Ok(share.access.clone());
        }
        self.embed_relay(share.relay.port())?;
        Ok(RelayAccess { token: Some(self.embedded_token.clone()), ..share.access.clone() })
    }

    /// Makes sure that an embedded relay runs on `port`, or on any port if that is 0. Gives the port.
    fn embed_relay(&self, port: u16) -> Result<u16> {
        let mut ports = self.embedded_ports.lock();
        if ports.contains(&port) {
            return Ok(port);
        }
        let listener = std::net::TcpListener::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port)))
            .with_context(|| format!("cannot listen on port {port} for the embedded relay"))?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let _on_bulk = self.registry.around.bulk.enter();
        tokio::spawn((self.run_relay)(TcpListener::from_std(listener)?, self.embedded_token.clone()));
        ports.push(port);
        Ok(port)
    }

    /// Serves a share until some time after its end, then forgets it.
    fn keep(self: &Arc<Self>, share: Arc<Share>, host: Option<medulla_link::Host>) {
        let (shares, id) = (self.clone(), share.stored.id);
        self.all.lock().insert(id, share.clone());
        self.registry.around.bulk.spawn(async move {
            let visit = |visitor| (shares.serve_guest)(shares.registry.clone(), share.clone(), visitor);
            share.serve(visit, host, || shares.access_for(&share.stored)).await;
            shares.all.lock().remove(&id);
            if let Err(error) = shares.registry.around.store.write(move |db| db.delete_share(id)).await {
                tracing::warn!(share = %id, "cannot delete an ended share: {error:#}");
            }
        });
    }

    fn describe(&self, share: &Share) -> Result<ShareInfo> {
        let StoredShare { id, grant, relay, .. } = &share.stored;
        let names = match grant.scope.clone() {
            Scope::All => Vec::new(),
            scope => self.registry.around.store.peek(|db| db.list(&scope, true, now()))?,
        };
        Ok(ShareInfo {
            id: *id,
            grant: grant.clone(),
            names: names.into_iter().map(|task| task.name).collect(),
            relay: relay.to_string(),
            trouble: share.trouble(),
            viewers: share.viewers(),
        })
    }
}
