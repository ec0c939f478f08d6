//! Each host's requests and waits over time.

use std::time::Duration;

use dragline_core::{Event, EventKind, TaskId, Time, WebUrl};
use hashbrown::HashMap;

/// More requests than this at once share the lanes that there are.
const MAX_LANES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Activity {
    Sending,
    Answered,
    Redirected,
    Failed,
    /// A URL waits for its next try.
    Backoff,
    /// The whole host waits out a `Retry-After`.
    Held,
}

pub struct Span {
    pub start: Time,
    /// [`Time::NEVER`] while a request is under way.
    pub end: Time,
    pub activity: Activity,
    pub url: Option<WebUrl>,
}

#[derive(Default)]
pub struct Host {
    pub name: String,
    pub requests: u64,
    /// Requests, each lane in order of their starts.
    pub lanes: Vec<Vec<Span>>,
    pub waits: Vec<Span>,
}

#[derive(Default)]
pub struct Timeline {
    pub hosts: Vec<Host>,
    index: HashMap<String, usize>,
    /// The host, lane and place of each request under way.
    open: HashMap<TaskId, (usize, usize, usize)>,
}

impl Timeline {
    pub(super) fn add(&mut self, event: &Event) {
        let start = event.at;
        let wait =
            |ms: &u64, activity, url| Span { start, end: start + Duration::from_millis(*ms), activity, url };
        match &event.kind {
            EventKind::Started { task, url, .. } => {
                let index = self.host(url.host());
                let host = &mut self.hosts[index];
                let free =
                    host.lanes.iter().position(|lane| lane.last().is_none_or(|last| last.end <= start));
                let shared = host.requests as usize % MAX_LANES;
                let lane =
                    free.unwrap_or(if host.lanes.len() < MAX_LANES { host.lanes.len() } else { shared });
                host.lanes.resize_with(host.lanes.len().max(lane + 1), Vec::new);
                host.requests += 1;
                self.open.insert(*task, (index, lane, host.lanes[lane].len()));
                host.lanes[lane].push(Span {
                    start,
                    end: Time::NEVER,
                    activity: Activity::Sending,
                    url: Some(url.clone()),
                });
            }
            EventKind::Answered { task, status, fault, .. } => {
                let Some((host, lane, place)) = self.open.remove(task) else { return };
                let span = &mut self.hosts[host].lanes[lane][place];
                span.end = event.at;
                span.activity = match (status, fault) {
                    (Some(..300), None) => Activity::Answered,
                    (Some(300..400), None) => Activity::Redirected,
                    _ => Activity::Failed,
                };
            }
            EventKind::RetryPlanned { url, wait_ms, .. } => {
                let host = self.host(url.host());
                self.hosts[host].waits.push(wait(wait_ms, Activity::Backoff, Some(url.clone())));
            }
            EventKind::HostHeld { host, wait_ms } => {
                let host = self.host(host);
                self.hosts[host].waits.push(wait(wait_ms, Activity::Held, None));
            }
            _ => {}
        }
    }

    fn host(&mut self, name: &str) -> usize {
        *self.index.entry_ref(name).or_insert_with(|| {
            self.hosts.push(Host { name: name.to_owned(), ..Host::default() });
            self.hosts.len() - 1
        })
    }
}
