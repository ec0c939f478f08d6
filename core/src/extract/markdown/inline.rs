//! Styles, links, images and code within a line.

use super::code;
use super::content::is_heading;
use super::simplify::{Flow, Gap, Place, Writer, holds_block};
use crate::extract::dom::{NodeRef, attribute, tag};
use crate::extract::text::is_block;

impl<'d> Writer<'_, 'd> {
    /// Writes an inline element, unless it turns out empty. Space at its edges moves outside it.
    /// Gives the place in the HTML where the element starts.
    pub(super) fn inline(
        &mut self,
        open: &str,
        close: &str,
        place: Place,
        inside: impl FnOnce(&mut Self, Place),
    ) -> Option<usize> {
        let outer = std::mem::take(&mut self.html);
        let (had_text, due) =
            (std::mem::take(&mut self.has_text), std::mem::replace(&mut self.due, Gap::None));
        inside(
            self,
            Place { flow: if place.flow == Flow::Blocks { Flow::Inline } else { place.flow }, ..place },
        );
        let inner = std::mem::replace(&mut self.html, outer);
        let after = std::mem::replace(&mut self.due, due);
        self.has_text = had_text;
        let start = (!inner.is_empty()).then(|| {
            self.begin_inline(place);
            let start = self.html.len();
            self.html.extend([open, &inner, close]);
            start
        });
        self.gap(after);
        start
    }

    pub(super) fn wrapped(
        &mut self,
        open: &str,
        close: &str,
        node: NodeRef<'d>,
        place: Place,
    ) -> Option<usize> {
        let first =
            node.descendants().find(|&inner| inner.value().is_text() || matches!(tag(inner), "br" | "img"));
        match first.map(|first| (tag(first), first.value().as_text())) {
            Some(("br", _)) => self.gap(Gap::Break),
            Some((_, Some(text))) if text.starts_with(|c: char| c.is_ascii_whitespace()) => {
                self.gap(Gap::Space)
            }
            _ => {}
        }
        self.inline(open, close, place, |writer, place| writer.children(node, place))
    }

    /// Writes a style with Markdown's marks, or as HTML where CommonMark would take the marks for text.
    pub(super) fn emphasis(&mut self, [marked, literal]: [&str; 2], node: NodeRef<'d>, place: Place) {
        if holds_block(node) {
            return self.children(node, place);
        }
        let (open, close) = (format!("<{marked}>"), format!("</{marked}>"));
        let Some(start) = self.wrapped(&open, &close, node, place) else { return };
        let (before, inner) =
            (&self.html[..start], &self.html[start + open.len()..self.html.len() - close.len()]);
        let is_letter = |c: Option<char>| c.is_some_and(char::is_alphanumeric);
        let after = next_character(node).filter(|_| self.due == Gap::None);
        let marks_fail = is_letter(before.chars().next_back()) && !is_letter(inner.chars().next())
            || is_letter(after) && !is_letter(inner.chars().next_back())
            || before.ends_with("</b>")
            || before.ends_with("</i>");
        if marks_fail {
            let element = format!("<{literal}>{inner}</{literal}>");
            self.html.replace_range(start.., &element);
        }
    }

    pub(super) fn link(&mut self, node: NodeRef<'d>, place: Place) {
        let href = attribute(node, "href").filter(|href| !place.linked && href.trim() != "#");
        // A heading that links to itself is only a heading.
        let href = href.filter(|href| {
            !(href.starts_with('#') && node.parent().is_some_and(|outer| is_heading(tag(outer))))
        });
        let is_large = || node.descendants().any(|inner| matches!(tag(inner), "pre" | "table"));
        match href.and_then(|href| self.address(href)).filter(|_| !is_large()) {
            Some(url) => {
                let gap = if holds_block(node) { Gap::Paragraph } else { Gap::None };
                self.gap(gap);
                let open = format!("<a href=\"{}\">", htmlize::escape_attribute(url));
                self.wrapped(&open, "</a>", node, Place { linked: true, ..place });
                self.gap(gap);
            }
            None => self.children(node, place),
        }
    }

    /// An absolute URL, unless it would run a script or hold a whole file.
    fn address(&self, reference: &str) -> Option<String> {
        let url = self.base.absolute(reference)?;
        (!["javascript:", "vbscript:", "data:", "blob:"].iter().any(|scheme| url.starts_with(scheme)))
            .then_some(url)
    }

    pub(super) fn image(&mut self, node: NodeRef<'d>, place: Place) {
        let alt = attribute(node, "alt").unwrap_or_default();
        // An image that loads lazily has only a placeholder in `src`.
        let sources = ["data-src", "data-original", "data-lazy-src", "src"]
            .into_iter()
            .filter_map(|name| attribute(node, name));
        let listed = attribute(node, "srcset").and_then(|list| list.split_ascii_whitespace().next());
        let Some(url) = sources.chain(listed).find_map(|source| self.address(source.trim_end_matches(',')))
        else {
            return self.text(alt, place);
        };
        self.begin_inline(place);
        self.html.push_str("<img src=\"");
        self.escape(&url);
        self.html.push_str("\" alt=\"");
        self.escape(&one_line(alt));
        self.html.push_str("\">");
    }

    pub(super) fn checkbox(&mut self, node: NodeRef<'d>, place: Place) {
        if attribute(node, "type") == Some("checkbox") && attribute(node, "disabled").is_some() {
            self.text(if attribute(node, "checked").is_some() { "☑ " } else { "☐ " }, place);
        }
    }

    pub(super) fn code_span(&mut self, node: NodeRef<'d>, place: Place) {
        if let Some(link) =
            node.first_child().filter(|&child| tag(child) == "a" && child.next_sibling().is_none())
            && let Some(url) =
                attribute(link, "href").filter(|_| !place.linked).and_then(|href| self.address(href))
        {
            let open = format!("<a href=\"{}\">", htmlize::escape_attribute(url));
            let place = Place { linked: true, ..place };
            self.inline(&open, "</a>", place, |writer, place| writer.code_span(node, place));
            return;
        }
        let code = code::text(self.content, node);
        if code.starts_with(char::is_whitespace) {
            self.gap(Gap::Space);
        }
        self.code_line(&one_line(&code), place);
        if code.ends_with(char::is_whitespace) {
            self.gap(Gap::Space);
        }
    }

    pub(super) fn code_line(&mut self, code: &str, place: Place) {
        if !code.is_empty() {
            self.begin_inline(place);
            self.html.push_str("<code>");
            self.escape(code);
            self.html.push_str("</code>");
        }
    }
}

/// The first character after an inline element, if it is on the same line.
fn next_character(node: NodeRef<'_>) -> Option<char> {
    let inline = std::iter::once(node).chain(node.ancestors()).take_while(|&outer| !is_block(tag(outer)));
    let later = inline.flat_map(|outer| outer.next_siblings()).flat_map(|sibling| sibling.descendants());
    let mut same_line = later.take_while(|&other| !is_block(tag(other)) && tag(other) != "br");
    same_line.find_map(|other| other.value().as_text()?.chars().next())
}

fn one_line(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}
