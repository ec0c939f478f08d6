//! What the reader can change, and its limits.

use std::time::Duration;

use super::script::text;
use super::{Language, Lesson, Phrase, Playthrough};
use crate::config::{ConfigError, Scalar};

/// The longest text that a control takes.
pub const MAX_TEXT_CHARS: usize = 2000;

/// One thing that the reader can change.
#[derive(Debug)]
pub struct Control {
    /// Its name in addresses and commands.
    pub key: &'static str,
    /// Its name for people.
    pub label: Phrase,
    /// The values that it takes.
    pub input: Input,
    /// Its value at first.
    pub default: &'static str,
}

/// The values that a [`Control`] takes.
#[derive(Debug)]
pub enum Input {
    /// One of these, each with its label.
    Choice(&'static [(&'static str, Phrase)]),
    /// A whole number from the first to the second. A slider moves by the third.
    Number(u32, u32, u32),
    /// `on` or `off`.
    Switch,
    /// Text of at most so many lines.
    Text(usize),
}

impl Control {
    pub(super) const fn new(key: &'static str, label: Phrase, input: Input, default: &'static str) -> Self {
        Self { key, label, input, default }
    }

    /// The values that it takes, in a few words.
    pub fn limits(&self, language: Language) -> String {
        match self.input {
            Input::Choice(choices) => choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", "),
            Input::Number(least, most, _) => text!(language, "{least} to {most}", "{least} 到 {most}"),
            Input::Switch => "on, off".to_owned(),
            Input::Text(1) => text!(
                language,
                "a line of up to {MAX_TEXT_CHARS} characters",
                "一行，至多 {MAX_TEXT_CHARS} 个字符"
            ),
            Input::Text(lines) => {
                text!(
                    language,
                    "up to {lines} lines and {MAX_TEXT_CHARS} characters",
                    "至多 {lines} 行、{MAX_TEXT_CHARS} 个字符"
                )
            }
        }
    }

    /// The value in its one spelling, if it is within the limits.
    fn read(&self, value: &str) -> Option<String> {
        match self.input {
            Input::Choice(choices) => choices
                .iter()
                .find(|choice| choice.0.eq_ignore_ascii_case(value.trim()))
                .map(|it| it.0.to_owned()),
            Input::Number(least, most, _) => u32::read(value)
                .ok()
                .filter(|number| (least..=most).contains(number))
                .map(|it| it.to_string()),
            Input::Switch => bool::read(value).ok().map(|is_on| if is_on { "on" } else { "off" }.to_owned()),
            Input::Text(lines) => Some(value.replace("\r\n", "\n").replace('\r', "\n"))
                .filter(|text| text.chars().count() <= MAX_TEXT_CHARS && text.lines().count() <= lines),
        }
    }
}

/// A lesson with a value for each of its controls. Equal settings give equal runs, on every platform.
#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    /// The seed of all chance.
    pub seed: u32,
    /// The language of the narration and of errors.
    pub language: Language,
    lesson: &'static Lesson,
    values: Vec<String>,
}

impl Settings {
    /// The lesson's defaults.
    pub fn new(lesson: &'static Lesson, language: Language) -> Self {
        let values = lesson.controls.iter().map(|control| control.default.to_owned()).collect();
        Self { seed: 1, language, lesson, values }
    }

    /// The lesson.
    pub fn lesson(&self) -> &'static Lesson {
        self.lesson
    }

    /// The same seed and language, with the values of an experiment or a quiz instead of these.
    pub fn preset(&self, values: &[(&str, &str)]) -> Self {
        let value = |control: &Control| {
            values.iter().find(|it| it.0 == control.key).map_or(control.default, |it| it.1).to_owned()
        };
        Self { values: self.lesson.controls.iter().map(value).collect(), ..*self }
    }

    /// Sets a control, or `seed`.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), ConfigError> {
        let (language, controls, key) =
            (self.language, self.lesson.controls, key.trim().to_ascii_lowercase());
        let refusal = |limits: String| {
            ConfigError(text!(language, "`{key}` takes {limits}", "`{key}` 的取值应为：{limits}"))
        };
        if key == "seed" {
            self.seed = u32::read(value).map_err(|_| refusal(format!("0..{}", u32::MAX)))?;
            return Ok(());
        }
        let Some(index) = controls.iter().position(|control| control.key == key) else {
            let keys = controls.iter().map(|control| control.key).collect::<Vec<_>>().join(", ");
            let message = text!(
                language,
                "this lesson has no control {key:?}; it has {keys}",
                "本课没有 {key:?} 这个设置，只有 {keys}"
            );
            return Err(ConfigError(message));
        };
        self.values[index] =
            controls[index].read(value).ok_or_else(|| refusal(controls[index].limits(language)))?;
        Ok(())
    }

    /// Each control with its value.
    pub fn values(&self) -> impl Iterator<Item = (&'static Control, &str)> {
        self.lesson.controls.iter().zip(self.values.iter().map(String::as_str))
    }

    /// Runs the lesson. An error is about text that the reader wrote.
    pub fn play(&self) -> Result<Playthrough, ConfigError> {
        (self.lesson.play)(self)
    }

    pub(super) fn get(&self, key: &str) -> &str {
        self.values().find(|(control, _)| control.key == key).expect("a lesson reads its own controls").1
    }

    pub(super) fn number(&self, key: &str) -> u32 {
        self.get(key).parse().expect("numbers are checked when they are set")
    }

    pub(super) fn millis(&self, key: &str) -> Duration {
        Duration::from_millis(self.number(key).into())
    }

    pub(super) fn is_on(&self, key: &str) -> bool {
        self.get(key) == "on"
    }

    /// A number below `limit` that depends on the seed and on `subject` alone.
    pub(super) fn chance(&self, subject: &str, limit: u64) -> u64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(subject.as_bytes(), self.seed.into()) % limit
    }
}
