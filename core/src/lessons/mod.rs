//! Lessons on how a crawler works. Each runs the real engine on a made-up site, and narrates its events.
//!
//! ```
//! use dragline_core::lessons::{Language, Lesson, Settings};
//!
//! let mut settings = Settings::new(Lesson::find("frontier")?, Language::English);
//! settings.set("order", "depth")?;
//! for step in settings.play()?.steps {
//!     println!("{}", step.line);
//! }
//! # Ok::<(), dragline_core::ConfigError>(())
//! ```

pub mod dedup;
pub mod discovery;
pub mod frontier;
pub mod handlers;
pub mod links;
pub mod politeness;
pub mod retry;
pub mod robots;
mod script;
mod settings;
pub mod streaming;
#[cfg(test)]
mod tests;

pub use script::{Counter, Exchange, Playthrough, Step, Tone, Track, Unit, seconds};
pub use settings::{Control, Input, MAX_TEXT_CHARS, Settings};

use crate::config::ConfigError;

/// The lessons, in the order in which they build on each other.
pub static LESSONS: [&Lesson; 9] = [
    &frontier::LESSON,
    &links::LESSON,
    &dedup::LESSON,
    &robots::LESSON,
    &retry::LESSON,
    &politeness::LESSON,
    &handlers::LESSON,
    &discovery::LESSON,
    &streaming::LESSON,
];

/// A language of the lessons.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// English.
    #[default]
    English,
    /// Simplified Chinese.
    Chinese,
}

/// A text in English and in Simplified Chinese. In prose, backticks mark code and a line break ends a paragraph.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Phrase(pub &'static str, pub &'static str);

impl Phrase {
    /// The text in this language.
    pub fn of(self, language: Language) -> &'static str {
        match language {
            Language::English => self.0,
            Language::Chinese => self.1,
        }
    }
}

/// One question about crawling, and the means to find its answer.
#[derive(Debug)]
pub struct Lesson {
    /// Its name in addresses and commands.
    pub name: &'static str,
    /// Its subject, in a word or two.
    pub topic: Phrase,
    /// The question that it answers.
    pub title: Phrase,
    /// What to know before the run.
    pub intro: Phrase,
    /// What to remember after it.
    pub takeaway: Phrase,
    /// What the reader can change.
    pub controls: &'static [Control],
    /// The numbers that each [`Step`] carries.
    pub counters: &'static [Counter],
    /// Settings that are worth a try, most of them to see something fail.
    pub experiments: &'static [Experiment],
    /// The question to answer before running.
    pub quiz: Quiz,
    play: fn(&Settings) -> Result<Playthrough, ConfigError>,
}

/// Settings that are worth a try.
#[derive(Debug)]
pub struct Experiment {
    /// What it does.
    pub label: Phrase,
    /// The controls that differ from their defaults.
    pub values: &'static [(&'static str, &'static str)],
}

/// A question whose answer is whatever the run gives.
#[derive(Debug)]
pub struct Quiz {
    /// The question.
    pub question: Phrase,
    /// The controls that differ from their defaults in the run that it asks about.
    pub values: &'static [(&'static str, &'static str)],
    /// Which of the lesson's counters it asks about.
    pub counter: usize,
    /// The answers on offer, each with the least count that it stands for, in rising order.
    pub options: &'static [(u64, Phrase)],
}

impl Quiz {
    /// Which option a run with the quiz's `values` bears out.
    pub fn answer(&self, run: &Playthrough) -> usize {
        let count = run.totals()[self.counter];
        self.options.iter().rposition(|&(least, _)| least <= count).unwrap_or_default()
    }
}

impl Lesson {
    /// The lesson with this name, in any letter case.
    pub fn find(name: &str) -> Result<&'static Self, ConfigError> {
        LESSONS.into_iter().find(|lesson| lesson.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            let names = LESSONS.map(|lesson| lesson.name).join(", ");
            ConfigError(format!("there is no lesson {name:?}; the lessons are {names}"))
        })
    }
}

impl PartialEq for Lesson {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// The algorithm's inner state throughout a run, for a picture.
#[derive(Debug)]
#[allow(missing_docs, reason = "each is its lesson's")]
pub enum Scene {
    Frontier(frontier::Scene),
    Links(links::Scene),
    Dedup(dedup::Scene),
    Robots(robots::Scene),
    Retry(retry::Scene),
    Politeness(politeness::Scene),
    Handlers(handlers::Scene),
    Discovery(discovery::Scene),
    Streaming(streaming::Scene),
}
