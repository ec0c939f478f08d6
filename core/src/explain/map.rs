//! Every URL that a crawl has met, with the page that led to it.

use hashbrown::{HashMap, HashSet};

use crate::address::WebUrl;
use crate::commit::Change;
use crate::dedup::{Fingerprint, KeyRules};
use crate::record::{Reason, Record};
use crate::scope::PassedOver;
use crate::task::{Purpose, TaskId};

const CHECKED: &str = "only tested for a link check, so its links are not followed";

pub(super) struct Node {
    pub url: WebUrl,
    pub parent: Option<WebUrl>,
    /// Where its redirects led, if it had any.
    pub final_url: Option<WebUrl>,
    /// What it is, unless it is an ordinary page.
    pub role: Option<&'static str>,
    pub fate: Fate,
}

pub(super) enum Fate {
    Pending { failures: u32 },
    Ended { reason: Option<Reason>, message: Option<String> },
    PassedOver(PassedOver),
}

impl Fate {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Pending { .. } => "pending",
            Self::Ended { reason, .. } => reason.map_or("ok", Reason::as_str),
            Self::PassedOver(why) => why.as_str(),
        }
    }

    /// One URL can have several: as a link that was passed over and then admitted, or under several methods.
    fn rank(&self) -> u8 {
        match self {
            Self::Ended { reason: None, .. } => 0,
            Self::Ended { .. } => 1,
            Self::Pending { .. } => 2,
            Self::PassedOver(_) => 3,
        }
    }
}

pub(super) struct Map {
    keys: KeyRules,
    nodes: Vec<Node>,
    by_task: HashMap<TaskId, usize>,
    /// The node whose page was read at this final URL. Links name their parent by that.
    pages: HashMap<WebUrl, usize>,
    /// A node whose redirects pass through the URL in question.
    passing: Option<usize>,
}

impl Map {
    pub fn new(keys: KeyRules) -> Self {
        Self { keys, nodes: Vec::new(), by_task: HashMap::new(), pages: HashMap::new(), passing: None }
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn note_change(&mut self, change: Change) {
        match change {
            Change::Queued { task, .. } => {
                let role = match task.role.purpose() {
                    Purpose::Detail => Some("a row's detail page, so its links are not followed"),
                    Purpose::Probe => Some(CHECKED),
                    Purpose::Sitemap => {
                        Some("a source of sitemap entries, and gets a record only if it fails")
                    }
                    _ => None,
                };
                self.by_task.insert(task.id, self.nodes.len());
                let fate = Fate::Pending { failures: 0 };
                self.nodes.push(Node { url: task.url, parent: task.parent, final_url: None, role, fate });
            }
            Change::PassedOver { url, parent, why, .. } => {
                let fate = Fate::PassedOver(why);
                self.nodes.push(Node { url, parent: Some(parent), final_url: None, role: None, fate });
            }
            Change::Failed { task, failures } => self.settle(task, Fate::Pending { failures }, None),
            Change::Reopened(task) => self.settle(task, Fate::Pending { failures: 0 }, None),
            Change::Ended { task, reason, message, final_url, .. } => {
                self.settle(task, Fate::Ended { reason, message }, final_url);
            }
            _ => {}
        }
    }

    pub fn note_record(&mut self, record: Record, wanted: &WebUrl) {
        let index = self.nodes.len();
        if record.redirects.iter().any(|hop| self.is_same(&hop.url, wanted)) {
            self.passing.get_or_insert(index);
        }
        self.nodes.push(Node {
            final_url: Some(record.final_url).filter(|url| *url != record.url),
            url: record.url,
            parent: record.parent,
            role: record.extras.checked.then_some(CHECKED),
            fate: Fate::Ended { reason: record.reason, message: record.message },
        });
        self.note_page(index);
    }

    fn settle(&mut self, task: TaskId, fate: Fate, final_url: Option<WebUrl>) {
        if let Some(&index) = self.by_task.get(&task) {
            let node = &mut self.nodes[index];
            (node.fate, node.final_url) = (fate, final_url.filter(|url| *url != node.url));
            self.note_page(index);
        }
    }

    fn note_page(&mut self, index: usize) {
        let node = &self.nodes[index];
        if matches!(node.fate, Fate::Ended { .. }) {
            let known =
                self.pages.entry(node.final_url.as_ref().unwrap_or(&node.url).clone()).or_insert(index);
            if node.fate.rank() < self.nodes[*known].fate.rank() {
                *known = index;
            }
        }
    }

    fn key(&self, url: &str) -> Fingerprint {
        self.keys.fingerprint(url, 0)
    }

    pub fn is_same(&self, one: &WebUrl, other: &WebUrl) -> bool {
        self.is_same_text(one.as_str(), other)
    }

    pub fn is_same_text(&self, one: &str, other: &WebUrl) -> bool {
        self.key(one) == self.key(other.as_str())
    }

    pub fn find(&self, url: &WebUrl) -> Option<&Node> {
        self.best(|node| self.is_same(&node.url, url))
    }

    pub fn find_redirect_to(&self, url: &WebUrl) -> Option<&Node> {
        let ending = self.best(|node| node.final_url.as_ref().is_some_and(|to| self.is_same(to, url)));
        ending.or(self.passing.map(|index| &self.nodes[index]))
    }

    fn best(&self, is_match: impl Fn(&Node) -> bool) -> Option<&Node> {
        self.nodes.iter().filter(|node| is_match(node)).min_by_key(|node| node.fate.rank())
    }

    pub fn find_page(&self, final_url: &WebUrl) -> Option<&Node> {
        self.pages.get(final_url).map(|&index| &self.nodes[index])
    }

    /// The steps from a seed, as far back as they are known.
    pub fn path_to(&self, last: &Node) -> Vec<String> {
        let (mut steps, mut visited, mut next) = (Vec::new(), HashSet::new(), Some(last));
        while let Some(node) = next {
            steps.push(match &node.final_url {
                Some(to) => format!("{} -> {to}", node.url),
                None => node.url.to_string(),
            });
            let Some(parent) = node.parent.as_ref().filter(|&parent| visited.insert(parent)) else { break };
            next = self.find_page(parent);
            // A sitemap has no record of its own.
            steps.extend(next.is_none().then(|| parent.to_string()));
        }
        steps.reverse();
        steps
    }

    /// How many pages may hold links that the crawl has not seen.
    pub fn count_unread(&self) -> usize {
        let is_unread = |node: &&Node| match node.fate {
            Fate::Pending { .. } => true,
            Fate::Ended { reason, .. } => {
                reason.is_some_and(|reason| reason.is_loss() || reason == Reason::Robots)
            }
            Fate::PassedOver(_) => false,
        };
        self.nodes.iter().filter(is_unread).count()
    }
}
