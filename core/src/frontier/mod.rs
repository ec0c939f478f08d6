//! The tasks that wait: a priority queue for each host, and the times at which hosts are ready.
//!
//! Waiting holds no slot. The frontier hands out only tasks whose host may be asked now.

mod host;
mod pace;
mod queue;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;

use host::Place;
pub(crate) use host::{Access, Host};
use pace::Pace;
pub use queue::Spill;
use queue::{Keyed, Queue, Rank, Shelf};

use crate::address::is_loopback;
use crate::config::{Config, Order};
use crate::task::{LAST_LEVEL, Purpose, Task};
use crate::time::Time;

/// The least time between request starts on a host that is not loopback, unless the job says otherwise.
pub const DEFAULT_DELAY: Duration = Duration::from_millis(100);
/// Tasks of further hosts wait in one queue, which can spill.
const MAX_BUSY_HOSTS: usize = 20_000;
/// Beyond this number or this time, hosts with nothing to do are forgotten, robots.txt included.
const MAX_IDLE_HOSTS: usize = 5_000;
const MAX_IDLE_TIME: Duration = Duration::from_secs(3600);

/// A host's slot, good for as long as the host has a request in flight.
pub(crate) type HostId = usize;

pub(crate) struct Frontier {
    per_host: u32,
    delay: Option<Duration>,
    hosts: Vec<Option<Host>>,
    free_slots: Vec<HostId>,
    by_name: HashMap<Arc<str>, HostId>,
    ready: BTreeSet<(Rank, HostId)>,
    resting: BTreeSet<(Time, HostId)>,
    idle: BTreeSet<(Time, HostId)>,
    backing_off: BinaryHeap<Keyed<(Time, Rank), Task>>,
    overflow: Queue,
    /// Tasks of a higher level wait.
    level: u32,
    later_levels: BTreeMap<u32, Queue>,
    shelf: Shelf,
    max_resident: usize,
    spill_at: usize,
}

fn breadth_first(task: &Task) -> Rank {
    // A sitemap comes after the pages that are known, so that a small budget does not fetch every one.
    let is_sitemap = task.role.purpose() == Purpose::Sitemap;
    Rank {
        is_ordinary: !task.role.is_urgent(),
        priority: Reverse(task.settings().priority),
        stage: (task.level().min(1 << 29) * 2 + u32::from(is_sitemap)).cast_signed(),
        id: task.id,
    }
}

fn depth_first(task: &Task) -> Rank {
    Rank { stage: -task.depth.min(1 << 29).cast_signed(), ..breadth_first(task) }
}

impl Frontier {
    /// With `by_levels`, no task starts before all that are nearer to a seed have ended.
    pub fn new(config: &Config, by_levels: bool, spill: Option<Box<dyn Spill>>, max_resident: usize) -> Self {
        let rank = if config.order == Order::Depth { depth_first } else { breadth_first };
        Self {
            per_host: config.per_host,
            delay: if config.offline { Some(Duration::ZERO) } else { config.delay },
            hosts: Vec::new(),
            free_slots: Vec::new(),
            by_name: HashMap::new(),
            ready: BTreeSet::new(),
            resting: BTreeSet::new(),
            idle: BTreeSet::new(),
            backing_off: BinaryHeap::new(),
            overflow: Queue::default(),
            level: if by_levels { 0 } else { LAST_LEVEL - 1 },
            later_levels: BTreeMap::new(),
            shelf: Shelf { rank, spill, resident: 0, error: None },
            max_resident,
            spill_at: max_resident,
        }
    }

    /// Whether a task must wait for a later level.
    pub fn is_later(&self, task: &Task) -> bool {
        task.level() > self.level
    }

    pub fn push(&mut self, task: Task, now: Time) {
        let name = task.current_url().host();
        if self.is_later(&task) {
            self.later_levels.entry(task.level()).or_default().push(task, &mut self.shelf);
        } else if self.is_full() && !task.role.is_urgent() && !self.by_name.contains_key(name) {
            self.overflow.push(task, &mut self.shelf);
        } else {
            let id = self.host_id(name);
            self.hosts[id].as_mut().expect("a named host").queue.push(task, &mut self.shelf);
            self.settle(id, now);
        }
        if self.shelf.resident > self.spill_at {
            self.spill_tails();
        }
    }

    /// Queues a task once its backoff is over.
    pub fn push_at(&mut self, task: Task, due: Time) {
        self.backing_off.push(Keyed { key: (due, (self.shelf.rank)(&task)), value: task });
    }

    /// The best task whose host is ready. The caller must [`change`](Self::change) that host afterwards.
    pub fn pop(&mut self, urgent_only: bool, now: Time) -> Option<(HostId, Task)> {
        self.wake(now);
        let &(_, id) = self.ready.first().filter(|(rank, _)| !(urgent_only && rank.is_ordinary))?;
        let task = self.hosts[id].as_mut()?.queue.pop(&mut self.shelf)?;
        Some((id, task))
    }

    /// Changes a host, and puts it where it then belongs.
    pub fn change<T>(&mut self, id: HostId, now: Time, change: impl FnOnce(&mut Host) -> T) -> T {
        let result = change(self.host(id));
        self.settle(id, now);
        result
    }

