//! The tree of a page, built as by a browser without scripts.

use std::borrow::Cow;
use std::cell::Ref;

use ego_tree::NodeId;
use ego_tree::iter::Edge;
use html5ever::tendril::{StrTendril, TendrilSink};
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeBuilderOpts, TreeSink};
use html5ever::{Attribute, ParseOpts, QualName};
use scraper::node::Element;
use scraper::{ElementRef, Html, HtmlTreeSink, Node};

use super::{ExtractError, xpath};

pub(super) const MAX_DEPTH: usize = 512;
/// Parsing is quadratic in depth, so the depth is checked after each piece of this many bytes.
const PIECE_BYTES: usize = 8192;

pub(super) type NodeRef<'d> = ego_tree::NodeRef<'d, Node>;

pub(super) struct Dom {
    html: Html,
    pub(super) xpath: xpath::Memo,
}

impl Dom {
    pub(super) fn parse(text: &str) -> Result<Self, ExtractError> {
        let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
        let sink = Sink(HtmlTreeSink::new(Html::new_document()));
        let mut parser = html5ever::parse_document(sink, ParseOpts { tree_builder, ..ParseOpts::default() });
        // Rows that a script would put into a table lose their tags anywhere else.
        if ["<tr>", "<tr ", "<td>", "<td ", "<tbody"].iter().any(|tag| text.trim_start().starts_with(tag)) {
            parser.process("<table>".into());
        }
        let mut rest = text;
        while !rest.is_empty() {
            let (piece, later) = rest.split_at(rest.ceil_char_boundary(PIECE_BYTES.min(rest.len())));
            parser.process(piece.into());
            rest = later;
            let html = parser.tokenizer.sink.sink.0.0.borrow();
            // Unclosed formatting tags are copied into each later block, which can multiply a page.
            let multiplied = html.tree.nodes().len() > text.len() - rest.len() + PIECE_BYTES;
            if multiplied
                || html.tree.nodes().next_back().is_some_and(|node| node.ancestors().count() > MAX_DEPTH + 1)
            {
                return Err(ExtractError::TooDeep);
            }
        }
        let html = parser.finish();
        if nests_too_deep(html.tree.root()) {
            return Err(ExtractError::TooDeep);
        }
        Ok(Self { html, xpath: xpath::Memo::default() })
    }

    /// The document node.
    pub(super) fn root(&self) -> NodeRef<'_> {
        self.html.tree.root()
    }
}

fn nests_too_deep(root: NodeRef<'_>) -> bool {
    let mut depth = 0;
    root.traverse().any(|edge| {
        match edge {
            Edge::Open(node) if node.value().is_element() => depth += 1,
            Edge::Close(node) if node.value().is_element() => depth -= 1,
            _ => {}
        }
        depth > MAX_DEPTH
    })
}

/// An element's name, or nothing for other nodes.
pub(super) fn tag<'d>(node: NodeRef<'d>) -> &'d str {
    node.value().as_element().map_or("", Element::name)
}

/// An attribute's value. Use this, since [`Element::attr`] expects attributes to be sorted.
pub(super) fn attribute<'d>(node: NodeRef<'d>, name: &str) -> Option<&'d str> {
    node.value().as_element()?.attrs().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

pub(super) fn classes<'d>(node: NodeRef<'d>) -> impl Iterator<Item = &'d str> {
    attribute(node, "class").unwrap_or_default().split_ascii_whitespace()
}

/// A node's own HTML.
pub(super) fn markup(node: NodeRef<'_>) -> String {
    match ElementRef::wrap(node) {
        Some(element) => element.html(),
        None => node.children().filter_map(ElementRef::wrap).map(|element| element.html()).collect(),
    }
}

/// Scraper's sink, but attributes stay in the page's order, which a regex on a row's markup relies on.
struct Sink(HtmlTreeSink);

impl Sink {
    fn edit(&self, id: NodeId, change: impl FnOnce(&mut Element)) {
        if let Some(mut node) = self.0.0.borrow_mut().tree.get_mut(id)
            && let Node::Element(element) = node.value()
        {
            change(element);
        }
    }
}

macro_rules! delegate {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)?;)*) => {
        $(fn $name(&self, $($argument: $type),*) $(-> $output)? { self.0.$name($($argument),*) })*
    };
}

impl TreeSink for Sink {
    type Output = Html;
    type Handle = NodeId;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> Html {
        self.0.finish()
    }

    fn elem_name<'a>(&'a self, target: &'a NodeId) -> Ref<'a, QualName> {
        self.0.elem_name(target)
    }

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, flags: ElementFlags) -> NodeId {
        let id = self.0.create_element(name, Vec::new(), flags);
        self.edit(id, |element| element.attrs = attributes.into_iter().map(|a| (a.name, a.value)).collect());
        id
    }

    fn add_attrs_if_missing(&self, target: &NodeId, attributes: Vec<Attribute>) {
        // Each repeated `<body>` tag adds to the first, so without a cap the search would be quadratic.
        const MAX_MERGED: usize = 256;
        self.edit(*target, |element| {
            for Attribute { name, value } in attributes {
                if element.attrs.len() < MAX_MERGED && element.attrs.iter().all(|(known, _)| *known != name) {
                    element.attrs.push((name, value));
                }
            }
        });
    }

    delegate! {
        fn parse_error(message: Cow<'static, str>);
        fn get_document() -> NodeId;
        fn set_quirks_mode(mode: QuirksMode);
        fn same_node(x: &NodeId, y: &NodeId) -> bool;
        fn create_comment(text: StrTendril) -> NodeId;
        fn create_pi(target: StrTendril, data: StrTendril) -> NodeId;
        fn get_template_contents(target: &NodeId) -> NodeId;
        fn append(parent: &NodeId, child: NodeOrText<NodeId>);
        fn append_before_sibling(sibling: &NodeId, child: NodeOrText<NodeId>);
        fn append_based_on_parent_node(element: &NodeId, previous: &NodeId, child: NodeOrText<NodeId>);
        fn append_doctype_to_document(name: StrTendril, public_id: StrTendril, system_id: StrTendril);
        fn remove_from_parent(target: &NodeId);
        fn reparent_children(node: &NodeId, new_parent: &NodeId);
    }
}
