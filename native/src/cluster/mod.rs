//! One of several workers on a crawl that Redis holds.
//!
//! Hosts are grouped into shards, and each shard is leased to one worker, so politeness stays within one process. A
//! task stays in its shard's stream until the commit that ends it, which Redis refuses from a worker that has lost its
//! lease. Whenever a commit's fate is unknown, the worker gives up all its work and joins again under a new name.

mod job;
mod link;
mod turn;
mod updates;

use std::collections::BTreeMap;
use std::time::Duration;

use dragline_core::commit::Change;
use dragline_core::robots::product_token;
use dragline_core::{Commit, Config, Crawler, Handover, Mode, Stats, TaskId, Time, seed_key};
use hashbrown::{HashMap, HashSet};
use redis::RedisResult;
use tokio::task::JoinHandle;

pub use job::{JobStatus, SharedJob, WorkerStatus};
use link::{Counts, LEASE, Link, Member};
use turn::{Answer, Entry, Turn};
use updates::Updates;

use crate::Error;
use crate::input::Digests;

/// The least time between turns with and without commits to hand in, and after a failure.
const BUSY_PAUSE: Duration = Duration::from_millis(10);
const IDLE_PAUSE: Duration = Duration::from_millis(40);
const RECONNECT_PAUSE: Duration = Duration::from_millis(500);
/// A worker stops sending this long before its lease could pass to another.
const LEASE_MARGIN: Duration = Duration::from_secs(2);
/// A shard is read only while fewer of its tasks than this are here.
const SHARD_WINDOW: usize = 1000;
/// Above this many updates, seeds are sent and new requests wait, so that no turn holds Redis for long.
const MAX_UPDATES: usize = 20_000;

/// A commit, with the WARC records of its task.
type Archived = (Commit, Vec<u8>);

struct Shard {
    cursor: String,
    tasks: usize,
    /// When the last owner's last request is surely a whole delay ago.
    opens: Time,
    is_leaving: bool,
    /// Entries that the last owner was about to send, and that must not be sent twice.
    sent: HashSet<String>,
}

/// A turn under way: when it began, and its commits.
struct Pending {
    answer: JoinHandle<(Link, RedisResult<Option<Answer>>)>,
    began: Time,
    commits: Vec<Archived>,
}

#[derive(PartialEq)]
enum Membership {
    /// It waits for the requests of its last lease to end, and then joins.
    Outside,
    Inside {
        sends_until: Time,
    },
}

pub(crate) struct Worker {
    /// Away while a turn is under way.
    link: Option<Link>,
    pending: Option<Pending>,
    member: Member,
    membership: Membership,
    leaseholder: String,
    robots_token: String,
    delay: Duration,
    shards: BTreeMap<u16, Shard>,
    /// Each task's shard, entry and host.
    tasks: HashMap<TaskId, (u16, String, Box<str>)>,
    updates: Updates,
    commits: Vec<Archived>,
    news_read: usize,
    counts: Counts,
    next_turn: Time,
    last_turn: Time,
    exempt_seeds: u64,
    is_cut_off: bool,
    /// What the user should hear of.
    pub notices: Vec<String>,
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Stopped(format!("the job's data in Redis is damaged: {cause}"))
}

fn refusal(conflicts: &str) -> Error {
    Error::Usage(format!("the job in Redis has other rules: {conflicts}; use another --name for a new job"))
}

