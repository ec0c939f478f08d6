//! A worker's commits as updates for `sync.lua`.

use dragline_core::commit::Change;
use dragline_core::dedup::Fingerprint;
use dragline_core::robots::Robots;
use dragline_core::{Commit, Task};
use serde::Serialize;

/// The values of each update: its name and four arguments.
const WIDTH: usize = 5;
/// In place of a detail page's key, for a row that is complete.
pub(super) const NO_DETAIL: [u8; 16] = [0; 16];

#[derive(Default)]
pub(super) struct Updates(Vec<Vec<u8>>);

fn binary(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("changes have a binary form")
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("records and rows are valid JSON")
}

impl Updates {
    pub fn values(&self) -> &[Vec<u8>] {
        &self.0
    }

    pub fn count(&self) -> usize {
        self.0.len() / WIDTH
    }

    pub fn push(&mut self, name: &str, arguments: &[&[u8]]) {
        let end = self.0.len() + WIDTH;
        self.0.extend([name.as_bytes()].iter().chain(arguments).map(|value| value.to_vec()));
        self.0.resize(end, Vec::new());
    }

    pub fn queue(&mut self, key: Option<Fingerprint>, task: &Task) {
        let kind = match () {
            () if task.is_of_open_range() => "range",
            () if task.is_counted() => "page",
            () => "errand",
        };
        let key = key.as_ref().map_or(&[][..], |key| &key.0);
        self.push("queue", &[key, task.url.host().as_bytes(), &binary(task), kind.as_bytes()]);
    }

    pub fn add_count(&mut self, name: &str, amount: u64) {
        self.push("count", &[name.as_bytes(), amount.to_string().as_bytes()]);
    }

    /// Adds a commit's record and rows.
    pub fn results(&mut self, commit: &Commit) {
        if let Some(record) = &commit.record {
            self.push(
                "record",
                &[record.reason.map_or("ok", |reason| reason.as_str()).as_bytes(), &json(record)],
            );
        }
        for row in &commit.rows {
            self.push("row", &[&NO_DETAIL, &json(&row.values)]);
        }
    }

    /// Adds a change, as far as that takes no knowledge of the worker's own tasks.
    pub fn change(&mut self, change: &Change, robots_token: &str) {
        let mut note = |host: &str, name: String| {
            self.push("note", &[host.as_bytes(), name.as_bytes(), &binary(change)])
        };
        match change {
            Change::Held { host, .. } => note(host, format!("held {host}")),
            // The next owner must know of a Crawl-delay before it asks for anything, robots.txt included.
            Change::Robots { url, body, .. } if Robots::parse(body, robots_token).crawl_delay().is_some() => {
                note(url.host(), format!("robots {url}"));
            }
            Change::Cookie { jar, cookie } if let Some(host) = cookie.only_host() => {
                note(host, format!("cookie {jar} {}", cookie.identity()));
            }
            Change::Cookie { .. } | Change::Claimed(_) | Change::Adopted(_) => {
                self.push("announce", &[&binary(change)])
            }
            Change::Queued { key, task } => self.queue(*key, task),
            Change::Moved { key, task } => {
                self.push("move", &[&key.0, task.current_url().host().as_bytes(), &binary(task)])
            }
            Change::RowWaits { key, row } => self.push("row", &[&key.0, &json(row)]),
            Change::DetailEnded { key, result, .. } => self.push("detail", &[&key.0, &json(result)]),
            Change::Filled { rows, counts } => {
                self.add_count("rows", *rows);
                for (index, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
                    self.add_count(&format!("filled:{index}"), count);
                }
            }
            _ => {}
        }
    }
}
