//! Takes connections, and bounds how many there are and how long each may dawdle.

use std::net::IpAddr;
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::http::{Request, StatusCode};
use axum::response::IntoResponse;
use hyper::body::Incoming;
use hyper_util::rt::{TokioIo, TokioTimer};
use medulla_link::mailbox::messages::{Denial, POLL_WAIT};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tower_service::Service;

use crate::office::Office;
use crate::page;

/// The time allowed for each of: a TLS handshake, a request's head, and a WebSocket's first message.
pub const HANDSHAKE: Duration = Duration::from_secs(5);

/// The time allowed for a whole request.
const REQUEST: Duration = POLL_WAIT.saturating_add(Duration::from_secs(20));

const BUSY: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

/// A certificate and its key.
#[derive(Clone)]
pub struct Tls(TlsAcceptor);

impl Tls {
    /// Reads both from PEM files.
    pub fn load(certificate: &Path, key: &Path) -> Result<Self> {
        let unreadable = |path: &Path| format!("cannot read {} as PEM", path.display());
        let chain =
            CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let chain = chain.with_context(|| unreadable(certificate))?;
        ensure!(!chain.is_empty(), "{} holds no certificate", certificate.display());
        let key = PrivateKeyDer::from_pem_file(key).with_context(|| unreadable(key))?;
        let config = rustls::ServerConfig::builder_with_provider(medulla_link::mailbox::tls_provider())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .context("the key does not go with the certificate")?;
        Ok(Self(Arc::new(config).into()))
    }
}

/// Whom a request comes from. Its connection counts for as long as a copy of this lives.
#[derive(Clone)]
pub struct Client {
    pub address: IpAddr,
    _place: Arc<OwnedSemaphorePermit>,
}

/// Serves connections until the relay is to stop.
pub async fn accept(listener: TcpListener, tls: Option<Tls>, office: &Office, routes: Router) {
    while let Some(accepted) = office.stop.run_until_cancelled(listener.accept()).await {
        let (stream, peer) = match accepted {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                sleep(Duration::from_millis(50)).await;
                continue;
            }
        };
        let Some(place) = office.gate.enter() else {
            office.metrics.refused(&Denial::Full);
            stream.into_std().and_then(|mut stream| std::io::Write::write(&mut stream, BUSY)).ok();
            continue;
        };
        stream.set_nodelay(true).ok();
        let (client, routes, stop) =
            (Client { address: peer.ip(), _place: place.into() }, routes.clone(), office.stop.clone());
        match tls.clone() {
            None => tokio::spawn(serve(stream, client, routes, stop)),
            Some(Tls(acceptor)) => tokio::spawn(async move {
                if let Ok(Ok(stream)) = timeout(HANDSHAKE, acceptor.accept(stream)).await {
                    serve(stream, client, routes, stop).await;
                }
            }),
        };
    }
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    client: Client,
    routes: Router,
    stop: CancellationToken,
) {
    let stopping = stop.clone();
    let service = hyper::service::service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(client.clone());
        let (path, query) = (without_prefix(request.uri().path()), request.uri().query().unwrap_or_default());
        if let Ok(uri) = format!("{path}?{query}").parse() {
            *request.uri_mut() = uri;
        }
        let response = stop.clone().run_until_cancelled_owned(timeout(REQUEST, routes.clone().call(request)));
        async move {
            match response.await {
                Some(Ok(response)) => response,
                Some(Err(_)) => Ok(StatusCode::REQUEST_TIMEOUT.into_response()),
                None => Ok(StatusCode::SERVICE_UNAVAILABLE.into_response()),
            }
        }
    });
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HANDSHAKE).max_buf_size(64 << 10);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
    }
}

/// A route is known by its end, so a proxy may leave its path prefix on or take it off.
fn without_prefix(path: &str) -> &str {
    if page::content_type(path).is_some() {
        return path.rfind("/viewer/").map_or(path, |start| &path[start..]);
    }
    let segments = if path.ends_with("/healthz") || path.ends_with("/metrics") { 1 } else { 2 };
    path.rmatch_indices('/').nth(segments - 1).map_or(path, |(start, _)| &path[start..])
}
