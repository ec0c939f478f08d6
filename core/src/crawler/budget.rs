//! Page budgets, in all and for each host. A URL is charged when it is first requested.

use hashbrown::{HashMap, HashSet};

use crate::config::Config;
use crate::dedup::Fingerprint;
use crate::scope::PassedOver;
use crate::task::Task;

#[derive(Default)]
pub(super) struct Budget {
    limit: Option<u64>,
    host_limit: Option<u64>,
    spent: u64,
    spent_by_host: HashMap<String, u64>,
    /// The short keys of the URLs charged, where there is a limit.
    charged: HashSet<u64>,
    /// Tasks that are charged and have not ended.
    pub open: u64,
}

impl Budget {
    pub fn new(config: &Config) -> Self {
        Self { limit: config.max_pages, host_limit: config.max_pages_per_host, ..Self::default() }
    }

    pub fn is_limited(&self) -> bool {
        self.limit.is_some() || self.host_limit.is_some()
    }

    pub fn is_spent(&self) -> bool {
        self.limit.is_some_and(|limit| self.spent >= limit)
    }

    pub fn is_just_spent(&self) -> bool {
        self.limit == Some(self.spent)
    }

    /// Which budget keeps a task from being requested, if one does.
    pub fn bars(&self, task: &Task) -> Option<PassedOver> {
        let on_host = || self.spent_by_host.get(task.url.host()).copied().unwrap_or(0);
        if task.role.is_urgent() || task.attempts() > 0 {
            None
        } else if self.is_spent() {
            Some(PassedOver::MaxPages)
        } else {
            let is_over = task.role.is_counted() && self.host_limit.is_some_and(|limit| on_host() >= limit);
            is_over.then_some(PassedOver::MaxPagesPerHost)
        }
    }

    /// `key` is the task's own, where there is a limit.
    pub fn charge(&mut self, task: &Task, key: Option<Fingerprint>) {
        self.spent += 1;
        self.open += 1;
        if self.host_limit.is_some() {
            *self.spent_by_host.entry_ref(task.url.host()).or_default() += 1;
        }
        self.charged.extend(key.map(Fingerprint::short));
    }

    /// Whether a known URL is sure to get its record.
    pub fn will_cover(&self, key: Fingerprint) -> bool {
        !self.is_limited() || self.charged.contains(&key.short())
    }
}
