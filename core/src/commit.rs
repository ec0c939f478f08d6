//! What the crawler hands over: results, together with the changes to its state that they bring.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::address::WebUrl;
use crate::cookies::Cookie;
use crate::dedup::Fingerprint;
use crate::exchange::Response;
use crate::extract::Fields;
use crate::record::{Reason, Record};
use crate::request::Settings;
use crate::scope::PassedOver;
use crate::task::{Task, TaskId, or_default};
use crate::time::WallTime;

/// One step of the crawl, to be stored wholly or not at all.
///
/// Any prefix of a crawl's commits is a state that it can resume from.
#[derive(Debug, Default)]
pub struct Commit {
    /// The task that ended, if one did. robots.txt, sitemaps and logins end without a record.
    pub task: Option<TaskId>,
    /// Its record.
    pub record: Option<Record>,
    /// The rows that are now complete.
    pub rows: Vec<Row>,
    /// Its last response, if [`Setup::keep_responses`](crate::Setup::keep_responses) is on.
    pub response: Option<Box<Response>>,
    /// The changes to the crawler's state, if [`Setup::journal`](crate::Setup::journal) is on.
    pub changes: Vec<Change>,
    pub(crate) settings: Option<Arc<Settings>>,
}

impl Commit {
    /// The settings of the task's request.
    pub fn settings(&self) -> &Settings {
        or_default(&self.settings)
    }

    /// What would replace this record: a later run may try its URL again.
    pub fn record_redo(&self) -> Option<Redo> {
        self.record.as_ref()?.reason.filter(|reason| reason.is_loss()).and(self.task).map(Redo::Task)
    }
}

/// A row of scraped values.
#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// The fields by name, `_page`, and `_detail` if its detail page could not be had.
    pub values: Fields,
    /// What would replace this row: a later run may get its detail page.
    pub redo: Option<Redo>,
}

/// Work that a resumed crawl may do again. Lines that carry one are withdrawn if it does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Redo {
    /// This task.
    Task(TaskId),
    /// This detail page.
    Detail(Fingerprint),
}

/// One change to the crawler's state. Stored state names these by position, so new ones go last.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// A task was admitted.
    Queued {
        /// Its dedup key, unless it is exempt.
        key: Option<Fingerprint>,
        /// The task.
        task: Task,
    },
    /// Every seed has been queued.
    Seeded,
    /// A request that must not be repeated is about to be sent.
    Sending(TaskId),
    /// A try failed, and another will follow.
    Failed {
        /// The task.
        task: TaskId,
        /// Its failed tries so far.
        failures: u32,
    },
    /// A task ended.
    Ended {
        /// The task.
        task: TaskId,
        /// Why, unless it is `ok`.
        reason: Option<Reason>,
        /// The reason as a sentence.
        message: Option<String>,
        /// Whether it counts against the page budgets.
        charged: bool,
        /// Where its redirects led, if it had any.
        final_url: Option<WebUrl>,
    },
    /// A task that had ended is pending again.
    Reopened(TaskId),
    /// A link was seen for the first time, and gets no record.
    PassedOver {
        /// Its dedup key.
        key: Fingerprint,
        /// Its URL.
        url: WebUrl,
        /// The page that it was found on.
        parent: WebUrl,
        /// The rule that stopped it.
        why: PassedOver,
    },
    /// A page now has a record, under this key as well as its own.
    Claimed(Fingerprint),
    /// A seed's twin came into scope.
    Adopted(WebUrl),
    /// A cookie was set or deleted.
    Cookie {
        /// The jar's name; empty for the default one.
        jar: String,
        /// The cookie.
        cookie: Cookie,
    },
    /// A host asked to be left alone.
    Held {
        /// The host.
        host: String,
        /// Until when.
        until: WallTime,
    },
    /// An origin's robots.txt was read.
    Robots {
        /// The URL that was asked for.
        url: WebUrl,
        /// The file; empty if there is none.
        body: Vec<u8>,
        /// When.
        at: WallTime,
    },
    /// An ID range moved on.
    Range {
        /// Its place among the ranges.
        range: u32,
        /// The index of its next ID.
        next: u64,
        /// The index at which it ends unless there is another hit.
        horizon: u64,
    },
    /// A row needs its detail page.
    RowWaits {
        /// The detail page's dedup key.
        key: Fingerprint,
        /// The row so far.
        #[serde(with = "as_json_text")]
        row: Fields,
    },
    /// A page that rows may join has ended.
    DetailEnded {
        /// Its dedup key.
        key: Fingerprint,
        /// Its task.
        task: TaskId,
        /// Its detail fields, or why it has none.
        #[serde(with = "as_json_text")]
        result: Result<Fields, Reason>,
    },
    /// Rows were made, and so many of them filled each field.
    Filled {
        /// The number of rows.
        rows: u64,
        /// A count for each field, in the job's order.
        counts: Vec<u64>,
    },
    /// A worker's task was redirected, and goes back to the shared queue.
    Moved {
        /// The dedup key of the redirect's target.
        key: Fingerprint,
        /// The task.
        task: Task,
    },
}

/// Free-form JSON inside a binary format, which cannot describe it by itself.
pub(crate) mod as_json_text {
    use serde::de::DeserializeOwned;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::to_string(value).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }

    pub fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<T, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
