//! Tells a page's content from what surrounds it.

use ego_tree::NodeId;
use foldhash::HashSet;

use crate::extract::dom::{NodeRef, attribute, classes, tag};
use crate::extract::text;

/// Classes of line numbers, permalinks and other controls that documentation generators add.
#[rustfmt::skip]
const CONTROLS: [&str; 15] = [
    "headerlink", "header-anchor", "hash-link", "doc-anchor", "id_link", "mw-editsection", "viewcode-link",
    "linenos", "lineno", "linenodiv", "line-numbers-rows", "rouge-gutter", "lnt", "hideme", "copybutton",
];

/// Classes and ids of a site's frame, on pages that have no elements for it.
#[rustfmt::skip]
const FRAME: [&str; 12] = [
    "nav", "navbar", "navigation", "navheader", "navfooter", "sidebar", "breadcrumb", "breadcrumbs",
    "site-header", "site-footer", "header", "footer",
];

pub(super) struct Content<'d> {
    pub roots: Vec<NodeRef<'d>>,
    left_out: HashSet<NodeId>,
}

impl<'d> Content<'d> {
    pub(super) fn new(page: NodeRef<'d>, chosen: Vec<NodeRef<'d>>, mut left_out: HashSet<NodeId>) -> Self {
        let mut roots = chosen;
        if roots.is_empty() {
            let elements = || page.descendants().filter(|node| node.value().is_element());
            let is_filled = |node: &NodeRef<'_>| !is_hidden(*node) && has_words(*node);
            roots.extend(elements().filter(|&node| tag(node) == "main").filter(is_filled));
            if roots.is_empty() {
                roots.extend(elements().filter(|&node| role(node) == "main").filter(is_filled));
            }
            if roots.is_empty() {
                roots.extend(elements().find(|&node| tag(node) == "body"));
                let title = sole_title(page);
                roots.iter().for_each(|&body| leave_out_frame(body, title, &mut left_out));
            }
            let inside = roots.iter().flat_map(|root| root.descendants());
            left_out.extend(
                inside.filter(|&node| tag(node) == "nav" || role(node) == "navigation").map(|node| node.id()),
            );
        }
        let all: HashSet<NodeId> = roots.iter().map(|root| root.id()).collect();
        roots.retain(|root| !root.ancestors().any(|outer| all.contains(&outer.id())));
        roots.retain(|root| !left_out.contains(&root.id()));
        Self { roots, left_out }
    }

    /// The children of a node that belong in the Markdown.
    pub(super) fn children(&self, node: NodeRef<'d>) -> impl Iterator<Item = NodeRef<'d>> {
        node.children().filter(|&child| !self.left_out.contains(&child.id()) && !is_noise(child))
    }
}

fn role<'d>(node: NodeRef<'d>) -> &'d str {
    attribute(node, "role").unwrap_or_default()
}

fn has_words(node: NodeRef<'_>) -> bool {
    node.descendants().any(|inner| inner.value().as_text().is_some_and(|text| !text.trim().is_empty()))
}

/// Finds the site's header, footer and sidebars. Those of an article are part of it.
fn leave_out_frame<'d>(parent: NodeRef<'d>, title: Option<NodeRef<'d>>, left_out: &mut HashSet<NodeId>) {
    for node in parent.children().filter(|node| node.value().is_element()) {
        let is_named = || classes(node).chain(attribute(node, "id")).any(|name| FRAME.contains(&name));
        let is_frame = match (tag(node), role(node)) {
            ("article" | "section" | "pre", _) | (_, "note" | "doc-footnote" | "doc-endnotes") => continue,
            ("aside" | "header" | "footer", _)
            | (_, "banner" | "contentinfo" | "complementary" | "search") => true,
            ("div" | "ul" | "ol", _) => is_named(),
            _ => false,
        };
        if !is_frame {
            leave_out_frame(node, title, left_out);
        } else if let Some(title) = title.filter(|&title| node.descendants().any(|inner| inner == title)) {
            let around = std::iter::once(title).chain(title.ancestors()).take_while(|&inner| inner != node);
            left_out.extend(
                around.flat_map(|inner| inner.prev_siblings().chain(inner.next_siblings())).map(|n| n.id()),
            );
        } else {
            left_out.insert(node.id());
        }
    }
}

/// The page's one `h1`, if it is the title of this page and not the name of the site.
fn sole_title(page: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let mut named = page.descendants().filter(|&node| matches!(tag(node), "title" | "h1"));
    let (title, heading) = (named.next()?, named.next()?);
    let is_sole = tag(heading) == "h1" && !named.any(|node| tag(node) == "h1");
    (is_sole && text::readable(title).starts_with(&text::readable(heading))).then_some(heading)
}

fn is_hidden(node: NodeRef<'_>) -> bool {
    attribute(node, "hidden").is_some_and(|value| value != "until-found") && role(node) != "tabpanel"
}

fn is_noise(node: NodeRef<'_>) -> bool {
    let Some(element) = node.value().as_element() else { return false };
    match element.name() {
        "head" | "svg" | "canvas" | "select" | "textarea" | "datalist" | "dialog" | "rp" | "annotation" => {
            true
        }
        // The question of a folded FAQ is a button in its heading.
        "button" => !node.parent().is_some_and(|parent| {
            let is_label =
                || node.prev_siblings().all(|before| tag(before) != "button" && !has_words(before));
            (is_heading(tag(parent)) || tag(parent) == "dt") && is_label()
        }),
        name if text::is_unread(name) || name == "a" && is_permalink(node) => true,
        name => element.attrs().any(|(key, value)| match key {
            "hidden" => is_hidden(node),
            "data-nosnippet" => name == "a",
            "class" => value.split_ascii_whitespace().any(|class| CONTROLS.contains(&class)),
            _ => false,
        }),
    }
}

fn is_permalink(link: NodeRef<'_>) -> bool {
    let is_mark =
        |c: char| c.is_whitespace() || matches!(c, '¶' | '§' | '#' | '🔗' | '⚓' | '\u{200b}' | '\u{fe0f}');
    attribute(link, "href").is_some_and(|href| href.contains('#'))
        && link.descendants().all(|node| {
            tag(node) != "img" && node.value().as_text().is_none_or(|text| text.chars().all(is_mark))
        })
}

pub(super) fn is_heading(tag: &str) -> bool {
    matches!(tag.as_bytes(), [b'h', b'1'..=b'6'])
}
