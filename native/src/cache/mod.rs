//! Responses kept for a recrawl.
//!
//! A request has up to two files. One holds its last whole page, which a recrawl compares with. The other holds any
//! other answer that has come since, for an offline run. So a redirect or an error on the way never costs the page.

mod files;
mod vary;

use std::path::PathBuf;

use dragline_core::dedup::Fingerprint;
use dragline_core::record::Freshness;
use dragline_core::retry::status_may_pass;
use dragline_core::{Extent, Fault, Fetch, Purpose, Reason, Reply};
use http::header::{CONTENT_TYPE, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED, TRANSFER_ENCODING};
use http::{HeaderMap, Method};
use serde::{Deserialize, Serialize};

pub(crate) use files::Cache;
use vary::Variant;

use crate::archive::{Capture, Ending, Failure};

/// A whole, successful response.
#[derive(Serialize, Deserialize)]
struct Page {
    capture: Capture,
    variant: Variant,
    /// Of the decoded body, since compressing the same page twice need not give the same bytes.
    digest: Fingerprint,
    /// The run that stored it, and what that run found.
    run: u64,
    freshness: Freshness,
}

/// Any other outcome of a request.
#[derive(Serialize, Deserialize)]
enum Other {
    Answer(Capture, Variant),
    Failure(Failure),
}

/// One request's place in the cache.
pub(crate) struct Slot<'a> {
    cache: &'a Cache,
    path: PathBuf,
    run: u64,
    page: Option<Page>,
    warning: Option<String>,
}

/// The fault of an offline request that the cache cannot answer.
pub(crate) fn miss(fetch: &Fetch, what: &str) -> Fault {
    let what = if fetch.purpose() == Purpose::Robots { "the site's robots.txt" } else { what };
    Fault::new(Reason::NotCached, format!("the crawl is offline, and the cache does not hold {what}"))
        .lasting()
}

impl Cache {
    pub fn slot(&self, fetch: &Fetch, run: u64) -> Slot<'_> {
        let path = self.path_of(fetch);
        let page = files::read(&path)
            .map(|(page, body): (Page, _)| Page { capture: Capture { body, ..page.capture }, ..page });
        Slot { cache: self, path, run, page, warning: None }
    }
}

