//! The web app and the demo site, on loopback. The app hands its jobs to this process.

mod files;
mod guard;
mod jobs;

use std::convert::Infallible;
use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS};
use http::{HeaderName, HeaderValue, Method, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use crate::{Demo, Error};
use guard::Guard;
use jobs::Jobs;

type Request = http::Request<Incoming>;
type Response = http::Response<UnsyncBoxBody<Bytes, Infallible>>;

/// How long to wait when the process has run out of sockets.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

struct Server {
    guard: Guard,
    jobs: Jobs,
    /// It has a port of its own, so that its pages cannot see the token.
    demo: Demo,
}

/// Serves until the process ends. The app's URL, with its token, goes to standard output.
pub async fn run(port: u16, open: bool) -> Result<(), Error> {
    let failed = |cause: io::Error| Error::Stopped(format!("cannot serve on port {port}: {cause}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
    let guard = Guard::new(listener.local_addr().map_err(failed)?.port())?;
    let server = Arc::new(Server { guard, jobs: Jobs::default(), demo: Demo::start().await? });

    let url = server.guard.url();
    writeln!(io::stdout(), "{url}").map_err(failed)?;
    let mut notes = format!("The demo site is at {}\n", server.demo.url("/"));
    if !files::has_app() {
        notes += files::HOW_TO_GET_THE_APP;
    } else if open && let Err(cause) = open::that_detached(&url) {
        notes += &format!("No browser could be opened ({cause}), so open the address yourself.\n");
    }
    io::stderr().write_all(notes.as_bytes()).ok();

    loop {
        let Ok((socket, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        socket.set_nodelay(true).ok();
        let server = server.clone();
        let service = service_fn(move |request| {
            let server = server.clone();
            async move { Ok::<_, Infallible>(hardened(server.answer(request).await)) }
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

impl Server {
    async fn answer(&self, request: Request) -> Response {
        if let Err(why) = self.guard.check_source(request.headers()) {
            return text(StatusCode::FORBIDDEN, why);
        }
        let path = request.uri().path().to_owned();
        let Some(call) = path.strip_prefix("/native/") else {
            return match *request.method() {
                Method::GET | Method::HEAD => files::answer(&path),
                _ => text(StatusCode::METHOD_NOT_ALLOWED, "files can only be read"),
            };
        };
        if let Err(why) = self.guard.check_token(request.headers()) {
            return text(StatusCode::FORBIDDEN, why);
        }
        match call.split('/').collect::<Vec<_>>()[..] {
            _ if request.method() != Method::POST => text(StatusCode::METHOD_NOT_ALLOWED, "use POST"),
            ["hello"] => with_header(text(StatusCode::OK, ""), "dragline-demo-site", &self.demo.url("/")),
            ["jobs"] => self.jobs.start(request.into_body()).await,
            ["jobs", id, "pause"] => self.jobs.command(id, crate::Control::pause),
            ["jobs", id, "resume"] => self.jobs.command(id, crate::Control::resume),
            _ => text(StatusCode::NOT_FOUND, "there is no such call"),
        }
    }
}

fn whole(status: StatusCode, content_type: &'static str, body: Bytes) -> Response {
    let mut response = Response::new(Full::new(body).boxed_unsync());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

fn text(status: StatusCode, message: impl Into<String>) -> Response {
    whole(status, "text/plain; charset=utf-8", message.into().into())
}

fn with_header(mut response: Response, name: &'static str, value: &str) -> Response {
    response
        .headers_mut()
        .extend(value.parse::<HeaderValue>().map(|value| (HeaderName::from_static(name), value)));
    response
}

/// No other page may frame the app, and no cache may mix the files of two builds.
fn hardened(mut response: Response) -> Response {
    let headers =
        [(X_FRAME_OPTIONS, "DENY"), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
