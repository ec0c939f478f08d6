//! Records, read one at a time and kept as numbers, since most of a records file is the same links again.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::Deserialize;

use crate::dedup::{Fingerprint, KeyRules};
use crate::record::{Outcome, Reason, Record};

/// More duplicates in a row than this are a loop.
const MAX_DUPLICATES: usize = 16;

/// The part of a [`Record`] that a report needs, borrowed from its line.
#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    url: Text<'a>,
    final_url: Text<'a>,
    outcome: Outcome,
    reason: Option<Reason>,
    message: Option<Box<str>>,
    status: Option<u16>,
    content_type: Option<Text<'a>>,
    title: Option<Box<str>>,
    #[serde(default)]
    depth: u32,
    parent: Option<Text<'a>>,
    #[serde(default)]
    redirects: Vec<LineHop<'a>>,
    #[serde(default)]
    elapsed_ms: u64,
    method: Option<Text<'a>>,
    links: Option<Vec<LineLink<'a>>>,
    assets: Option<Vec<Text<'a>>>,
    ids: Option<Vec<Text<'a>>>,
    #[serde(default)]
    checked: bool,
    #[serde(default)]
    truncated: bool,
}

#[derive(Default, Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct LineHop<'a> {
    status: Option<u16>,
    #[serde(borrow)]
    url: Text<'a>,
}

#[derive(Deserialize)]
struct LineLink<'a> {
    #[serde(borrow)]
    url: Text<'a>,
    #[serde(default)]
    text: Text<'a>,
}

/// A URL's number. URLs with one dedup key have one number.
pub(super) type UrlId = u32;

pub(super) struct Page {
    pub url: UrlId,
    pub final_url: UrlId,
    pub reason: Option<Reason>,
    pub message: Box<str>,
    pub status: Option<u16>,
    pub title: Box<str>,
    pub depth: u32,
    pub parent: Option<UrlId>,
    pub hops: Box<[(Option<u16>, UrlId)]>,
    pub elapsed_ms: u64,
    /// Whether it is HTML, and was read.
    pub is_document: bool,
    pub links: Box<[Link]>,
    /// Sorted hashes of the names that a fragment can point at, if all are known.
    ids: Option<Box<[u64]>>,
}

pub(super) struct Link {
    pub target: UrlId,
    pub fragment: Option<u32>,
    pub text: u32,
}

/// Numbers texts in the order in which they first come.
#[derive(Default)]
struct Numbering {
    numbers: HashMap<Fingerprint, u32>,
    texts: Vec<Box<str>>,
}

impl Numbering {
    fn number(&mut self, key: Fingerprint, text: &str) -> u32 {
        *self.numbers.entry(key).or_insert_with(|| {
            self.texts.push(text.into());
            self.texts.len() as u32 - 1
        })
    }
}

/// The records of a crawl, as far as a report needs them.
#[derive(Default)]
pub struct Site {
    pub(super) pages: Vec<Page>,
    pub(super) has_links: bool,
    pub(super) has_ids: bool,
    urls: Numbering,
    texts: Numbering,
    /// The last record of a GET for each URL.
    requested: HashMap<UrlId, usize>,
    /// The record that tells how a URL ended, where redirects led to or through it.
    reached: HashMap<UrlId, usize>,
}

impl Page {
    /// Whether the page is known to lack a name.
    pub fn lacks_id(&self, name: &[u8]) -> bool {
        self.ids.as_ref().is_some_and(|ids| ids.binary_search(&id_hash(name)).is_err())
    }

    fn is_duplicate(&self) -> bool {
        self.reason == Some(Reason::Duplicate)
    }
}

fn id_hash(name: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(name)
}

impl Site {
    /// Takes one record. It is refused only if its outcome and its reason disagree.
    pub fn add_record(&mut self, record: &Record) -> Result<(), serde_json::Error> {
        self.add(&serde_json::to_string(record)?)
    }

