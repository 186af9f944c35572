//! What a relay counts. Nothing in it names a share or a client.

use medulla_link::mailbox::messages::Denial;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;

#[derive(Default)]
pub struct Metrics {
    pub letters: Counter,
    pub letter_bytes: Counter,
    pub dropped: Counter,
    pub routed: Counter,
    pub forwarded: Counter,
    pub nats_disconnections: Counter,
    pub refusals: Family<[(&'static str, String); 1], Counter>,
}

impl Metrics {
    pub fn refused(&self, why: &Denial) {
        self.refusals.get_or_create(&[("reason", format!("{why:?}").to_lowercase())]).inc();
    }
}
