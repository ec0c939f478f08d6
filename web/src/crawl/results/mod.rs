//! All that the page knows of a crawl, built up from its updates. No update costs more as the crawl grows.

pub mod broken;
pub mod graph;
#[cfg(test)]
mod tests;
pub mod timeline;

use std::collections::BTreeMap;

use dragline_core::extract::Fields;
use dragline_core::feed::Update;
use dragline_core::plan::PAGE_KEY;
use dragline_core::record::table::RecordTable;
use dragline_core::scope::PassedOver;
use dragline_core::{Event, EventKind, Outcome, Reason, Record, Stats, TaskId, Time, WebUrl};
use hashbrown::HashMap;

use broken::LinkCheck;
use graph::Graph;
use timeline::Timeline;

const MAX_SAMPLES: usize = 600;
const MAX_WARNINGS: usize = 20;
const MAX_PATH: usize = 1000;

/// A link that gets no record.
pub struct Unfollowed {
    pub url: WebUrl,
    pub parent: Option<WebUrl>,
    pub why: PassedOver,
}

#[derive(Default)]
pub struct Results {
    #[allow(clippy::vec_box, reason = "growing the list must not copy every record in one long task")]
    pub records: Vec<Box<Record>>,
    /// How many records there are of each reason, `None` being `ok`.
    pub endings: BTreeMap<Option<Reason>, u64>,
    /// The columns that fields and `meta` add to records.
    pub table: RecordTable,
    pub rows: Vec<Fields>,
    pub row_columns: Vec<String>,
    pub link_check: LinkCheck,
    pub unfollowed: Vec<Unfollowed>,
    /// Whether any record lists its page's links.
    pub has_links: bool,
    pub graph: Graph,
    pub timeline: Timeline,
    pub stats: Stats,
    pub now: Time,
    /// The number of records at some moments.
    pub samples: Vec<(Time, u64)>,
    pub warnings: Vec<String>,
    /// The origins that wait for the user's word.
    pub unreadable_robots: Vec<String>,
    /// A file has no updates but records, so rows and counters are taken from those.
    is_from_file: bool,
    record_of: HashMap<WebUrl, usize>,
    unfollowed_of: HashMap<WebUrl, usize>,
    stories: HashMap<WebUrl, Vec<Event>>,
    /// The URL that each redirected task began at.
    first_urls: HashMap<TaskId, WebUrl>,
}

impl Results {
    pub fn new(is_from_file: bool) -> Self {
        Self { is_from_file, ..Self::default() }
    }

    pub fn take(&mut self, update: Update) {
        match update {
            Update::Event(event) => self.add_event(event),
            Update::Record(record) => self.add_record(record),
            Update::Row(row) => self.add_row(row),
            Update::Stats(now, stats) => self.add_stats(now, stats),
            Update::Text(..) | Update::End(_) => {}
        }
    }

    pub fn count(&self, outcome: Outcome) -> u64 {
        let is_counted = |reason: &Option<Reason>| reason.map_or(Outcome::Ok, Reason::outcome) == outcome;
        self.endings.iter().filter(|(reason, _)| is_counted(reason)).map(|(_, count)| count).sum()
    }

    /// The record of a URL, or of the one that redirected to it.
    pub fn record(&self, url: &WebUrl) -> Option<&Record> {
        self.record_of.get(url).map(|&index| &*self.records[index])
    }

    pub fn unfollowed(&self, url: &WebUrl) -> Option<&Unfollowed> {
        self.unfollowed_of.get(url).map(|&index| &self.unfollowed[index])
    }

    /// The events of the task that began at this URL.
    pub fn story(&self, url: &WebUrl) -> &[Event] {
        self.stories.get(url).map_or(&[], Vec::as_slice)
    }

    /// The pages that lead to a URL, from a seed on.
    pub fn path_to(&self, url: &WebUrl) -> Vec<&WebUrl> {
        let parent_of = |url: &WebUrl| match (self.record(url), self.unfollowed(url)) {
            (Some(record), _) => record.parent.as_ref(),
            (None, Some(link)) => link.parent.as_ref(),
            (None, None) => self.graph.parent_of(url),
        };
        // The limit also ends a cycle, which only an edited file can hold.
        let parents = std::iter::successors(parent_of(url), |parent| parent_of(parent));
        let mut path: Vec<_> = parents.take(MAX_PATH).collect();
        path.reverse();
        path
    }

