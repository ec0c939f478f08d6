//! What passes between a web page and whatever runs its crawl: a Web Worker, or `dragline serve`.
//!
//! The page sends a [`Job`], and gets [`Update`]s back as JSON Lines. Both ends always come from one build.

use serde::{Deserialize, Serialize};

use crate::address::WebUrl;
use crate::commit::Commit;
use crate::config::{Config, ConfigError, Mode, Trait};
use crate::event::{Event, EventKind};
use crate::extract::Fields;
use crate::record::Record;
use crate::stats::Stats;
use crate::time::Time;

/// Only a picture of the crawl needs its queue and its repeated links, and a picture holds no more than this.
pub const MAX_DRAWN: usize = 3000;
/// Links that get no record are listed up to this number, and counted beyond it.
const MAX_PASSED_OVER: usize = 100_000;

/// A crawl that a page asks for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// Whether links are followed.
    pub mode: Mode,
    /// The settings.
    pub config: Config,
    /// Whether the text of each page is wanted too.
    #[serde(default)]
    pub with_text: bool,
}

impl Job {
    /// Refuses what a page may never ask for: this machine's files, servers and environment.
    pub fn check(&self) -> Result<(), ConfigError> {
        for (option, values) in self.config.changed() {
            if option.is(Trait::Local) {
                return Err(ConfigError::of(&option.name(), "only the command line can set it"));
            }
            if option.is(Trait::Secret) && values.iter().any(|value| names_variable(value)) {
                return Err(ConfigError::of(&option.name(), "only the command line can read `env:` values"));
            }
        }
        Ok(())
    }
}

/// Whether the value, or that of the pair that it is, has the form `env:VAR`.
fn names_variable(value: &str) -> bool {
    let after = |joint| value.split_once(joint).map(|(_, rest)| rest);
    [Some(value), after('='), after(':')].into_iter().flatten().any(|part| part.trim().starts_with("env:"))
}

/// One piece of news from a crawl.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Update {
    /// A decision.
    Event(Event),
    /// A URL has ended.
    Record(Box<Record>),
    /// A row is complete.
    Row(Fields),
    /// A page's URL, charset and decoded text, if the job asked for them.
    Text(WebUrl, String, String),
    /// The counters at some time.
    Stats(Time, Stats),
    /// The crawl is over. It holds the cause if it broke off.
    End(Option<String>),
}

/// Writes the updates of one crawl.
#[derive(Default)]
pub struct Feed {
    lines: Vec<u8>,
    queued: usize,
    known_links: usize,
    passed_over: usize,
}

impl Feed {
    /// Adds an event, unless a page has no use for it.
    pub fn add_event(&mut self, event: Event) {
        let counted = |count: &mut usize, limit| {
            *count += 1;
            *count <= limit
        };
        let is_wanted = match event.kind {
            EventKind::Queued { .. } => counted(&mut self.queued, MAX_DRAWN),
            EventKind::LinkKnown { .. } => counted(&mut self.known_links, MAX_DRAWN),
            EventKind::LinkPassedOver { .. } => counted(&mut self.passed_over, MAX_PASSED_OVER),
            EventKind::Finished { .. } => false,
            _ => true,
        };
        if is_wanted {
            self.add(&Update::Event(event));
        }
    }

    /// Adds a commit's text, record and rows.
    pub fn add_commit(&mut self, commit: &Commit) {
        if let (Some(response), Some(_)) = (&commit.response, &commit.record)
            && let Some(encoding) = response.encoding
        {
            self.add(&Update::Text(response.url.clone(), encoding.name().into(), response.text().into()));
        }
        if let Some(record) = &commit.record {
            self.add(&Update::Record(Box::new(record.clone())));
        }
        commit.rows.iter().for_each(|row| self.add(&Update::Row(row.values.clone())));
    }

    /// Adds any update.
    pub fn add(&mut self, update: &Update) {
        serde_json::to_writer(&mut self.lines, update).expect("an update is plain data");
        self.lines.push(b'\n');
    }

    /// The number of bytes that are waiting to be taken.
    pub fn waiting(&self) -> usize {
        self.lines.len()
    }

    /// The lines since the last call.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.lines)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::OPTIONS;
    use crate::demo::{DemoSite, START};
    use crate::sim::Simulation;
    use crate::{Setup, Verbosity};

    fn job(option: &str, value: &str) -> Job {
        let mut config = Config::default();
        config.set(option, &[value]).unwrap();
        Job { mode: Mode::Crawl, config, with_text: false }
    }

    #[test]
    fn a_job_cannot_name_files_or_read_the_environment() {
        for option in OPTIONS.iter().filter(|option| ["FILE", "DIR"].contains(&option.value_name)) {
            assert!(job(option.key, "notes.txt").check().is_err(), "{}", option.key);
        }
        for (option, value) in
            [("auth", "env:A"), ("auth", "me:env:A"), ("header", "X: env:A"), ("login-field", "p=env:A")]
        {
            assert!(job(option, value).check().is_err(), "{value}");
        }
        assert_eq!(job("header", "X: plain").check(), Ok(()));
        assert_eq!(job("field", "a=re:env:(.*)").check(), Ok(()));
    }

    #[test]
    fn every_line_of_a_crawl_reads_back() {
        let setup = Setup { verbosity: Verbosity::Links, keep_responses: true, ..Setup::default() };
        let run = Simulation::new(&job("url", START).config, setup, DemoSite::default()).unwrap().run();
        let records: Vec<Record> = run.records().cloned().collect();
        let mut feed = Feed::default();
        run.events.into_iter().for_each(|event| feed.add_event(event));
        run.commits.iter().for_each(|commit| feed.add_commit(commit));
        feed.add(&Update::Stats(run.ended, run.stats));
        let lines = feed.take();
        let read = serde_json::Deserializer::from_slice(&lines).into_iter().filter_map(|update| {
            if let Update::Record(record) = update.unwrap() { Some(*record) } else { None }
        });
        assert_eq!(read.collect::<Vec<_>>(), records);
    }
}
