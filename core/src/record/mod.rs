//! The one record that each URL ends in.

pub mod table;

use serde::{Deserialize, Serialize};

use crate::address::WebUrl;
use crate::config::named;
use crate::extract::Fields;
use crate::page::Anchor;

named! {
    /// How a URL ended.
    Outcome {
        /// It was fetched whole.
        Ok = "ok",
        /// A rule left it out.
        Skipped = "skipped",
        /// It was wanted and could not be had.
        Failed = "failed",
    }
}

named! {
    /// Why a URL was skipped or failed. Stored state names these by position, so new ones go last.
    Reason {
        /// robots.txt disallows it.
        Robots = "robots",
        /// robots.txt could not be read, which closes the origin.
        RobotsUnreachable = "robots_unreachable",
        /// The host asked for a longer wait than `max_wait`.
        HostParked = "host_parked",
        /// Its type is not one of those accepted.
        ContentType = "content_type",
        /// The page has a record under another URL.
        Duplicate = "duplicate",
        /// Its redirect left the crawl.
        OutOfScope = "out_of_scope",
        /// It is a private address, and its host is no seed's.
        PrivateAddress = "private_address",
        /// A handler refused it.
        Refused = "refused",
        /// The server answered with an error status.
        HttpStatus = "http_status",
        /// The attempt took too long.
        Timeout = "timeout",
        /// The host name did not resolve.
        Dns = "dns",
        /// No connection could be made or kept.
        Connect = "connect",
        /// The TLS handshake or the certificate failed.
        Tls = "tls",
        /// The proxy failed or refused.
        Proxy = "proxy",
        /// The answer was not what it had to be: HTTP, JSON or a sitemap.
        Protocol = "protocol",
        /// The body stopped short.
        Truncated = "truncated",
        /// The body is past a limit of size or nesting.
        TooLarge = "too_large",
        /// The body could not be decompressed.
        ContentEncoding = "content_encoding",
        /// It redirected more than ten times.
        TooManyRedirects = "too_many_redirects",
        /// The crawl stopped while a request that must not be repeated was under way.
        Indeterminate = "indeterminate",
        /// A browser refused the request, and does not say whether CORS or the network was the cause.
        CorsOrNetwork = "cors_or_network",
        /// The login ended and could not be renewed.
        SessionLost = "session_lost",
        /// The crawl is offline, and the cache does not hold it.
        NotCached = "not_cached",
    }
}

impl Reason {
    /// Whether this is a reason to skip or to fail.
    pub fn outcome(self) -> Outcome {
        use Reason::*;
        match self {
            Robots | RobotsUnreachable | HostParked | ContentType | Duplicate | OutOfScope
            | PrivateAddress | Refused => Outcome::Skipped,
            _ => Outcome::Failed,
        }
    }

    /// Whether a page that was wanted is missing, rather than left out by a rule.
    pub fn is_loss(self) -> bool {
        self.outcome() == Outcome::Failed || matches!(self, Self::RobotsUnreachable | Self::HostParked)
    }
}

named! {
    /// How a page compares with its copy in the cache.
    Freshness {
        /// The cache had no copy.
        New = "new",
        /// Its body differs.
        Changed = "changed",
        /// Its body is the same.
        Unchanged = "unchanged",
    }
}

/// A reason, with one sentence for a person.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    /// The kind of fault.
    pub reason: Reason,
    /// What happened.
    pub message: String,
    /// Whether another try is known to end the same way.
    pub is_lasting: bool,
}

impl Fault {
    /// A fault of this kind.
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into(), is_lasting: false }
    }

    /// Marks the fault as not worth a retry, whatever its kind.
    pub fn lasting(self) -> Self {
        Self { is_lasting: true, ..self }
    }

    /// The fault of a host that is, or resolves to, a private address.
    pub fn private_address(host: &str) -> Self {
        Self::new(Reason::PrivateAddress, format!("{host} is a private address; --allow-private admits it"))
    }
}

/// One redirect.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hop {
    /// The redirect's status. A browser does not tell it.
    pub status: Option<u16>,
    /// Where it led.
    pub url: WebUrl,
}

/// What became of one URL. This is a line of the JSON Lines output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The URL as requested.
    pub url: WebUrl,
    /// The URL after redirects.
    pub final_url: WebUrl,
    /// How it ended.
    pub outcome: Outcome,
    /// Why, unless it is `ok`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// The reason as a sentence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The status of the last response.
    pub status: Option<u16>,
    /// Its type, without parameters.
    pub content_type: Option<String>,
    /// The WHATWG name of its charset.
    pub encoding: Option<std::borrow::Cow<'static, str>>,
    /// The size of its body after decompression, if that was read.
    pub bytes: Option<u64>,
    /// The page's title.
    pub title: Option<String>,
    /// Links from a seed.
    #[serde(default)]
    pub depth: u32,
    /// The page that it was found on, by that page's final URL.
    pub parent: Option<WebUrl>,
    /// The redirects that it took.
    #[serde(default)]
    pub redirects: Vec<Hop>,
    /// Tries made; 0 if it was never requested.
    #[serde(default)]
    pub attempts: u32,
    /// The time of the last try.
    #[serde(default)]
    pub elapsed_ms: u64,
    /// What the job asked for beyond the above.
    #[serde(flatten)]
    pub extras: Extras,
}

/// The parts of a [`Record`] that are there only where they were asked for.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extras {
    /// The request's method, unless it is GET.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// The values of `field`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<Fields>,
    /// The rows of `each`, where no `items` file takes them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<Vec<Fields>>,
    /// The request's `meta`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meta: Option<Fields>,
    /// The request's labels.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// The body's path below the `save` folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The page as Markdown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markdown: Option<String>,
    /// The Markdown file's path below `markdown_dir`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markdown_file: Option<String>,
    /// How the page compares with the cache's copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Freshness>,
    /// The page's links, with their fragments and text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub links: Option<Vec<Anchor>>,
    /// The page's images, scripts, styles and media.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assets: Option<Vec<String>>,
    /// The names that a fragment can point at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ids: Option<Vec<String>>,
    /// Whether the URL was only tested, for a link check, and its body left unread.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub checked: bool,
    /// Whether the body stopped short, and the request accepted that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}