    /// Takes one record, as a line of JSON.
    pub fn add(&mut self, json: &str) -> Result<(), serde_json::Error> {
        let line: Line = serde_json::from_str(json)?;
        if (line.outcome == Outcome::Ok) != line.reason.is_none() {
            return Err(serde::de::Error::custom("its outcome and its reason disagree"));
        }
        self.has_links |= line.links.is_some();
        self.has_ids |= line.ids.is_some();
        let is_html =
            line.content_type.is_some_and(|it| matches!(&*it.0, "text/html" | "application/xhtml+xml"));
        let ids = line.ids.filter(|_| is_html && !line.truncated).map(|ids| {
            let mut hashes: Box<[u64]> = ids.iter().map(|id| id_hash(id.0.as_bytes())).collect();
            hashes.sort_unstable();
            hashes
        });
        let anchors = line.links.iter().flatten().map(|link| (&*link.url.0, &*link.text.0));
        let assets = line.assets.iter().flatten().map(|url| (&*url.0, ""));
        let page = Page {
            url: self.url_id(&line.url.0),
            final_url: self.url_id(&line.final_url.0),
            reason: line.reason,
            message: line.message.unwrap_or_default(),
            status: line.status,
            title: line.title.unwrap_or_default(),
            depth: line.depth,
            parent: line.parent.map(|parent| self.url_id(&parent.0)),
            hops: line.redirects.iter().map(|hop| (hop.status, self.url_id(&hop.url.0))).collect(),
            elapsed_ms: line.elapsed_ms,
            is_document: is_html && !line.checked,
            links: anchors.chain(assets).map(|(url, text)| self.link(url, text)).collect(),
            ids,
        };
        if line.method.is_none() {
            self.requested.insert(page.url, self.pages.len());
            for &(_, url) in page.hops.iter().filter(|_| !page.is_duplicate()) {
                let known = self.reached.entry(url).or_insert(self.pages.len());
                // A page that was read says more than one that was only tested.
                *known = if page.is_document { self.pages.len() } else { *known };
            }
        }
        self.pages.push(page);
        Ok(())
    }

    fn link(&mut self, url: &str, text: &str) -> Link {
        let (target, fragment) =
            url.split_once('#').map_or((url, None), |(url, fragment)| (url, Some(fragment)));
        Link {
            target: self.url_id(target),
            fragment: fragment.map(|it| self.text_id(it)),
            text: self.text_id(text),
        }
    }

    fn url_id(&mut self, url: &str) -> UrlId {
        self.urls.number(KeyRules::default().fingerprint(url, 0), url)
    }

    fn text_id(&mut self, text: &str) -> u32 {
        self.texts.number(Fingerprint::of(text.as_bytes(), 0), text)
    }

    pub(super) fn url_count(&self) -> UrlId {
        self.urls.texts.len() as UrlId
    }

    pub(super) fn url(&self, id: UrlId) -> &str {
        &self.urls.texts[id as usize]
    }

    pub(super) fn text(&self, id: u32) -> &str {
        &self.texts.texts[id as usize]
    }

    /// The record that speaks of a URL.
    pub(super) fn page_at(&self, url: UrlId) -> Option<&Page> {
        self.requested.get(&url).or(self.reached.get(&url)).map(|&index| &self.pages[index])
    }

    /// A record, then the one that it is a duplicate of, and so on.
    pub(super) fn originals<'a>(&'a self, page: &'a Page) -> impl Iterator<Item = &'a Page> {
        let original = |page: &&'a Page| {
            let url = page.is_duplicate().then_some(page.final_url)?;
            let candidates = [&self.requested, &self.reached].into_iter().filter_map(|index| index.get(&url));
            candidates.map(|&index| &self.pages[index]).find(|other| !std::ptr::eq(*other, *page))
        };
        std::iter::successors(Some(page), original).take(MAX_DUPLICATES)
    }

    /// A record's redirects, with those that its last target goes on to under a record of its own.
    pub(super) fn hops<'a>(&'a self, page: &'a Page) -> impl Iterator<Item = (Option<u16>, UrlId)> {
        let mut at = page.url;
        let onward = self
            .originals(page)
            .take_while(move |page| std::mem::replace(&mut at, page.final_url) == page.url);
        onward.flat_map(|page| page.hops.iter().copied())
    }
}
