//! The browser viewer, served from the binary.

use std::sync::LazyLock;

use axum::Router;
use axum::extract::{Path, RawQuery};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use sha2::{Digest, Sha256};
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
    "async.js",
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
    "inflater.js",
    "layout.css",
    "link-form.js",
    "link.js",
    "links.css",
    "machine-list.js",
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
    "wire-link.js",
    "wire-screen.js",
    "wire-task.js",
    "wire-transcript.js",
    "wire-viewer.js",
    "words.js",
    "zoom.js"
];

/// Is in the files' paths, and differs whenever any of them does. So a browser may keep them for good.
static RELEASE: LazyLock<String> = LazyLock::new(|| {
    let digest =
        FILES.iter().fold(Sha256::new(), |digest, (_, content)| digest.chain_update(content)).finalize();
    digest[..8].iter().map(|byte| format!("{byte:02x}")).collect()
});

/// It names every module, which a browser would otherwise find one import after another.
static PAGE: LazyLock<String> = LazyLock::new(|| {
    let modules = FILES.iter().filter(|(name, _)| name.ends_with(".js"));
    let preloads: String =
        modules.map(|(name, _)| format!(r#"<link rel="modulepreload" href="../viewer/{name}">"#)).collect();
    let page = include_str!("../viewer/index.html").replace("</head>", &(preloads + "</head>"));
    page.replace("../viewer/", &format!("../viewer/{}/", *RELEASE))
});

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    Router::new()
        .route("/", get("This is a medulla relay. Open a link from `medulla share` to watch a task.\n"))
        .route("/s/{address}", get(page))
        // `/viewer` has been taken off, as any prefix is.
        .route("/{release}/{name}", get(file))
}

async fn page(RawQuery(query): RawQuery) -> Response {
    respond("text/html; charset=utf-8", &other_relays(query), "no-cache", &PAGE)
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

async fn file(Path((release, name)): Path<(String, String)>) -> Response {
    let Some((_, content)) = FILES.iter().find(|file| file.0 == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    // While relays are being upgraded one by one, the page may have come from another release.
    let caching = if release == *RELEASE { "max-age=31536000, immutable" } else { "no-store" };
    respond(kind, "", caching, content)
}

fn respond(kind: &str, other_relays: &str, caching: &str, content: &'static str) -> Response {
    let policy = format!("{POLICY}{other_relays}");
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, &policy),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, caching),
    ];
    (headers, content).into_response()
}
