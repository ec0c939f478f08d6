//! Why a URL was or was not fetched, from a crawl's stored changes, its records, or only its rules.

mod map;
mod near;
mod rules;
#[cfg(test)]
mod tests;

use crate::address::WebUrl;
use crate::commit::Change;
use crate::config::{Config, ConfigError, Mode};
use crate::dedup::KeyRules;
use crate::record::{Outcome, Record};
use map::{Fate, Map, Node};
use rules::Rules;

/// The answer about one URL.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Explanation {
    /// What became of it, or would, in one sentence.
    pub verdict: String,
    /// More sentences that bear on it.
    pub notes: Vec<String>,
    /// The way to it, a step a line, beginning at a seed.
    pub path: Vec<String>,
    /// If it is unknown, the known URLs that are most like it, each with what became of it.
    pub near: Vec<String>,
}

/// What is known of a crawl, gathered to answer for one URL.
pub struct Inquiry {
    url: WebUrl,
    rules: Option<Rules>,
    map: Map,
    source: Source,
    is_seed: bool,
    /// From records that list their links: whether there are any, and the shallowest page that links to the URL.
    has_links: bool,
    linker: Option<(u32, WebUrl)>,
}

/// Where the knowledge of a crawl comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Nothing has been crawled.
    Rules,
    /// Its records, which leave out the links that were passed over.
    Records,
    /// Its stored changes.
    State {
        /// Whether it has done all that its budgets allow.
        is_finished: bool,
    },
}

impl Inquiry {
    /// An inquiry about this URL, under the job's rules if they are known.
    pub fn new(url: WebUrl, source: Source, job: Option<(&Config, Mode)>) -> Result<Self, ConfigError> {
        let keys = KeyRules::new(job.map_or(&[], |(config, _)| &config.merge));
        let rules = job.map(|(config, mode)| Rules::new(config, mode)).transpose()?;
        let is_seed = rules.as_ref().is_some_and(|rules| rules.names_as_seed(&url, keys));
        Ok(Self { url, rules, map: Map::new(keys), source, is_seed, has_links: false, linker: None })
    }

    /// Takes a seed that the job's options do not hold themselves.
    pub fn note_seed(&mut self, seed: &WebUrl) {
        self.is_seed |= self.map.is_same(seed, &self.url);
        if let Some(rules) = &mut self.rules {
            rules.bounds.add_seed(seed);
        }
    }

    /// Takes the next stored change.
    pub fn note_change(&mut self, change: Change) {
        match (&change, &mut self.rules) {
            (Change::Queued { task, .. }, _) if task.parent.is_none() && task.role.is_counted() => {
                self.note_seed(&task.url);
            }
            (Change::Adopted(twin), Some(rules)) => rules.bounds.adopt(twin),
            _ => {}
        }
        self.map.note_change(change);
    }

    /// Takes the next record.
    pub fn note_record(&mut self, record: Record) {
        self.has_links |= record.extras.links.is_some();
        let is_the_url =
            |link: &str| self.map.is_same_text(link.split('#').next().unwrap_or(link), &self.url);
        let is_nearer = self.linker.as_ref().is_none_or(|(depth, _)| record.depth < *depth);
        if is_nearer && record.extras.links.iter().flatten().any(|link| is_the_url(&link.url)) {
            self.linker = Some((record.depth, record.final_url.clone()));
        }
        self.map.note_record(record, &self.url);
    }

    /// The answer.
    pub fn explain(&self) -> Explanation {
        let own = self.map.find(&self.url);
        let is_fetched = |node: &&Node| matches!(node.fate, Fate::Ended { reason: None, .. });
        let via = self.map.find_redirect_to(&self.url).filter(|via| own.is_none() || is_fetched(via));
        match (own.filter(is_fetched), via, own) {
            (Some(node), ..) | (None, None, Some(node)) => self.of_known(node, String::new()),
            (None, Some(node), _) => {
                self.of_known(node, format!("It is reached by a redirect from {}. ", node.url))
            }
            (None, None, None) => self.of_unknown(),
        }
    }

