//! A made-up web, as a function from requests to answers.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method};

use crate::address::WebUrl;
use crate::record::Reason;
use crate::time::Time;

/// One or many hosts that answer requests.
pub trait Site {
    /// Answers a request.
    fn answer(&mut self, visit: &Visit) -> Answer;
}

impl<F: FnMut(&Visit) -> Answer> Site for F {
    fn answer(&mut self, visit: &Visit) -> Answer {
        self(visit)
    }
}

/// A request, as a server sees it.
#[derive(Debug, Clone)]
pub struct Visit {
    /// The URL.
    pub url: WebUrl,
    /// The method.
    pub method: Method,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: Bytes,
    /// The proxy that it came through.
    pub proxy: Option<Arc<str>>,
    /// When it arrived.
    pub at: Time,
}

/// A bare GET request at time zero.
impl From<WebUrl> for Visit {
    fn from(url: WebUrl) -> Self {
        Self {
            url,
            method: Method::GET,
            headers: HeaderMap::new(),
            body: Bytes::new(),
            proxy: None,
            at: Time::ZERO,
        }
    }
}

impl Visit {
    /// A header's first value, or the empty text.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }
}

/// What a made-up server does with a request.
#[derive(Debug, Clone)]
pub struct Answer {
    /// The status.
    pub status: u16,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: Bytes,
    /// How long it takes.
    pub latency: Duration,
    /// A fault instead of the response or, for [`Reason::Truncated`], after its body.
    pub fault: Option<Reason>,
}

impl Answer {
    /// This status with no body, after 20 ms.
    pub fn status(status: u16) -> Self {
        Self {
            status,
            headers: HeaderMap::new(),
            body: Bytes::new(),
            latency: Duration::from_millis(20),
            fault: None,
        }
    }

    /// A body of this type.
    pub fn body(content_type: &str, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..Self::status(200) }.header("content-type", content_type)
    }

    /// An HTML page in UTF-8.
    pub fn html(html: impl Into<Bytes>) -> Self {
        Self::body("text/html; charset=utf-8", html)
    }

    /// Plain text, such as a robots.txt.
    pub fn text(text: impl Into<Bytes>) -> Self {
        Self::body("text/plain; charset=utf-8", text)
    }

    /// A page with this title and these links.
    pub fn page(title: &str, links: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let anchor = |href: &str| format!("<a href=\"{}\">link</a>\n", htmlize::escape_attribute(href));
        let anchors: String = links.into_iter().map(|href| anchor(href.as_ref())).collect();
        Self::html(format!("<!DOCTYPE html><title>{}</title>\n{anchors}", htmlize::escape_text(title)))
    }

    /// A redirect.
    pub fn redirect(status: u16, location: &str) -> Self {
        Self::status(status).header("location", location)
    }

    /// A network fault.
    pub fn fault(reason: Reason) -> Self {
        Self { fault: Some(reason), ..Self::status(200) }
    }

    /// Adds a header, if its value can be one. `name` is in lower case.
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        if let Ok(value) = HeaderValue::from_bytes(value.as_bytes()) {
            self.headers.append(HeaderName::from_static(name), value);
        }
        self
    }

    /// Sets the latency.
    pub fn after(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }
}
