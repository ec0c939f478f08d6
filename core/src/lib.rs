//! The crawl logic of dragline, with no I/O and no clock.
//!
//! [`Crawler`] makes every decision. A driver sends the requests that it asks for and tells it the time: the `dragline`
//! crate does so on tokio, the web app in a browser, and [`sim`] on a virtual clock.

#![warn(missing_docs)]

pub mod address;
pub mod commit;
pub mod config;
pub mod cookies;
mod crawler;
pub mod dedup;
pub mod demo;
pub mod event;
mod exchange;
pub mod explain;
pub mod extract;
pub mod feed;
mod frontier;
mod handler;
pub mod lessons;
mod libraries;
pub mod page;
mod pattern;
pub mod plan;
pub mod record;
pub mod report;
pub mod request;
pub mod retry;
pub mod robots;
pub mod scope;
pub mod seeds;
pub mod sim;
pub mod sitemap;
mod stats;
mod task;
mod time;

pub use address::{UrlError, WebUrl};
pub use commit::Commit;
pub use config::{Config, ConfigError, Mode};
pub use crawler::{Action, Crawler, Handover, Setup, Survey, join_row, seed_key};
pub use event::{Event, EventKind, Verbosity};
pub use exchange::{Extent, Fetch, Head, Intake, Reply, Response};
pub use frontier::{DEFAULT_DELAY, Spill};
pub use handler::{Handler, Refusal, Verdict};
pub use record::{Fault, Outcome, Reason, Record};
pub use request::Request;
pub use stats::Stats;
pub use task::{Purpose, Task, TaskId};
pub use time::{Time, WallTime};
