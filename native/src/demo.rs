//! The demo site, live on loopback.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use dragline_core::demo::DemoSite;
use dragline_core::sim::{Site, Visit};
use dragline_core::{Time, WebUrl};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;

use crate::Error;

const MAX_REQUEST_BYTES: usize = 1 << 20;

/// A small site with redirects, errors, a shop, an API and a login, to try things on. It stops when dropped.
#[derive(Debug)]
pub struct Demo {
    address: SocketAddr,
    server: AbortHandle,
}

impl Demo {
    /// Serves the site on a free loopback port.
    pub async fn start() -> Result<Self, Error> {
        Self::start_on(0).await
    }

    /// Serves the site on this loopback port.
    pub async fn start_on(port: u16) -> Result<Self, Error> {
        let failed = |cause: io::Error| Error::Stopped(format!("cannot serve the demo site: {cause}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        Ok(Self { address, server: tokio::spawn(serve(listener, address)).abort_handle() })
    }

    /// The URL of a path on the site, such as `/shop`.
    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }
}

impl Drop for Demo {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn serve(listener: TcpListener, address: SocketAddr) {
    let (site, began) = (Arc::new(Mutex::new(DemoSite::default())), Instant::now());
    let mut connections = JoinSet::new();
    loop {
        let Ok((socket, _)) = listener.accept().await else { continue };
        let _ = socket.set_nodelay(true);
        let site = site.clone();
        let service =
            hyper::service::service_fn(move |request| answer(request, site.clone(), address, began));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
        while connections.try_join_next().is_some() {}
    }
}

/// An error drops the connection.
async fn answer(
    request: http::Request<Incoming>,
    site: Arc<Mutex<DemoSite>>,
    address: SocketAddr,
    began: Instant,
) -> Result<http::Response<Full<Bytes>>, Box<dyn std::error::Error + Send + Sync>> {
    let (head, body) = request.into_parts();
    let is_own_name = |host: &&str| *host == format!("localhost:{}", address.port());
    let host = head.headers.get("host").and_then(|host| host.to_str().ok()).filter(is_own_name);
    let target = head.uri.path_and_query().map_or("/", |target| target.as_str());
    let visit = Visit {
        url: WebUrl::parse(&format!("http://{}{target}", host.map_or(address.to_string(), String::from)))?,
        body: Limited::new(body, MAX_REQUEST_BYTES).collect().await?.to_bytes(),
        method: head.method,
        headers: head.headers,
        proxy: None,
        at: Time::ZERO + began.elapsed(),
    };
    let answer = site.lock().map_err(|_| "the site has failed")?.answer(&visit);
    tokio::time::sleep(answer.latency).await;
    if let Some(fault) = answer.fault {
        return Err(fault.as_str().into());
    }
    let mut response = http::Response::builder().status(answer.status).body(Full::new(answer.body))?;
    *response.headers_mut() = answer.headers;
    Ok(response)
}
