//! The text of elements.

use ego_tree::iter::Edge;
use scraper::Node;

use super::dom::{NodeRef, tag};

/// Whether an element starts a new line or cell.
#[rustfmt::skip]
pub(super) fn is_block(tag: &str) -> bool {
    matches!(
        tag,
        "address" | "article" | "aside" | "blockquote" | "body" | "caption" | "center" | "dd" | "details"
            | "dialog" | "dir" | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure" | "footer" | "form"
            | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "header" | "hgroup" | "hr" | "legend" | "li" | "listing"
            | "main" | "menu" | "nav" | "ol" | "option" | "p" | "pre" | "search" | "section" | "summary" | "table"
            | "tbody" | "td" | "tfoot" | "th" | "thead" | "title" | "tr" | "ul" | "xmp"
    )
}

/// Whether an element's text is not for reading.
pub(super) fn is_unread(tag: &str) -> bool {
    matches!(tag, "script" | "style" | "template" | "iframe" | "noembed" | "noframes")
}

/// The words of a node as a reader sees them, one space apart. A script or style is given as written.
pub(super) fn readable(root: NodeRef<'_>) -> String {
    if matches!(tag(root), "script" | "style") {
        return verbatim(root).trim().to_owned();
    }
    let mut words = Words::default();
    let mut unread = None;
    for edge in root.traverse() {
        match edge {
            Edge::Close(node) if unread == Some(node) => unread = None,
            _ if unread.is_some() => {}
            Edge::Open(node) => match node.value() {
                Node::Text(text) => words.push(text),
                Node::Element(element) if is_unread(element.name()) && node != root => unread = Some(node),
                Node::Element(element) => words.gap |= element.name() == "br" || is_block(element.name()),
                _ => {}
            },
            Edge::Close(node) => words.gap |= is_block(tag(node)),
        }
    }
    words.text
}

/// All the text below a node, untouched.
pub(super) fn verbatim(root: NodeRef<'_>) -> String {
    root.descendants().filter_map(|node| node.value().as_text()).map(|text| &**text).collect()
}

#[derive(Default)]
struct Words {
    text: String,
    /// Whether a space is due before the next word.
    gap: bool,
}

impl Words {
    fn push(&mut self, text: &str) {
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            self.gap |= index > 0;
            if !word.is_empty() {
                if std::mem::take(&mut self.gap) && !self.text.is_empty() {
                    self.text.push(' ');
                }
                self.text.push_str(word);
            }
        }
    }
}
