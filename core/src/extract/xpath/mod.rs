//! XPath 1.0 on a page's tree.
//!
//! `xpath-eval` parses, and evaluates operators and functions. Paths are walked here, because the library
//! lists a whole axis for each node, which makes `following-sibling::dd[1]` quadratic in a long list.

mod compile;
mod item;
mod step;
#[cfg(test)]
mod tests;

use std::cell::{OnceCell, RefCell};
use std::cmp::Ordering;
use std::rc::Rc;

use ego_tree::NodeId;
use foldhash::HashMap;
use xpath_eval::{Axis, EvaluationContext, Expr, Node, PathExpr, PrimaryExpr, QName};

use super::dom::{Dom, NodeRef};
pub(super) use compile::XPath;
use compile::{Path, Start, Step};
use item::{Item, Key};

/// What it costs to visit a node, or to hand one to an operator or a function.
const STEPS_PER_NODE: usize = 4;

pub(super) type Value<'d> = xpath_eval::Value<Item<'d>>;

/// What evaluation has learnt about one page.
#[derive(Default)]
pub(super) struct Memo {
    /// Each node's place in the page, where the parser moved nodes out of the order that it made them in.
    places: OnceCell<Option<HashMap<NodeId, usize>>>,
    /// The last result of each path that starts above its context, which is often the same for every row.
    descents: RefCell<HashMap<u64, Descent>>,
    /// For each step that leads sideways, all the nodes of the page that it could stop at.
    stops: RefCell<HashMap<u64, Rc<[NodeId]>>>,
}

struct Descent {
    from: Vec<Key>,
    found: Vec<Key>,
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
    pub(super) fn gives_nodes_but_no_attributes(&self) -> bool {
        let to_attribute = |path: &Path| path.steps.last().is_some_and(|step| step.axis == Axis::Attribute);
        self.gives_nodes && !self.paths.iter().any(to_attribute)
    }

    pub(super) fn evaluate<'d>(&self, dom: &'d Dom, node: NodeRef<'d>) -> Value<'d> {
        self.value(Item { dom, node, attribute: None }, 1, 1)
    }

    /// The first few nodes of the result, where they cost far less than all of it.
    pub(super) fn beginning<'d>(&self, dom: &'d Dom, node: NodeRef<'d>) -> Vec<Item<'d>> {
        const FEW: usize = 4;
        let context = Item { dom, node, attribute: None };
        let (Expr::Path(PathExpr::Filter(whole)), [path]) = (&self.expression, &self.paths[..]) else {
            return Vec::new();
        };
        // Steps that stay inside their node keep the order of the nodes before them.
        let keeps_order = |first: &Step, step: &Step| match step.axis {
            Axis::Child | Axis::Descendant | Axis::DescendantOrSelf => first.axis == Axis::FollowingSibling,
            axis => axis == Axis::Attribute,
        };
        match (&path.start, &path.steps[..]) {
            _ if !matches!(whole.primary, PrimaryExpr::Variable(_)) => Vec::new(),
            (Start::Root, steps) => path.descend(&[context.at(dom.root())], steps, FEW),
            (Start::Context, [first, rest @ ..])
                if matches!(first.axis, Axis::Following | Axis::FollowingSibling)
                    && rest.iter().all(|step| keeps_order(first, step)) =>
            {
                rest.iter().fold(first.take(&[context], FEW), |items, step| step.take(&items, usize::MAX))
            }
            _ => Vec::new(),
        }
    }

    fn value<'d>(&self, item: Item<'d>, position: usize, size: usize) -> Value<'d> {
        let walk = |name: &QName| {
            let (path, effort) = (&self.paths[name.local.parse::<usize>().ok()?], &item.dom.effort);
            let items = if effort.is_spent() { Vec::new() } else { path.select(item) };
            effort.spend(items.len() * STEPS_PER_NODE);
            Some(Value::NodeSet(items))
        };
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
        match &self.start {
            Start::Root => self.descend(&[context.at(context.dom.root())], &self.steps, usize::MAX),
            Start::Context => {
                let climbs = |step: &Step| matches!(step.axis, Axis::Parent | Axis::Ancestor);
                match self.steps.split_at(self.steps.iter().take_while(|step| climbs(step)).count()) {
                    ([], _) | (_, []) => follow(&[context], &self.steps, self.existence),
                    (up, down) => self.descend(&follow(&[context], up, false), down, usize::MAX),
                }
            }
            Start::Filtered(nodes, predicates) => {
                let Value::NodeSet(mut items) = nodes.value(context, 1, 1) else { return Vec::new() };
                sort(&mut items);
                keep_matching(&mut items, predicates);
                follow(&items, &self.steps, self.existence)
            }
        }
    }

    /// The first `count` results of the path's last steps, which are taken anew only from a new start.
    fn descend<'d>(&self, start: &[Item<'d>], steps: &[Step], count: usize) -> Vec<Item<'d>> {
        let Some(&Item { dom, node, .. }) = start.first() else { return Vec::new() };
        let keys = |items: &[Item<'d>]| items.iter().map(|item| item.key()).collect::<Vec<_>>();
        let (memo, from) = (&dom.xpath.descents, keys(start));
        if memo.borrow().get(&self.memo_key).is_none_or(|last| last.from != from) {
            let found = keys(&follow(start, steps, self.existence));
            memo.borrow_mut().insert(self.memo_key, Descent { from, found });
        }
        let item = |&(id, attribute): &Key| Some(Item { dom, node: node.tree().get(id)?, attribute });
        memo.borrow()[&self.memo_key].found.iter().take(count).filter_map(item).collect()
    }
}

fn follow<'d>(start: &[Item<'d>], steps: &[Step], one_is_enough: bool) -> Vec<Item<'d>> {
    let mut items: Option<Vec<Item<'d>>> = None;
    for (index, step) in steps.iter().enumerate() {
        let wanted = if one_is_enough && index + 1 == steps.len() { 1 } else { usize::MAX };
        items = Some(step.take(items.as_deref().unwrap_or(start), wanted));
    }
    items.unwrap_or_else(|| start.to_vec())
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
