//! The page's tree in XPath's data model.

use std::cmp::Ordering;
use std::iter::{empty, successors};

use ego_tree::NodeId;
use scraper::Node;
use xpath_eval::{Axis, ExpandedName, NodeKind};

use crate::extract::dom::{Dom, NodeRef, tag};
use crate::extract::text;

/// A node, or one of its attributes.
#[derive(Clone, Copy)]
pub(in crate::extract) struct Item<'d> {
    pub(super) dom: &'d Dom,
    pub node: NodeRef<'d>,
    pub(super) attribute: Option<usize>,
}

/// An [`Item`] without its borrow.
pub(super) type Key = (NodeId, Option<usize>);

impl<'d> Item<'d> {
    pub(in crate::extract) fn is_attribute(self) -> bool {
        self.attribute.is_some()
    }

    /// Whether this is a text node for people to read.
    pub(in crate::extract) fn is_prose(self) -> bool {
        self.node.value().is_text() && !self.node.parent().is_some_and(|parent| text::is_unread(tag(parent)))
    }

    /// The content of an attribute, a text node or a comment.
    pub(in crate::extract) fn text(self) -> Option<&'d str> {
        match self.node.value() {
            Node::Element(element) => Some(&element.attrs[self.attribute?].1),
            Node::Text(text) => Some(text),
            Node::Comment(comment) => Some(comment),
            _ => None,
        }
    }

    pub(super) fn name(self) -> Option<&'d str> {
        let element = self.node.value().as_element()?;
        Some(self.attribute.map_or(element.name(), |index| &element.attrs[index].0.local))
    }

    pub(super) fn key(self) -> Key {
        (self.node.id(), self.attribute)
    }

    pub(super) fn at(self, node: NodeRef<'d>) -> Self {
        Self { dom: self.dom, node, attribute: None }
    }

    /// Calls `visit` for the items on an axis that leads up or down, nearest first, until it returns false.
    pub(super) fn walk(self, axis: Axis, mut visit: impl FnMut(Self) -> bool) {
        use xpath_eval::Node as _;
        let node = self.node;
        let with_self = matches!(axis, Axis::SelfAxis | Axis::AncestorOrSelf | Axis::DescendantOrSelf);
        if with_self && !visit(self) {
            return;
        }
        let go_on = |node| visit(self.at(node));
        let _finished = match axis {
            Axis::Parent => self.parent().is_none_or(visit),
            Axis::Ancestor | Axis::AncestorOrSelf => {
                successors(self.parent(), |item| item.parent()).all(visit)
            }
            Axis::Attribute => self.attributes().all(visit),
            _ if self.is_attribute() => true,
            Axis::Child => node.children().all(go_on),
            Axis::Descendant | Axis::DescendantOrSelf => node.descendants().skip(1).all(go_on),
            _ => true,
        };
    }
}

impl PartialEq for Item<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Item<'_> {}

impl<'d> xpath_eval::Node<'d> for Item<'d> {
    fn kind(self) -> NodeKind {
        match self.node.value() {
            Node::Element(_) if self.is_attribute() => NodeKind::Attribute,
            Node::Element(_) => NodeKind::Element,
            Node::Text(_) => NodeKind::Text,
            Node::Comment(_) => NodeKind::Comment,
            Node::Document | Node::Fragment => NodeKind::Root,
            Node::Doctype(_) | Node::ProcessingInstruction(_) => NodeKind::ProcessingInstruction,
        }
    }

    fn parent(self) -> Option<Self> {
        if self.is_attribute() {
            Some(self.at(self.node))
        } else {
            self.node.parent().map(|node| self.at(node))
        }
    }

    fn children(self) -> impl Iterator<Item = Self> + 'd {
        self.node.children().filter(move |_| !self.is_attribute()).map(move |node| self.at(node))
    }

    fn attributes(self) -> impl Iterator<Item = Self> + 'd {
        let element = self.node.value().as_element().filter(|_| !self.is_attribute());
        (0..element.map_or(0, |element| element.attrs.len()))
            .map(move |index| Self { attribute: Some(index), ..self })
    }

    fn namespaces(self) -> impl Iterator<Item = Self> + 'd {
        empty()
    }

    fn expanded_name(self) -> Option<ExpandedName> {
        self.name().map(|name| ExpandedName { namespace_uri: None, local_name: name.to_owned() })
    }

    fn string_value(self) -> String {
        self.text().map_or_else(|| text::verbatim(self.node), str::to_owned)
    }

    fn with_string_value<R>(self, f: impl FnOnce(&str) -> R) -> R {
        match self.text() {
            Some(text) => f(text),
            None => f(&text::verbatim(self.node)),
        }
    }

    fn document_order(self, other: Self) -> Ordering {
        let nodes = self.dom.xpath.order(self.dom.root(), self.node.id(), other.node.id());
        nodes.then(self.attribute.cmp(&other.attribute))
    }

    fn is_id_attribute(self) -> bool {
        self.is_attribute() && self.name() == Some("id")
    }
}
