//! Resuming from stored changes, in two passes so that ended tasks never enter memory.

use hashbrown::{HashMap, HashSet};

use super::Crawler;
use super::details::Detail;
use super::robots::RULES_LIFETIME;
use crate::commit::{Change, Redo};
use crate::dedup::Fingerprint;
use crate::frontier::Access;
use crate::record::{Fault, Reason};
use crate::robots::Robots;
use crate::scope::PassedOver;
use crate::task::{Role, Task, TaskId};

/// The first pass over stored changes: which tasks have ended, and how.
#[derive(Debug, Default)]
pub struct Survey {
    is_seeded: bool,
    /// By task number.
    tasks: Vec<Status>,
    failures: HashMap<TaskId, u32>,
    sending: HashSet<TaskId>,
    details: HashMap<Fingerprint, TaskId>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq)]
enum Status {
    #[default]
    Unused,
    Pending,
    Ended {
        reason: Option<Reason>,
        charged: bool,
        redirected: bool,
    },
}

impl Survey {
    /// Takes the next stored change.
    pub fn note(&mut self, change: &Change) {
        match change {
            Change::Seeded => self.is_seeded = true,
            Change::Queued { task, .. } if self.status(task.id) == Status::Unused => {
                self.set(task.id, Status::Pending)
            }
            Change::Reopened(task) => self.set(*task, Status::Pending),
            Change::Sending(task) => drop(self.sending.insert(*task)),
            Change::Failed { task, failures } => drop(self.failures.insert(*task, *failures)),
            Change::DetailEnded { key, task, .. } => drop(self.details.insert(*key, *task)),
            Change::Ended { task, reason, charged, final_url, .. } => {
                self.set(
                    *task,
                    Status::Ended { reason: *reason, charged: *charged, redirected: final_url.is_some() },
                );
                self.failures.remove(task);
                self.sending.remove(task);
            }
            _ => {}
        }
    }

    /// Whether every seed was stored. If not, nothing was fetched, and the crawl must start afresh.
    pub fn is_seeded(&self) -> bool {
        self.is_seeded
    }

    /// Makes tasks pending again, and gives the changes to store for that.
    ///
    /// Those that a parked host or a lost session kept from their turn are always reopened. With `retry_failed`, so is
    /// every other loss, except a request that may already have had its effect.
    pub fn reopen(&mut self, retry_failed: bool) -> Vec<Change> {
        let is_due = |reason: Reason| match reason {
            Reason::HostParked | Reason::SessionLost => true,
            Reason::Indeterminate => false,
            other => retry_failed && other.is_loss(),
        };
        let ended = self.tasks.iter().zip(0..);
        let due = ended.filter(
            |(status, _)| matches!(status, Status::Ended { reason: Some(reason), .. } if is_due(*reason)),
        );
        let changes: Vec<Change> = due.map(|(_, id)| Change::Reopened(TaskId(id))).collect();
        changes.iter().for_each(|change| self.note(change));
        changes
    }

    /// Whether this work will be done again, so that the lines which carry it must be withdrawn.
    pub fn is_redone(&self, redo: Redo) -> bool {
        match redo {
            Redo::Task(task) => self.is_pending(task),
            Redo::Detail(key) => self.details.get(&key).is_none_or(|&task| self.is_pending(task)),
        }
    }

    /// Whether a task has yet to end.
    pub fn is_pending(&self, task: TaskId) -> bool {
        self.status(task) == Status::Pending
    }

    /// The tasks that have yet to end, in order.
    pub fn pending(&self) -> impl Iterator<Item = TaskId> {
        (0..self.tasks.len() as u64).map(TaskId).filter(|&task| self.is_pending(task))
    }

    fn status(&self, task: TaskId) -> Status {
        self.tasks.get(task.0 as usize).copied().unwrap_or_default()
    }

    fn set(&mut self, task: TaskId, status: Status) {
        let index = task.0 as usize;
        if index >= self.tasks.len() {
            self.tasks.resize(index + 1, Status::Unused);
        }
        self.tasks[index] = status;
    }
}

