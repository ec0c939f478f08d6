//! A fast, polite web crawler that accounts for every URL.
//!
//! - [`Client`] makes single requests, with robots.txt, delays, retries, redirects and cookies seen to.
//! - [`Crawl`] follows links, and gives a stream of [`Page`]s or writes the job's outputs.
//! - A [`Spider`] steers a crawl with your own code, and yields your own types.
//! - A [`Handler`] edits or refuses requests, and judges responses.
//!
//! [`Config`] holds the same options as the command line. Everything runs on your tokio runtime, which needs its I/O
//! and time drivers.
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), dragline::Error> {
//! let site = dragline::Demo::start().await?;
//! let page = dragline::Client::default().get(site.url("/")).await?;
//! assert!(page.title().is_some() && !page.links().is_empty());
//! # Ok(()) }
//! ```

#![warn(missing_docs)]

mod archive;
mod builder;
mod cache;
mod client;
mod cluster;
mod control;
mod crawl;
mod demo;
mod engine;
mod error;
mod explain;
mod input;
mod net;
mod page;
mod selection;
#[doc(hidden)]
pub mod serve;
mod spider;
mod store;

pub use dragline_core as core;
pub use dragline_core::{
    Config, Fetch, Handler, Mode, Outcome, Reason, Record, Refusal, Request, Response, Stats, Verdict, WebUrl,
};
pub use futures_util::StreamExt;
pub use {encoding_rs, http};

pub use builder::CrawlBuilder;
pub use client::{Client, Download};
pub use cluster::{JobStatus, SharedJob, WorkerStatus};
pub use control::Control;
pub use crawl::{Crawl, Step};
pub use demo::Demo;
pub use error::Error;
pub use explain::{Evidence, explain};
pub use input::{open_text, read_job};
pub use page::{Failure, Page};
pub use selection::Selection;
pub use spider::{Harvest, Spider};
