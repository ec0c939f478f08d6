//! The text and language of code blocks.

use scraper::Node;

use super::content::Content;
use crate::extract::dom::{NodeRef, attribute, classes, tag};
use crate::extract::text::is_block;

/// Code as it is shown. Highlighters may make each line an element in place of a line feed.
pub(super) fn text<'d>(content: &Content<'d>, node: NodeRef<'d>) -> String {
    let mut code = String::new();
    append(content, node, &mut code, &mut false);
    code
}

fn append<'d>(content: &Content<'d>, node: NodeRef<'d>, code: &mut String, line_ended: &mut bool) {
    for child in content.children(node) {
        let text = match child.value() {
            Node::Text(text) => text,
            Node::Element(element) if element.name() == "br" => "\n",
            _ => {
                let is_line = is_block(tag(child));
                *line_ended |= is_line;
                append(content, child, code, line_ended);
                *line_ended |= is_line;
                continue;
            }
        };
        if std::mem::take(line_ended) && !code.is_empty() && !code.ends_with('\n') {
            code.push('\n');
        }
        code.push_str(text);
    }
}

/// The language that a block's own classes, its `code` element's or its wrappers' name.
pub(super) fn language<'d>(pre: NodeRef<'d>) -> Option<&'d str> {
    const MAX_LABEL_BYTES: usize = 512;
    const PREFIXES: [&str; 4] = ["language-", "lang-", "highlight-source-", "highlight-"];
    let named = |node: NodeRef<'d>| {
        let prefixed =
            || classes(node).find_map(|class| PREFIXES.iter().find_map(|prefix| class.strip_prefix(prefix)));
        let after_marker =
            || classes(node).skip_while(|class| !matches!(*class, "sourceCode" | "brush:" | "hljs")).nth(1);
        (attribute(node, "data-lang").filter(|_| tag(node) != "body").or(attribute(node, "data-language")))
            .or_else(prefixed)
            .or_else(after_marker)
            .or_else(|| classes(node).find(|&class| class == "rust"))
    };
    let wrappers = pre.ancestors().take(2).take_while(|&outer| matches!(tag(outer), "div" | "figure"));
    // A wrapper is read again for each block in it.
    let wrappers = wrappers.filter(|&outer| {
        let is_short = |name| attribute(outer, name).is_none_or(|value| value.len() <= MAX_LABEL_BYTES);
        ["class", "data-lang", "data-language"].into_iter().all(is_short)
    });
    let name = pre
        .children()
        .find(|&child| tag(child) == "code")
        .into_iter()
        .chain([pre])
        .chain(wrappers)
        .find_map(named)?;
    let name = name.split([',', ';']).next()?;
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '#' | '-' | '_' | '.'));
    match name {
        "" | "default" | "none" | "plaintext" | "rouge" => None,
        "python3" => Some("python"),
        _ => is_word.then_some(name),
    }
}
