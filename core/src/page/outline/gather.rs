//! Picks what matters out of the scanner's tokens. Nothing is resolved yet, because `<base>` may come last.

use std::borrow::Cow;
use std::ops::ControlFlow;

use encoding_rs::Encoding;
use foldhash::{HashSet, HashSetExt};

use super::Wants;
use super::anchors::Anchors;
use crate::page::microsyntax::{attribute_text, refresh_url};
use crate::page::scan::{Tag, Token};
use crate::robots::header_says_nofollow;

const ASSET_RELATIONS: [&str; 6] =
    ["stylesheet", "icon", "apple-touch-icon", "preload", "modulepreload", "manifest"];

/// An undecoded attribute that holds a link.
#[derive(Clone, Copy)]
pub(super) enum Href<'a> {
    Plain(&'a [u8]),
    Refresh(&'a [u8]),
}

impl<'a> Href<'a> {
    #[inline]
    pub fn text(self, encoding: &'static Encoding) -> Cow<'a, str> {
        match self {
            Href::Plain(raw) => attribute_text(raw, encoding),
            Href::Refresh(raw) => {
                refresh_url(&attribute_text(raw, encoding)).unwrap_or_default().to_owned().into()
            }
        }
    }
}

/// An undecoded attribute that holds one URL, or a `srcset`.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Asset<'a> {
    One(&'a [u8]),
    Set(&'a [u8]),
}

pub(super) struct Gathered<'a> {
    wants: Wants<'a>,
    encoding: &'static Encoding,
    seen: HashSet<&'a [u8]>,
    /// Whether the empty href was seen. Fragments make it so common that it skips the set.
    has_own_link: bool,
    pub title: Option<&'a [u8]>,
    pub base: Option<&'a [u8]>,
    pub canonical: Option<&'a [u8]>,
    pub nofollow: bool,
    pub links: Vec<Href<'a>>,
    pub anchors: Anchors<'a>,
    pub assets: Vec<Asset<'a>>,
    pub ids: Vec<&'a [u8]>,
}

impl<'a> Gathered<'a> {
    pub fn new(wants: Wants<'a>, encoding: &'static Encoding, page_size: usize) -> Self {
        let expected_links = if wants.links { (page_size / 128).min(800) } else { 0 };
        Self {
            wants,
            encoding,
            seen: HashSet::with_capacity(expected_links),
            has_own_link: false,
            title: None,
            base: None,
            canonical: None,
            nofollow: false,
            links: Vec::with_capacity(expected_links),
            anchors: Anchors::new(encoding),
            assets: Vec::new(),
            ids: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn take(&mut self, token: Token<'_, 'a>) -> ControlFlow<()> {
        match token {
            Token::Link(href) if self.wants.links => self.link(Href::Plain(href)),
            Token::Link(_) if self.title.is_some() => return ControlFlow::Break(()),
            _ => self.take_tag_or_text(token),
        }
        ControlFlow::Continue(())
    }

    fn take_tag_or_text(&mut self, token: Token<'_, 'a>) {
        let Wants { anchors, assets, ids, .. } = self.wants;
        if anchors {
            self.anchors.take(&token);
        }
        let Token::Start(tag) = token else { return };
        if let (b"a", Some(href)) = (tag.name, tag.href) {
            self.link(Href::Plain(href));
        } else if !tag.is_foreign {
            self.other_html(tag);
        }
        if assets && !tag.is_foreign {
            self.loaded_by(tag);
        }
        if ids {
            let [id, name] = tag.pick(["id", "name"]);
            let name = name.filter(|_| tag.name == b"a" && name != id);
            self.ids.extend(id.into_iter().chain(name).filter(|id| !id.is_empty()));
        }
    }

    #[inline(always)]
    fn link(&mut self, href: Href<'a>) {
        if self.wants.anchors {
            self.anchors.add(href);
        }
        if self.wants.links {
            match href {
                Href::Plain(raw) => {
                    let raw = without_fragment(raw);
                    let is_new = if raw.is_empty() {
                        !std::mem::replace(&mut self.has_own_link, true)
                    } else {
                        self.seen.insert(raw)
                    };
                    if is_new {
                        self.links.push(Href::Plain(raw));
                    }
                }
                Href::Refresh(_) => self.links.push(href),
            }
        }
    }

    fn other_html(&mut self, tag: &Tag<'_, 'a>) {
        match (tag.name, tag.href) {
            (b"title", _) => self.title = self.title.or(Some(tag.raw_text)),
            (b"meta", _) => self.meta(tag),
            (b"base", href) => self.base = self.base.or(href),
            (b"area", Some(href)) => self.link(Href::Plain(href)),
            (b"link", Some(href)) => self.relations(tag, href),
            (b"frame" | b"iframe", _) => {
                if let [Some(src)] = tag.pick(["src"])
                    && !src.trim_ascii().is_empty()
                {
                    self.link(Href::Plain(src));
                }
            }
            _ => {}
        }
    }

    fn relations(&mut self, link: &Tag<'_, 'a>, href: &'a [u8]) {
        let [Some(relations)] = link.pick(["rel"]) else { return };
        let has = |name: &str| {
            relations.split(u8::is_ascii_whitespace).any(|word| word.eq_ignore_ascii_case(name.as_bytes()))
        };
        if has("next") {
            self.link(Href::Plain(href));
        }
        if self.canonical.is_none() && has("canonical") {
            self.canonical = Some(href);
        }
        if self.wants.assets && ASSET_RELATIONS.into_iter().any(has) {
            self.assets.push(Asset::One(href));
        }
    }

    fn meta(&mut self, meta: &Tag<'_, 'a>) {
        let [name, pragma, Some(content)] = meta.pick(["name", "http-equiv", "content"]) else { return };
        let is = |value: Option<&[u8]>, word: &str| {
            !word.is_empty()
                && value.is_some_and(|value| value.trim_ascii().eq_ignore_ascii_case(word.as_bytes()))
        };
        if is(name, "robots") || is(name, self.wants.token) {
            self.nofollow |= header_says_nofollow(&attribute_text(content, self.encoding), self.wants.token);
        }
        if is(pragma, "refresh") && refresh_url(&attribute_text(content, self.encoding)).is_some() {
            self.link(Href::Refresh(content));
        }
    }

    fn loaded_by(&mut self, tag: &Tag<'_, 'a>) {
        let [first, second, set] = match tag.name {
            b"img" | b"source" => {
                let [src, set] = tag.pick(["src", "srcset"]);
                [src, None, set]
            }
            b"video" => {
                let [src, poster] = tag.pick(["src", "poster"]);
                [src, poster, None]
            }
            b"script" | b"audio" | b"track" | b"embed" => [tag.pick(["src"])[0], None, None],
            b"object" => [tag.pick(["data"])[0], None, None],
            _ => return,
        };
        self.assets.extend(first.into_iter().chain(second).map(Asset::One).chain(set.map(Asset::Set)));
    }
}

/// Cuts at the `#`, unless that is part of a character reference or cutting would expose white space to
/// trimming.
#[inline(always)]
fn without_fragment(raw: &[u8]) -> &[u8] {
    let hash = if raw.starts_with(b"#") { Some(0) } else { memchr::memchr(b'#', raw) };
    let cut = hash.map(|at| &raw[..at]);
    cut.filter(|cut| !matches!(cut.last(), Some(..=b' ' | b'&' | b';'))).unwrap_or(raw)
}
