//! Each decision of the crawler, with its reason. Views, lessons and the log all read these.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::address::WebUrl;
use crate::config::show_duration;
use crate::record::{Outcome, Reason};
use crate::scope::PassedOver;
use crate::task::{Purpose, TaskId};
use crate::time::Time;

/// How much a crawler tells.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verbosity {
    /// Only what a user must hear of.
    #[default]
    Warnings,
    /// Each decision about a task or a host too.
    Decisions,
    /// And each link on each page.
    Links,
}

/// Something that happened, and when.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// When.
    pub at: Time,
    /// What.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What happened.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant's sentence covers its fields")]
pub enum EventKind {
    /// A URL was admitted.
    Queued { task: TaskId, url: WebUrl, parent: Option<WebUrl>, depth: u32, priority: i32 },
    /// A link leads to a URL that is known already.
    LinkKnown { url: WebUrl, parent: Option<WebUrl> },
    /// A link gets no record. Each URL is told of once.
    LinkPassedOver { url: WebUrl, parent: Option<WebUrl>, why: PassedOver },
    /// Every page nearer to a seed has ended, so those at this depth may start.
    LevelOpened { depth: u32 },
    /// A request was sent.
    Started { task: TaskId, url: WebUrl, purpose: Purpose, method: String, attempt: u32, flags: Vec<String> },
    /// A request ended, in a status, a fault or both. `bytes` is how much of the body was read.
    Answered {
        task: TaskId,
        url: WebUrl,
        status: Option<u16>,
        fault: Option<Reason>,
        bytes: u64,
        elapsed_ms: u64,
    },
    /// A task goes on at another URL.
    Redirected { task: TaskId, url: WebUrl, to: WebUrl, status: Option<u16> },
    /// A task will be tried again.
    RetryPlanned { task: TaskId, url: WebUrl, wait_ms: u64, cause: String },
    /// A host's `Retry-After` is being waited out.
    HostHeld { host: String, wait_ms: u64 },
    /// A host answered 429 or 503, so its requests are spaced further apart.
    HostSlowed { host: String, delay_ms: u64 },
    /// A slowed host is back at its usual pace.
    HostRecovered { host: String },
    /// A host asked for a longer wait than `max_wait`.
    HostParked { host: String, wait_ms: u64 },
    /// An origin's robots.txt was read, or found to be absent.
    RobotsRead { origin: String, status: Option<u16>, rules: usize, crawl_delay_ms: Option<u64> },
    /// An origin's robots.txt could not be had, which closes the origin.
    RobotsUnreachable { origin: String, cause: String },
    /// A browser could not read an origin's robots.txt. Its URLs wait for
    /// [`Crawler::handle_robots_decision`](crate::Crawler::handle_robots_decision).
    RobotsUnreadable { origin: String },
    /// A rule of robots.txt decided on a URL.
    RobotsRuled { url: WebUrl, allowed: bool, pattern: String, line: u32 },
    /// A response set or deleted a cookie.
    CookieStored { url: WebUrl, jar: Option<String>, name: String },
    /// A sitemap was read.
    SitemapRead { url: WebUrl, pages: usize, sitemaps: usize },
    /// An ID range came to its end after so many IDs.
    RangeEnded { range: String, ids: u64 },
    /// The login worked.
    LoggedIn { renewal: bool },
    /// A URL has its record.
    Finished { task: TaskId, url: WebUrl, outcome: Outcome, reason: Option<Reason> },
    /// Something that the user should know.
    Warning { message: String },
}

impl EventKind {
    /// Whether a user must hear of it.
    pub fn is_warning(&self) -> bool {
        matches!(self, Self::Warning { .. } | Self::HostParked { .. } | Self::RobotsUnreadable { .. })
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let span = |ms: &u64| show_duration(Duration::from_millis(*ms));
        match self {
            Self::Queued { url, depth, .. } => write!(f, "queued {url} at depth {depth}"),
            Self::LinkKnown { url, .. } => write!(f, "{url} is known already"),
            Self::LinkPassedOver { url, why, .. } => write!(f, "passed over {url}: {why}"),
            Self::LevelOpened { depth } => write!(f, "depth {depth} begins"),
            Self::Started { url, method, attempt, flags, .. } => {
                write!(f, "{method} {url}, try {attempt}")?;
                flags.iter().try_for_each(|flag| write!(f, " [{flag}]"))
            }
            Self::Answered { url, fault: Some(fault), elapsed_ms, .. } => {
                write!(f, "{url}: {fault} after {elapsed_ms} ms")
            }
            Self::Answered { url, status, bytes, elapsed_ms, .. } => {
                write!(
                    f,
                    "{url} answered {} with {bytes} bytes in {elapsed_ms} ms",
                    status.unwrap_or_default()
                )
            }
            Self::Redirected { url, to, .. } => write!(f, "{url} redirects to {to}"),
            Self::RetryPlanned { url, wait_ms, cause, .. } => {
                write!(f, "{url} is tried again in {}: {cause}", span(wait_ms))
            }
            Self::HostHeld { host, wait_ms } => write!(f, "{host} asks for a pause of {}", span(wait_ms)),
            Self::HostSlowed { host, delay_ms } => {
                write!(f, "{host} is slowed to a request every {}", span(delay_ms))
            }
            Self::HostRecovered { host } => write!(f, "{host} is back at its usual pace"),
            Self::HostParked { host, wait_ms } => {
                write!(
                    f,
                    "{host} is parked: it asks for a wait of {}, which is above --max-wait",
                    span(wait_ms)
                )
            }
            Self::RobotsRead { origin, rules, .. } => {
                write!(f, "robots.txt of {origin} has {rules} rules for us")
            }
            Self::RobotsUnreachable { origin, cause } => {
                write!(f, "robots.txt of {origin} is out of reach: {cause}")
            }
            Self::RobotsUnreadable { origin } => write!(f, "the browser cannot read robots.txt of {origin}"),
            Self::RobotsRuled { url, allowed, pattern, line } => {
                write!(
                    f,
                    "line {line} of robots.txt, `{pattern}`, {} {url}",
                    if *allowed { "allows" } else { "disallows" }
                )
            }
            Self::CookieStored { url, name, .. } => write!(f, "{url} sets the cookie {name}"),
            Self::SitemapRead { url, pages, sitemaps } => {
                write!(f, "{url} lists {pages} pages and {sitemaps} sitemaps")
            }
            Self::RangeEnded { range, ids } => write!(f, "{range} ends after {ids} IDs"),
            Self::LoggedIn { renewal } => f.write_str(if *renewal { "logged in again" } else { "logged in" }),
            Self::Finished { url, outcome, reason: Some(reason), .. } => {
                write!(f, "{url} is {outcome}: {reason}")
            }
            Self::Finished { url, outcome, .. } => write!(f, "{url} is {outcome}"),
            Self::Warning { message } => f.write_str(message),
        }
    }
}
