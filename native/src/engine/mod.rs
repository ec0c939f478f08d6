//! The native driver: it joins core's `Crawler` to the network and the clock.

mod errand;
mod lanes;
mod recorder;
mod sockets;
mod spill;

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, SystemTime};

use dragline_core::{Config, Crawler, Fetch, Setup, TaskId, Time};
use hashbrown::HashMap;
use tokio::task::JoinSet;
use tokio::time::{Instant, Sleep};

use errand::{Arrival, Errand};
use lanes::{Lanes, Weight};
use recorder::Recorder;
use sockets::KeptAlive;

use crate::Error;
use crate::net::{Body, Network};

pub(crate) struct Engine {
    pub crawler: Crawler,
    /// Bodies that the crawler left unread, where the caller wants them.
    pub unread_bodies: Option<HashMap<TaskId, Box<Body>>>,
    /// What the user should hear of the set-up.
    pub notices: Vec<String>,
    began: Instant,
    lanes: Lanes,
    kept_alive: KeptAlive,
    flights: JoinSet<(usize, Arrival)>,
    alarm: Pin<Box<Sleep>>,
    /// Whether pages cost enough to be worth spreading over the cores, whatever their scheme.
    are_pages_heavy: bool,
    has_met_coding: bool,
    /// Only where the job has a cache or a WARC output.
    recorder: Option<Recorder>,
    /// The WARC records of tasks whose commits have not been stored yet.
    archives: HashMap<TaskId, Vec<u8>>,
}

impl Engine {
    /// Must be called on a tokio runtime. Fills in the parts of `setup` that come from the machine.
    pub fn new(config: &Config, setup: Setup) -> Result<Self, Error> {
        let (mut config, mut notices) = (crate::input::with_environment(config)?, Vec::new());
        let sockets = sockets::available();
        if u64::from(config.concurrency) > sockets / 2 {
            config.concurrency = (sockets / 2) as u32;
            notices.push(format!("the limit on open files allows only --concurrency {}", config.concurrency));
        }
        let spill = Box::new(spill::SpillFile::new(config.state.clone()));
        let setup = Setup {
            seed: fastrand::u64(..),
            started: SystemTime::now().into(),
            is_noisy: true,
            spill: Some(spill),
            ..setup
        };
        let began = Instant::now();
        let mut crawler = Crawler::new(&config, setup)?;
        crate::input::add_cookies(&config, &mut crawler)?;
        let recorder = Recorder::new(&config)?;
        Ok(Self {
            are_pages_heavy: crawler.plan().parses_documents()
                || crawler.plan().records_links()
                || recorder.is_some(),
            recorder,
            archives: HashMap::new(),
            crawler,
            has_met_coding: false,
            unread_bodies: None,
            notices,
            began,
            lanes: Lanes::new(Network::new(&config)?),
            kept_alive: KeptAlive::new(sockets - u64::from(config.concurrency)),
            flights: JoinSet::new(),
            alarm: Box::pin(tokio::time::sleep_until(began)),
        })
    }

    pub fn now(&self) -> Time {
        Time::ZERO + self.began.elapsed()
    }

    pub fn in_flight(&self) -> usize {
        self.flights.len()
    }

    /// Names this run by a number that its resumes share, so that the cache compares pages with the run before.
    pub fn set_run_id(&mut self, id: u64) {
        if let Some(recorder) = &mut self.recorder {
            recorder.run = id;
        }
    }

    /// The WARC records of a task that has ended, as gzip members. Empty if no output is a WARC.
    pub fn take_archive(&mut self, task: TaskId) -> Vec<u8> {
        if self.archives.is_empty() { Vec::new() } else { self.archives.remove(&task).unwrap_or_default() }
    }

    pub fn send(&mut self, fetch: Fetch) {
        let (url, now) = (fetch.url(), Instant::now());
        let weight = match () {
            () if self.are_pages_heavy => Weight::Heavy,
            () if self.has_met_coding || url.is_https() => Weight::Medium,
            () => Weight::Light,
        };
        let index = self.lanes.pick(url.host(), weight, now);
        let connections = u64::from(self.crawler.plan().config().per_host) * self.lanes.count() as u64;
        let keeps_alive = self.kept_alive.admits(url.origin(), connections, now);
        let errand = Errand { fetch, keeps_alive, hands_over_body: self.unread_bodies.is_some() };
        let lane = self.lanes.get(index);
        lane.load += 1;
        let network = lane.network.clone();
        match self.recorder.as_ref().and_then(|recorder| recorder.of(&errand)) {
            None => self.flights.spawn_on(async move { (index, errand.run(&network).await) }, &lane.runtime),
            Some(recorder) => self
                .flights
                .spawn_on(async move { (index, recorder.run(errand, &network).await) }, &lane.runtime),
        };
    }

    /// Waits until replies have come and gives them to the crawler, or until that time. Safe to cancel.
    pub async fn wait(&mut self, until: Option<Time>) {
        if until.is_some_and(|until| until <= self.now()) {
            // A timer would round this up to a millisecond.
            tokio::task::yield_now().await;
            poll_fn(|context| Poll::Ready(self.take_arrivals(context))).await;
            return;
        }
        let deadline = self.began
            + until.map_or(Duration::MAX, |until| until - Time::ZERO).min(Duration::from_secs(1 << 30));
        if self.alarm.deadline() != deadline {
            self.alarm.as_mut().reset(deadline);
        }
        poll_fn(|context| {
            if self.take_arrivals(context) { Poll::Ready(()) } else { self.alarm.as_mut().poll(context) }
        })
        .await;
    }

    /// Tells whether there were any.
    fn take_arrivals(&mut self, context: &mut Context<'_>) -> bool {
        let before = self.flights.len();
        while let Poll::Ready(Some(joined)) = self.flights.poll_join_next(context) {
            let (lane, arrival) =
                joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
            self.lanes.get(lane).load -= 1;
            self.has_met_coding |= arrival.was_coded;
            if let (Some(bodies), Some(body)) = (&mut self.unread_bodies, arrival.unread_body) {
                bodies.insert(arrival.task, body);
            }
            if let Some(recorded) = arrival.recorded {
                self.notices.extend(recorded.warning);
                if !recorded.archive.is_empty() {
                    self.archives.entry(arrival.task).or_default().extend(recorded.archive);
                }
            }
            self.crawler.handle_reply(arrival.task, arrival.reply, Time::ZERO + (arrival.at - self.began));
        }
        self.flights.len() < before
    }
}
