//! What a resumed crawl may not change.

use dragline_core::config::{OPTIONS, OptionSpec, Trait};
use dragline_core::{Config, ConfigError, Mode};
use serde::{Deserialize, Serialize};

/// The options that decide which records there are. None is a secret.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub mode: Mode,
    /// Those that differ from their defaults, by key.
    options: Vec<(String, Vec<String>)>,
}

impl Rules {
    pub fn of(config: &Config, mode: Mode) -> Self {
        let kept = config.public().into_iter().filter(|(option, _)| is_kept(option));
        Self { mode, options: kept.map(|(option, values)| (option.key.to_owned(), values)).collect() }
    }

    /// A job with these rules, and defaults otherwise.
    pub fn config(&self) -> Result<Config, ConfigError> {
        let mut config = Config::default();
        self.options.iter().try_for_each(|(key, values)| config.set(key, values))?;
        Ok(config)
    }

    /// What keeps `new` from going on with this job, each as a phrase that names the option.
    pub fn conflicts(&self, new: &Self) -> Vec<String> {
        let mode = (self.mode != new.mode).then(|| format!("the command was {}", self.mode));
        let options = OPTIONS.iter().filter_map(|option| {
            let (before, now) = (self.values(option), new.values(option));
            let name =
                if option.key == "url" { "the seed".to_owned() } else { format!("--{}", option.name()) };
            if option.is(Trait::Budget) {
                let limit =
                    |values: &[String]| values.first().and_then(|text| text.parse().ok()).unwrap_or(u64::MAX);
                (limit(now) < limit(before))
                    .then(|| format!("{name} {}, and may only be raised", was(before)))
            } else {
                (now != before).then(|| format!("{name} {}", was(before)))
            }
        });
        mode.into_iter().chain(options).collect()
    }

    fn values(&self, option: &OptionSpec) -> &[String] {
        self.options.iter().find(|(key, _)| key == option.key).map_or(&[], |(_, values)| values)
    }
}

fn is_kept(option: &OptionSpec) -> bool {
    option.is(Trait::Rule) || option.is(Trait::Budget)
}

fn was(values: &[String]) -> String {
    match values {
        [] => "was not set".to_owned(),
        [switch] if switch == "true" => "was set".to_owned(),
        [first, second, third, _, ..] => format!("was `{first}`, `{second}`, `{third}` and more"),
        _ => format!("was `{}`", values.join("`, `")),
    }
}
