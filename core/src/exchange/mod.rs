//! One request and its answer, as the crawler and a driver pass them to each other.
//!
//! A driver sends a [`Fetch`], gives the response's head to [`Fetch::intake`], feeds the [`Intake`] for as long as it
//! wants more, and hands the [`Reply`] to the crawler. All of that is pure, so it may run on any thread.

mod findings;
mod intake;

use std::borrow::Cow;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use encoding_rs::Encoding;
use http::{HeaderMap, Method};

pub(crate) use findings::{Content, Findings, Reader, is_filled};
pub use intake::Intake;

use crate::address::{UrlError, WebUrl};
use crate::config::show_duration;
use crate::page::{self, MediaType};
use crate::plan::Plan;
use crate::record::{Fault, Freshness, Reason};
use crate::request::Settings;
use crate::task::{Purpose, Role, TaskId, or_default};

/// A request to send, once. The driver follows no redirect and makes no retry of its own.
pub struct Fetch {
    /// The method.
    pub method: Method,
    /// The headers. Values that may be secrets are marked sensitive.
    pub headers: HeaderMap,
    /// The body.
    pub body: Bytes,
    /// The time limit, body included.
    pub timeout: Duration,
    /// The proxy's URL. Without one, the environment decides.
    pub proxy: Option<Arc<str>>,
    /// The local address to connect from.
    pub bind: Option<IpAddr>,
    pub(crate) task: TaskId,
    pub(crate) url: WebUrl,
    pub(crate) role: Role,
    pub(crate) may_be_private: bool,
    pub(crate) commit_first: bool,
    pub(crate) settings: Option<Arc<Settings>>,
    pub(crate) plan: Arc<Plan>,
}

impl Fetch {
    /// The task that the reply goes to.
    pub fn task(&self) -> TaskId {
        self.task
    }

    /// The URL. It has passed scope and robots.txt, and so cannot be changed.
    pub fn url(&self) -> &WebUrl {
        &self.url
    }

    /// What the request is for.
    pub fn purpose(&self) -> Purpose {
        self.role.purpose()
    }

    /// The settings of the task's request.
    pub fn settings(&self) -> &Settings {
        or_default(&self.settings)
    }

    /// Whether the host's name may resolve to a private address.
    pub fn may_be_private(&self) -> bool {
        self.may_be_private
    }

    /// Whether all commits so far must be stored before it is sent, because a resume must not send it again.
    pub fn commit_first(&self) -> bool {
        self.commit_first
    }

    /// Begins to take in the response.
    pub fn intake(&self, head: Head) -> Intake<'_> {
        Intake::new(self, head)
    }

    /// The fault of running into [`timeout`](Self::timeout).
    pub fn timed_out(&self) -> Fault {
        Fault::new(
            Reason::Timeout,
            format!("there was no whole answer within {}", show_duration(self.timeout)),
        )
    }
}

/// The start of a response.
#[derive(Debug, Clone, Default)]
pub struct Head {
    /// The status.
    pub status: u16,
    /// The headers.
    pub headers: HeaderMap,
    /// The final URL, where the driver is a browser and has followed redirects by itself.
    pub redirected_to: Option<WebUrl>,
}

/// A response, with as much of its body as was read.
#[derive(Debug, Clone)]
pub struct Response {
    /// The URL that answered.
    pub url: WebUrl,
    /// The status.
    pub status: u16,
    /// The headers.
    pub headers: HeaderMap,
    /// The body, decompressed. That of an error is cut at 1 MiB.
    pub body: Bytes,
    /// The type, declared or sniffed.
    pub media: Option<MediaType>,
    /// The charset, if the body is text.
    pub encoding: Option<&'static Encoding>,
}

impl Response {
    /// The body as text, decoded as a browser would.
    pub fn text(&self) -> Cow<'_, str> {
        page::decode(&self.body, self.encoding.unwrap_or(encoding_rs::UTF_8))
    }

    /// A header's first value, if it is ASCII.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Where a redirect points. Bytes beyond ASCII are sent back as they came, as browsers do.
    pub(crate) fn location(&self) -> Option<Result<WebUrl, UrlError>> {
        let bytes = self.headers.get(http::header::LOCATION)?.as_bytes();
        let text = percent_encoding::percent_encode(bytes, percent_encoding::CONTROLS).to_string();
        Some(self.url.join(&text))
    }
}

/// How a [`Fetch`] went.
pub struct Reply {
    pub(crate) response: Option<Box<Response>>,
    pub(crate) fault: Option<Fault>,
    pub(crate) extent: Extent,
    pub(crate) content: Content,
    pub(crate) was_redirected: bool,
    /// How the body compares with the cache's copy, where the driver has a cache.
    pub freshness: Option<Freshness>,
}

/// How much of a body was read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// None of it, or only enough to tell its type.
    Unread,
    /// Its beginning.
    Part,
    /// All of it.
    Whole,
}

impl Reply {
    /// The response, if its head arrived.
    pub fn response(&self) -> Option<&Response> {
        self.response.as_deref()
    }

    /// What went wrong, or why the body was dropped.
    pub fn fault(&self) -> Option<&Fault> {
        self.fault.as_ref()
    }

    /// How much of the body was read.
    pub fn extent(&self) -> Extent {
        self.extent
    }
}

/// A fetch that failed before the response's head.
impl From<Fault> for Reply {
    fn from(fault: Fault) -> Self {
        let (extent, content) = (Extent::Unread, Content::Nothing);
        Self { response: None, fault: Some(fault), extent, content, was_redirected: false, freshness: None }
    }
}
