//! Links with their fragments and text.

use encoding_rs::Encoding;
use foldhash::HashSet;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::gather::Href;
use crate::page::Anchor;
use crate::page::microsyntax::{attribute_text, collapse, element_text};
use crate::page::resolve::Resolver;
use crate::page::scan::Token;

/// An `<a>` that is never closed would otherwise take the rest of the page as its text.
const MAX_TEXT_CHARS: usize = 1000;

/// What the URL Standard escapes in a fragment.
const FRAGMENT: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

struct Draft<'a> {
    href: Href<'a>,
    text: String,
    alt: Option<&'a [u8]>,
}

pub(super) struct Anchors<'a> {
    encoding: &'static Encoding,
    drafts: Vec<Draft<'a>>,
    /// The draft of the `<a>` that is open.
    open: Option<usize>,
    /// How many tables inside that `<a>` are open. Outside them, a cell's end is the link's end too.
    tables: usize,
    /// The `alt` of the latest tag, if that was an `<area>`.
    area_alt: Option<&'a [u8]>,
}

impl<'a> Anchors<'a> {
    pub fn new(encoding: &'static Encoding) -> Self {
        Self { encoding, drafts: Vec::new(), open: None, tables: 0, area_alt: None }
    }

    /// Takes each token, before [`Self::add`] is called for any link in it.
    pub fn take(&mut self, token: &Token<'_, 'a>) {
        let draft = self.open.and_then(|open| self.drafts.get_mut(open));
        match (token, draft) {
            (Token::Text(raw), Some(draft)) => draft.text.push_str(&element_text(raw, self.encoding)),
            (Token::Start(tag), draft) => match (tag.name, draft) {
                (b"a", _) => (self.open, self.tables) = (tag.href.map(|_| self.drafts.len()), 0),
                (b"area", _) if tag.href.is_some() && !tag.is_foreign => [self.area_alt] = tag.pick(["alt"]),
                (b"img", Some(draft)) if draft.alt.is_none() => {
                    draft.alt = tag.pick(["alt"])[0].filter(|alt| !alt.trim_ascii().is_empty());
                }
                (b"table", _) => self.tables += 1,
                (b"td" | b"th", _) if self.tables == 0 => self.open = None,
                _ => {}
            },
            (Token::End(b"table"), _) if self.tables > 0 => self.tables -= 1,
            (Token::End(b"td" | b"th" | b"table"), _) if self.tables == 0 => self.open = None,
            (Token::End(b"a"), _) => self.open = None,
            _ => {}
        }
    }

    pub fn add(&mut self, href: Href<'a>) {
        self.drafts.push(Draft { href, text: String::new(), alt: self.area_alt.take() });
    }

    pub fn resolve(self, mut resolver: Resolver) -> Vec<Anchor> {
        let encoding = self.encoding;
        let finish = |draft: Draft| {
            let href = draft.href.text(encoding);
            let mut url = String::new();
            resolver.append(&href, &mut url).then_some(())?;
            if let Some((_, fragment)) = href.trim_end_matches(|c| c <= ' ').split_once('#') {
                url.push('#');
                url.extend(
                    fragment.split(['\t', '\n', '\r']).flat_map(|part| utf8_percent_encode(part, FRAGMENT)),
                );
            }
            let mut text = collapse(&draft.text);
            if let Some(alt) = draft.alt.filter(|_| text.is_empty()) {
                text = collapse(&attribute_text(alt, encoding));
            }
            if let Some((end, _)) = text.char_indices().nth(MAX_TEXT_CHARS) {
                text.truncate(end);
            }
            Some(Anchor { url, text })
        };
        let mut seen = HashSet::default();
        self.drafts.into_iter().filter_map(finish).filter(|anchor| seen.insert(anchor.clone())).collect()
    }
}
