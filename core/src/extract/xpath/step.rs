//! One step of a path.

use std::rc::Rc;

use ego_tree::NodeId;
use foldhash::HashSet;
use xpath_eval::{Axis, Node, NodeKind, NodeTest};

use super::compile::{Step, XPath};
use super::item::Item;
use super::{STEPS_PER_NODE, keep_matching, sort};
use crate::extract::dom::tag;

impl Step {
    /// The items that this step leads to, in document order. It may stop once it has `wanted` of them.
    pub(super) fn take<'d>(&self, contexts: &[Item<'d>], wanted: usize) -> Vec<Item<'d>> {
        let plain = self.predicates.iter().take_while(|predicate| !predicate.positional).count();
        let (plain, positional) = self.predicates.split_at(plain);
        let limit = positional.first().map_or(wanted, |first| first.last_position.unwrap_or(usize::MAX));
        // Without positions, a walk that meets an earlier one has nothing more to find.
        let overlaps = contexts.len() > 1
            && positional.is_empty()
            && !matches!(self.axis, Axis::Child | Axis::Attribute | Axis::SelfAxis);
        let contexts =
            if overlaps && self.axis == Axis::Preceding { &contexts[contexts.len() - 1..] } else { contexts };
        let mut walked = HashSet::default();
        let (mut found, mut candidates) = (Vec::new(), Vec::new());
        for &context in contexts {
            self.walk(context, plain, |item| {
                if !item.dom.effort.spend(STEPS_PER_NODE) || overlaps && !walked.insert(item.key()) {
                    return false;
                }
                if self.is_sideways() || self.stops_at(item, plain) {
                    candidates.push(item);
                }
                candidates.len() < limit
            });
            keep_matching(&mut candidates, positional);
            found.append(&mut candidates);
            if found.len() >= wanted {
                break;
            }
        }
        if contexts.len() > 1 {
            sort(&mut found);
        } else if matches!(
            self.axis,
            Axis::Ancestor | Axis::AncestorOrSelf | Axis::Preceding | Axis::PrecedingSibling
        ) {
            found.reverse();
        }
        found
    }

    fn is_sideways(&self) -> bool {
        matches!(
            self.axis,
            Axis::Following | Axis::FollowingSibling | Axis::Preceding | Axis::PrecedingSibling
        )
    }

    fn stops_at(&self, item: Item<'_>, plain: &[XPath]) -> bool {
        self.accepts(item) && plain.iter().all(|predicate| predicate.holds(item, 1, 1))
    }

    fn walk<'d>(&self, context: Item<'d>, plain: &[XPath], mut visit: impl FnMut(Item<'d>) -> bool) {
        if self.is_sideways() {
            self.walk_sideways(context, plain, visit);
        } else if self.through_tbody && context.name() == Some("table") && !context.is_attribute() {
            let bodies = context.children().filter(|child| tag(child.node) == "tbody");
            bodies.flat_map(Item::children).all(&mut visit);
        } else {
            context.walk(self.axis, visit);
        }
    }

    /// Visits only the stops, found by bisection: the heading above a row may be thousands of rows away.
    fn walk_sideways<'d>(&self, context: Item<'d>, plain: &[XPath], visit: impl FnMut(Item<'d>) -> bool) {
        let (root, memo, node) = (context.dom.root(), &context.dom.xpath, context.node);
        let among_siblings = matches!(self.axis, Axis::FollowingSibling | Axis::PrecedingSibling);
        let group = |id| root.tree().get(id)?.parent().filter(|_| among_siblings).map(|parent| parent.id());
        let known = memo.stops.borrow().get(&self.memo_key).cloned();
        let stops = known.unwrap_or_else(|| {
            let found = root.descendants().filter(|&other| self.stops_at(context.at(other), plain));
            let mut stops: Vec<NodeId> = found.map(|other| other.id()).collect();
            stops.sort_by_key(|&id| group(id));
            Rc::clone(memo.stops.borrow_mut().entry(self.memo_key).or_insert(stops.into()))
        });
        let own = group(node.id());
        let stops = &stops
            [stops.partition_point(|&id| group(id) < own)..stops.partition_point(|&id| group(id) <= own)];
        let item = |&id: &NodeId| Some(context.at(root.tree().get(id)?));
        let _finished = match self.axis {
            _ if among_siblings && context.is_attribute() => true,
            Axis::Following | Axis::FollowingSibling => {
                let end = node.last_children().last().filter(|_| !context.is_attribute()).unwrap_or(node);
                let passed = stops.partition_point(|&id| memo.order(root, id, end.id()).is_le());
                stops[passed..].iter().filter_map(item).all(visit)
            }
            _ => {
                let before = stops.partition_point(|&id| memo.order(root, id, node.id()).is_lt());
                let mut ancestors = node.ancestors().map(|outer| outer.id()).peekable();
                let is_beside = |&&id: &&NodeId| {
                    while ancestors.next_if(|&outer| memo.order(root, outer, id).is_gt()).is_some() {}
                    ancestors.peek() != Some(&id)
                };
                stops[..before].iter().rev().filter(is_beside).filter_map(item).all(visit)
            }
        };
    }

    fn accepts(&self, item: Item<'_>) -> bool {
        let principal = if self.axis == Axis::Attribute { NodeKind::Attribute } else { NodeKind::Element };
        match &self.test {
            NodeTest::QName(name) => {
                item.kind() == principal
                    && item.name().is_some_and(|own| own.eq_ignore_ascii_case(&name.local))
            }
            NodeTest::AnyName => item.kind() == principal,
            NodeTest::Node => item.kind() != NodeKind::ProcessingInstruction,
            NodeTest::Text => item.kind() == NodeKind::Text,
            NodeTest::Comment => item.kind() == NodeKind::Comment,
            NodeTest::NamespaceWildcard(_) | NodeTest::ProcessingInstruction(_) => false,
        }
    }
}
