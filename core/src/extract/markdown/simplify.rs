//! Rewrites content as the few HTML elements that Markdown has a form for.

use scraper::Node;

use super::content::{Content, is_heading};
use super::{CELL_BREAK, code};
use crate::extract::dom::{NodeRef, attribute, classes, tag};
use crate::extract::link::Base;
use crate::extract::text::is_block;

/// Lists, quotes and styles nested deeper than this are flattened, since writing and converting them recurses.
const MAX_NESTING: u8 = 24;

pub(super) fn to_html(content: &Content<'_>, base: Base<'_>) -> String {
    let mut writer =
        Writer { content, base, html: String::new(), has_text: false, due: Gap::None, in_paragraph: false };
    for &root in &content.roots {
        writer.nodes(std::iter::once(root), Place::default());
        writer.end_paragraph();
    }
    writer.html
}

/// What is around the node that is being written.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub flow: Flow,
    pub nesting: u8,
    pub bold: bool,
    pub italic: bool,
    pub struck: bool,
    pub linked: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Flow {
    /// Any block may stand here.
    #[default]
    Blocks,
    /// Inside emphasis or a link, where only a `<br>` breaks the line.
    Inline,
    /// A heading, which is one line.
    Line,
    /// A table cell, whose lines are joined by `<br>`.
    Cell,
}

/// What has to come before the next text.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Gap {
    None,
    Space,
    Break,
    Paragraph,
}

pub(super) struct Writer<'w, 'd> {
    pub content: &'w Content<'d>,
    pub base: Base<'w>,
    pub html: String,
    /// Whether the present block holds anything yet. A gap at its start or end is dropped.
    pub has_text: bool,
    pub due: Gap,
    in_paragraph: bool,
}

