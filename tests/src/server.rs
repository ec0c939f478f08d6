//! An HTTP/1.1 server that sends exactly the bytes that a test gives it, and logs each request.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// One request.
#[derive(Debug, Clone)]
pub struct Hit {
    /// The method.
    pub method: String,
    /// The request target, as sent.
    pub target: String,
    /// The headers, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Vec<u8>,
    /// The client's address.
    pub peer: SocketAddr,
    /// When it arrived.
    pub at: Instant,
    /// How many requests for the same target came before it.
    pub earlier: usize,
}

impl Hit {
    /// A header's value, or the empty text.
    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(other, _)| other == name).map_or("", |(_, value)| value)
    }
}

/// What to send back.
#[derive(Debug, Clone)]
pub struct Reply {
    head: String,
    body: Vec<u8>,
    wait: Duration,
    is_raw: bool,
}

impl Reply {
    /// This status with no body.
    pub fn status(status: u16) -> Self {
        Self {
            head: format!("HTTP/1.1 {status} Status\r\n"),
            body: Vec::new(),
            wait: Duration::ZERO,
            is_raw: false,
        }
    }

    /// A body of this type.
    pub fn body(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self::status(200).header("Content-Type", content_type).with_body(body)
    }

    /// An HTML page.
    pub fn html(html: impl Into<Vec<u8>>) -> Self {
        Self::body("text/html; charset=utf-8", html)
    }

    /// A page with this title and these links.
    pub fn page(title: &str, links: &[impl AsRef<str>]) -> Self {
        let anchors: String =
            links.iter().map(|link| format!("<a href=\"{}\">link</a>", link.as_ref())).collect();
        Self::html(format!("<!DOCTYPE html><title>{title}</title>{anchors}"))
    }

    /// A page with this title and no links.
    pub fn leaf(title: &str) -> Self {
        Self::page(title, &[""; 0])
    }

    /// A redirect.
    pub fn redirect(status: u16, location: &str) -> Self {
        Self::status(status).header("Location", location)
    }

    /// These very bytes, and then the end of the connection.
    pub fn raw(bytes: impl Into<Vec<u8>>) -> Self {
        Self { is_raw: true, ..Self::status(200).with_body(bytes) }
    }

    /// Adds a header.
    pub fn header(self, name: &str, value: &str) -> Self {
        Self { head: format!("{}{name}: {value}\r\n", self.head), ..self }
    }

    /// Replaces the body.
    pub fn with_body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// Waits before sending.
    pub fn after(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }
}

struct Shared {
    route: Box<dyn Fn(&Hit) -> Reply + Send + Sync>,
    hits: Mutex<Vec<Hit>>,
    counts: Mutex<HashMap<String, usize>>,
    is_closed: AtomicBool,
}

/// A server on a free loopback port. It stops listening when dropped.
pub struct Server {
    /// Where it listens.
    pub address: SocketAddr,
    shared: Arc<Shared>,
}

impl Server {
    /// Serves on 127.0.0.1.
    pub fn start(route: impl Fn(&Hit) -> Reply + Send + Sync + 'static) -> Self {
        Self::on_host(1, route)
    }

    /// Serves on 127.0.0.`host`, which is another host to the crawler.
    pub fn on_host(host: u8, route: impl Fn(&Hit) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind(SocketAddr::from(([127, 0, 0, host], 0))).unwrap();
        let shared = Arc::new(Shared {
            route: Box::new(route),
            hits: Mutex::default(),
            counts: Mutex::default(),
            is_closed: false.into(),
        });
        let server = Self { address: listener.local_addr().unwrap(), shared: shared.clone() };
        std::thread::spawn(move || {
            for socket in
                listener.incoming().flatten().take_while(|_| !shared.is_closed.load(Ordering::SeqCst))
            {
                let shared = shared.clone();
                std::thread::spawn(move || converse(&socket, &shared));
            }
        });
        server
    }

    /// The URL of a path and query here.
    pub fn url(&self, target: &str) -> String {
        format!("http://{}{target}", self.address)
    }

    /// Every request so far.
    pub fn hits(&self) -> Vec<Hit> {
        self.shared.hits.lock().unwrap().clone()
    }

    /// The requests for one target.
    pub fn hits_of(&self, target: &str) -> Vec<Hit> {
        self.hits().into_iter().filter(|hit| hit.target == target).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.is_closed.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

fn converse(mut socket: &TcpStream, shared: &Shared) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut reader = BufReader::new(socket);
    loop {
        let mut lines = reader
            .by_ref()
            .split(b'\n')
            .map_while(Result::ok)
            .map(|line| String::from_utf8_lossy(&line).trim().to_owned());
        let first = lines.next().unwrap_or_default();
        let [method, target, _] = first.split(' ').collect::<Vec<_>>()[..] else { return Ok(()) };
        let headers = lines.map_while(|line| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        });
        let (headers, peer) = (headers.collect(), socket.peer_addr()?);
        let mut hit = Hit {
            method: method.into(),
            target: target.into(),
            headers,
            body: vec![],
            peer,
            at: Instant::now(),
            earlier: 0,
        };
        hit.body = vec![0; hit.header("content-length").parse().unwrap_or(0)];
        reader.read_exact(&mut hit.body)?;
        hit.earlier = *shared
            .counts
            .lock()
            .unwrap()
            .entry(hit.target.clone())
            .and_modify(|count| *count += 1)
            .or_insert(0);
        shared.hits.lock().unwrap().push(hit.clone());
        let reply = (shared.route)(&hit);
        std::thread::sleep(reply.wait);
        if reply.is_raw {
            return socket.write_all(&reply.body);
        }
        let head = format!("{}Content-Length: {}\r\n\r\n", reply.head, reply.body.len());
        socket
            .write_all(&[head.as_bytes(), if hit.method == "HEAD" { &[] } else { &reply.body }].concat())?;
    }
}