impl Worker {
    /// Connects, and checks that the job there has these rules.
    pub fn connect(config: &Config, mode: Mode) -> Result<Option<Self>, Error> {
        let Some((url, name)) = config.redis.as_ref().zip(config.name.as_ref()) else { return Ok(None) };
        let rules = job::shared_rules(config, mode)?;
        let mut link = Link::open(url, name, config.ca_cert.as_deref())?;
        let stored = job::first_word(&mut link, "rules", &rules)?;
        if stored != rules {
            let conflicts = stored.conflicts(&rules).join("; ").replace(", and may only be raised", "");
            return Err(refusal(if conflicts.is_empty() {
                "--max-pages or --max-pages-per-host was lower"
            } else {
                &conflicts
            }));
        }
        let machine = std::fs::read_to_string("/etc/hostname").or_else(|_| std::env::var("COMPUTERNAME"));
        let label = format!("{} pid {}", machine.as_deref().map_or("worker", str::trim), std::process::id());
        let budgets = [config.max_pages, config.max_pages_per_host].map(Option::unwrap_or_default);
        Ok(Some(Self {
            counts: link.counts()?,
            link: Some(link),
            pending: None,
            member: Member { name: String::new(), label, budgets },
            membership: Membership::Outside,
            leaseholder: String::new(),
            robots_token: product_token(&config.user_agent).to_owned(),
            delay: config.delay.unwrap_or(dragline_core::DEFAULT_DELAY),
            shards: BTreeMap::new(),
            tasks: HashMap::new(),
            updates: Updates::default(),
            commits: Vec::new(),
            news_read: 0,
            next_turn: Time::ZERO,
            last_turn: Time::ZERO,
            exempt_seeds: 0,
            is_cut_off: false,
            notices: Vec::new(),
        }))
    }

    /// Offers the seeds that the crawler has queued. Any number of workers may, until one has offered them all.
    pub fn take_seeds(&mut self, crawler: &mut Crawler) -> Result<(), Error> {
        let changes = std::iter::from_fn(|| crawler.poll_commit()).flat_map(|commit| commit.changes);
        for change in changes.filter(|_| self.counts.get("seeded") == 0) {
            if let Change::Queued { key, task } = change {
                self.exempt_seeds += u64::from(key.is_none());
                self.updates.queue(key.or(Some(seed_key(self.exempt_seeds))), &task);
            }
        }
        if self.updates.count() >= MAX_UPDATES { self.send_seeds() } else { Ok(()) }
    }

    /// Offers the last seeds, unless the seed files differ from those of the job.
    pub fn finish_seeds(
        &mut self,
        crawler: &mut Crawler,
        columns: &Vec<String>,
        seeds: &Digests,
    ) -> Result<(), Error> {
        let link = self.link.as_mut().expect("no turn is under way before the crawl");
        let conflicts = job::first_word(link, "seeds", seeds)?.conflicts(seeds);
        if !conflicts.is_empty() {
            return Err(refusal(&conflicts.join("; ")));
        }
        job::first_word(link, "columns", columns)?;
        self.take_seeds(crawler)?;
        self.updates.add_count("seeded", 1);
        self.send_seeds()
    }

    fn send_seeds(&mut self) -> Result<(), Error> {
        let link = self.link.as_mut().expect("no turn is under way before the crawl");
        let updates = std::mem::take(&mut self.updates);
        link.sync("seed", &self.member, &updates).map(drop).map_err(|cause| link.failure(&cause))
    }

    /// Takes a commit, to hand in with the next turn.
    pub fn push(&mut self, mut commit: Commit, archive: Vec<u8>) {
        let changes = std::mem::take(&mut commit.changes);
        for change in &changes {
            match change {
                Change::Ended { task, .. }
                | Change::Moved { task: dragline_core::Task { id: task, .. }, .. } => {
                    if let Some((shard, entry)) = self.forget(*task) {
                        self.updates.push("finish", &[shard.to_string().as_bytes(), entry.as_bytes()]);
                    }
                }
                Change::Sending(task) if let Some((_, entry, host)) = self.tasks.get(task) => {
                    self.updates.push("note", &[host.as_bytes(), entry.as_bytes()]);
                }
                _ => {}
            }
            self.updates.change(change, &self.robots_token);
        }
        self.updates.results(&commit);
        self.commits.push((commit, archive));
    }

    fn forget(&mut self, task: TaskId) -> Option<(u16, String)> {
        let (shard, entry, _) = self.tasks.remove(&task)?;
        self.shards.entry(shard).and_modify(|shard| shard.tasks -= 1);
        Some((shard, entry))
    }