impl<'d> Writer<'_, 'd> {
    pub(super) fn children(&mut self, node: NodeRef<'d>, place: Place) {
        self.nodes(self.content.children(node), place);
    }

    /// Walks through plain wrappers in a loop, so that only what Markdown nests takes stack.
    fn nodes(&mut self, mut outermost: impl Iterator<Item = NodeRef<'d>>, place: Place) {
        let place = Place { nesting: place.nesting + 1, ..place };
        let content = self.content;
        let mut wrappers = Vec::new();
        loop {
            let node = match wrappers.last_mut() {
                Some((children, _)) => Iterator::next(children),
                None => outermost.next(),
            };
            match node {
                Some(node) if self.write(node, place) => {}
                Some(node) => {
                    let gap = match tag(node) {
                        "td" | "th" if place.flow != Flow::Blocks => Gap::Space,
                        name if is_block(name) => Gap::Paragraph,
                        _ => Gap::None,
                    };
                    self.gap(gap);
                    if place.flow == Flow::Cell && tag(node) == "li" {
                        self.bullet(place);
                    }
                    wrappers.push((content.children(node), gap));
                }
                None => match wrappers.pop() {
                    Some((_, gap)) => self.gap(gap),
                    None => return,
                },
            }
        }
    }

    /// Writes a node that has a form of its own. Of any other, only the children are to be written.
    fn write(&mut self, node: NodeRef<'d>, place: Place) -> bool {
        let name = match node.value() {
            Node::Text(text) => {
                self.text(text, place);
                return true;
            }
            Node::Element(element) => element.name(),
            _ => return false,
        };
        let in_blocks = place.flow == Flow::Blocks;
        match name {
            "span" | "div" | "p" => return false,
            "img" => self.image(node, place),
            "br" => self.gap(if self.due >= Gap::Break { Gap::Paragraph } else { Gap::Break }),
            "input" => self.checkbox(node, place),
            "pre" | "listing" | "xmp" => self.code_block(node, place),
            "hr" if in_blocks => self.block("<hr>", "", |_| {}),
            _ if place.nesting > MAX_NESTING => return false,
            "a" => self.link(node, place),
            "code" | "kbd" | "samp" | "tt" if !holds_block(node) => self.code_span(node, place),
            "b" | "strong" if !place.bold => {
                self.emphasis(["b", "strong"], node, Place { bold: true, ..place })
            }
            "i" | "em" | "var" | "cite" | "dfn" if !place.italic => {
                self.emphasis(["i", "em"], node, Place { italic: true, ..place });
            }
            "del" | "s" | "strike" if !place.struck => {
                self.emphasis(["s", "del"], node, Place { struck: true, ..place })
            }
            // Without its tags, 2<sup>10</sup> would read 210. A footnote's link is clear enough alone.
            "sup" | "sub" if !node.children().any(|child| tag(child) == "a") => {
                self.emphasis([name; 2], node, place)
            }
            "table" if in_blocks => return self.table(node, place),
            "ul" | "ol" | "menu" if in_blocks => self.list(node, place),
            "blockquote" if in_blocks => {
                self.block("<blockquote>", "</blockquote>", |writer| writer.children(node, place));
            }
            "dt" | "summary" if !holds_block(node) => self.term(node, place),
            _ if in_blocks && is_heading(name) => self.heading(name, node, place),
            _ => return false,
        }
        true
    }

    /// Starts a list item in a table cell. Its first block goes on the same line.
    fn bullet(&mut self, place: Place) {
        self.begin_inline(place);
        self.html.push_str("• ");
        self.has_text = false;
    }

    pub(super) fn gap(&mut self, gap: Gap) {
        if gap > self.due {
            self.due = gap;
        }
    }

    /// Writes what is due before text or an inline element.
    pub(super) fn begin_inline(&mut self, place: Place) {
        match (std::mem::replace(&mut self.due, Gap::None), place.flow) {
            (Gap::Paragraph, Flow::Blocks) => self.end_paragraph(),
            (Gap::None, _) => {}
            _ if !self.has_text => {}
            (Gap::Space, _) | (_, Flow::Line) | (Gap::Paragraph, Flow::Inline) => self.html.push(' '),
            (_, Flow::Cell) => self.html.extend(["<", CELL_BREAK, ">"]),
            _ => self.html.push_str("<br>"),
        }
        if place.flow == Flow::Blocks && !std::mem::replace(&mut self.in_paragraph, true) {
            self.html.push_str("<p>");
        }
        self.has_text = true;
    }

    fn end_paragraph(&mut self) {
        if std::mem::take(&mut self.in_paragraph) {
            self.html.push_str("</p>");
        }
        (self.has_text, self.due) = (false, Gap::None);
    }

    pub(super) fn text(&mut self, text: &str, place: Place) {
        let words = text.trim_ascii();
        if text.starts_with(|c: char| c.is_ascii_whitespace()) {
            self.gap(Gap::Space);
        }
        // A paragraph of no-break spaces is only a spacer.
        if words.is_empty() || (!self.has_text || self.due >= Gap::Break) && words.trim().is_empty() {
            return;
        }
        self.begin_inline(place);
        self.escape(words);
        if text.ends_with(|c: char| c.is_ascii_whitespace()) {
            self.gap(Gap::Space);
        }
    }

    pub(super) fn escape(&mut self, text: &str) {
        self.html.push_str(&htmlize::escape_attribute(text));
    }

    /// Writes a block element, and tells the text around it apart from the text in it.
    pub(super) fn block(&mut self, open: &str, close: &str, inside: impl FnOnce(&mut Self)) {
        self.end_paragraph();
        self.html.push_str(open);
        inside(self);
        self.end_paragraph();
        self.html.push_str(close);
    }

    fn code_block(&mut self, node: NodeRef<'d>, place: Place) {
        let code = code::text(self.content, node);
        if code.trim().is_empty() {
            return;
        }
        if place.flow != Flow::Blocks {
            for line in code.lines() {
                self.gap(Gap::Break);
                self.code_line(line.trim_end(), place);
            }
            return self.gap(Gap::Break);
        }
        let class =
            code::language(node).map(|name| format!(" class=\"language-{name}\"")).unwrap_or_default();
        let code = code.trim_start_matches('\n').trim_end_matches('\n');
        self.block(&format!("<pre><code{class}>"), "</code></pre>", |writer| writer.escape(code));
    }

    fn heading(&mut self, name: &str, node: NodeRef<'d>, place: Place) {
        self.end_paragraph();
        let (start, open) = (self.html.len(), format!("<{name}>"));
        self.html.push_str(&open);
        // Rust's documentation sets signatures as headings.
        if classes(node).any(|class| class == "code-header") {
            self.code_span(node, Place { flow: Flow::Line, linked: true, ..place });
        } else {
            self.children(node, Place { flow: Flow::Line, bold: true, ..place });
        }
        if self.html.len() == start + open.len() {
            self.html.truncate(start);
        } else {
            self.html.extend(["</", name, ">"]);
        }
        self.end_paragraph();
    }

    /// A definition's term, as a bold line above the definition. A signature is code.
    pub(super) fn term(&mut self, node: NodeRef<'d>, place: Place) {
        self.gap(Gap::Paragraph);
        let is_signature = classes(node).any(|class| class == "sig");
        if place.bold {
            self.children(node, place);
        } else if is_signature {
            self.inline("<b>", "</b>", place, |writer, place| writer.code_span(node, place));
        } else {
            self.wrapped("<b>", "</b>", node, Place { bold: true, ..place });
        }
        self.gap(Gap::Paragraph);
    }

    fn list(&mut self, node: NodeRef<'d>, place: Place) {
        let start = attribute(node, "start").and_then(|start| start.trim().parse::<u16>().ok()).unwrap_or(1);
        let (open, close) = match (tag(node), start) {
            ("ol", 1) => ("<ol>".to_owned(), "</ol>"),
            ("ol", _) => (format!("<ol start={start}>"), "</ol>"),
            _ => ("<ul>".to_owned(), "</ul>"),
        };
        self.block(&open, close, |writer| {
            let mut children = writer.content.children(node).peekable();
            while let Some(first) = children.next() {
                let start = writer.html.len();
                writer.html.push_str("<li>");
                // What stands between items, such as a nested list, belongs to the one before it.
                let strays = std::iter::from_fn(|| children.next_if(|&child| !starts_item(child)));
                writer.nodes(std::iter::once(first).chain(strays), place);
                writer.end_paragraph();
                writer.close_item(start);
            }
        });
    }

    /// Drops an empty item, and keeps one of a single paragraph tight.
    fn close_item(&mut self, start: usize) {
        let inside = start + "<li>".len();
        if self.html.len() == inside {
            return self.html.truncate(start);
        }
        if self.html[inside..].starts_with("<p>")
            && let Some(end) = self.html[inside..].find("</p>").map(|length| inside + length)
            && ["", "<ul>", "<ol>"].contains(&self.html[end + 4..].get(..4).unwrap_or_default())
        {
            self.html.replace_range(end..end + "</p>".len(), "");
            self.html.replace_range(inside..inside + "<p>".len(), "");
        }
        self.html.push_str("</li>");
    }
}

fn starts_item(node: NodeRef<'_>) -> bool {
    tag(node) == "li" || !matches!(tag(node), "ul" | "ol") && node.children().any(|child| tag(child) == "li")
}

pub(super) fn holds_block(node: NodeRef<'_>) -> bool {
    node.descendants().skip(1).any(|inner| is_block(tag(inner)) && tag(inner) != "title")
}
