//! The tree of a page, built as by a browser without scripts.

use std::borrow::Cow;
use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use ego_tree::NodeId;
use ego_tree::iter::Edge;
use html5ever::tendril::{StrTendril, TendrilSink};
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeBuilderOpts, TreeSink};
use html5ever::{Attribute, ParseOpts, QualName};
use scraper::node::Element;
use scraper::{ElementRef, Html, HtmlTreeSink, Node};
use selectors::NthIndexCache;

use super::crowding::{Crowding, MAX_ATTRIBUTES};
use super::effort::Effort;
use super::{ExtractError, xpath};

pub(super) const MAX_DEPTH: usize = 512;
/// Parsing is quadratic in depth and in attributes, so both are checked after each piece of this many bytes.
const PIECE_BYTES: usize = 2048;
/// How many more nodes than bytes a page may have.
const SPARE_NODES: usize = 8192;
/// The attributes of a tree may weigh this much, and [`ROOM_PER_BYTE`] times the page's size.
const ROOM: usize = 16 << 20;
const ROOM_PER_BYTE: usize = 8;
/// What an attribute weighs beside its value.
const ATTRIBUTE_WEIGHT: usize = 16;
const MARKERS_PER_STEP: usize = 8;

pub(super) type NodeRef<'d> = ego_tree::NodeRef<'d, Node>;

pub(super) struct Dom {
    html: Html,
    pub(super) xpath: xpath::Memo,
    /// What CSS matching has learnt of each element's place among its siblings.
    pub(super) nth_index: RefCell<NthIndexCache>,
    pub(super) effort: Rc<Effort>,
}

impl Dom {
    pub(super) fn parse(text: &str, effort: Rc<Effort>) -> Result<Self, ExtractError> {
        let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
        let sink = Sink {
            inner: HtmlTreeSink::new(Html::new_document()),
            effort: effort.clone(),
            has_grown: Cell::new(false),
            markers: Cell::new(0),
            room: Cell::new(ROOM.saturating_add(text.len().saturating_mul(ROOM_PER_BYTE))),
        };
        let mut parser = html5ever::parse_document(sink, ParseOpts { tree_builder, ..ParseOpts::default() });
        // Rows that a script would put into a table lose their tags anywhere else.
        if ["<tr>", "<tr ", "<td>", "<td ", "<tbody"].iter().any(|tag| text.trim_start().starts_with(tag)) {
            parser.process("<table>".into());
        }
        let (mut rest, mut before, mut crowding) = (text, "", Crowding::default());
        while !rest.is_empty() {
            let (piece, later) = rest.split_at(rest.ceil_char_boundary(PIECE_BYTES.min(rest.len())));
            parser.process(piece.into());
            rest = later;
            let sink = &parser.tokenizer.sink.sink;
            // Only a piece that adds nothing to the tree can lie within one long tag.
            if sink.has_grown.take() {
                (before, crowding) = (piece, Crowding::default());
            } else if crowding.exceeds_with(std::mem::take(&mut before)) || crowding.exceeds_with(piece) {
                return Err(ExtractError::TooManyAttributes);
            }
            let html = sink.inner.0.borrow();
            if html.tree.nodes().next_back().is_some_and(|node| node.ancestors().count() > MAX_DEPTH + 1) {
                return Err(ExtractError::TooDeep);
            }
            // Unclosed formatting tags are copied into each later block, which can multiply a page.
            let is_multiplied = html.tree.nodes().len() > text.len() - rest.len() + SPARE_NODES;
            if is_multiplied || sink.room.get() == 0 || effort.is_spent() {
                return Err(ExtractError::TooTangled);
            }
        }
        let html = parser.finish();
        if nests_too_deep(html.tree.root()) {
            return Err(ExtractError::TooDeep);
        }
        if html.tree.values().filter_map(Node::as_element).any(|element| element.attrs.len() > MAX_ATTRIBUTES)
        {
            return Err(ExtractError::TooManyAttributes);
        }
        Ok(Self { html, xpath: xpath::Memo::default(), nth_index: RefCell::default(), effort })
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

/// Whether the parser reopens such an element if it is left open. Of `a` and `nobr` it keeps only one.
#[rustfmt::skip]
fn is_formatting(tag: &str) -> bool {
    matches!(
        tag,
        "b" | "big" | "code" | "em" | "font" | "i" | "s" | "small" | "strike" | "strong" | "tt" | "u"
    )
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
struct Sink {
    inner: HtmlTreeSink,
    effort: Rc<Effort>,
    has_grown: Cell<bool>,
    /// How many elements may have left a marker in the parser's list of formatting tags, which it searches often.
    markers: Cell<usize>,
    /// What further attributes may weigh.
    room: Cell<usize>,
}

impl Sink {
    /// The parser compares a formatting tag with each open one of its name, by copying and sorting their attributes.
    fn charge_comparisons(&self, parent: NodeId, child: NodeId) {
        const STEPS_PER_ATTRIBUTE: usize = 8;
        let html = self.inner.0.borrow();
        let (Some(parent), Some(child)) = (html.tree.get(parent), html.tree.get(child)) else { return };
        if is_formatting(tag(child)) {
            let count =
                |node: NodeRef<'_>| node.value().as_element().map_or(0, |element| element.attrs.len());
            let open =
                std::iter::once(parent).chain(parent.ancestors()).filter(|&open| tag(open) == tag(child));
            self.effort.spend(open.map(|open| (count(open) + count(child)) * STEPS_PER_ATTRIBUTE).sum());
        }
    }

    fn edit(&self, id: NodeId, change: impl FnOnce(&mut Element)) {
        if let Some(mut node) = self.inner.0.borrow_mut().tree.get_mut(id)
            && let Node::Element(element) = node.value()
        {
            change(element);
        }
    }
}

macro_rules! delegate {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)?;)*) => {
        $(fn $name(&self, $($argument: $type),*) $(-> $output)? { self.inner.$name($($argument),*) })*
    };
}