    /// Whether requests may start: the lease is sure to hold, and Redis is keeping up.
    pub fn may_send(&self, now: Time) -> bool {
        matches!(self.membership, Membership::Inside { sends_until } if now < sends_until)
            && self.updates.count() < MAX_UPDATES
    }

    /// Whether the lease is lost, so that requests which wait for their commit must never be sent.
    pub fn is_outside(&self) -> bool {
        self.membership == Membership::Outside
    }

    /// Whether Redis has all that was pushed.
    pub fn is_settled(&self) -> bool {
        self.commits.is_empty() && self.pending.as_ref().is_none_or(|pending| pending.commits.is_empty())
    }

    /// Whether it may leave now: Redis has all that was pushed, and no turn is under way.
    pub fn is_idle(&self) -> bool {
        self.commits.is_empty() && self.pending.is_none()
    }

    pub fn is_finished(&self) -> bool {
        self.counts.is_finished()
    }

    pub fn count_into(&self, stats: &mut Stats) {
        self.counts.apply(stats);
    }

    /// Begins a turn if one is due, and else tells when one is. Every commit must have been pushed.
    pub fn begin_turn(&mut self, crawler: &mut Crawler, now: Time) -> Option<Time> {
        let due = self
            .next_turn
            .max(self.last_turn + if self.commits.is_empty() { IDLE_PAUSE } else { BUSY_PAUSE });
        if self.pending.is_some() || (now < due && self.last_turn != Time::ZERO) {
            return Some(due).filter(|_| self.pending.is_none());
        }
        self.last_turn = now;
        self.give_back(crawler);
        let is_joining = self.is_outside();
        if is_joining {
            if !self.tasks.is_empty() {
                return Some(now + IDLE_PAUSE);
            }
            (self.updates, self.commits, self.news_read) = Default::default();
            crawler.forget_known();
            let old_name = std::mem::replace(&mut self.member.name, format!("{:032x}", fastrand::u128(..)));
            // The last name that held a lease, and that of a try at joining whose fate is unknown.
            for name in [&self.leaseholder, &old_name] {
                self.updates.push("dismiss", &[name.as_bytes()]);
            }
        }
        let readable =
            self.shards.iter().filter(|(_, it)| !it.is_leaving && it.opens <= now && it.tasks < SHARD_WINDOW);
        let turn = Turn {
            is_joining,
            member: self.member.clone(),
            updates: std::mem::take(&mut self.updates),
            cursors: readable.map(|(&number, shard)| (number, shard.cursor.clone())).collect(),
            news_read: self.news_read,
        };
        let mut link = self.link.take()?;
        let answer = tokio::task::spawn_blocking(move || {
            let answer = turn.take(&mut link);
            (link, answer)
        });
        self.pending = Some(Pending { answer, began: now, commits: std::mem::take(&mut self.commits) });
        None
    }

    /// Withdraws the tasks of shards that are leaving, and releases each once its last request has ended.
    fn give_back(&mut self, crawler: &mut Crawler) {
        if !self.shards.values().any(|shard| shard.is_leaving) {
            return;
        }
        let leaving = self.tasks.iter().filter(|(_, (shard, ..))| self.shards[shard].is_leaving);
        for task in leaving.map(|(&task, _)| task).filter(|&task| crawler.withdraw(task)).collect::<Vec<_>>()
        {
            self.forget(task);
        }
        for (number, _) in self.shards.extract_if(.., |_, shard| shard.is_leaving && shard.tasks == 0) {
            self.updates.push("release", &[number.to_string().as_bytes()]);
        }
    }

    /// Waits for the turn under way, or for ever. Safe to cancel.
    pub async fn answered(&mut self) -> RedisResult<Option<Answer>> {
        let Some(pending) = &mut self.pending else { return std::future::pending().await };
        let (link, answer) =
            (&mut pending.answer).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        self.link = Some(link);
        answer
    }

