//! Following each link to the record that tells whether it works.

use std::borrow::Cow;

use foldhash::HashMap;

use super::site::{Page, Site, UrlId};
use crate::dedup::{KeyRules, Merge};
use crate::record::{Outcome, Reason};

/// What is wrong with a [`Target`], or why that is not known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Problem {
    /// Fetching it failed.
    Failed(Reason),
    /// The page is there, and has nothing of the name that follows the `#`.
    DeadFragment,
    /// A rule, a limit or the crawler's own situation kept it from an answer.
    Untested(Reason),
    /// It has no record, as with a link that leaves the crawl.
    NotRequested,
}

impl Problem {
    /// Whether the link is known not to work.
    pub fn is_broken(self) -> bool {
        matches!(self, Self::Failed(_) | Self::DeadFragment)
    }

    /// The record's reason, `dead_fragment` or `not_requested`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Failed(reason) | Self::Untested(reason) => reason.as_str(),
            Self::DeadFragment => "dead_fragment",
            Self::NotRequested => "not_requested",
        }
    }

    /// That of a link whose last record is this one.
    fn of(page: &Page) -> Option<Self> {
        use Reason::*;
        let was_served = page.status.is_some_and(|status| (200..300).contains(&status));
        Some(match page.reason? {
            ContentType | Duplicate if was_served => return None,
            reason @ (TooLarge | Proxy | Indeterminate | CorsOrNetwork | SessionLost | NotCached) => {
                Self::Untested(reason)
            }
            // Being told to slow down says nothing of the page.
            reason if reason.outcome() == Outcome::Skipped || page.status == Some(429) => {
                Self::Untested(reason)
            }
            reason => Self::Failed(reason),
        })
    }
}

/// A URL that has a problem, with the pages that link to it.
#[derive(Debug)]
pub struct Target<'a> {
    /// The URL as linked. Only that of a dead fragment has its fragment.
    pub url: Cow<'a, str>,
    /// Where it redirects, if it does.
    pub leads_to: Option<&'a str>,
    /// What is wrong.
    pub problem: Problem,
    /// The status of the last response.
    pub status: Option<u16>,
    /// The problem as a sentence.
    pub message: &'a str,
    /// Each page once, by URL. A seed may have none.
    pub sources: Vec<Source<'a>>,
}

/// A page that links to a [`Target`].
#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    /// The page's final URL.
    pub page: &'a str,
    /// The text of its link, if that has any.
    pub text: &'a str,
}

impl<'a> Target<'a> {
    /// The sources, or one that is blank, so that a list of pairs leaves out no target.
    pub fn sources_or_blank(&self) -> &[Source<'a>] {
        if self.sources.is_empty() { &[Source { page: "", text: "" }] } else { &self.sources }
    }

    fn new(site: &'a Site, url: UrlId, end: Option<&'a Page>, problem: Problem) -> Self {
        Self {
            url: site.url(url).into(),
            leads_to: end.filter(|end| end.final_url != url).map(|end| site.url(end.final_url)),
            problem,
            status: end.and_then(|end| end.status),
            message: end.map_or("the crawl did not request it", |end| &end.message),
            sources: Vec::new(),
        }
    }
}

/// Every target that is broken or untested: by kind, and then the most linked first.
pub(super) fn targets(site: &Site) -> Vec<Target<'_>> {
    let ends = ends(site);
    let mut found: HashMap<(UrlId, Option<u32>, bool), Target> = HashMap::default();
    // Looked up once for each URL, since links far outnumber URLs.
    let problems: Vec<_> =
        ends.iter().map(|end| end.map_or(Some(Problem::NotRequested), Problem::of)).collect();
    for page in &site.pages {
        for link in &page.links {
            let (url, end) = (link.target, || ends[link.target as usize]);
            let target = match (problems[url as usize], link.fragment) {
                (Some(problem), _) => found
                    .entry((url, None, problem.is_broken()))
                    .or_insert_with(|| Target::new(site, url, end(), problem)),
                (None, Some(fragment)) if end().is_some_and(|end| is_dead(end, site.text(fragment))) => {
                    found.entry((url, Some(fragment), true)).or_insert_with(|| Target {
                        url: format!("{}#{}", site.url(url), site.text(fragment)).into(),
                        message: "the page has no element with that id or name",
                        ..Target::new(site, url, end(), Problem::DeadFragment)
                    })
                }
                _ => continue,
            };
            target.sources.push(Source { page: site.url(page.final_url), text: site.text(link.text) });
        }
    }
    // A record names its parent even where no list of links does: without `links`, or for a sitemap's entry.
    for page in &site.pages {
        let end = site.originals(page).last();
        let Some(problem) = end.and_then(Problem::of) else { continue };
        let target = found
            .entry((page.url, None, problem.is_broken()))
            .or_insert_with(|| Target::new(site, page.url, end, problem));
        target.sources.extend(page.parent.map(|parent| Source { page: site.url(parent), text: "" }));
    }
    let mut targets: Vec<_> = found.into_values().collect();
    for target in &mut targets {
        target.sources.sort_by_key(|source| (source.page, source.text.is_empty()));
        target.sources.dedup_by_key(|source| source.page);
    }
    let rank = |target: &Target| {
        let is_minor = matches!(target.problem, Problem::DeadFragment | Problem::NotRequested);
        (is_minor, usize::MAX - target.sources.len())
    };
    targets.sort_unstable_by(|a, b| (rank(a), &a.url, a.problem).cmp(&(rank(b), &b.url, b.problem)));
    targets
}

/// For each URL, the record in which a link to it ends.
fn ends(site: &Site) -> Vec<Option<&Page>> {
    // A crawl that merged URLs gave a record to only one of them, and records do not say whether it did.
    let merging = KeyRules::new(&[Merge::Tracking, Merge::Order]);
    let key = |url| merging.fingerprint(site.url(url), 0);
    let merged: HashMap<_, _> =
        site.pages.iter().filter_map(|page| Some((key(page.url), site.page_at(page.url)?))).collect();
    let page_at = |url| site.page_at(url).or_else(|| merged.get(&key(url)).copied());
    (0..site.url_count()).map(|url| site.originals(page_at(url)?).last()).collect()
}

/// As the HTML Standard finds the indicated part of a document.
fn is_dead(page: &Page, fragment: &str) -> bool {
    let name = fragment.split(":~:").next().unwrap_or_default();
    // `#/path` and `#!path` are routes that a script reads.
    if name.is_empty() || name.starts_with(['/', '!']) || !page.lacks_id(name.as_bytes()) {
        return false;
    }
    let decoded = Cow::from(percent_encoding::percent_decode_str(name));
    page.lacks_id(&decoded) && !decoded.eq_ignore_ascii_case(b"top")
}