    /// A URL without its origin, if that is the first seed's.
    pub fn short<'a>(&self, url: &'a str) -> &'a str {
        let rest = self.graph.nodes.first().and_then(|seed| url.strip_prefix(seed.url.origin()));
        rest.filter(|rest| rest.starts_with('/')).unwrap_or(url)
    }

    fn add_record(&mut self, record: Box<Record>) {
        let (index, extras) = (self.records.len(), &record.extras);
        if record.outcome == Outcome::Ok && record.final_url != record.url {
            self.record_of.insert(record.final_url.clone(), index);
        }
        // A page that was reached through a redirect keeps the record that fetched it.
        self.record_of.entry(record.url.clone()).or_insert(index);
        *self.endings.entry(record.reason).or_default() += 1;
        extras.fields.iter().for_each(|fields| add_columns(&mut self.table.fields, fields));
        extras.meta.iter().for_each(|meta| add_columns(&mut self.table.meta, meta));
        self.has_links |= extras.links.is_some();
        self.graph.end(&record);
        if self.is_from_file {
            self.stats.bytes = self.stats.bytes.saturating_add(record.bytes.unwrap_or(0));
            self.stats.retries += u64::from(record.attempts.saturating_sub(1));
            for mut row in extras.rows.iter().flatten().cloned() {
                row.insert(PAGE_KEY.to_owned(), record.final_url.as_str().into());
                self.add_row(row);
            }
        }
        self.records.push(record);
    }

    fn add_row(&mut self, row: Fields) {
        add_columns(&mut self.row_columns, &row);
        self.rows.push(row);
    }

    fn add_stats(&mut self, now: Time, stats: Stats) {
        if self.samples.len() >= MAX_SAMPLES {
            // Evenly in time, so that the early crawl keeps its share.
            let step = now.0 / (MAX_SAMPLES as u64 / 2) + 1;
            self.samples.dedup_by_key(|(at, _)| at.0 / step);
        }
        self.samples.push((now, stats.records()));
        (self.now, self.stats) = (now, stats);
    }

    fn add_event(&mut self, event: Event) {
        self.timeline.add(&event);
        let (task, url) = match &event.kind {
            EventKind::Queued { url, parent, .. } => return self.graph.add(url, parent.as_ref()),
            EventKind::LinkKnown { url, parent: Some(parent) } => return self.graph.link(parent, url),
            EventKind::LinkPassedOver { url, parent, why } => {
                self.unfollowed_of.insert(url.clone(), self.unfollowed.len());
                return self.unfollowed.push(Unfollowed {
                    url: url.clone(),
                    parent: parent.clone(),
                    why: *why,
                });
            }
            EventKind::RobotsUnreadable { origin } => return self.unreadable_robots.push(origin.clone()),
            EventKind::Redirected { task, url, to, .. } => {
                self.graph.alias(url, to);
                self.first_urls.entry(*task).or_insert_with(|| url.clone());
                (Some(task), url)
            }
            EventKind::Started { task, url, .. }
            | EventKind::Answered { task, url, .. }
            | EventKind::RetryPlanned { task, url, .. } => (Some(task), url),
            EventKind::RobotsRuled { url, .. } | EventKind::CookieStored { url, .. } => (None, url),
            other if other.is_warning() && self.warnings.len() < MAX_WARNINGS => {
                return self.warnings.push(other.to_string());
            }
            _ => return,
        };
        let first_url = task.and_then(|task| self.first_urls.get(task)).unwrap_or(url).clone();
        self.stories.entry(first_url).or_insert_with(|| Vec::with_capacity(2)).push(event);
    }
}

fn add_columns(columns: &mut Vec<String>, values: &Fields) {
    if !values.keys().eq(columns.iter()) {
        let new: Vec<String> = values.keys().filter(|name| !columns.contains(name)).cloned().collect();
        columns.extend(new);
    }
}