    fn of_known(&self, node: &Node, preface: String) -> Explanation {
        let subject = if preface.is_empty() { "It" } else { "That URL" };
        let verdict = match &node.fate {
            Fate::Ended { reason: None, .. } => "was fetched".to_owned(),
            Fate::Ended { reason: Some(reason), message } => {
                let how = if reason.outcome() == Outcome::Failed { "failed" } else { "was skipped" };
                format!("{how} ({reason}): {}", message.as_deref().unwrap_or("no cause is recorded"))
            }
            Fate::PassedOver(why) => format!("was passed over ({why}): {}", self.cause(*why, &node.url)),
            Fate::Pending { failures: 0 } => match (self.source, &self.rules) {
                (Source::State { is_finished: true }, Some(rules)) => {
                    format!("was not fetched: {} ran out before its turn", rules.budgets())
                }
                _ => "is queued, and the crawl has not come to it yet".to_owned(),
            },
            Fate::Pending { failures } => format!("is queued for another try, after {failures} failed"),
        };
        let mut notes = Vec::new();
        notes.extend(
            node.final_url.iter().filter(|to| **to != self.url).map(|to| format!("It redirects to {to}.")),
        );
        notes.extend(node.role.map(|role| format!("It is {role}.")));
        notes.push(match &node.parent {
            Some(parent) => format!("It was first found on {parent}."),
            None => "It is a seed.".to_owned(),
        });
        let path = if node.parent.is_some() { self.map.path_to(node) } else { Vec::new() };
        Explanation { verdict: format!("{preface}{subject} {verdict}."), notes, path, near: Vec::new() }
    }

    fn cause(&self, why: crate::scope::PassedOver, url: &WebUrl) -> String {
        self.rules.as_ref().map_or_else(|| why.to_string(), |rules| rules.cause(why, url))
    }

    fn of_unknown(&self) -> Explanation {
        let ruling = self.rules.as_ref().map(|rules| match self.is_seed {
            true => "It is a seed, so no filter applies to it.".to_owned(),
            false => rules.on_link_to(&self.url, self.linker.as_ref().map(|(depth, _)| depth + 1)),
        });
        if self.source == Source::Rules {
            let notes = vec!["No request was made, so robots.txt has not been consulted.".to_owned()];
            return Explanation { verdict: ruling.unwrap_or_default(), notes, ..Explanation::default() };
        }
        let mut notes: Vec<String> = ruling.into_iter().collect();
        if let Some((_, linker)) = &self.linker {
            if self.rules.is_none() {
                notes.push("--job or --state would tell which rule stopped it.".to_owned());
            }
            let mut path = self.map.find_page(linker).map(|page| self.map.path_to(page)).unwrap_or_default();
            path.push(self.url.to_string());
            let verdict = format!("It has no record, though {linker} links to it.");
            return Explanation { verdict, notes, path, near: Vec::new() };
        }
        let verdict = match self.source {
            _ if self.is_seed => "It has no record: the crawl did not come to it.",
            Source::Records if !self.has_links => {
                notes.push(
                    "Records made without --links do not show the links that were passed over.".to_owned(),
                );
                "It has no record."
            }
            Source::Records => "It has no record, and no recorded page links to it.",
            _ => "The crawl has found no link to it.",
        };
        match self.map.count_unread() {
            0 => {}
            1 => {
                notes.push("1 URL is pending, failed or barred by robots.txt; it may link to it.".to_owned())
            }
            count => notes.push(format!(
                "{count} URLs are pending, failed or barred by robots.txt; they may link to it."
            )),
        }
        let near = near::nearest(&self.url, self.map.nodes());
        let near = near.into_iter().map(|node| format!("{} ({})", node.url, node.fate.name())).collect();
        Explanation { verdict: verdict.to_owned(), notes, path: Vec::new(), near }
    }
}
