//! Where redirects land: one page gets one `ok` record and one fetch, however many URLs lead to it.
//!
//! Hops are never marked as seen, since a page may set a cookie and redirect to itself. A final URL is claimed when
//! its task ends.

use hashbrown::{HashMap, HashSet};

use super::Crawler;
use super::dispatch::Stop;
use crate::commit::Change;
use crate::dedup::{Fingerprint, salt};
use crate::record::{Fault, Reason};
use crate::task::{Purpose, Task};

#[derive(Default)]
pub(super) struct Landings {
    /// Pages that have a record under another URL.
    claimed: HashSet<Fingerprint>,
    /// Known URLs that redirect, and so have no page of their own.
    aliases: HashSet<Fingerprint>,
    /// Short keys of URLs that wait for a later level. A redirect reaches them by a shorter way.
    deeper: HashSet<u64>,
    /// The targets of hops in flight, with the tasks that wait to see where those end.
    approached: HashMap<Fingerprint, Vec<Task>>,
}

/// The page that a hop is aimed at.
#[derive(Clone, Copy)]
pub(super) struct Landing {
    key: Fingerprint,
    /// Whether another task gives it its record.
    is_taken: bool,
}

impl Landings {
    pub fn note_deeper(&mut self, key: Fingerprint) {
        self.deeper.insert(key.short());
    }

    pub fn forget_deeper(&mut self) {
        self.deeper = HashSet::new();
    }

    pub fn forget_claims(&mut self) {
        self.claimed.clear();
    }

    pub fn note_claimed(&mut self, key: Fingerprint) -> bool {
        self.claimed.insert(key)
    }

    pub fn note_alias(&mut self, key: Fingerprint) {
        self.aliases.insert(key);
    }

    pub fn depart(&mut self, landing: Option<Landing>) {
        self.approached.extend(landing.map(|landing| (landing.key, Vec::new())));
    }
}

/// A detail page gives no rows or links of its own, and a probe reads no page at all.
fn takes_part(task: &Task) -> bool {
    task.role.purpose() == Purpose::Page && !task.settings().dont_filter
}

fn duplicate(task: &Task) -> Fault {
    let message = match task.hops() {
        [] => "this page has a record under a URL that redirects to it".to_owned(),
        _ => format!("it redirects to {}, which has a record of its own", task.current_url()),
    };
    Fault::new(Reason::Duplicate, message)
}

impl Crawler {
    /// Checks that the page at a task's current URL is not another task's.
    pub(super) fn approach(&self, task: &Task) -> Result<Option<Landing>, Stop> {
        let is_moot =
            task.hops().is_empty() && self.landings.claimed.is_empty() && self.landings.approached.is_empty();
        if is_moot || !takes_part(task) {
            return Ok(None);
        }
        let key = self.current_key(task);
        let landing = self.landing(task);
        // Rows may need this URL's page even if it is a duplicate.
        let is_wanted =
            self.plan.recipe.detail.is_some() || task.progress.as_ref().is_some_and(|it| it.bounced);
        let is_taken = landing.map_or(self.landings.claimed.contains(&key), |landing| landing.is_taken);
        if is_taken && !is_wanted {
            Err(duplicate(task).into())
        } else if self.landings.approached.contains_key(&key) {
            Err(Stop::AwaitLanding)
        } else {
            Ok(landing)
        }
    }

    /// Where a task has landed, unless that is its own URL.
    pub(super) fn landing(&self, task: &Task) -> Option<Landing> {
        let key = self.current_key(task);
        let Landings { claimed, aliases, deeper, .. } = &self.landings;
        let is_anothers = self.seen.contains(key)
            && !aliases.contains(&key)
            && !deeper.contains(&key.short())
            && self.budget.will_cover(key);
        let is_taken = is_anothers || claimed.contains(&key);
        (takes_part(task) && key != self.own_key(task)).then_some(Landing { key, is_taken })
    }

    pub(super) fn await_landing(&mut self, task: Task) {
        let key = self.current_key(&task);
        self.landings.approached.entry(key).or_default().push(task);
    }

    /// Lets the tasks go on that waited for a hop.
    pub(super) fn release_landing(&mut self, landing: Option<Landing>) {
        for task in
            landing.and_then(|landing| self.landings.approached.remove(&landing.key)).unwrap_or_default()
        {
            self.frontier.push(task, self.now);
        }
    }

    /// Gives the page to this task, unless it is another's.
    pub(super) fn land(&mut self, task: &Task, landing: Option<Landing>) -> Result<(), Fault> {
        match landing {
            Some(Landing { key, is_taken }) if is_taken || !self.claim(key) => Err(duplicate(task)),
            None if !self.landings.claimed.is_empty()
                && takes_part(task)
                && self.landings.claimed.contains(&self.own_key(task)) =>
            {
                Err(duplicate(task))
            }
            None if !task.hops().is_empty() => {
                // It came back to its own URL, which so has a page after all.
                self.landings.aliases.remove(&self.own_key(task));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Claims a key, and tells whether it was free.
    pub(super) fn claim(&mut self, key: Fingerprint) -> bool {
        let is_free = self.landings.note_claimed(key);
        if is_free {
            self.journal(|| Change::Claimed(key));
        }
        is_free
    }

    pub(super) fn current_key(&self, task: &Task) -> Fingerprint {
        self.plan
            .keys
            .fingerprint(task.current_url().as_str(), salt(task.settings(), task.is_turned_into_get()))
    }
}
