//! The state machine that makes every decision of a crawl.
//!
//! A URL's way: [`admit`] queues it, [`dispatch`] checks it and sends it, [`reply`] retries, redirects or ends it, and
//! [`harvest`] turns its page into a record, rows and more URLs.

mod admit;
mod budget;
mod details;
mod dispatch;
mod harvest;
mod headers;
mod landing;
mod ranges;
mod reply;
mod restore;
mod robots;
mod session;
mod share;
mod sitemaps;

use std::collections::VecDeque;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

pub use restore::Survey;
pub use share::{Handover, join_row, seed_key};

use crate::commit::{Change, Commit};
use crate::config::{Config, ConfigError, Mode};
use crate::cookies::Jar;
use crate::dedup::{DedupKind, Fingerprint, Seen, Sizing};
use crate::event::{Event, EventKind, Verbosity};
use crate::exchange::Fetch;
use crate::frontier::{Frontier, HostId, Spill};
use crate::handler::Handler;
use crate::libraries::Libraries;
use crate::plan::Plan;
use crate::scope::{Bounds, PassedOver};
use crate::stats::Stats;
use crate::task::{Task, TaskId};
use crate::time::{Time, WallTime};

/// What the driver brings to a crawl, beside the user's [`Config`].
pub struct Setup {
    /// Whether links are followed.
    pub mode: Mode,
    /// The seed of all chance. The same seed and the same replies give the same crawl.
    pub seed: u64,
    /// The calendar time at [`Time::ZERO`].
    pub started: WallTime,
    /// Whether the network and the clock are real, so that a host's delay needs a small margin to hold at its end.
    pub is_noisy: bool,
    /// Which events to emit.
    pub verbosity: Verbosity,
    /// Whether commits carry their [`Change`]s.
    pub journal: bool,
    /// Whether commits carry their response.
    pub keep_responses: bool,
    /// Whether stored changes will be [restored](Crawler::restore). Seeds then only set the scope.
    pub resuming: bool,
    /// Whether this is one of several workers, which [takes](Crawler::take) its tasks from a shared queue. It needs
    /// `journal`.
    pub shared: bool,
    /// The user's stages, in order.
    pub handlers: Vec<Arc<dyn Handler>>,
    /// Where the tails of long queues go. Without it they stay in memory.
    pub spill: Option<Box<dyn Spill>>,
    /// About how many queued tasks stay in memory, given a `spill`.
    pub max_resident: usize,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            mode: Mode::Crawl,
            seed: 0,
            started: WallTime::default(),
            is_noisy: false,
            verbosity: Verbosity::default(),
            journal: false,
            keep_responses: false,
            resuming: false,
            shared: false,
            handlers: Vec::new(),
            spill: None,
            max_resident: 100_000,
        }
    }
}

/// What the driver is to do next.
#[allow(
    clippy::large_enum_variant,
    reason = "it is used at once, and boxing would cost an allocation a request"
)]
pub enum Action {
    /// Send this, and poll again.
    Fetch(Fetch),
    /// Take the commits and events, then poll again after a reply, or at this time if there is one.
    Wait(Option<Time>),
    /// Nothing is left. All commits have been taken; [`Crawler::failure`] tells whether the crawl broke off.
    Done,
}

/// A request in flight.
struct Flight {
    task: Task,
    host: HostId,
    started: Time,
    landing: Option<landing::Landing>,
    /// The login that it was sent under.
    session: u32,
}

/// The crawl engine. It does no I/O and reads no clock.
///
/// `handle_*` and `add_*` take what happened, and `poll_*` says what to do. They may be called in any order.
///
/// ```
/// use dragline_core::{Action, Config, Crawler, Head, Setup, Time};
///
/// let config = Config { url: vec!["localhost".into()], ..Config::default() };
/// let mut crawler = Crawler::new(&config, Setup::default())?;
/// let (mut now, mut titles) = (Time::ZERO, Vec::new());
/// loop {
///     match crawler.poll_action(now) {
///         Action::Fetch(fetch) => {
///             let mut intake = fetch.intake(Head { status: 200, ..Head::default() });
///             intake.push("<title>Hello</title>".into());
///             crawler.handle_reply(fetch.task(), intake.finish(None), now);
///         }
///         Action::Wait(until) => now = until.unwrap_or(now),
///         Action::Done => break,
///     }
///     while let Some(commit) = crawler.poll_commit() {
///         titles.extend(commit.record.and_then(|record| record.title));
///     }
/// }
/// assert_eq!(titles, ["Hello"]);
/// # Ok::<(), dragline_core::ConfigError>(())
/// ```
pub struct Crawler {
    plan: Arc<Plan>,
    setup: Setup,
    now: Time,
    chance: fastrand::Rng,
    next_id: u64,
    is_seeding: bool,
    bounds: Bounds,
    seen: Seen,
    /// Links that got no record, by short fingerprint, so that each is counted once.
    passed_over: HashMap<u64, PassedOver>,
    frontier: Frontier,
    flights: HashMap<TaskId, Flight>,
    budget: budget::Budget,
    /// Tasks that are still in the frontier, and are another worker's now.
    withdrawn: HashSet<TaskId>,
    landings: landing::Landings,
    credentials: headers::Credentials,
    jars: HashMap<String, Jar>,
    ranges: Vec<ranges::Range>,
    sitemaps: sitemaps::Tally,
    details: HashMap<Fingerprint, details::Detail>,
    session: session::Session,
    stats: Stats,
    /// The commit in the making.
    draft: Commit,
    commits: VecDeque<Commit>,
    events: VecDeque<Event>,
    failure: Option<String>,
}