    /// Applies a turn's answer, and gives the commits that Redis has taken.
    pub fn end_turn(
        &mut self,
        answer: RedisResult<Option<Answer>>,
        crawler: &mut Crawler,
        now: Time,
    ) -> Result<Vec<Archived>, Error> {
        let (Some(pending), Some(link)) = (self.pending.take(), &self.link) else { return Ok(Vec::new()) };
        let notice = match answer {
            Ok(Some(answer)) => {
                if std::mem::take(&mut self.is_cut_off) {
                    self.notices.push("Redis is back".to_owned());
                }
                self.leaseholder.clone_from(&self.member.name);
                self.membership = Membership::Inside { sends_until: pending.began + (LEASE - LEASE_MARGIN) };
                return self.apply(answer, crawler, now).map(|()| pending.commits);
            }
            Ok(None) => {
                Some("this worker was silent for too long and lost its hosts; it joins again".to_owned())
            }
            Err(cause) if !link::may_pass(&cause) => return Err(link.failure(&cause)),
            Err(cause) => {
                self.next_turn = now + RECONNECT_PAUSE;
                (!std::mem::replace(&mut self.is_cut_off, true))
                    .then(|| format!("{}; waiting for it", link.failure(&cause)))
            }
        };
        self.notices.extend(notice);
        self.membership = Membership::Outside;
        self.shards.values_mut().for_each(|shard| shard.is_leaving = true);
        Ok(Vec::new())
    }

    fn apply(&mut self, answer: Answer, crawler: &mut Crawler, now: Time) -> Result<(), Error> {
        let Answer { standing, notes, entries, news } = answer;
        if standing.counts.get("seeded") == 0 {
            return Err(Error::Stopped("Redis has lost the job; see what it needs to keep data".to_owned()));
        }
        self.counts = standing.counts;
        self.news_read += news.len();
        // Its own news is older than what it knows by now.
        let name = self.member.name.as_bytes();
        for (_, change) in
            news.iter().filter_map(|news| news.split_at_checked(name.len())).filter(|(from, _)| *from != name)
        {
            crawler.learn_shared(postcard::from_bytes(change).map_err(damaged)?, now);
        }
        for Entry { shard: number, id, is_known, task } in entries {
            let Some(shard) = self.shards.get_mut(&number) else { continue };
            let task: dragline_core::Task = postcard::from_bytes(&task).map_err(damaged)?;
            let host = task.current_url().host().into();
            let task = crawler.take(task, Handover { is_known, was_sent: shard.sent.remove(&id) });
            (shard.cursor, shard.tasks) = (id.clone(), shard.tasks + 1);
            self.tasks.insert(task, (number, id, host));
        }
        let leaving = self.shards.values().filter(|shard| shard.is_leaving).count();
        let staying = self.shards.values_mut().filter(|shard| !shard.is_leaving);
        staying.take(standing.surplus.saturating_sub(leaving)).for_each(|shard| shard.is_leaving = true);
        for ((number, was_held), notes) in standing.gained.into_iter().zip(notes) {
            let opens = if was_held { now + self.delay } else { now };
            let mut shard =
                Shard { cursor: "0".to_owned(), tasks: 0, opens, is_leaving: false, sent: HashSet::new() };
            for (name, change) in notes {
                match &change[..] {
                    [] => drop(shard.sent.insert(name)),
                    change => crawler.learn_shared(postcard::from_bytes(change).map_err(damaged)?, now),
                }
            }
            self.shards.insert(number, shard);
        }
        Ok(())
    }

    /// Gives up the lease, so that others need not wait for it to run out.
    pub fn leave(&mut self) {
        let mut farewell = Updates::default();
        farewell.push("dismiss", &[self.member.name.as_bytes()]);
        if let Some(mut link) = self.link.take().filter(|_| !self.is_cut_off) {
            // If this fails, the lease runs out by itself.
            let _ = link.sync("seed", &self.member, &farewell);
        }
    }
}
