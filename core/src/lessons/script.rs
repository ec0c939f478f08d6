//! Running the engine for a lesson, and writing down what happens as steps.

use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Language, Phrase, Scene, Settings};
use crate::config::{Config, ConfigError, Mode, Size};
use crate::libraries::Libraries;
use crate::sim::{Answer, Run, Simulation, Site, Visit};
use crate::{
    Crawler, Event, EventKind, Purpose, Reason, Record, Request, Setup, TaskId, Time, Verbosity, WebUrl,
};

/// `format!` in one of the two languages.
macro_rules! text {
    ($language:expr, $english:literal, $chinese:literal) => {
        match $language {
            $crate::lessons::Language::English => format!($english),
            $crate::lessons::Language::Chinese => format!($chinese),
        }
    };
}

/// Adds a step to a [`Script`], and gives its number.
macro_rules! say {
    ($script:expr, $tone:ident, $english:literal, $chinese:literal) => {{
        let line = $crate::lessons::script::text!($script.language, $english, $chinese);
        $script.say($crate::lessons::Tone::$tone, line)
    }};
}

pub(super) use {say, text};

/// A lesson's run, from its first step to its last.
#[derive(Debug)]
pub struct Playthrough {
    /// The steps. The first sets the scene, and the last sums up.
    pub steps: Vec<Step>,
    /// What to draw. It refers to steps by their number.
    pub scene: Scene,
    /// The command that does the same on a real site.
    pub command: String,
    /// The name and the text of the file that the command reads, if it reads one.
    pub file: Option<(&'static str, String)>,
    /// A hash of the engine's events, by which two runs can be compared.
    pub digest: u32,
}

impl Playthrough {
    /// The lesson's counters at the end.
    pub fn totals(&self) -> [u64; 3] {
        self.steps.last().map(|step| step.counts).unwrap_or_default()
    }
}

/// One moment of a run.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    /// The virtual time.
    pub at: Time,
    /// What happens, in a line with no control characters. Backticks mark code.
    pub line: String,
    /// Whether that is good news.
    pub tone: Tone,
    /// The lesson's counters after it.
    pub counts: [u64; 3],
}

/// What kind of news something is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    /// Neither good nor bad.
    Plain,
    /// Progress.
    Good,
    /// A setback, or a thing left out.
    Warning,
    /// A loss.
    Bad,
}

/// A number that is followed through a run.
#[derive(Debug)]
pub struct Counter(pub Phrase, pub Unit);

/// What a [`Counter`] counts.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Unit {
    Things,
    Bytes,
    Milliseconds,
}

impl Unit {
    /// A count as people read it.
    pub fn show(self, count: u64) -> String {
        match self {
            Self::Things => count.to_string(),
            Self::Bytes => Size(count).rounded(),
            Self::Milliseconds => seconds(count),
        }
    }
}

/// Milliseconds as seconds, to the nearest tenth.
pub fn seconds(millis: u64) -> String {
    let tenths = (millis + 50) / 100;
    format!("{}.{} s", tenths / 10, tenths % 10)
}

/// A value that changes from step to step.
#[derive(Debug)]
pub struct Track<T>(Vec<(usize, T)>);

impl<T> Default for Track<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Track<T> {
    /// The value at this step, if it has one by then.
    pub fn at(&self, step: usize) -> Option<&T> {
        self.until(step).last().map(|(_, value)| value)
    }

    /// The value, if this very step set it.
    pub fn set_at(&self, step: usize) -> Option<&T> {
        self.until(step).last().filter(|change| change.0 == step).map(|(_, value)| value)
    }

    /// Each change up to this step, with the step that made it.
    pub fn until(&self, step: usize) -> &[(usize, T)] {
        &self.0[..self.0.partition_point(|change| change.0 <= step)]
    }

    pub(super) fn set(&mut self, step: usize, value: T) {
        self.0.push((step, value));
    }
}

/// A request and its answer, as the events tell them.
#[derive(Debug, Clone)]
pub struct Exchange {
    /// What was asked for.
    pub url: WebUrl,
    /// Why.
    pub purpose: Purpose,
    /// When it was sent.
    pub sent: Time,
    /// When it was answered.
    pub answered: Time,
    /// The answer's status, if there was one.
    pub status: Option<u16>,
    /// The fault, if there was one.
    pub fault: Option<Reason>,
    task: TaskId,
}

impl Exchange {
    /// Whether it brought what was asked for.
    pub fn is_ok(&self) -> bool {
        self.status == Some(200)
    }

