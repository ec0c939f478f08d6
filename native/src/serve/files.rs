//! The app's files, as `build.rs` embedded them.

use bytes::Bytes;
use http::StatusCode;

use super::{Response, text, whole};

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/app.rs"));

pub const HOW_TO_GET_THE_APP: &str =
    "This dragline was built without the web app. To get it, run scripts/app in a checkout of dragline.\n";

pub fn has_app() -> bool {
    find("/index.html").is_some()
}

pub fn answer(path: &str) -> Response {
    let path = if path.ends_with('/') { &format!("{path}index.html") } else { path };
    match find(path) {
        Some(body) => whole(StatusCode::OK, content_type(path), Bytes::from_static(body)),
        None if has_app() => text(StatusCode::NOT_FOUND, "there is no such file"),
        None => text(StatusCode::NOT_FOUND, HOW_TO_GET_THE_APP),
    }
}

fn find(path: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|(name, _)| *name == path).map(|(_, body)| *body)
}

fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("wasm") => "application/wasm",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    }
}
