//! A page, or a failure, as the library's caller sees it.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use dragline_core::extract::{Document, Fields};
use dragline_core::page::{Outline, Wants, outline};
use dragline_core::record::Hop;
use dragline_core::{Commit, Reason, Record, Response, WebUrl};
use http::HeaderMap;

use crate::{Error, Selection};

static NO_HEADERS: LazyLock<HeaderMap> = LazyLock::new(HeaderMap::new);

/// What became of one URL, with its response.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Page {
    /// The record, as JSON Lines output has it.
    pub record: Record,
    /// The last response, if there was one. That of an error status keeps its headers and body.
    pub response: Option<Response>,
    /// The rows that this page completed, where the job makes rows.
    pub rows: Vec<Fields>,
}

impl Page {
    pub(crate) fn of(commit: &Commit) -> Option<Self> {
        Some(Self {
            record: commit.record.clone()?,
            response: commit.response.as_deref().cloned(),
            rows: commit.rows.iter().map(|row| row.values.clone()).collect(),
        })
    }

    /// The page if it is `ok`, and else its failure.
    pub fn ok(self) -> Result<Self, Failure> {
        match self.record.reason {
            None => Ok(self),
            Some(reason) => Err(Failure { reason, page: Box::new(self) }),
        }
    }

    /// The URL after redirects.
    #[expect(clippy::misnamed_getters, reason = "other HTTP libraries call the final URL so")]
    pub fn url(&self) -> &WebUrl {
        &self.record.final_url
    }

    /// The status, if there was a response.
    pub fn status(&self) -> Option<u16> {
        self.record.status
    }

    /// The title, if it is an HTML page that has one.
    pub fn title(&self) -> Option<&str> {
        self.record.title.as_deref()
    }

    /// The response's headers.
    pub fn headers(&self) -> &HeaderMap {
        self.response.as_ref().map_or(&NO_HEADERS, |response| &response.headers)
    }

    /// The body, decompressed.
    pub fn body(&self) -> &[u8] {
        self.response.as_ref().map_or(&[], |response| &response.body)
    }

    /// The body as text, decoded as a browser would.
    pub fn text(&self) -> Cow<'_, str> {
        self.response.as_ref().map(Response::text).unwrap_or_default()
    }

    /// The body as JSON of this type.
    pub fn json<T: serde::de::DeserializeOwned>(&self) -> Result<T, Error> {
        serde_json::from_str(&self.text()).map_err(|cause| Error::Extract(format!("{}: {cause}", self.url())))
    }

    /// The redirects that led here.
    pub fn redirects(&self) -> &[Hop] {
        &self.record.redirects
    }

    /// How long the last try took.
    pub fn latency(&self) -> Duration {
        Duration::from_millis(self.record.elapsed_ms)
    }

    /// A value of the request's `meta`.
    pub fn meta(&self, key: &str) -> Option<&serde_json::Value> {
        self.record.extras.meta.as_ref()?.get(key)
    }

    /// The links that a crawl would take from the page, each once.
    pub fn links(&self) -> Vec<WebUrl> {
        self.outline().links.distinct().into_iter().filter_map(|url| url.parse().ok()).collect()
    }

    /// Searches the page with selectors. It is parsed once for all that `search` asks.
    ///
    /// ```
    /// # fn example(page: dragline::Page) -> Result<(), dragline::Error> {
    /// let (name, tags) = page.select(|page| Ok((page.text("css:h1")?, page.texts("xpath://li")?)))?;
    /// # Ok(()) }
    /// ```
    pub fn select<T>(&self, search: impl FnOnce(&Selection<'_>) -> Result<T, Error>) -> Result<T, Error> {
        let (text, base) = (self.text(), self.outline().base.unwrap_or_else(|| self.url().clone()));
        search(&Selection(Document::new(&text, &base, self.encoding()).root()))
    }

    fn encoding(&self) -> &'static encoding_rs::Encoding {
        self.response.as_ref().and_then(|response| response.encoding).unwrap_or(encoding_rs::UTF_8)
    }

    fn outline(&self) -> Outline {
        outline(self.body(), self.encoding(), self.url(), Wants { links: true, ..Wants::default() })
    }
}

/// A URL that was skipped or failed.
#[derive(Clone)]
#[non_exhaustive]
pub struct Failure {
    /// The kind of failure.
    pub reason: Reason,
    /// Its record, and its response if there was one.
    pub page: Box<Page>,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.page.record.url, self.page.record.message.as_deref().unwrap_or_default())
    }
}

/// Short, since `main` prints it, and the response may hold cookies.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Failure({}, {self})", self.reason)
    }
}

impl std::error::Error for Failure {}
