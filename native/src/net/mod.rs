//! Sending one request over the network. Redirects, retries and cookies are the crawler's business, not reqwest's.

mod body;
mod coding;
mod dns;
mod fault;
mod proxy;
mod tls;

use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use dragline_core::request::parse_proxy;
use dragline_core::{Config, Fault, Fetch, Head, Reason};
use hashbrown::HashMap;
use http::HeaderValue;
use http::header::ACCEPT_ENCODING;

pub(crate) use body::{Body, Tape};

use crate::Error;

/// An unused connection is closed after about this long.
pub(crate) const IDLE_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_CLIENTS: usize = 1024;
const LONG_BODY: u64 = 64 << 10;
const MAX_HEADERS: usize = 400;

/// What all threads share.
struct Shared {
    tls: rustls::ClientConfig,
    dns: Arc<dns::Cache>,
    proxies: proxy::EnvironmentProxies,
    per_host: usize,
}

/// What reqwest can set only for a whole client.
#[derive(PartialEq, Eq, Hash)]
struct Route {
    proxy: Option<Arc<str>>,
    bind: Option<IpAddr>,
    may_be_private: bool,
    keeps_alive: bool,
}

/// One thread's connections.
pub(crate) struct Network {
    shared: Arc<Shared>,
    clients: Mutex<HashMap<Route, reqwest::Client>>,
}

impl Network {
    pub fn new(config: &Config) -> Result<Self, Error> {
        let shared = Shared {
            tls: tls::client_config(config.ca_cert.as_deref(), config.insecure)?,
            dns: Arc::default(),
            proxies: if config.proxy.is_empty() {
                proxy::EnvironmentProxies::read()?
            } else {
                Default::default()
            },
            per_host: config.per_host as usize,
        };
        if let Some(address) = config.bind {
            std::net::UdpSocket::bind((address, 0))
                .map_err(|cause| Error::Usage(format!("--bind: {address}: {cause}")))?;
        }
        Ok(Self { shared: shared.into(), clients: Mutex::default() })
    }

    /// The same settings and DNS cache, with connections of its own.
    pub fn for_another_thread(&self) -> Self {
        Self { shared: self.shared.clone(), clients: Mutex::default() }
    }

    /// Sends the request, taking its headers, and waits for the response's head.
    pub async fn send(&self, fetch: &mut Fetch, keeps_alive: bool) -> Result<(Head, Body), Fault> {
        let proxy = fetch.proxy.clone().or_else(|| self.shared.proxies.for_url(fetch.url()));
        let is_proxied = proxy.is_some();
        let client = self.client(Route {
            proxy,
            bind: fetch.bind,
            may_be_private: fetch.may_be_private(),
            keeps_alive,
        })?;
        let mut request = reqwest::Request::new(fetch.method.clone(), fetch.url().to_url());
        complete_headers(fetch);
        if !fetch.body.is_empty() {
            *request.body_mut() = Some(fetch.body.clone().into());
        }
        *request.headers_mut() = std::mem::take(&mut fetch.headers);
        let mut response =
            client.execute(request).await.map_err(|error| fault::classify(error, fetch.url(), is_proxied))?;
        let status = response.status().as_u16();
        if status == 407 && is_proxied {
            return Err(
                Fault::new(Reason::Proxy, "the proxy wants a login, or refused the one given").lasting()
            );
        }
        let mut headers = std::mem::take(response.headers_mut());
        if response.content_length().is_none_or(|length| length > LONG_BODY) {
            // They are slices of the connection's read buffer, which could otherwise not be used again for the body.
            for value in headers.values_mut() {
                *value = HeaderValue::from_bytes(value.as_bytes()).unwrap_or_else(|_| value.clone());
            }
        }
        let body = Body::new(response, &headers);
        Ok((Head { status, headers, redirected_to: None }, body))
    }

    fn client(&self, route: Route) -> Result<reqwest::Client, Fault> {
        let mut clients = self.clients.lock().expect("nothing panics under this lock");
        if let Some(client) = clients.get(&route) {
            return Ok(client.clone());
        }
        let client = self.build(&route).map_err(|cause| Fault::new(Reason::Proxy, cause).lasting())?;
        if clients.len() >= MAX_CLIENTS {
            clients.clear();
        }
        clients.insert(route, client.clone());
        Ok(client)
    }

    fn build(&self, route: &Route) -> Result<reqwest::Client, String> {
        let proxy = route.proxy.as_deref().map(parse_proxy).transpose()?;
        let resolver = dns::Resolver {
            cache: self.shared.dns.clone(),
            may_be_private: route.may_be_private,
            proxy_host: proxy.as_ref().and_then(|url| url.host_str()).map(String::from),
        };
        let builder = reqwest::Client::builder()
            .tls_backend_preconfigured(self.shared.tls.clone())
            .dns_resolver(resolver)
            .local_address(route.bind)
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .no_decompression()
            .no_proxy()
            .pool_idle_timeout(IDLE_TIMEOUT)
            .pool_max_idle_per_host(if route.keeps_alive { self.shared.per_host } else { 0 })
            // Every request has a time limit of its own, so these would only cost system calls.
            .tcp_keepalive(None)
            .tcp_keepalive_interval(None)
            .tcp_keepalive_retries(None)
            // Slips that browsers forgive.
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .http1_max_headers(MAX_HEADERS)
            .http1_title_case_headers()
            .http2_max_header_list_size(256 << 10);
        let built = match proxy {
            Some(url) => reqwest::Proxy::all(url).and_then(|proxy| builder.proxy(proxy).build()),
            None => builder.build(),
        };
        built.map_err(|error| format!("the proxy cannot be used: {}", fault::innermost(&error.without_url())))
    }
}

/// Adds the headers that are the driver's business.
pub(crate) fn complete_headers(fetch: &mut Fetch) {
    fetch.headers.entry(ACCEPT_ENCODING).or_insert(HeaderValue::from_static(coding::ACCEPTED));
    if !fetch.body.is_empty() || matches!(fetch.method.as_str(), "POST" | "PUT" | "PATCH") {
        fetch.headers.insert(http::header::CONTENT_LENGTH, fetch.body.len().into());
    }
}