impl TreeSink for Sink {
    type Output = Html;
    type Handle = NodeId;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> Html {
        self.inner.finish()
    }

    fn elem_name<'a>(&'a self, target: &'a NodeId) -> Ref<'a, QualName> {
        // The parser asks for each open element that it passes in a search.
        self.effort.spend(1);
        self.inner.elem_name(target)
    }

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, flags: ElementFlags) -> NodeId {
        match &*name.local {
            "applet" | "marquee" | "object" | "template" => self.markers.update(|count| count + 1),
            name if matches!(name, "a" | "nobr") || is_formatting(name) => {
                self.effort.spend(self.markers.get() / MARKERS_PER_STEP);
            }
            _ => {}
        }
        let id = self.inner.create_element(name, Vec::new(), flags);
        let weight = attributes.iter().map(|attribute| ATTRIBUTE_WEIGHT + attribute.value.len()).sum();
        self.room.update(|room| room.saturating_sub(weight));
        // Memory could run out before the end of this piece, where the page will be refused.
        if self.room.get() > 0 {
            self.edit(id, |element| {
                element.attrs = attributes.into_iter().map(|a| (a.name, a.value)).collect()
            });
        }
        id
    }

    fn append(&self, parent: &NodeId, child: NodeOrText<NodeId>) {
        self.has_grown.set(true);
        if let NodeOrText::AppendNode(id) = child {
            self.charge_comparisons(*parent, id);
        }
        self.inner.append(parent, child);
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
        fn append_before_sibling(sibling: &NodeId, child: NodeOrText<NodeId>);
        fn append_based_on_parent_node(element: &NodeId, previous: &NodeId, child: NodeOrText<NodeId>);
        fn append_doctype_to_document(name: StrTendril, public_id: StrTendril, system_id: StrTendril);
        fn remove_from_parent(target: &NodeId);
        fn reparent_children(node: &NodeId, new_parent: &NodeId);
    }
}
