//! Gives a relay's figures to Prometheus.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::office::Office;

/// How busy a relay is, is told only to those who may host on it.
pub async fn scrape(
    State(office): State<Arc<Office>>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, impl IntoResponse> {
    let token = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    if office.gate.check_token(token.map(|(_scheme, token)| token.trim())).is_err() {
        let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
        return Err((StatusCode::UNAUTHORIZED, challenge, "give the relay's token as a bearer token\n"));
    }
    let mut text = String::new();
    encode(&mut text, &registry(&office)).expect("a String takes any write");
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
}

fn registry(office: &Office) -> Registry {
    let (mut registry, metrics, (hosts, viewers)) =
        (Registry::with_prefix("medulla_relay"), &office.metrics, office.census());
    for (name, help, value) in [
        ("connections", "Open connections", office.gate.connections()),
        ("hosts", "Mailboxes of hosts", hosts),
        ("viewers", "Mailboxes of viewers", viewers),
        ("waiting_bytes", "The size of the letters that wait to be delivered", office.waiting_bytes()),
        ("ready", "0 while NATS cannot be reached, else 1", office.routing.is_connected().into()),
    ] {
        registry.register(name, help, ConstGauge::new(value as i64));
    }
    for (name, help, counter) in [
        ("letters", "Letters taken from hosts and viewers", &metrics.letters),
        ("letter_bytes", "The size of those letters", &metrics.letter_bytes),
        ("dropped_letters", "Letters dropped because too many were waiting", &metrics.dropped),
        ("routed_letters", "Letters passed to NATS", &metrics.routed),
        ("forwarded_requests", "Polls and posts that another relay answered", &metrics.forwarded),
        ("nats_disconnections", "Breaks in the connection to NATS", &metrics.nats_disconnections),
    ] {
        registry.register(name, help, counter.clone());
    }
    registry.register("refusals", "Requests and connections that were turned down", metrics.refusals.clone());
    registry
}
