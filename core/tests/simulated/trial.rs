//! One simulated crawl, with the server's log beside the crawler's results.

use std::time::Duration;

use dragline_core::sim::{Answer, Run, Simulation, Visit};
use dragline_core::{Config, Crawler, EventKind, Reason, Record, Setup, Verbosity};
use serde_json::Value;

pub const NO_LINKS: [&str; 0] = [];

pub struct Trial {
    pub run: Run,
    pub log: Vec<Visit>,
    pub failure: Option<String>,
}

pub fn config(job: Value) -> Config {
    serde_json::from_value(job).unwrap()
}

/// Crawls a site, whose routes see each request with the number of earlier ones for its URL.
pub fn crawl(job: Value, site: impl FnMut(&Visit, usize) -> Answer) -> Trial {
    crawl_with(job, Setup::default(), |_| (), site)
}

pub fn crawl_with(
    job: Value,
    setup: Setup,
    prepare: impl FnOnce(&mut Crawler),
    mut site: impl FnMut(&Visit, usize) -> Answer,
) -> Trial {
    let mut log: Vec<Visit> = Vec::new();
    let logging = |visit: &Visit| {
        assert!(log.len() < 20_000, "the crawl does not end");
        let earlier = log.iter().filter(|other| other.url == visit.url).count();
        log.push(visit.clone());
        site(visit, earlier)
    };
    let setup = Setup { verbosity: Verbosity::Decisions, ..setup };
    let mut simulation = Simulation::new(&config(job), setup, logging).unwrap();
    prepare(&mut simulation.crawler);
    let run = simulation.run();
    let failure = simulation.crawler.failure().map(String::from);
    Trial { run, log, failure }
}

pub fn leaf() -> Answer {
    Answer::page("leaf", NO_LINKS)
}

pub fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

impl Trial {
    /// The one record whose URL ends so.
    #[track_caller]
    pub fn record(&self, end: &str) -> &Record {
        let found: Vec<_> = self.run.records().filter(|record| record.url.as_str().ends_with(end)).collect();
        assert_eq!(found.len(), 1, "records for {end} among {:?}", self.targets());
        found[0]
    }

    #[track_caller]
    pub fn reason(&self, end: &str) -> Option<Reason> {
        self.record(end).reason
    }

    /// The requests whose URL ends so.
    pub fn visits(&self, end: &str) -> Vec<&Visit> {
        self.log.iter().filter(|visit| visit.url.as_str().ends_with(end)).collect()
    }

    /// What was requested, in order, robots.txt aside.
    pub fn targets(&self) -> Vec<&str> {
        self.log.iter().map(|visit| visit.url.target()).filter(|&target| target != "/robots.txt").collect()
    }

    /// The milliseconds between the requests whose URL ends so.
    pub fn gaps(&self, end: &str) -> Vec<u128> {
        self.visits(end).windows(2).map(|pair| (pair[1].at - pair[0].at).as_millis()).collect()
    }

    pub fn rows(&self) -> Vec<Value> {
        self.run.commits.iter().flat_map(|commit| &commit.rows).map(|row| row.values.clone().into()).collect()
    }

    pub fn count_events(&self, is_wanted: impl Fn(&EventKind) -> bool) -> usize {
        self.run.events.iter().filter(|event| is_wanted(&event.kind)).count()
    }
}
