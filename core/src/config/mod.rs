//! The one `Config` behind flags, job files, the web form and the JS API.

mod options;
#[cfg(test)]
mod tests;
mod units;
mod value;

use std::fmt;

use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

pub use options::{Check, Config, OPTIONS, Order};
pub use units::{Size, parse_duration, show_duration};
pub use value::Arity;
pub(crate) use value::{Scalar, named};

named! {
    /// The two jobs that share the engine and its options.
    Mode {
        /// Fetch the seeds and follow their links.
        Crawl = "crawl",
        /// Fetch the seeds only.
        Fetch = "fetch",
    }
}

/// What sets an option apart from the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trait {
    /// It decides which records there are or what they hold, so a resumed or shared crawl may not change it.
    Rule,
    /// It is a limit that a resumed crawl may raise.
    Budget,
    /// It concerns this machine's files or servers, so a job from a web page may not set it.
    Local,
    /// Its value may be a secret, and is never shown or stored.
    Secret,
}

/// The description of one option.
#[derive(Debug)]
pub struct OptionSpec {
    /// The field of [`Config`], such as `max_pages`.
    pub key: &'static str,
    /// The heading that it stands under.
    pub group: &'static str,
    /// What help calls its value.
    pub value_name: &'static str,
    /// How many values it takes.
    pub arity: Arity,
    /// The values allowed, if they are a fixed set.
    pub choices: &'static [&'static str],
    /// What sets it apart.
    pub traits: &'static [Trait],
    /// What it does.
    pub help: &'static str,
    read: fn(&mut Config, &[&str]) -> Result<(), String>,
    write: fn(&Config) -> Vec<String>,
}

impl OptionSpec {
    /// The option with this name, written with hyphens or underscores, in any case, singular or plural.
    pub fn find(name: &str) -> Result<&'static Self, ConfigError> {
        let plain = |name: &str| name.trim().replace(['-', '_'], "").to_ascii_lowercase();
        let wanted = match &*plain(name) {
            "o" => "output".to_owned(),
            "h" => "header".to_owned(),
            "seed" | "seeds" => "url".to_owned(),
            other => other.to_owned(),
        };
        let by_name = |name: &str| OPTIONS.iter().find(|option| plain(option.key) == name);
        let singular = || by_name(wanted.strip_suffix('s')?).filter(|option| option.arity == Arity::Many);
        by_name(&wanted).or_else(singular).ok_or_else(|| {
            let nearest = OPTIONS.iter().map(|option| (strsim::jaro(&plain(option.key), &wanted), option));
            let nearest = nearest.filter(|(likeness, _)| *likeness > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
            let hint = nearest.map(|(_, option)| format!("; did you mean `{}`?", option.name()));
            ConfigError(format!("there is no option `{name}`{}", hint.unwrap_or_default()))
        })
    }

    /// The name as a flag spells it, such as `max-pages`.
    pub fn name(&self) -> String {
        self.key.replace('_', "-")
    }

    /// Whether it has this trait.
    pub fn is(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    /// Its values in `config`, as text that [`Config::set`] reads back.
    pub fn values(&self, config: &Config) -> Vec<String> {
        (self.write)(config)
    }
}

/// A setting that cannot be used, in one line that names it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub String);

impl ConfigError {
    /// The error `--option: cause`.
    pub fn of(option: &str, cause: impl fmt::Display) -> Self {
        Self(format!("--{option}: {cause}"))
    }
}

impl Config {
    /// Replaces an option's values with these, read as a flag's are.
    pub fn set(&mut self, name: &str, values: &[impl AsRef<str>]) -> Result<(), ConfigError> {
        let option = OptionSpec::find(name)?;
        let texts: Vec<&str> = values.iter().map(AsRef::as_ref).collect();
        (option.read)(self, &texts).map_err(|cause| ConfigError::of(&option.name(), cause))
    }

