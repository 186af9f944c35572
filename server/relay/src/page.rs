//! The browser viewer, served from the binary.

use std::sync::LazyLock;

use axum::Router;
use axum::extract::{Path, RawQuery};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use include_dir::{Dir, File, include_dir};
use sha2::{Digest, Sha256};
use url::{Url, form_urlencoded};

/// Nothing but the relay's own files, and no way to turn text into markup or code.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'; trusted-types 'none'; connect-src 'self'";

static VIEWER: Dir = include_dir!("$CARGO_MANIFEST_DIR/viewer");

/// Is in the files' paths, and differs whenever any of them does. So a browser may keep them for good.
static RELEASE: LazyLock<String> = LazyLock::new(|| {
    let mut digest = Sha256::new();
    for file in files_under(&VIEWER) {
        digest.update(file.contents());
    }
    digest.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
});

/// It names every module, which a browser would otherwise find one import after another.
static PAGE: LazyLock<String> = LazyLock::new(|| {
    let preloads: String = files_under(&VIEWER)
        .into_iter()
        .map(File::path)
        .filter(|path| path.extension().is_some_and(|extension| extension == "js"))
        .map(|path| format!(r#"<link rel="modulepreload" href="../viewer/{}">"#, path.display()))
        .collect();
    let page = VIEWER.get_file("index.html").and_then(File::contents_utf8).expect("the viewer has a page");
    let page = page.replace("</head>", &(preloads + "</head>"));
    page.replace("../viewer/", &format!("../viewer/{}/", *RELEASE))
});

fn files_under(directory: &'static Dir) -> Vec<&'static File<'static>> {
    directory.files().chain(directory.dirs().flat_map(files_under)).collect()
}

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    Router::new()
        .route("/", get("This is a medulla relay. Open a link from `medulla share` to watch a task.\n"))
        .route("/s/{address}", get(page))
        .route("/viewer/{release}/{*path}", get(file))
}

async fn page(RawQuery(query): RawQuery) -> Response {
    respond("text/html; charset=utf-8", &other_relays(query), "no-cache", PAGE.as_bytes())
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

async fn file(Path((release, path)): Path<(String, String)>) -> Response {
    let (Some(file), Some(kind)) = (VIEWER.get_file(&path), content_type(&path)) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    // While relays are being upgraded one by one, the page may have come from another release.
    let caching = if release == *RELEASE { "max-age=31536000, immutable" } else { "no-store" };
    respond(kind, "", caching, file.contents())
}

/// The type of what `path` names, if that is a kind of file that the page loads.
pub fn content_type(path: &str) -> Option<&'static str> {
    match path.rsplit_once('.')?.1 {
        "css" => Some("text/css; charset=utf-8"),
        "js" => Some("text/javascript; charset=utf-8"),
        "svg" => Some("image/svg+xml"),
        _ => None,
    }
}

fn respond(kind: &str, other_relays: &str, caching: &str, content: &'static [u8]) -> Response {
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
