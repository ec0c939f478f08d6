//! A running crawl.

use std::time::Duration;

use dragline_core::{Action, Commit, Config, Crawler, Event, EventKind, Fault, Fetch, Reason, Stats, Time};
use futures_util::stream::{BoxStream, StreamExt};

use crate::cluster::Worker;
use crate::engine::Engine;
use crate::store::Store;
use crate::{Control, CrawlBuilder, Error, Page};

const TICK: Duration = Duration::from_millis(100);
/// How long a stopped crawl waits for the requests in flight.
const GRACE: Duration = Duration::from_secs(2);

/// A crawl. It advances while its caller awaits it, so a slow caller slows the fetching.
///
/// Dropping it stores all but the result that was handed over last, which a resume under `state` gives again.
///
/// ```no_run
/// use dragline::{Crawl, StreamExt};
///
/// # async fn example() -> Result<(), dragline::Error> {
/// let mut pages = Crawl::of("https://example.org").configure(|config| config.depth = Some(2)).pages();
/// while let Some(page) = pages.next().await.transpose()? {
///     println!("{} {}", page.url(), page.title().unwrap_or_default());
/// }
/// # Ok(()) }
/// ```
pub struct Crawl {
    engine: Engine,
    store: Store,
    /// Present where the crawl is shared through Redis. Commits then reach the store once Redis has them.
    worker: Option<Worker>,
    control: Control,
    bad_lines: u64,
    /// The commit that the caller is looking at. It is stored when they come back, so a crash in between repeats it.
    lent: Option<Commit>,
    /// Requests that wait until the commits before them are stored.
    held: Vec<Fetch>,
    next_tick: Time,
    stop_by: Option<Time>,
    phase: Phase,
}

#[derive(Clone, Copy)]
enum Phase {
    Sending,
    Waiting(Option<Time>),
    Closing { is_finished: bool },
}

/// What a crawl has to tell next.
#[derive(Debug)]
pub enum Step<'a> {
    /// A result, with a record, rows, both or neither.
    Commit(&'a Commit),
    /// A decision or a warning.
    Event(Event),
    /// A tenth of a second has passed: time to show [`Crawl::stats`].
    Tick,
}

impl Crawl {
    /// A crawl with these settings.
    pub fn builder(config: Config) -> CrawlBuilder {
        CrawlBuilder::new(config)
    }

    /// A crawl from this seed, with the default settings.
    pub fn of(seed: impl Into<String>) -> CrawlBuilder {
        Self::builder(Config::default()).seed(seed)
    }

    pub(crate) fn running(mut engine: Engine, store: Store, worker: Option<Worker>, bad_lines: u64) -> Self {
        engine.notices.reverse();
        Self {
            next_tick: engine.now() + TICK,
            phase: if store.is_closed() { Phase::Closing { is_finished: true } } else { Phase::Sending },
            engine,
            store,
            worker,
            control: Control::default(),
            bad_lines,
            lent: None,
            held: Vec::new(),
            stop_by: None,
        }
    }

    /// A handle that pauses and stops this crawl.
    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// The counters as they stand.
    pub fn stats(&self) -> Stats {
        let mut stats = self.engine.crawler.stats();
        self.worker.iter().for_each(|worker| worker.count_into(&mut stats));
        stats
    }

    /// How many lines of the seed files could not be used.
    pub fn bad_lines(&self) -> u64 {
        self.bad_lines
    }

