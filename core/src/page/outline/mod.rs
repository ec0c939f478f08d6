//! A page's title and links, from one pass over its bytes.

mod anchors;
mod gather;

use encoding_rs::{Encoding, UTF_8};
use foldhash::HashSet;

use super::microsyntax::{attribute_text, collapse, element_text, srcset_urls};
use super::resolve::Resolver;
use super::scan::{Options, scan};
use super::{Anchor, Links, decode};
use crate::address::WebUrl;
use gather::{Asset, Gathered};

/// One list of links may copy this much of its base URL, and [`ALLOWANCE_PER_BYTE`] times the page's size.
const ALLOWANCE: usize = 16 << 20;
const ALLOWANCE_PER_BYTE: usize = 4;

/// What [`outline`] is to find besides the title. With nothing else wanted, it stops at the first link
/// after the title, and so misses metadata that comes later.
#[derive(Default, Debug, Clone, Copy)]
pub struct Wants<'a> {
    /// The crawler's product token, by which a robots meta tag may address it.
    pub token: &'a str,
    /// Fill [`Outline::links`].
    pub links: bool,
    /// Fill [`Outline::anchors`].
    pub anchors: bool,
    /// Fill [`Outline::assets`].
    pub assets: bool,
    /// Fill [`Outline::ids`].
    pub ids: bool,
}

/// What a crawler needs of a page.
#[derive(Default, Debug, Clone)]
pub struct Outline {
    /// The first `<title>`, with entities decoded and white space collapsed.
    pub title: Option<String>,
    /// What links are resolved against, if a `<base>` changed that.
    pub base: Option<WebUrl>,
    /// The first `<link rel=canonical>`.
    pub canonical: Option<WebUrl>,
    /// Whether a robots meta tag says to follow none of the links.
    pub nofollow: bool,
    /// The links to follow, in page order. A URL that is spelled in two ways is here twice.
    pub links: Links,
    /// How many different references gave no link: malformed, not http or https, or past the allowance.
    pub unusable_links: u32,
    /// The same links with their fragments and text, each pair once.
    pub anchors: Vec<Anchor>,
    /// The images, scripts, styles and media that the page loads.
    pub assets: Links,
    /// What a fragment can point to: every `id`, and the `name` of every `<a>`.
    pub ids: Vec<String>,
}

/// Reads an HTML page that was served from `url`.
pub fn outline(body: &[u8], encoding: &'static Encoding, url: &WebUrl, wants: Wants) -> Outline {
    read(body, encoding, url, wants, false)
}

/// Like [`outline`], for a page served as XHTML, where `<script/>` closes itself and CDATA hides tags.
pub fn outline_xhtml(body: &[u8], encoding: &'static Encoding, url: &WebUrl, wants: Wants) -> Outline {
    read(body, encoding, url, wants, true)
}

fn read(body: &[u8], encoding: &'static Encoding, url: &WebUrl, wants: Wants, xml: bool) -> Outline {
    let transcoded;
    let (html, html_encoding) = if encoding.is_ascii_compatible() {
        (body, encoding)
    } else {
        transcoded = decode(body, encoding);
        (transcoded.as_bytes(), UTF_8)
    };
    let mut found = Gathered::new(wants, html_encoding, html.len());
    let every_token = wants.anchors || wants.assets || wants.ids;
    scan(
        html,
        Options { every_token, xml },
        #[inline(always)]
        |token| found.take(token),
    );

    let text = |raw| attribute_text(raw, html_encoding);
    let mut allowance = ALLOWANCE.saturating_add(body.len().saturating_mul(ALLOWANCE_PER_BYTE));
    let declared = found.base.and_then(|href| Resolver::new(url, encoding, usize::MAX).parse(&text(href)));
    // Browsers ignore these two as bases. Under any other scheme, no relative link is one of the web.
    let declared = declared.filter(|base| !matches!(base.scheme(), "data" | "javascript"));
    let base = declared.and_then(|base| WebUrl::from_url(base).inspect_err(|_| allowance = 0).ok());
    let resolver = || Resolver::new(base.as_ref().unwrap_or(url), encoding, allowance);

    let mut outline = Outline {
        title: found.title.map(|raw| collapse(&element_text(raw, html_encoding))),
        canonical: found.canonical.and_then(|href| resolver().resolve(&text(href))),
        nofollow: found.nofollow,
        ids: found.ids.iter().map(|id| text(id).into_owned()).collect(),
        ..Outline::default()
    };
    if !found.links.is_empty() {
        let mut resolver = resolver();
        let count = found.links.len();
        outline.links = Links::with_capacity(count, count * 80);
        for href in &found.links {
            let usable = outline.links.push_with(|out| resolver.append(&href.text(html_encoding), out));
            outline.unusable_links += u32::from(!usable);
        }
    }
    if wants.anchors {
        outline.anchors = found.anchors.resolve(resolver());
    }
    if wants.assets {
        outline.assets = resolve_assets(&found.assets, html_encoding, resolver());
    }
    outline.base = base.filter(|base| base != url);
    outline
}

fn resolve_assets(assets: &[Asset], encoding: &'static Encoding, mut resolver: Resolver) -> Links {
    let mut links = Links::default();
    let mut add = |href: &str| {
        if !href.trim_ascii().is_empty() {
            links.push_with(|out| resolver.append(href, out));
        }
    };
    let mut seen = HashSet::default();
    for asset in assets.iter().filter(|asset| seen.insert(*asset)) {
        match asset {
            Asset::One(raw) => add(&attribute_text(raw, encoding)),
            Asset::Set(raw) => srcset_urls(&attribute_text(raw, encoding)).for_each(&mut add),
        }
    }
    links
}