impl Slot<'_> {
    /// How the request last ended.
    pub fn recall(self, fetch: &Fetch) -> Result<Capture, Fault> {
        let (capture, variant) = match (files::read(&self.other_path()), self.page) {
            (Some((Other::Answer(capture, variant), body)), _) => (Capture { body, ..capture }, variant),
            (Some((Other::Failure(failure), _)), _) => return Err((&failure).into()),
            (None, Some(page)) => (page.capture, page.variant),
            (None, None) => return Err(miss(fetch, "it")),
        };
        match variant.differing_header(&fetch.headers) {
            Some(name) => Err(miss(fetch, &format!("it for this {name} header"))),
            None => Ok(capture),
        }
    }

    /// Has the request ask whether the page has changed, if that can be asked. Gives the page that a 304 confirms.
    pub fn make_conditional(&mut self, fetch: &mut Fetch) -> Option<Capture> {
        let reads_page = fetch.method == Method::GET
            && fetch.purpose() != Purpose::Probe
            && !fetch.settings().headers_only;
        let has_own_condition = fetch.headers.keys().any(|name| name.as_str().starts_with("if-"));
        let page = self
            .page
            .as_ref()
            .filter(|page| reads_page && !has_own_condition && page.variant.is_surely(&fetch.headers))?;
        let before = fetch.headers.len();
        for (validator, condition) in [(ETAG, IF_NONE_MATCH), (LAST_MODIFIED, IF_MODIFIED_SINCE)] {
            if let Some(value) = page.capture.headers.get(validator) {
                fetch.headers.insert(condition, value.clone());
            }
        }
        (fetch.headers.len() > before).then(|| page.capture.clone())
    }

    /// Takes the headers of a 304 that confirmed `held`, and gives those that the page has now.
    pub fn confirm(&mut self, held: &Capture, mut news: HeaderMap) -> (HeaderMap, Freshness) {
        // The body is the stored one, whatever a careless server says of it.
        let of_body: Vec<_> = news
            .keys()
            .filter(|name| name.as_str().starts_with("content-") || *name == TRANSFER_ENCODING)
            .cloned()
            .collect();
        of_body.iter().for_each(|name| drop(news.remove(name)));
        let mut headers = held.headers.clone();
        headers.extend(news);
        let freshness = self.freshness(self.page.as_ref().map(|page| page.digest));
        // Some headers, such as `Date`, differ each time, and are not worth writing the page again.
        let matters = |name: &&str| !headers.get_all(*name).iter().eq(held.headers.get_all(*name));
        let changed: Vec<_> = ["etag", "last-modified", "x-robots-tag"].into_iter().filter(matters).collect();
        match self.page.take().filter(|_| !changed.is_empty()) {
            Some(mut page) => {
                for name in changed {
                    page.capture.headers.remove(name);
                    headers
                        .get_all(name)
                        .iter()
                        .for_each(|value| _ = page.capture.headers.append(name, value.clone()));
                }
                self.store_page(&page);
            }
            None => self.forget_other(),
        }
        (headers, freshness)
    }

    /// Stores the answer to a request with the headers `sent`. If it is a whole page, tells how that has changed.
    pub fn keep(&mut self, sent: &HeaderMap, capture: Capture, reply: &Reply) -> Option<Freshness> {
        let variant = Variant::new(sent, &capture.headers);
        let is_success = (200..300).contains(&capture.status);
        let is_whole =
            capture.ending == Ending::Whole && reply.fault().is_none() && reply.extent() != Extent::Part;
        if let Some(response) = reply.response().filter(|_| is_success && is_whole) {
            let digest = Fingerprint::of(&response.body, 0);
            let freshness = self.freshness(Some(digest));
            self.store_page(&Page { capture, variant, digest, run: self.run, freshness });
            return Some(freshness);
        }
        // A passing fault, or a look at the head alone, says less of the page than the copy does.
        let is_less = self.page.as_ref().is_some_and(|page| {
            let is_same_type = page.capture.headers.get(CONTENT_TYPE) == capture.headers.get(CONTENT_TYPE);
            status_may_pass(capture.status) || (is_success && is_same_type)
        });
        if is_less && is_success {
            self.forget_other();
        } else if !is_less && capture.status != 304 {
            let body = capture.body.clone();
            self.warning = self.cache.write(&self.other_path(), &Other::Answer(capture, variant), &body);
        }
        None
    }

    /// Stores that a request got no answer, unless an earlier one did.
    pub fn keep_failure(&mut self, fault: &Fault) {
        let path = self.other_path();
        if self.page.is_none() && !matches!(files::read(&path), Some((Other::Answer(..), _))) {
            self.warning = self.cache.write(&path, &Other::Failure(fault.into()), &[]);
        }
    }

    /// What the user should hear, if the cache could not be written.
    pub fn into_warning(self) -> Option<String> {
        self.warning
    }

    /// A page may be stored just before a crash that loses its record, so what this run has found stands.
    fn freshness(&self, digest: Option<Fingerprint>) -> Freshness {
        match &self.page {
            None => Freshness::New,
            Some(page) if page.run == self.run && page.freshness != Freshness::Unchanged => page.freshness,
            Some(page) if Some(page.digest) == digest => Freshness::Unchanged,
            Some(_) => Freshness::Changed,
        }
    }

    fn store_page(&mut self, page: &Page) {
        self.warning = self.cache.write(&self.path, page, &page.capture.body);
        self.forget_other();
    }

    fn forget_other(&self) {
        let _ = std::fs::remove_file(self.other_path());
    }

    fn other_path(&self) -> PathBuf {
        self.path.with_extension("other")
    }
}