impl Crawler {
    /// Checks the job, and adds the seeds and sitemaps that `config` itself holds. Files are the driver's to read.
    pub fn new(config: &Config, setup: Setup) -> Result<Self, ConfigError> {
        Self::with(Libraries::ALL, config, setup)
    }

    pub(crate) fn with(
        libraries: &Libraries,
        config: &Config,
        mut setup: Setup,
    ) -> Result<Self, ConfigError> {
        let plan = Arc::new(Plan::with(libraries, config, setup.mode)?);
        let sizing = Sizing::new(config.dedup, config.capacity, config.error_rate)?;
        let mut crawler = Self {
            now: Time::ZERO,
            chance: fastrand::Rng::with_seed(setup.seed),
            next_id: 0,
            is_seeding: true,
            bounds: Bounds::with(libraries, config)?,
            seen: Seen::new(sizing)?,
            passed_over: HashMap::new(),
            frontier: Frontier::new(
                config,
                config.depth.is_some() && !setup.shared,
                setup.spill.take(),
                setup.max_resident,
            ),
            flights: HashMap::new(),
            budget: if setup.shared { budget::Budget::default() } else { budget::Budget::new(config) },
            withdrawn: HashSet::new(),
            landings: landing::Landings::default(),
            credentials: headers::Credentials::default(),
            jars: HashMap::new(),
            ranges: Vec::new(),
            sitemaps: sitemaps::Tally::default(),
            details: HashMap::new(),
            session: session::Session::new(&plan),
            stats: Stats {
                filled: plan.recipe.names().map(|name| (name.to_owned(), 0)).collect(),
                ..Stats::default()
            },
            draft: Commit::default(),
            commits: VecDeque::new(),
            events: VecDeque::new(),
            failure: None,
            plan,
            setup,
        };
        if config.dedup != DedupKind::Exact {
            let (kind, capacity, loss) =
                (config.dedup, config.capacity, sizing.expected_loss(config.capacity));
            crawler.warn(format!(
                "--dedup {kind} is expected to lose about {loss:.0} of the first {capacity} URLs"
            ));
        }
        crawler.add_configured_seeds()?;
        Ok(crawler)
    }

    /// The checked job.
    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    /// The scope and the filters, as the seeds have set them.
    pub fn bounds(&self) -> &Bounds {
        &self.bounds
    }

    /// The set of known URLs.
    pub fn seen(&self) -> &Seen {
        &self.seen
    }

    /// The counters as they stand. This looks at every host, so ask a few times a second at most.
    pub fn stats(&self) -> Stats {
        Stats {
            in_flight: self.flights.len() as u64,
            slowed_hosts: self.frontier.slowed_hosts() as u64,
            expected_loss: self.seen.expected_loss(),
            ..self.stats.clone()
        }
    }

    /// Why the crawl broke off, if it did: the login failed, or the spill did.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// The next commit, oldest first.
    pub fn poll_commit(&mut self) -> Option<Commit> {
        if self.commits.is_empty() {
            self.seal();
        }
        self.commits.pop_front()
    }

    /// The next event, oldest first.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    fn advance(&mut self, now: Time) {
        self.now = self.now.max(now);
    }

    fn wall(&self) -> WallTime {
        self.setup.started + (self.now - Time::ZERO)
    }

    fn next_id(&mut self) -> TaskId {
        self.next_id += 1;
        TaskId(self.next_id - 1)
    }

    fn emit(&mut self, verbosity: Verbosity, kind: impl FnOnce() -> EventKind) {
        if verbosity <= self.setup.verbosity {
            self.events.push_back(Event { at: self.now, kind: kind() });
        }
    }

    fn tell(&mut self, kind: impl FnOnce() -> EventKind) {
        self.emit(Verbosity::Decisions, kind);
    }

    fn warn(&mut self, message: String) {
        self.emit(Verbosity::Warnings, || EventKind::Warning { message });
    }

    fn journal(&mut self, change: impl FnOnce() -> Change) {
        if self.setup.journal {
            self.draft.changes.push(change());
        }
    }

    /// Closes the commit in the making, if it holds anything.
    fn seal(&mut self) {
        if self.draft.task.is_some() || !self.draft.changes.is_empty() || !self.draft.rows.is_empty() {
            self.commits.push_back(std::mem::take(&mut self.draft));
        }
    }
}