    /// The exchanges among these events, in the order in which they were sent.
    pub(super) fn all(events: &[Event]) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for &Event { at, ref kind } in events {
            match *kind {
                EventKind::Started { task, ref url, purpose, .. } => {
                    all.push(Self {
                        url: url.clone(),
                        purpose,
                        sent: at,
                        answered: at,
                        status: None,
                        fault: None,
                        task,
                    });
                }
                EventKind::Answered { task, status, fault, .. } => {
                    if let Some(open) = all.iter_mut().rfind(|exchange| exchange.task == task) {
                        (open.answered, open.status, open.fault) = (at, status, fault);
                    }
                }
                _ => {}
            }
        }
        all
    }
}

/// A site of any kind, so that the simulator is compiled once for all lessons.
pub(super) type AnySite<'a> = &'a mut dyn FnMut(&Visit) -> Answer;

/// A crawl that tells of every decision.
pub(super) fn simulation<'a>(
    settings: &Settings,
    config: &Config,
    mode: Mode,
    site: AnySite<'a>,
) -> Result<Simulation<impl Site + use<'a>>, ConfigError> {
    let setup = Setup {
        mode,
        seed: settings.seed.into(),
        verbosity: Verbosity::Links,
        keep_responses: true,
        ..Setup::default()
    };
    Ok(Simulation::of(Crawler::with(Libraries::OF_LESSONS, config, setup)?, site))
}

pub(super) fn crawl(
    settings: &Settings,
    config: &Config,
    mode: Mode,
    site: AnySite,
) -> Result<Run, ConfigError> {
    Ok(simulation(settings, config, mode, site)?.run())
}

/// Runs a crawl in which `spider` makes further requests of each record, and gives the events.
pub(super) fn with_spider(
    mut simulation: Simulation<impl Site>,
    spider: &mut dyn FnMut(&Record) -> Vec<Request>,
) -> Result<Vec<Event>, ConfigError> {
    while simulation.step(Time::NEVER) {
        while let Some(mut commit) = simulation.crawler.poll_commit() {
            for request in commit.record.as_ref().map(&mut *spider).unwrap_or_default() {
                simulation
                    .crawler
                    .add_follow_up(&mut commit, request)
                    .map_err(|error| ConfigError(error.0))?;
            }
        }
    }
    Ok(std::iter::from_fn(|| simulation.crawler.poll_event()).collect())
}

/// The command for a job whose seeds are too many for one line, and the file that holds them.
pub(super) fn with_url_list(config: &Config) -> (String, Option<(&'static str, String)>) {
    let listed = Config { url: Vec::new(), urls: Some("urls.txt".into()), ..config.clone() };
    (listed.command_line(Mode::Fetch), Some(("urls.txt", config.url.join("\n"))))
}

/// A [`Playthrough`] in the making.
pub(super) struct Script {
    pub language: Language,
    pub now: Time,
    pub counts: [u64; 3],
    steps: Vec<Step>,
    digest: u64,
}

impl Script {
    pub fn new(settings: &Settings, events: &[Event]) -> Self {
        let mut script = Self {
            language: settings.language,
            now: Time::ZERO,
            counts: [0; 3],
            steps: Vec::new(),
            digest: 0,
        };
        events.iter().for_each(|event| script.digest(&format!("{} {}", event.at.0, event.kind)));
        script
    }

    pub fn digest(&mut self, fact: &str) {
        self.digest = xxh3_64_with_seed(fact.as_bytes(), self.digest);
    }

    /// Moves on to an event's time, and gives what happened.
    pub fn reach<'a>(&mut self, event: &'a Event) -> &'a EventKind {
        self.now = event.at;
        &event.kind
    }

    pub fn millis(&self) -> u64 {
        crate::time::millis(self.now - Time::ZERO)
    }

    pub fn say(&mut self, tone: Tone, line: String) -> usize {
        // Lines quote what the reader wrote, and may go to a terminal.
        let line = line.replace(char::is_control, " ");
        self.steps.push(Step { at: self.now, line, tone, counts: self.counts });
        self.steps.len() - 1
    }

    /// The number that the next step will have.
    pub fn next(&self) -> usize {
        self.steps.len()
    }

    pub fn finish(
        self,
        scene: Scene,
        (command, file): (String, Option<(&'static str, String)>),
    ) -> Playthrough {
        Playthrough { steps: self.steps, scene, command, file, digest: self.digest as u32 }
    }
}

/// An answer that takes from `least` to twice as many milliseconds, as the seed has it.
pub(super) fn uneven(settings: &Settings, visit: &Visit, least: u64, answer: Answer) -> Answer {
    answer.after(Duration::from_millis(least + settings.chance(visit.url.as_str(), least)))
}

/// The number at the end of a URL's path.
pub(super) fn number_in(url: &WebUrl) -> Option<usize> {
    url.path().rsplit('/').next()?.parse::<u16>().ok().map(usize::from)
}

/// A URL's path and query as people write them.
pub(super) fn readable(url: &WebUrl) -> String {
    percent_encoding::percent_decode_str(url.target()).decode_utf8_lossy().into_owned()
}
