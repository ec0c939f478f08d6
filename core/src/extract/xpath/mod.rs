//! XPath 1.0 on a page's tree.
//!
//! `xpath-eval` parses, and evaluates operators and functions. Paths are walked here, because the library
//! lists a whole axis for each node, which makes `following-sibling::dd[1]` quadratic in a long list.

mod compile;
mod item;
#[cfg(test)]
mod tests;

use std::cell::{OnceCell, RefCell};
use std::cmp::Ordering;

use ego_tree::NodeId;
use foldhash::{HashMap, HashSet};
use xpath_eval::{Axis, EvaluationContext, Node, NodeKind, NodeTest, QName};

use super::dom::{Dom, NodeRef, tag};
pub(super) use compile::XPath;
use compile::{Path, Start, Step};
use item::{Item, Key};

pub(super) type Value<'d> = xpath_eval::Value<Item<'d>>;

/// What evaluation has learnt about one page.
#[derive(Default)]
pub(super) struct Memo {
    /// Each node's place in the page, where the parser moved nodes out of the order that it made them in.
    places: OnceCell<Option<HashMap<NodeId, usize>>>,
    /// The results of paths from the root, which are the same for every row and every predicate.
    rooted: RefCell<HashMap<u64, Vec<Key>>>,
}

impl Memo {
    fn order(&self, root: NodeRef<'_>, a: NodeId, b: NodeId) -> Ordering {
        let ids = || root.descendants().map(|node| node.id());
        match self.places.get_or_init(|| (!ids().is_sorted()).then(|| ids().zip(0..).collect())) {
            Some(places) => places.get(&a).cmp(&places.get(&b)),
            None => a.cmp(&b),
        }
    }
}

impl XPath {
    /// Whether it can select elements, and not only attributes or a computed value.
    pub(super) fn gives_elements(&self) -> bool {
        let to_attribute = |path: &Path| path.steps.last().is_some_and(|step| step.axis == Axis::Attribute);
        self.gives_nodes && !self.paths.iter().any(to_attribute)
    }

    pub(super) fn evaluate<'d>(&self, dom: &'d Dom, node: NodeRef<'d>) -> Value<'d> {
        self.value(Item { dom, node, attribute: None }, 1, 1)
    }

    fn value<'d>(&self, item: Item<'d>, position: usize, size: usize) -> Value<'d> {
        let walk =
            |name: &QName| Some(Value::NodeSet(self.paths[name.local.parse::<usize>().ok()?].select(item)));
        let mut context = EvaluationContext::new(item);
        (context.position, context.size) = (position, size);
        context.variables = Some(&walk);
        xpath_eval::evaluate(&self.expression, &context).expect("compiling checked names, counts and types")
    }

    fn holds(&self, item: Item<'_>, position: usize, size: usize) -> bool {
        match self.value(item, position, size) {
            Value::Number(number) => number == position as f64,
            value => value.to_boolean(),
        }
    }
}

impl Path {
    fn select<'d>(&self, context: Item<'d>) -> Vec<Item<'d>> {
        let dom = context.dom;
        match &self.start {
            Start::Context => self.follow(&[context]),
            Start::Filtered(nodes, predicates) => {
                let Value::NodeSet(mut items) = nodes.value(context, 1, 1) else { return Vec::new() };
                sort(&mut items);
                keep_matching(&mut items, predicates);
                self.follow(&items)
            }
            Start::Root(id) => {
                if let Some(keys) = dom.xpath.rooted.borrow().get(id) {
                    let item = |&(node, attribute): &Key| {
                        Some(Item { dom, node: dom.root().tree().get(node)?, attribute })
                    };
                    return keys.iter().filter_map(item).collect();
                }
                let items = self.follow(&[context.at(dom.root())]);
                dom.xpath.rooted.borrow_mut().insert(*id, items.iter().map(|item| item.key()).collect());
                items
            }
        }
    }

    fn follow<'d>(&self, start: &[Item<'d>]) -> Vec<Item<'d>> {
        let mut items: Option<Vec<Item<'d>>> = None;
        for (index, step) in self.steps.iter().enumerate() {
            let wanted = if self.existence && index + 1 == self.steps.len() { 1 } else { usize::MAX };
            items = Some(step.take(items.as_deref().unwrap_or(start), wanted));
        }
        items.unwrap_or_else(|| start.to_vec())
    }
}

impl Step {
    /// The items that this step leads to, in document order. It may stop once it has `wanted` of them.
    fn take<'d>(&self, contexts: &[Item<'d>], wanted: usize) -> Vec<Item<'d>> {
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
            self.walk(context, |item| {
                if overlaps && !walked.insert(item.key()) {
                    return false;
                }
                if self.accepts(item) && plain.iter().all(|predicate| predicate.holds(item, 1, 1)) {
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

    fn walk<'d>(&self, context: Item<'d>, mut visit: impl FnMut(Item<'d>) -> bool) {
        if self.through_tbody && context.name() == Some("table") && !context.is_attribute() {
            let bodies = context.children().filter(|child| tag(child.node) == "tbody");
            bodies.flat_map(Item::children).all(&mut visit);
        } else {
            context.walk(self.axis, visit);
        }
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

fn keep_matching(items: &mut Vec<Item<'_>>, predicates: &[XPath]) {
    for predicate in predicates {
        let (size, mut position) = (items.len(), 0);
        items.truncate(predicate.last_position.unwrap_or(size));
        items.retain(|&item| {
            position += 1;
            predicate.holds(item, position, size)
        });
    }
}

fn sort(items: &mut Vec<Item<'_>>) {
    items.sort_by(|a, b| a.document_order(*b));
    items.dedup();
}
