//! Matches as URLs.

use std::borrow::Cow;
use std::rc::Rc;

use encoding_rs::Encoding;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::dom::{NodeRef, attribute, tag};
use super::effort::Effort;
use crate::address::WebUrl;

const FRAGMENT: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// What a page's references resolve against.
#[derive(Clone, Copy)]
pub(super) struct Base<'a> {
    pub url: &'a WebUrl,
    pub encoding: &'static Encoding,
    pub effort: &'a Rc<Effort>,
}

impl Base<'_> {
    pub(super) fn resolve(self, reference: &str) -> Option<WebUrl> {
        // Each link holds a copy of the base, which a page can make as long as it likes.
        let is_affordable = self.effort.spend(self.url.as_str().len() + reference.len());
        is_affordable.then(|| crate::page::resolve(self.url, reference, self.encoding))?
    }

    /// A URL to fetch. An empty reference or a bare `#` is how sites disable a link.
    pub(super) fn link(self, reference: &str) -> Option<WebUrl> {
        self.resolve(Some(reference.trim()).filter(|reference| !matches!(*reference, "" | "#"))?)
    }

    /// A URL to show: it keeps its fragment, and may have any scheme.
    pub(super) fn absolute(self, reference: &str) -> Option<String> {
        let reference = Some(reference.trim()).filter(|reference| !reference.is_empty())?;
        let Some(url) = self.resolve(reference) else {
            return url::Url::parse(reference).ok().map(String::from);
        };
        let mut text = url.as_str().to_owned();
        if let Some((_, fragment)) = reference.split_once('#').filter(|(_, fragment)| !fragment.is_empty()) {
            text.push('#');
            text.extend(utf8_percent_encode(fragment, FRAGMENT));
        }
        Some(text)
    }
}

/// Where an element points: its own `href` or `src`, else the first link in it, else the link around it.
pub(super) fn reference<'d>(node: NodeRef<'d>) -> Option<&'d str> {
    let href = |node| attribute(node, "href").filter(|_| matches!(tag(node), "a" | "area"));
    attribute(node, "href")
        .or_else(|| node.descendants().find_map(href))
        .or_else(|| attribute(node, "src"))
        .or_else(|| node.ancestors().find_map(href))
}

/// Undoes the escapes that a URL has in HTML or script source, where a regex found it.
pub(super) fn unescape_source(reference: &str) -> Cow<'_, str> {
    if reference.contains('\\')
        && let Ok(text) = serde_json::from_str::<String>(&format!("\"{reference}\""))
    {
        return htmlize::unescape_attribute(text);
    }
    htmlize::unescape_attribute(reference)
}
