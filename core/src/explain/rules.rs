//! A job's rules, put into words.

use crate::address::WebUrl;
use crate::config::{Check, Config, ConfigError, Mode};
use crate::dedup::KeyRules;
use crate::record::Fault;
use crate::scope::{Bounds, MAX_LINK_BYTES, MAX_REPEATS, PassedOver};
use crate::seeds::{IdRange, Target, parse_seed};

pub(super) struct Rules {
    pub bounds: Bounds,
    config: Config,
    mode: Mode,
    seeds: Vec<Target>,
}

impl Rules {
    pub fn new(config: &Config, mode: Mode) -> Result<Self, ConfigError> {
        let parse = |texts: &[String]| -> Result<Vec<Target>, ConfigError> {
            texts.iter().map(|text| parse_seed(text).map(|seed| seed.target).map_err(ConfigError)).collect()
        };
        let (mut bounds, seeds) = (Bounds::new(config)?, parse(&config.url)?);
        for target in seeds.iter().chain(&parse(&config.sitemap)?) {
            match target {
                Target::Url(url) => bounds.add_seed(url),
                Target::Range(ids) => ids.nth(0).iter().for_each(|url| bounds.add_seed(url)),
            }
        }
        Ok(Self { bounds, config: config.clone(), mode, seeds })
    }

    pub fn names_as_seed(&self, url: &WebUrl, keys: KeyRules) -> bool {
        self.seeds.iter().any(|target| match target {
            Target::Url(seed) => keys.key(seed.as_str()) == keys.key(url.as_str()),
            Target::Range(ids) => is_in_range(ids, url),
        })
    }

    /// What would become of a link to this URL, at this depth if that is known, as a sentence.
    pub fn on_link_to(&self, url: &WebUrl, depth: Option<u32>) -> String {
        let config = &self.config;
        let is_too_deep = depth.zip(config.depth).is_some_and(|(depth, limit)| depth > limit);
        match self.bounds.judge(url.as_str()).and(if is_too_deep { Err(PassedOver::Depth) } else { Ok(()) }) {
            Err(PassedOver::OutOfScope) if config.check.contains(&Check::External) => {
                let cause = self.cause(PassedOver::OutOfScope, url);
                return format!("A link to it would be tested and not followed: {cause}.");
            }
            Err(why) => {
                return format!("A link to it would be passed over ({why}): {}.", self.cause(why, url));
            }
            Ok(()) if self.bounds.bars_host(url.host()) => {
                let Fault { reason, message, .. } = Fault::private_address(url.host());
                return format!("A link to it would be skipped ({reason}): {message}.");
            }
            Ok(()) => {}
        }
        let picks_links = !config.follow.is_empty() || config.next.is_some() || config.next_param.is_some();
        let depth =
            config.depth.map(|depth| format!(", within --depth {depth} of a seed")).unwrap_or_default();
        match () {
            () if picks_links => {
                format!(
                    "It passes the rules, but only links that the job's selectors pick are followed{depth}."
                )
            }
            () if self.mode == Mode::Fetch => "It passes the rules, but fetch follows no links.".to_owned(),
            () => format!("It passes the rules: a link to it would be followed{depth}."),
        }
    }

    /// The rule behind a link that is passed over.
    pub fn cause(&self, why: PassedOver, url: &WebUrl) -> String {
        let config = &self.config;
        match why {
            PassedOver::OutOfScope => format!("it is outside --scope {} of the seeds", config.scope),
            PassedOver::Excluded => {
                format!(
                    "it matches --exclude `{}`",
                    self.bounds.excluded_by(url.as_str()).unwrap_or_default()
                )
            }
            PassedOver::NotIncluded => format!("it matches no --include: `{}`", config.include.join("`, `")),
            PassedOver::Depth => format!("it lies beyond --depth {}", config.depth.unwrap_or_default()),
            PassedOver::Trap if url.as_str().len() > MAX_LINK_BYTES => {
                format!("a link of more than {MAX_LINK_BYTES} bytes is taken for a trap")
            }
            PassedOver::Trap => {
                format!(
                    "a link that holds one segment or parameter more than {MAX_REPEATS} times is taken for a trap"
                )
            }
            PassedOver::Nofollow => {
                "the page that links to it says nofollow; --ignore-robots disregards that".into()
            }
            PassedOver::Logout => "it looks like a logout link, which would end the session".to_owned(),
            PassedOver::MaxPages | PassedOver::MaxPagesPerHost => format!("{} ran out", self.budgets()),
            PassedOver::Unusable => "it is not an http or https URL".to_owned(),
        }
    }

    /// The page budgets, as flags.
    pub fn budgets(&self) -> String {
        let limits =
            [("max-pages", self.config.max_pages), ("max-pages-per-host", self.config.max_pages_per_host)];
        let flags = limits.into_iter().filter_map(|(name, limit)| Some(format!("--{name} {}", limit?)));
        flags.collect::<Vec<_>>().join(" or ")
    }
}

/// An ID's place is its distance from the first, so each pair of numbers in the two URLs is worth one try.
fn is_in_range(ids: &IdRange, url: &WebUrl) -> bool {
    let numbers = |url: &WebUrl| -> Vec<u64> {
        url.as_str().split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
    };
    let first = ids.nth(0).as_ref().map(numbers).unwrap_or_default();
    first.into_iter().zip(numbers(url)).any(|(first, id)| ids.nth(first.abs_diff(id)).as_ref() == Some(url))
}