    pub fn host(&mut self, id: HostId) -> &mut Host {
        self.hosts[id].as_mut().expect("only idle hosts are forgotten")
    }

    /// The slot of this host, which is made if need be. The caller must [`change`](Self::change) it afterwards.
    pub fn host_id(&mut self, name: &str) -> HostId {
        if let Some(&id) = self.by_name.get(name) {
            return id;
        }
        let delay = self.delay.unwrap_or(if is_loopback(name) { Duration::ZERO } else { DEFAULT_DELAY });
        let id = self.free_slots.pop().unwrap_or_else(|| {
            self.hosts.push(None);
            self.hosts.len() - 1
        });
        let host = Host::new(name.into(), Pace::new(delay));
        self.by_name.insert(host.name.clone(), id);
        self.hosts[id] = Some(host);
        id
    }

    /// When a host or a retry next becomes ready.
    pub fn next_wake(&self) -> Option<Time> {
        let host = self.resting.first().map(|&(time, _)| time);
        host.into_iter().chain(self.backing_off.peek().map(|task| task.key.0)).min()
    }

    /// Whether nothing of the open level is queued, waiting or in flight.
    pub fn is_drained(&self) -> bool {
        self.by_name.len() == self.idle.len() && self.backing_off.is_empty() && self.overflow.best().is_none()
    }

    /// Opens the next level, once this one is drained.
    pub fn open_next_level(&mut self) -> Option<u32> {
        (self.level, self.overflow) = self.later_levels.pop_first()?;
        Some(self.level)
    }

    pub fn slowed_hosts(&self) -> usize {
        self.hosts
            .iter()
            .flatten()
            .filter(|host| host.pace.is_slowed() && !matches!(host.place, Place::Idle(_)))
            .count()
    }

    /// Drops the tasks that are on disk, none of which has been requested.
    pub fn forget_spilled(&mut self, now: Time) {
        self.later_levels.values_mut().chain([&mut self.overflow]).for_each(Queue::forget_spilled);
        for id in 0..self.hosts.len() {
            if let Some(host) = &mut self.hosts[id] {
                host.queue.forget_spilled();
                self.settle(id, now);
            }
        }
    }

    /// A failure of the spill, after which tasks may be missing.
    pub fn take_error(&mut self) -> Option<io::Error> {
        self.shelf.error.take()
    }

    /// Forgets idle hosts, as far as their number or age calls for it.
    pub fn forget_idle(&mut self, now: Time) {
        while let Some(&(since, id)) = self.idle.first()
            && since <= now
            && (self.idle.len() > MAX_IDLE_HOSTS || now - since > MAX_IDLE_TIME)
        {
            self.idle.pop_first();
            self.by_name.remove(&self.hosts[id].take().expect("an idle host").name);
            self.free_slots.push(id);
        }
    }

    fn is_full(&self) -> bool {
        self.by_name.len() - self.idle.len() >= MAX_BUSY_HOSTS
    }

    fn wake(&mut self, now: Time) {
        while self.backing_off.peek().is_some_and(|task| task.key.0 <= now)
            && let Some(task) = self.backing_off.pop()
        {
            self.push(task.value, now);
        }
        while !self.is_full()
            && let Some(task) = self.overflow.pop(&mut self.shelf)
        {
            self.push(task, now);
        }
        while let Some(&(_, id)) = self.resting.first().filter(|&&(time, _)| time <= now) {
            self.settle(id, now);
        }
        // A parked host is ready only to have its tasks refused, and its parking may have ended since.
        while let Some(&(rank, id)) = self.ready.first()
            && self.settle(id, now) != Place::Ready(rank)
        {}
        self.forget_idle(now);
    }

    fn settle(&mut self, id: HostId, now: Time) -> Place {
        let per_host = self.per_host;
        let host = self.host(id);
        let due = host.due_place(per_host, now);
        let old = std::mem::replace(&mut host.place, due);
        if old != due {
            match old {
                Place::Nowhere => false,
                Place::Ready(rank) => self.ready.remove(&(rank, id)),
                Place::Resting(time) => self.resting.remove(&(time, id)),
                Place::Idle(time) => self.idle.remove(&(time, id)),
            };
            match due {
                Place::Nowhere => false,
                Place::Ready(rank) => self.ready.insert((rank, id)),
                Place::Resting(time) => self.resting.insert((time, id)),
                Place::Idle(time) => self.idle.insert((time, id)),
            };
        }
        due
    }

    fn spill_tails(&mut self) {
        let queues = self.by_name.len() - self.idle.len() + self.later_levels.len() + 1;
        let keep = (self.max_resident / 3 / queues).clamp(2, 1024);
        let of_hosts = self.hosts.iter_mut().flatten().map(|host| &mut host.queue);
        let mut queues = of_hosts.chain(self.later_levels.values_mut()).chain([&mut self.overflow]);
        if let Err(error) = queues.try_for_each(|queue| queue.spill_tail(keep, &mut self.shelf)) {
            self.shelf.error = Some(error);
        }
        // What cannot spill must not make every push sweep again.
        self.spill_at = self.max_resident.max(self.shelf.resident + self.max_resident / 2);
    }
}