    /// Runs until there is something to tell. `None` means that the crawl has ended and all is written.
    ///
    /// This is safe to cancel.
    pub async fn step(&mut self) -> Result<Option<Step<'_>>, Error> {
        if let Some(commit) = self.lent.take() {
            let archived = commit.task.map(|task| self.engine.take_archive(task)).unwrap_or_default();
            match &mut self.worker {
                Some(worker) => worker.push(commit, archived),
                None => self.store.push(commit, archived),
            }
        }
        loop {
            if let Some(message) = self.engine.notices.pop() {
                return Ok(Some(Step::Event(Event { at: Time::ZERO, kind: EventKind::Warning { message } })));
            }
            if let Some(event) = self.engine.crawler.poll_event() {
                return Ok(Some(Step::Event(event)));
            }
            if let Some(commit) = self.engine.crawler.poll_commit() {
                // The caller may add requests to it, so the wait shrinks to letting other tasks run.
                if let Phase::Waiting(_) = self.phase {
                    self.phase = Phase::Waiting(Some(Time::ZERO));
                }
                return Ok(Some(Step::Commit(self.lent.insert(commit))));
            }
            if !self.held.is_empty() {
                self.release_held().await?;
            }
            match self.phase {
                Phase::Sending => {
                    self.store.ready().await?;
                    self.phase = self.send();
                }
                Phase::Waiting(until) => {
                    self.wait(until.unwrap_or(Time::NEVER).min(self.next_tick)).await?;
                    self.phase = Phase::Sending;
                    if self.engine.now() >= self.next_tick {
                        self.next_tick = self.engine.now() + TICK;
                        self.store.flush();
                        return Ok(Some(Step::Tick));
                    }
                }
                Phase::Closing { is_finished } => {
                    self.worker.iter_mut().for_each(Worker::leave);
                    self.store.close(is_finished).await?;
                    return self
                        .engine
                        .crawler
                        .failure()
                        .map_or(Ok(None), |cause| Err(Error::Stopped(cause.to_owned())));
                }
            }
        }
    }

    /// Runs to the end, writing the job's outputs, and gives the counters.
    pub async fn run(mut self) -> Result<Stats, Error> {
        while self.step().await?.is_some() {}
        Ok(self.stats())
    }

    /// Sends the requests that waited for their commits, once those are stored.
    async fn release_held(&mut self) -> Result<(), Error> {
        let now = self.engine.now();
        match &self.worker {
            None => self.store.checkpoint().await?,
            Some(worker) if worker.is_outside() => {
                for fetch in self.held.drain(..) {
                    let fault = Fault::new(Reason::Connect, "the lease ended first").lasting();
                    self.engine.crawler.handle_reply(fetch.task(), fault.into(), now);
                }
                self.phase = Phase::Sending;
            }
            Some(worker) if worker.is_settled() && worker.may_send(now) => {}
            Some(_) => return Ok(()),
        }
        self.held.drain(..).for_each(|fetch| self.engine.send(fetch));
        Ok(())
    }

    /// Waits for replies, for Redis, or until that time.
    async fn wait(&mut self, until: Time) -> Result<(), Error> {
        let Some(worker) = &mut self.worker else {
            self.engine.wait(Some(until)).await;
            return Ok(());
        };
        let now = self.engine.now();
        let next_turn = worker.begin_turn(&mut self.engine.crawler, now);
        tokio::select! {
            () = self.engine.wait(Some(until.min(next_turn.unwrap_or(Time::NEVER)))) => {}
            answer = worker.answered() => {
                let now = self.engine.now();
                for (commit, archived) in worker.end_turn(answer, &mut self.engine.crawler, now)? {
                    self.store.push(commit, archived);
                }
                self.engine.notices.append(&mut worker.notices);
            }
        }
        Ok(())
    }

    /// Sends all that may be sent now.
    fn send(&mut self) -> Phase {
        let is_idle = self.worker.as_ref().is_none_or(Worker::is_idle);
        if is_idle && self.worker.as_ref().is_some_and(Worker::is_finished) {
            return Phase::Closing { is_finished: true };
        }
        // More commits would keep a worker's held requests waiting for ever.
        let is_holding = self.worker.is_some() && !self.held.is_empty();
        if self.control.is_stopped() {
            let now = self.engine.now();
            let is_over = (self.engine.in_flight() == 0 && is_idle && !is_holding)
                || now >= *self.stop_by.get_or_insert(now + GRACE);
            return if is_over { Phase::Closing { is_finished: false } } else { Phase::Waiting(None) };
        }
        while !self.control.is_paused() && !is_holding {
            let now = self.engine.now();
            if self.worker.as_ref().is_some_and(|worker| !worker.may_send(now)) {
                break;
            }
            match self.engine.crawler.poll_action(now) {
                Action::Done if self.worker.is_some() && self.engine.crawler.failure().is_none() => break,
                Action::Fetch(fetch) if fetch.commit_first() => self.held.push(fetch),
                Action::Fetch(fetch) => self.engine.send(fetch),
                Action::Wait(until) => return Phase::Waiting(until),
                Action::Done => {
                    // A range that stopped short gets another chance with the next run.
                    let is_finished = self.engine.crawler.failure().is_none() && self.stats().cut_short == 0;
                    return Phase::Closing { is_finished };
                }
            }
        }
        Phase::Waiting(None)
    }

    /// The next page, with its commit, to which requests may still be added.
    pub(crate) async fn next_page(&mut self) -> Result<Option<(Page, &mut Commit, &mut Crawler)>, Error> {
        loop {
            match self.step().await? {
                None => return Ok(None),
                Some(Step::Commit(commit)) => {
                    if let Some(page) = Page::of(commit) {
                        return Ok(self.lent.as_mut().map(|commit| (page, commit, &mut self.engine.crawler)));
                    }
                }
                Some(_) => {}
            }
        }
    }

    pub(crate) fn into_pages(self) -> BoxStream<'static, Result<Page, Error>> {
        let next = |mut crawl: Self| async {
            Ok(crawl.next_page().await?.map(|(page, ..)| page).map(|page| (page, crawl)))
        };
        futures_util::stream::try_unfold(self, next).fuse().boxed()
    }
}
