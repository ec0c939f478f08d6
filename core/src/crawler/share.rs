//! Being one of several workers on a crawl.
//!
//! A worker's new tasks and redirects leave as [`Change`]s for a shared queue, which deduplicates and budgets them and
//! gives each host's tasks to one worker. So nothing here may depend on what another task left in this process: an ID
//! range travels as tasks, and rows meet their detail pages on export.

use super::Crawler;
use super::ranges::{FRUITLESS, MAX_UNDECIDED};
use crate::commit::Change;
use crate::dedup::Fingerprint;
use crate::extract::Fields;
use crate::plan::DETAIL_KEY;
use crate::record::Reason;
use crate::scope::PassedOver;
use crate::task::{Role, Task, TaskId};

/// A closed range is queued this many IDs at a time.
const RANGE_STEP: u64 = 256;

/// What the shared queue knows of a task that it hands out.
#[derive(Debug, Default, Clone, Copy)]
pub struct Handover {
    /// Its current URL has a task of its own.
    pub is_known: bool,
    /// An earlier worker may have sent it, and it must not be sent twice.
    pub was_sent: bool,
}

impl Crawler {
    /// Takes a task from the shared queue, and gives its number here.
    pub fn take(&mut self, mut task: Task, handover: Handover) -> TaskId {
        let id = self.next_id();
        task.id = id;
        if handover.was_sent {
            task.progress().is_indeterminate = true;
        }
        if handover.is_known && task.hops().is_empty() {
            // An ID of an open range that a page links to, which is as good as a hit.
            self.reach_on(&task, Some(true));
            self.journal_end(&task, &Ok(()));
            return id;
        }
        if handover.is_known {
            self.note_known(self.current_key(&task));
        }
        self.stats.pending += u64::from(task.role.is_counted());
        self.budget.open += u64::from(task.role.is_counted() && task.attempts() > 0);
        self.frontier.push(task, self.now);
        id
    }

    /// Gives a task back to the shared queue, unless it is in flight.
    pub fn withdraw(&mut self, task: TaskId) -> bool {
        let is_waiting = !self.flights.contains_key(&task);
        self.withdrawn.extend(is_waiting.then_some(task));
        is_waiting
    }

    /// Whether a task is another worker's now. So is a robots.txt that only such tasks wait for.
    pub(super) fn is_withdrawn(&mut self, task: &Task) -> bool {
        if task.role != Role::Robots {
            return self.withdrawn.remove(&task.id);
        }
        let host = self.frontier.host_id(task.url.host());
        self.frontier.change(host, self.now, |host| {
            let waiting = &mut host.origin(task.url.origin()).waiting;
            waiting.retain(|task| !self.withdrawn.remove(&task.id));
            waiting.is_empty()
        })
    }

    /// Forgets which URLs are known, because commits that said so were lost. The shared queue still knows.
    pub fn forget_known(&mut self) {
        self.seen.clear();
        self.landings.forget_claims();
        self.ranges.iter_mut().for_each(|range| range.next = 0);
    }

    /// Applies a change that another worker made.
    pub fn learn_shared(&mut self, change: Change, now: crate::Time) {
        self.advance(now);
        self.learn(change);
    }

    /// Queues a task again after a redirect, which may have led to another worker's host.
    pub(super) fn go_on(&mut self, task: Task) {
        if !self.setup.shared || task.role.is_urgent() {
            return self.frontier.push(task, self.now);
        }
        self.stats.pending -= u64::from(task.role.is_counted());
        self.budget.open -= u64::from(task.role.is_counted());
        self.draft.task = Some(task.id);
        let key = self.current_key(&task);
        self.journal(|| Change::Moved { key, task });
        self.seal();
    }

    pub(super) fn share_range(&mut self, range: usize) {
        if self.ranges[range].is_open() {
            self.queue_open_ids(range as u32, 0, 0);
        } else {
            self.queue_rest_of_range(range as u32, 0);
        }
    }

    fn queue_rest_of_range(&mut self, range: u32, index: u64) {
        if let Some(task) = self.ranges[range as usize].task(index, Role::RestOfRange { range, index }) {
            self.queue(task, None);
        }
    }

    /// Queues a closed range's next IDs, and behind them the rest of it.
    pub(super) fn expand_range(&mut self, task: &Task, range: u32, start: u64) {
        let state = &mut self.ranges[range as usize];
        if state.runs_idle(RANGE_STEP as u32, self.stats.requests) {
            state.next = start;
            self.stop_range(range as usize, FRUITLESS);
        } else {
            for index in start..start + RANGE_STEP {
                let Some(item) = self.ranges[range as usize].task(index, Role::Page) else { break };
                self.queue_seed(item);
            }
            self.queue_rest_of_range(range, start + RANGE_STEP);
        }
        self.journal_end(task, &Ok(()));
    }

    /// Extends an open range past one of its IDs, unless that was a miss.
    pub(super) fn reach_on(&mut self, task: &Task, is_hit: Option<bool>) {
        let Role::SharedRangeItem { range, index, undecided } = task.role else { return };
        match is_hit {
            Some(true) => self.queue_open_ids(range, index + 1, 0),
            Some(false) => {}
            None if undecided < MAX_UNDECIDED => {
                self.queue_open_ids(range, index + 1, undecided + self.plan.config.max_misses)
            }
            None => self.stop_range(range as usize, FRUITLESS),
        }
    }

    fn queue_open_ids(&mut self, range: u32, start: u64, undecided: u32) {
        let (number, end) = (range as usize, start + u64::from(self.plan.config.max_misses));
        for index in start.max(self.ranges[number].next)..end {
            let Some(task) =
                self.ranges[number].task(index, Role::SharedRangeItem { range, index, undecided })
            else {
                break;
            };
            self.ranges[number].next = index + 1;
            let key = self.own_key(&task);
            self.queue(task, Some(key));
        }
    }
}

impl Task {
    /// Whether it ends in a record, and counts against the page budgets.
    pub fn is_counted(&self) -> bool {
        self.role.is_counted()
    }

    /// Whether the shared queue must hand it out even if its URL is known, so that its range goes on.
    pub fn is_of_open_range(&self) -> bool {
        matches!(self.role, Role::SharedRangeItem { .. })
    }
}

/// Joins a shared crawl's row with the [`Change::DetailEnded`] of its key, if the budget reached that page.
pub fn join_row(mut row: Fields, detail: Option<Result<Fields, Reason>>) -> Fields {
    let why = match detail {
        Some(Ok(fields)) => {
            row.extend(fields);
            return row;
        }
        Some(Err(reason)) => reason.as_str(),
        None => PassedOver::MaxPages.as_str(),
    };
    row.insert(DETAIL_KEY.to_owned(), why.into());
    row
}

/// A key for the `n`th seed that is exempt from dedup, so that each worker may offer the same seeds.
pub fn seed_key(n: u64) -> Fingerprint {
    Fingerprint::of(&n.to_le_bytes(), u64::MAX - 1)
}