impl Crawler {
    /// The second pass: takes each stored change again, in order, after the seeds and before the first poll.
    pub fn restore(&mut self, survey: &Survey, change: Change) {
        self.next_id = self.next_id.max(survey.tasks.len() as u64);
        match change {
            Change::Queued { key, task } => self.restore_task(survey, key, task),
            Change::RowWaits { key, row } => {
                if let Detail::Awaited(rows) = self.details.entry(key).or_insert(Detail::Awaited(Vec::new()))
                {
                    rows.push(row);
                }
            }
            Change::DetailEnded { key, task, result } if !survey.is_pending(task) => {
                self.details.insert(key, Detail::Ended(result));
            }
            other => self.learn(other),
        }
    }

    /// Settles the counters of a restored crawl that had finished, and will not be polled: what is pending is over budget.
    pub fn conclude(&mut self) {
        let why = if self.budget.is_spent() { PassedOver::MaxPages } else { PassedOver::MaxPagesPerHost };
        let left = std::mem::take(&mut self.stats.pending);
        self.stats.add_passed_over(why, left);
    }

    /// Applies a change that concerns no single task.
    pub(super) fn learn(&mut self, change: Change) {
        let now = self.wall();
        match change {
            Change::PassedOver { key, why, .. } => drop(self.note_passed_over(key, why)),
            Change::Claimed(key) => drop(self.landings.note_claimed(key)),
            Change::Adopted(url) => self.bounds.adopt(&url),
            Change::Cookie { jar, cookie } => drop(self.jar(&jar).store(cookie, now)),
            Change::Held { host, until } if until > now => self.hold_host(&host, until - now),
            Change::Robots { url, body, at } if at + RULES_LIFETIME > now => {
                let robots = Robots::parse(&body, &self.plan.token);
                self.settle_origin(&url, Access::Rules(robots), (at + RULES_LIFETIME) - now);
                // The last run may have asked this host a moment ago.
                let (host, time) = (self.frontier.host_id(url.host()), self.now);
                self.frontier.change(host, time, |host| host.pace.start(time));
            }
            Change::Range { range, next, horizon } => {
                if let Some(range) = self.ranges.get_mut(range as usize) {
                    (range.next, range.horizon) = (next, horizon);
                }
            }
            Change::Filled { rows, counts } => self.stats.add_filled(rows, &counts),
            _ => {}
        }
    }

    fn restore_task(&mut self, survey: &Survey, key: Option<Fingerprint>, mut task: Task) {
        if let Some(key) = key {
            self.note_known(key);
        }
        // So a driver need not add a long list of plain URLs again.
        if task.parent.is_none() && task.role == Role::Page {
            self.bounds.add_seed(&task.url);
            self.credentials.add_seed(&self.plan, &task.url, None);
        }
        if let Status::Ended { reason, charged, redirected } = survey.status(task.id) {
            if reason.is_some() || charged {
                self.stats.add_record(reason);
            }
            if charged {
                self.charge(&task);
                self.budget.open -= 1;
            }
            if let Some(key) = key.filter(|_| redirected) {
                self.landings.note_alias(key);
            }
            return;
        }
        if let Role::RangeItem { range, .. } = task.role {
            match self.ranges.get_mut(range as usize) {
                Some(range) => range.open_tasks += 1,
                None => task.role = Role::Page,
            }
        }
        let was_sent = survey.sending.contains(&task.id);
        if let Some(failures) = survey.failures.get(&task.id).copied().or(was_sent.then_some(0)) {
            self.charge(&task);
            (task.progress().failures, task.progress().attempts) = (failures, failures.max(1));
            task.progress().is_indeterminate = was_sent;
        }
        self.enter(task, key);
    }
}

/// The fault of a task whose request was under way when the last run stopped.
pub(super) fn check_determinate(task: &Task) -> Result<(), Fault> {
    if task.progress.as_ref().is_some_and(|progress| progress.is_indeterminate) {
        let message =
            format!("the crawl stopped while this {} was under way, so it is not sent again", task.method());
        return Err(Fault::new(Reason::Indeterminate, message));
    }
    Ok(())
}
