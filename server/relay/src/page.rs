//! The browser viewer, served from the binary.

use axum::Router;
use axum::extract::{Path, RawQuery};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use url::{Url, form_urlencoded};

/// Nothing but the relay's own files, and no way to turn text into markup or code.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'; trusted-types 'none'; connect-src 'self'";

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../viewer/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = &embed![
    "added-links.js",
    "app.js",
    "attention.js",
    "bincode.js",
    "bytes.js",
    "channel.js",
    "connection.js",
    "dom.js",
    "errors.js",
    "excerpt.js",
    "feed.js",
    "icon.svg",
    "index.html",
    "inflater.js",
    "layout.css",
    "link-form.js",
    "link.js",
    "links.css",
    "machine.js",
    "mailbox.js",
    "main.js",
    "noise.js",
    "paint.js",
    "parts.js",
    "poll.js",
    "push.js",
    "replica.js",
    "screen-pane.js",
    "screen.css",
    "screen.js",
    "session.js",
    "sgr.js",
    "task-list.js",
    "task-view.js",
    "tasks.css",
    "theme.css",
    "transcript-pane.js",
    "transcript.css",
    "waiting.js",
    "wire-link.js",
    "wire-screen.js",
    "wire-task.js",
    "wire-transcript.js",
    "wire-viewer.js",
    "words.js",
    "zoom.js"
];

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    Router::new()
        .route("/", get("This is a medulla relay. Open a link from `medulla share` to watch a task.\n"))
        .route("/s/{address}", get(async |RawQuery(query)| file("index.html", &other_relays(query))))
        .route("/viewer/{name}", get(async |Path(name): Path<String>| file(&name, "")))
}

/// A page that lists links of other relays names those in its query, and may connect to them too.
fn other_relays(query: Option<String>) -> String {
    let source = |relay: &str| {
        let origin = Url::parse(relay).ok()?.origin().ascii_serialization();
        let is_plain = origin.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-:/".contains(&byte));
        Some(format!(" {origin} ws{}", origin.strip_prefix("http").filter(|_| is_plain)?))
    };
    let query = query.unwrap_or_default();
    let relays = form_urlencoded::parse(query.as_bytes()).filter(|(name, _)| name == "relay");
    relays.filter_map(|(_, relay)| source(&relay)).collect()
}

fn file(name: &str, other_relays: &str) -> Response {
    let Some((_, content)) = FILES.iter().find(|file| file.0 == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let policy = format!("{POLICY}{other_relays}");
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, &policy),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, *content).into_response()
}