    /// Sets each option that a job file or a JSON object names.
    ///
    /// A table stands for a list of pairs, as in `field = { title = "css:h1" }`.
    pub fn apply(&mut self, job: &serde_json::Map<String, Json>) -> Result<(), ConfigError> {
        let mut given: Vec<&str> = Vec::new();
        for (name, value) in job.iter().filter(|(_, value)| !value.is_null()) {
            let option = match (&**name, value) {
                ("urls", Json::Array(_)) => OptionSpec::find("url")?,
                ("cookies", Json::Array(_) | Json::Object(_)) => OptionSpec::find("cookie")?,
                _ => OptionSpec::find(name)?,
            };
            if given.contains(&option.key) {
                return Err(ConfigError::of(&option.name(), "it is set twice"));
            }
            given.push(option.key);
            let text = |value: &Json| match value {
                Json::String(text) => Ok(text.clone()),
                Json::Bool(_) | Json::Number(_) => Ok(value.to_string()),
                _ => Err(ConfigError::of(&option.name(), "it takes text, a number, or a list of those")),
            };
            let joint = if option.key == "header" { ": " } else { "=" };
            let texts: Result<Vec<String>, _> = match value {
                Json::Array(values) => values.iter().map(text).collect(),
                Json::Object(pairs) if option.value_name.contains("NAME") => {
                    pairs.iter().map(|(key, value)| Ok(format!("{key}{joint}{}", text(value)?))).collect()
                }
                _ => text(value).map(|text| vec![text]),
            };
            self.set(option.key, &texts?)?;
        }
        Ok(())
    }

    /// The options that differ from their defaults, with their values.
    pub fn changed(&self) -> Vec<(&'static OptionSpec, Vec<String>)> {
        let default = Self::default();
        let all = OPTIONS.iter().map(|option| (option, option.values(self)));
        all.filter(|(option, values)| *values != option.values(&default)).collect()
    }

    /// Like [`changed`](Self::changed), less secret options and the logins in URLs: fit to show, share or store.
    pub fn public(&self) -> Vec<(&'static OptionSpec, Vec<String>)> {
        let mut changed = self.changed();
        changed.retain(|(option, _)| !option.is(Trait::Secret));
        for (_, values) in changed.iter_mut().filter(|(option, _)| option.value_name == "URL") {
            values.iter_mut().for_each(|value| *value = without_login(value));
        }
        changed
    }

    /// The shell command that runs this job. Secrets are left out.
    pub fn command_line(&self, mode: Mode) -> String {
        let mut words = vec!["dragline".to_owned(), mode.to_string()];
        for (option, values) in self.public() {
            for value in values {
                let (flag, word) = (format!("--{}", option.name()), shell_word(&value));
                words.push(match option.arity {
                    _ if option.key == "url" && !value.starts_with('-') => word,
                    Arity::Switch => flag,
                    _ if value.starts_with('-') => format!("{flag}={word}"),
                    _ => format!("{flag} {word}"),
                });
            }
        }
        words.join(" ")
    }

    /// A job file with these settings. Secrets are left out.
    pub fn job_file(&self) -> String {
        let line = |(option, values): (&OptionSpec, Vec<String>)| {
            format!("{} = {}\n", option.name(), typed(option, values))
        };
        self.public().into_iter().map(line).collect()
    }
}

/// Text that is or may be a URL, with any `user:password@` cut out.
pub fn without_login(text: &str) -> String {
    let start = text.find("://").map_or(0, |at| at + 3);
    let authority = text[start..].split(['/', '?', '#']).next().unwrap_or_default();
    let login = authority.rfind('@').map_or(0, |at| at + 1);
    format!("{}{}", &text[..start], &text[start + login..])
}

fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=,@%+".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// An option's values as JSON, which for these types is valid TOML too.
fn typed(option: &OptionSpec, mut values: Vec<String>) -> Json {
    match option.arity {
        Arity::Many => values.into(),
        Arity::Switch => (values == ["true"]).into(),
        Arity::One => match values.pop() {
            Some(text) if option.value_name == "N" => text.parse::<u32>().map_or(text.into(), Json::from),
            text => text.into(),
        },
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.public().into_iter().map(|(option, values)| (option.key, values))).finish()
    }
}

/// As an object of the changed options, secrets included.
impl Serialize for Config {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (option, values) in self.changed() {
            map.serialize_entry(option.key, &typed(option, values))?;
        }
        map.end()
    }
}

impl<'de> Deserialize<'de> for Config {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut config = Self::default();
        config.apply(&Deserialize::deserialize(deserializer)?).map_err(serde::de::Error::custom)?;
        Ok(config)
    }
}
