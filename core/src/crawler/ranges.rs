//! ID ranges, queued a few IDs at a time.
//!
//! An open range reaches `max_misses` IDs past its last hit and no further, so where it ends does not depend on timing.

use std::sync::Arc;

use super::Crawler;
use crate::commit::Change;
use crate::event::EventKind;
use crate::record::Reason;
use crate::request::Settings;
use crate::seeds::IdRange;
use crate::task::{Role, Task};

/// An open range gives up after so many IDs since its last hit that were neither hits nor misses.
pub(super) const MAX_UNDECIDED: u32 = 100;
/// Any range gives up after so many IDs in a row that cost no request, since no budget would ever end it.
const MAX_UNREQUESTED: u32 = 100_000;
pub(super) const FRUITLESS: &str = "too many of its IDs in a row failed or were skipped";

pub(super) struct Range {
    ids: IdRange,
    settings: Option<Arc<Settings>>,
    pub next: u64,
    pub horizon: u64,
    /// Its tasks that have not ended.
    pub open_tasks: u32,
    undecided: u32,
    unrequested: u32,
    /// In a shared crawl: how many requests this worker had sent when it last queued some of the IDs.
    requests_before: u64,
    has_stopped: bool,
}

/// What one ID brought.
pub(super) struct Yield {
    pub reason: Option<Reason>,
    pub status: Option<u16>,
    pub has_new_link: bool,
    pub has_rows: bool,
}

impl Range {
    pub fn is_open(&self) -> bool {
        self.ids.is_open()
    }

    /// The task for the ID at this index, if the range has one there.
    pub fn task(&self, index: u64, role: Role) -> Option<Task> {
        Some(Task { settings: self.settings.clone(), ..Task::new(self.ids.nth(index)?, role) })
    }

    /// Notes that a worker has so many more IDs behind it, and tells whether too many in a row cost it no request.
    pub fn runs_idle(&mut self, ids: u32, requests: u64) -> bool {
        let is_idle = std::mem::replace(&mut self.requests_before, requests) == requests;
        self.unrequested = if is_idle { self.unrequested + ids } else { 0 };
        self.unrequested >= MAX_UNREQUESTED
    }

    fn reach_past(&mut self, index: u64, max_misses: u32) {
        self.horizon = self.horizon.max(index.saturating_add(1 + u64::from(max_misses)));
    }
}

impl Crawler {
    pub(super) fn add_range(&mut self, ids: IdRange, settings: Option<Arc<Settings>>) {
        let horizon = if ids.is_open() { self.plan.config.max_misses.into() } else { u64::MAX };
        let (next, open_tasks, undecided, unrequested, requests_before, has_stopped) = Default::default();
        self.ranges.push(Range {
            ids,
            settings,
            next,
            horizon,
            open_tasks,
            undecided,
            unrequested,
            requests_before,
            has_stopped,
        });
        if self.setup.shared {
            self.share_range(self.ranges.len() - 1);
        } else if !self.is_seeding {
            self.extend_range(self.ranges.len() - 1);
        }
    }

    /// Queues IDs until the range has enough tasks to keep its host busy.
    pub(super) fn extend_range(&mut self, number: usize) {
        let (window, max_misses) =
            (self.plan.config.per_host.saturating_mul(2).clamp(8, 4096), self.plan.config.max_misses);
        let before = self.ranges[number].next;
        loop {
            let range = &mut self.ranges[number];
            if self.setup.shared || range.has_stopped || range.open_tasks >= window {
                break;
            }
            if range.undecided >= MAX_UNDECIDED || range.unrequested >= MAX_UNREQUESTED {
                self.stop_range(number, FRUITLESS);
                break;
            }
            let index = range.next;
            let role = Role::RangeItem { range: number as u32, index };
            let Some(task) = range.task(index, role).filter(|_| index < range.horizon) else {
                if range.open_tasks == 0 {
                    let range = range.ids.as_str().to_owned();
                    self.tell(|| EventKind::RangeEnded { range, ids: index });
                }
                break;
            };
            range.next += 1;
            let is_queued = self.queue_seed(task).is_some();
            let range = &mut self.ranges[number];
            if is_queued {
                range.open_tasks += 1;
            } else {
                // A page links to it, which is as good as a hit.
                range.unrequested += 1;
                range.reach_past(index, max_misses);
            }
        }
        if self.ranges[number].next != before {
            self.journal_range(number);
        }
    }

    pub(super) fn end_range_item(&mut self, task: &Task, found: Yield) {
        let plan = &self.plan;
        let follows_links = plan.follows_all_links || !plan.recipe.follow.is_empty();
        let is_hit = match (found.reason, found.status) {
            (None, _) if plan.recipe.each.is_some() => Some(found.has_rows),
            (None, _) => Some(found.has_new_link || !follows_links),
            (Some(Reason::ContentType | Reason::TooLarge), _) => Some(true),
            (Some(Reason::Duplicate), _) | (_, Some(404 | 410)) => Some(false),
            _ => None,
        };
        let Role::RangeItem { range, index } = task.role else { return self.reach_on(task, is_hit) };
        let number = range as usize;
        let range = &mut self.ranges[number];
        range.open_tasks -= 1;
        range.unrequested = if found.status.is_some() { 0 } else { range.unrequested + 1 };
        if range.is_open() && is_hit != Some(false) {
            range.undecided = if is_hit.is_some() { 0 } else { range.undecided + 1 };
            range.reach_past(index, plan.config.max_misses);
            self.journal_range(number);
        }
        if self.ranges[number].is_open() && found.reason == Some(Reason::HostParked) {
            self.stop_range(number, "its host is parked");
        }
        self.extend_range(number);
    }

    pub(super) fn stop_range(&mut self, number: usize, why: &str) {
        let range = &mut self.ranges[number];
        if !std::mem::replace(&mut range.has_stopped, true) {
            let message = format!("{} stops short after {} IDs: {why}", range.ids.as_str(), range.next);
            self.stats.cut_short += 1;
            self.warn(message);
        }
    }

    fn journal_range(&mut self, number: usize) {
        let Range { next, horizon, .. } = self.ranges[number];
        self.journal(|| Change::Range { range: number as u32, next, horizon });
    }
}
