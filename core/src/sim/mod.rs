//! A driver with no network: made-up sites, with latency and faults, on a virtual clock.
//!
//! ```
//! use dragline_core::sim::{Answer, Simulation, Visit};
//! use dragline_core::{Config, Setup};
//!
//! let site = |visit: &Visit| match visit.url.target() {
//!     "/" => Answer::page("Home", ["/about"]),
//!     "/about" => Answer::page("About", ["/"]),
//!     _ => Answer::status(404),
//! };
//! let config = Config { url: vec!["example.test".into()], ..Config::default() };
//! let run = Simulation::new(&config, Setup::default(), site)?.run();
//! assert_eq!(run.records().count(), 2);
//! # Ok::<(), dragline_core::ConfigError>(())
//! ```

mod site;

use std::collections::BTreeMap;

pub use site::{Answer, Site, Visit};

use crate::commit::Commit;
use crate::config::{Config, ConfigError};
use crate::crawler::{Action, Crawler, Setup};
use crate::event::Event;
use crate::exchange::{Fetch, Head, Reply};
use crate::record::{Fault, Reason, Record};
use crate::stats::Stats;
use crate::task::TaskId;
use crate::time::Time;

const PIECE_BYTES: usize = 16 << 10;

/// A crawler joined to a [`Site`].
pub struct Simulation<S> {
    /// The crawler, for its commits, events and counters.
    pub crawler: Crawler,
    /// The made-up web.
    pub site: S,
    now: Time,
    arriving: BTreeMap<(Time, TaskId), Reply>,
}

/// All that a simulated crawl gave.
#[derive(Debug, Default)]
pub struct Run {
    /// The commits, in order.
    pub commits: Vec<Commit>,
    /// The events, in order.
    pub events: Vec<Event>,
    /// The counters at the end.
    pub stats: Stats,
    /// The time at the end.
    pub ended: Time,
}

impl Run {
    /// The records, in order.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.commits.iter().filter_map(|commit| commit.record.as_ref())
    }
}

impl<S: Site> Simulation<S> {
    /// A simulation of this job.
    pub fn new(config: &Config, setup: Setup, site: S) -> Result<Self, ConfigError> {
        Ok(Self::of(Crawler::new(config, setup)?, site))
    }

    pub(crate) fn of(crawler: Crawler, site: S) -> Self {
        Self { crawler, site, now: Time::ZERO, arriving: BTreeMap::new() }
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// Does the next thing, unless it comes after `limit`: sends a request, delivers a reply or moves the clock.
    ///
    /// Gives `false` once the crawl is done. Take the crawler's commits between steps, or it never is.
    pub fn step(&mut self, limit: Time) -> bool {
        let wake = match self.crawler.poll_action(self.now) {
            Action::Done => return false,
            Action::Wait(wake) => wake.unwrap_or(Time::NEVER),
            Action::Fetch(fetch) => {
                let (arrival, reply) = self.exchange(&fetch);
                self.arriving.insert((arrival, fetch.task()), reply);
                return true;
            }
        };
        match self.arriving.first_entry().filter(|next| next.key().0 <= wake.min(limit)) {
            Some(next) => {
                let ((arrival, task), reply) = next.remove_entry();
                self.now = self.now.max(arrival);
                self.crawler.handle_reply(task, reply, arrival);
            }
            None => self.now = self.now.max(wake.min(limit)),
        }
        true
    }

    /// Runs to the end.
    pub fn run(&mut self) -> Run {
        let mut run = Run::default();
        let mut goes_on = true;
        // The clock runs out only where the crawler waits for a decision that nobody is there to make.
        while goes_on && self.now < Time::NEVER {
            goes_on = self.step(Time::NEVER);
            run.commits.extend(std::iter::from_fn(|| self.crawler.poll_commit()));
            run.events.extend(std::iter::from_fn(|| self.crawler.poll_event()));
        }
        Run { stats: self.crawler.stats(), ended: self.now, ..run }
    }

    fn exchange(&mut self, fetch: &Fetch) -> (Time, Reply) {
        let visit = Visit {
            url: fetch.url().clone(),
            method: fetch.method.clone(),
            headers: fetch.headers.clone(),
            body: fetch.body.clone(),
            proxy: fetch.proxy.clone(),
            at: self.now,
        };
        let answer = self.site.answer(&visit);
        if answer.latency >= fetch.timeout {
            return (self.now + fetch.timeout, fetch.timed_out().into());
        }
        let arrival = self.now + answer.latency;
        let fault = answer.fault.map(|reason| Fault::new(reason, format!("a simulated fault: {reason}")));
        if let Some(fault) = fault.as_ref().filter(|fault| fault.reason != Reason::Truncated) {
            return (arrival, fault.clone().into());
        }
        let mut intake =
            fetch.intake(Head { status: answer.status, headers: answer.headers, redirected_to: None });
        let mut body = answer.body;
        while intake.wants_more() && !body.is_empty() {
            intake.push(body.split_to(body.len().min(PIECE_BYTES)));
        }
        (arrival, intake.finish(fault))
    }
}
