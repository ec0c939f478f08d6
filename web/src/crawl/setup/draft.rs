//! The form's contents as typed, and their way to and from a shareable address.

use std::collections::BTreeMap;

use dragline_core::config::{Arity, OptionSpec, Trait};
use dragline_core::demo::START;
use dragline_core::feed::Job;
use dragline_core::{Config, ConfigError, Mode};

use crate::driver::check_for_browser;
use crate::link::Place;
use crate::shell::{Lang, route};

const PLACES: [(Place, &str); 3] =
    [(Place::Demo, "demo"), (Place::Browser, "browser"), (Place::Native, "native")];

#[derive(Debug, Clone, PartialEq)]
pub struct Draft {
    pub place: Place,
    pub mode: Mode,
    /// The text of each option that is set. Several values stand on a line each; seeds are apart by spaces.
    texts: BTreeMap<&'static str, String>,
}

impl Default for Draft {
    fn default() -> Self {
        Self::new(Place::Demo).with("url", START)
    }
}

impl Draft {
    pub fn new(place: Place) -> Self {
        Self { place, mode: Mode::Crawl, texts: BTreeMap::new() }
    }

    pub fn text(&self, key: &str) -> &str {
        self.texts.get(key).map_or("", String::as_str)
    }

    pub fn with(mut self, key: &'static str, text: &str) -> Self {
        if text.is_empty() {
            self.texts.remove(key);
        } else {
            self.texts.insert(key, text.to_owned());
        }
        self
    }

    pub fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    /// How many settings besides the seeds are given.
    pub fn settings(&self) -> usize {
        self.texts.keys().filter(|key| **key != "url").count() + usize::from(self.mode != Mode::Crawl)
    }

    pub fn job(&self) -> Result<Job, ConfigError> {
        let mut config = Config::default();
        for (key, text) in self.texts.iter().filter(|(_, text)| !text.trim().is_empty()) {
            let values = match OptionSpec::find(key)?.arity {
                _ if *key == "url" => seeds(text),
                Arity::Many => text.lines().map(str::trim).filter(|line| !line.is_empty()).collect(),
                _ => vec![text.trim()],
            };
            config.set(key, &values)?;
        }
        Ok(Job { mode: self.mode, config, with_text: false })
    }

    /// The job, if its place can run it as it is written.
    pub fn runnable_job(&self, lang: Lang) -> Result<Job, String> {
        let job = self.job().map_err(|error| error.0)?;
        let starts = || job.config.url.iter().chain(&job.config.sitemap);
        if starts().next().is_none() {
            return Err(lang.pick("Give a URL to start from.", "请输入起始网址。").into());
        }
        if self.place == Place::Demo && !starts().all(|url| is_demo_url(url)) {
            let english = "The demo knows only teagarden.test. Choose another place to crawl a real site.";
            return Err(lang
                .pick(english, "演示模式只有 teagarden.test。要抓取真实网站，请换一个运行位置。")
                .into());
        }
        let check = if self.place == Place::Browser { check_for_browser(&job) } else { job.check() };
        check.map(|()| job).map_err(|error| error.0)
    }

    /// The fragment that brings these settings back, less any secret. There is none while a value is malformed.
    pub fn address(&self) -> Option<String> {
        let place = PLACES.iter().find(|(place, _)| *place == self.place)?.1;
        let mut pairs = vec![("in".to_owned(), place.to_owned())];
        pairs.extend((self.mode != Mode::Crawl).then(|| ("mode".to_owned(), self.mode.to_string())));
        for (option, values) in self.job().ok()?.config.public() {
            pairs.extend(values.into_iter().map(|value| (option.name(), value)));
        }
        Some(route::with_query("#/", &pairs))
    }

    /// The settings in an address, and what was wrong with any that are left out.
    pub fn from_address(path: &str) -> (Self, Option<String>) {
        let (mut draft, mut problem) = (Self::new(Place::Browser), None);
        for (name, value) in route::query(path) {
            problem = problem.or(draft.add(&name, &value).err().map(|error| error.0));
        }
        (draft, problem)
    }

    fn add(&mut self, name: &str, value: &str) -> Result<(), ConfigError> {
        match name {
            "in" => {
                self.place = PLACES.iter().find(|(_, known)| *known == value).map_or(self.place, |it| it.0)
            }
            "mode" => self.mode = value.parse().map_err(ConfigError)?,
            _ => {
                let option = OptionSpec::find(name)?;
                if option.is(Trait::Secret) || !super::options::is_offered(option) {
                    return Err(ConfigError::of(&option.name(), "a link cannot set it"));
                }
                // The form must show all that will be used, so a value goes in only as the engine reads it.
                let mut config = Config::default();
                config.set(option.key, &[value])?;
                let text = self.texts.entry(option.key).or_default();
                for value in option.values(&config) {
                    match option.arity {
                        Arity::Many if !text.is_empty() => {
                            text.push(if option.key == "url" { ' ' } else { '\n' })
                        }
                        _ => text.clear(),
                    }
                    text.push_str(&value);
                }
            }
        }
        Ok(())
    }
}

/// Whether a URL, with or without its scheme, is of the simulator's site.
pub fn is_demo_url(url: &str) -> bool {
    let host = |url: &str| {
        let rest = url.trim().split_once("://").map_or(url.trim(), |(_, rest)| rest);
        rest.split(['/', '?', '#']).next().unwrap_or_default().to_ascii_lowercase()
    };
    host(url) == host(START)
}

/// A space parts two seeds only before a scheme, since a pasted URL may hold spaces of its own.
fn seeds(text: &str) -> Vec<&str> {
    let begins_seed = |at: &usize| ["http://", "https://"].iter().any(|it| text[at + 1..].starts_with(it));
    let cuts = text.match_indices([' ', '\n', '\t']).map(|(at, _)| at).filter(begins_seed);
    let ends: Vec<usize> = [0].into_iter().chain(cuts).chain([text.len()]).collect();
    ends.windows(2).map(|pair| text[pair[0]..pair[1]].trim()).filter(|seed| !seed.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_brings_back_the_job_without_its_secrets() {
        let public = Draft::new(Place::Native)
            .with("url", "https://a.test/茶 叶?x=1&y=2 https://b.test/")
            .with("field", "a=css:h1\n\nb=re:#(.+)")
            .with("check", "external,assets")
            .with("markdown", "true");
        assert_eq!(public.job().unwrap().config.url.len(), 2);
        let address = public.clone().with("header", "X-Key: hunter2").address().unwrap();
        let (read, problem) = Draft::from_address(&address);
        assert_eq!((read.place, read.job(), problem), (Place::Native, public.job(), None));
        assert!(!Draft::default().with("url", "me:hunter2@a.test").address().unwrap().contains("hunter2"));
    }

    #[test]
    fn a_link_cannot_set_a_secret_or_a_file() {
        for pair in ["proxy=http://a.test", "output=x.csv", "depth=deep", "colour=red"] {
            let (draft, problem) = Draft::from_address(&format!("?{pair}&url=a.test"));
            assert_eq!(draft, Draft::new(Place::Browser).with("url", "a.test"));
            assert!(problem.is_some(), "{pair}");
        }
    }
}
