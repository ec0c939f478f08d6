//! A synthetic web: a tree of pages over many loopback hosts, with set latency, fan-out, page size and faults.

use std::collections::HashSet;
use std::fmt::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};
use tokio::runtime::Runtime;

#[derive(Clone, Copy)]
pub struct Shape {
    pub hosts: u64,
    pub pages: u64,
    /// The links on each page to pages that nothing else links to.
    pub fan_out: u64,
    /// The rows of its listing, at about 250 bytes each.
    pub rows: u64,
    /// Whether each row links to a small page of its own, rather than to some page of the tree.
    pub has_details: bool,
    pub latency: Duration,
    /// One page in this many answers 500 the first time; 0 for none.
    pub fault_every: u64,
    /// The rules in robots.txt, at about 40 bytes each. None of them matches a page.
    pub robots_rules: u64,
}

impl Default for Shape {
    fn default() -> Self {
        Self {
            hosts: 1,
            pages: 1000,
            fan_out: 10,
            rows: 0,
            has_details: false,
            latency: Duration::ZERO,
            fault_every: 0,
            robots_rules: 0,
        }
    }
}

/// One request, as the server saw it.
#[derive(Clone, Copy)]
pub struct Visit {
    pub host: u64,
    pub at: Instant,
    pub is_page: bool,
}

struct Site {
    shape: Shape,
    port: u16,
    log: Mutex<Vec<Visit>>,
    has_failed: Mutex<HashSet<u64>>,
}

pub struct Web {
    site: Arc<Site>,
    _runtime: Runtime,
}

fn address(host: u64) -> Ipv4Addr {
    Ipv4Addr::new(127, 1, (host / 250) as u8, (host % 250 + 1) as u8)
}

impl Web {
    pub fn start(shape: Shape) -> Self {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let site = Arc::new(Site {
            shape,
            port: dragline_tests::free_port(),
            log: Mutex::default(),
            has_failed: Mutex::default(),
        });
        for host in 0..shape.hosts {
            let (site, _context) = (site.clone(), runtime.enter());
            let socket = TcpSocket::new_v4().unwrap();
            socket
                .set_reuseaddr(true)
                .and_then(|()| socket.bind(SocketAddr::from((address(host), site.port))))
                .unwrap();
            let listener = socket.listen(1024).unwrap();
            runtime.spawn(async move {
                while let Ok((socket, _)) = listener.accept().await {
                    tokio::spawn(converse(socket, host, site.clone()));
                }
            });
        }
        Self { site, _runtime: runtime }
    }

    pub fn url(&self, page: u64) -> String {
        self.site.url(page)
    }

    /// A list of the first so many pages.
    pub fn list(&self, pages: u64) -> String {
        (0..pages).map(|page| self.url(page) + "\n").collect()
    }

    /// The requests since the last call, in order.
    pub fn take_log(&self) -> Vec<Visit> {
        std::mem::take(&mut self.site.log.lock().unwrap())
    }

    pub fn take_page_count(&self) -> f64 {
        self.take_log().iter().filter(|visit| visit.is_page).count() as f64
    }
}

async fn converse(mut socket: TcpStream, host: u64, site: Arc<Site>) -> std::io::Result<()> {
    socket.set_nodelay(true)?;
    let mut request = Vec::with_capacity(1024);
    while socket.read_buf(&mut request).await? > 0 {
        if !request.ends_with(b"\r\n\r\n") {
            continue;
        }
        let text = String::from_utf8_lossy(&request);
        let target = text.split(' ').nth(1).unwrap_or_default();
        let page =
            target.strip_prefix("/catalogue/page-").and_then(|rest| rest.strip_suffix(".html")?.parse().ok());
        site.log.lock().unwrap().push(Visit { host, at: Instant::now(), is_page: page.is_some() });
        let (status, kind, body) = site.answer(target, page, text.contains("\"unchanged\""));
        if !site.shape.latency.is_zero() {
            tokio::time::sleep(site.shape.latency).await;
        }
        let head = format!(
            "HTTP/1.1 {status} Status\r\nContent-Type: {kind}\r\nETag: \"unchanged\"\r\nContent-Length: {}\r\n\r\n",
            body.len()
        );
        socket.write_all((head + &body).as_bytes()).await?;
        request.clear();
    }
    Ok(())
}

impl Site {
    fn url(&self, page: u64) -> String {
        format!("http://{}:{}/catalogue/page-{page}.html", address(page % self.shape.hosts), self.port)
    }

    fn answer(&self, target: &str, page: Option<u64>, is_conditional: bool) -> (u16, &'static str, String) {
        let Shape { pages, fault_every, robots_rules, .. } = self.shape;
        match (target, page) {
            (_, Some(_)) if is_conditional => (304, "text/html", String::new()),
            (_, Some(n))
                if n.checked_rem(fault_every) == Some(1) && self.has_failed.lock().unwrap().insert(n) =>
            {
                (500, "text/plain", String::new())
            }
            (_, Some(n)) => (200, "text/html; charset=utf-8", self.page(n)),
            ("/robots.txt", _) => {
                let rule = |n| {
                    format!(
                        "Disallow: /{}/private-section-{n:06}/\n",
                        if n % 10 == 0 { "*" } else { "catalogue" }
                    )
                };
                (
                    200,
                    "text/plain",
                    format!("User-agent: *\n{}", (0..robots_rules).map(rule).collect::<String>()),
                )
            }
            ("/sitemap.xml", _) => {
                let entry =
                    |n| format!("<url><loc>{}</loc><lastmod>2020-01-01</lastmod></url>\n", self.url(n));
                (
                    200,
                    "application/xml",
                    format!("<urlset>{}</urlset>", (0..pages).map(entry).collect::<String>()),
                )
            }
            _ => (404, "text/plain", String::new()),
        }
    }

    fn page(&self, n: u64) -> String {
        let Shape { pages, fan_out, has_details, .. } = self.shape;
        let rows = if n < pages { self.shape.rows } else { self.shape.rows.min(4) };
        let mut html = format!(
            "<!DOCTYPE html><html><head><title>Page {n}</title></head><body><main><h1>Page {n}</h1><ul>"
        );
        for row in n * rows..(n + 1) * rows {
            let text = "A fine thing of its kind, described at the length that shops allow themselves.";
            let (price, link) =
                (row % 997, self.url(if has_details { pages + row } else { row * 7919 % pages }));
            write!(html, "<li class=\"item\"><a class=\"name\" href=\"{link}\">Item {row}</a> <b class=\"price\">${price}.50</b><p>{text}</p></li>").unwrap();
        }
        html += "</ul></main><nav>";
        for child in (n * fan_out + 1..=n * fan_out + fan_out).take_while(|&child| child < pages) {
            write!(html, "<a class=\"more\" href=\"{}\">more</a>", self.url(child)).unwrap();
        }
        html + "</nav></body></html>"
    }
}
