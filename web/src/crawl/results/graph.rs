//! Which page led to which, and where each stands in a picture of that.

use std::f64::consts::TAU;

use dragline_core::feed::MAX_DRAWN;
use dragline_core::{Outcome, Record, WebUrl};
use hashbrown::HashMap;

pub struct Node {
    pub url: WebUrl,
    /// Always an earlier node.
    pub parent: Option<usize>,
    /// Absent while it is queued.
    pub outcome: Option<Outcome>,
}

/// The first [`MAX_DRAWN`] URLs of a crawl.
#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// Links to pages that were known already.
    pub cross_links: Vec<(usize, usize)>,
    index: HashMap<WebUrl, usize>,
}

/// A node's place within the unit circle.
#[derive(Debug, Clone, Copy)]
pub struct Spot {
    pub angle: f64,
    pub radius: f64,
    /// The number of leaves that it leads to, or 1 for a leaf.
    pub weight: u32,
}

/// The part of the circle that a node and its descendants have, counted in leaves.
struct Wedge {
    level: usize,
    start: u32,
    /// Where its next child's wedge starts.
    free: u32,
}

impl Graph {
    pub fn find(&self, url: &WebUrl) -> Option<usize> {
        self.index.get(url).copied()
    }

    pub(super) fn parent_of(&self, url: &WebUrl) -> Option<&WebUrl> {
        Some(&self.nodes[self.nodes[self.find(url)?].parent?].url)
    }

    pub(super) fn add(&mut self, url: &WebUrl, parent: Option<&WebUrl>) {
        if self.nodes.len() < MAX_DRAWN && !self.index.contains_key(url) {
            let parent = parent.and_then(|parent| self.find(parent));
            self.index.insert(url.clone(), self.nodes.len());
            self.nodes.push(Node { url: url.clone(), parent, outcome: None });
        }
    }

    /// Lets a node be found under the URL that it redirects to, which is how its children name it.
    pub(super) fn alias(&mut self, url: &WebUrl, to: &WebUrl) {
        if let Some(node) = self.find(url) {
            self.index.entry(to.clone()).or_insert(node);
        }
    }

    pub(super) fn link(&mut self, from: &WebUrl, to: &WebUrl) {
        self.cross_links.extend(self.find(from).zip(self.find(to)));
    }

    pub(super) fn end(&mut self, record: &Record) {
        self.add(&record.url, record.parent.as_ref());
        if let Some(node) = self.find(&record.url).filter(|&node| self.nodes[node].url == record.url) {
            self.nodes[node].outcome = Some(record.outcome);
            self.alias(&record.url, &record.final_url);
        }
    }

    /// An orb web: seeds at the hub, a ring for each depth, and to each page a wedge that fits all it led to.
    ///
    /// Gives the nodes' spots, and the rings' radii.
    pub fn layout(&self) -> (Vec<Spot>, Vec<f64>) {
        let weights = self.weights();
        let has_many_seeds = self.nodes.iter().filter(|node| node.parent.is_none()).count() > 1;
        let (mut wedges, mut total) = (Vec::<Wedge>::with_capacity(weights.len()), 0);
        for (node, weight) in self.nodes.iter().zip(&weights) {
            let (level, free) = match node.parent.map(|parent| &mut wedges[parent]) {
                Some(parent) => (parent.level + 1, &mut parent.free),
                None => (usize::from(has_many_seeds), &mut total),
            };
            let start = std::mem::replace(free, *free + weight);
            wedges.push(Wedge { level, start, free: start });
        }
        let rings = rings(&wedges);
        let spot = |(wedge, weight): (&Wedge, u32)| {
            let (ring, start, total) = (rings[wedge.level], f64::from(wedge.start), f64::from(total));
            // Leaves that would touch take turns on several rows.
            let rows = if weight == 1 && ring > 0.0 { (total / 200.0 / ring).ceil() } else { 1.0 };
            let band = (rows * 0.025).min(0.6 * (ring - rings[wedge.level.max(1) - 1]));
            let angle = TAU * (start + f64::from(weight) / 2.0) / total;
            Spot { angle, radius: ring - start % rows / rows * band, weight }
        };
        (wedges.iter().zip(weights).map(spot).collect(), rings)
    }

    fn weights(&self) -> Vec<u32> {
        let mut weights = vec![0; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().rev() {
            weights[index] = weights[index].max(1);
            if let Some(parent) = node.parent {
                weights[parent] += weights[index];
            }
        }
        weights
    }
}

/// Each ring gets an area that fits its crowd, and a little besides so that a long chain stays apart.
fn rings(wedges: &[Wedge]) -> Vec<f64> {
    let mut crowds = vec![0.0f64; wedges.iter().map(|wedge| wedge.level + 1).max().unwrap_or(1)];
    wedges.iter().filter(|wedge| wedge.level > 0).for_each(|wedge| crowds[wedge.level] += 1.0);
    let (total, deepest) = (crowds.iter().sum::<f64>().max(1.0), (crowds.len() - 1).max(1) as f64);
    let mut within = 0.0;
    let radius = |(level, crowd): (usize, &f64)| {
        within += crowd;
        0.82 * (within / total).sqrt() + 0.18 * level as f64 / deepest
    };
    crowds.iter().enumerate().map(radius).collect()
}
