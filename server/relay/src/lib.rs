//! The relay: mailboxes for letters that it cannot read, and the page that reads them in a browser.

mod directory;
mod errand;
#[cfg(test)]
mod fuzz;
mod gate;
mod listen;
mod mailbox;
mod metrics;
mod office;
mod page;
mod poll;
mod push;
mod rate;
mod routing;
mod scrape;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::routing::get;
use gate::Gate;
pub use listen::Tls;
use medulla_link::mailbox::messages::{MAX_BODY, PUSH_PATH};
use office::Office;
pub use routing::{Alone, Nats, NatsAccess, Routing};
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// How a relay is run.
pub struct Settings {
    /// What hosts must present. Without one, anyone may host.
    pub token: Option<String>,
    /// The certificate, unless a proxy in front has it.
    pub tls: Option<Tls>,
    /// The most connections at a time, and the most mailboxes.
    pub max_connections: usize,
    /// How it reaches the mailboxes of other relays.
    pub routing: Box<dyn Routing>,
}

/// The default for [`Settings::max_connections`].
pub const MAX_CONNECTIONS: usize = 20_000;

/// How long each step of stopping may take.
const FAREWELL: Duration = Duration::from_secs(1);

/// Serves until `stop` is cancelled. It then sends its clients away, so that they come back to another relay.
pub async fn serve(listener: TcpListener, settings: Settings, stop: CancellationToken) {
    let Settings { token, tls, max_connections, routing } = settings;
    let office = Arc::new(Office::new(Gate::new(token.as_deref(), max_connections), routing, stop));
    let routes = Router::new()
        .route(PUSH_PATH, get(push::upgrade))
        .route("/healthz", get(health))
        .route("/metrics", get(scrape::scrape))
        .merge(poll::routes())
        .merge(page::routes())
        .layer(DefaultBodyLimit::max(MAX_BODY))
        .with_state(office.clone());
    let serving = async {
        listen::accept(listener, tls, &office, routes).await;
        tracing::info!("stopping, and closing {} connections", office.gate.connections());
        timeout(FAREWELL, office.gate.emptied()).await.ok();
        timeout(FAREWELL, office.routing.flush()).await.ok();
    };
    tokio::select! {
        () = serving => {}
        () = office.keep_tidy() => {}
        () = office.routing.run(office.clone()) => {}
    }
}

async fn health(State(office): State<Arc<Office>>) -> (StatusCode, &'static str) {
    match office.routing.is_connected() {
        true => (StatusCode::OK, "ok\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "not connected to NATS\n"),
    }
}
