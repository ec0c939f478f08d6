//! The crawl behind `crawl(config)`.

use std::cell::RefCell;
use std::rc::Rc;

use dragline_core::extract::Fields;
use dragline_core::feed::Job;
use dragline_core::{Event, Mode, Record, Stats, Verbosity};
use dragline_web::driver::{Command, Driver, Remote};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use super::from_js;

/// What has happened since the last step.
#[derive(Default, Serialize)]
struct Step {
    events: Vec<Event>,
    records: Vec<Record>,
    rows: Vec<Fields>,
    /// The counters, in the last step only.
    stats: Option<Stats>,
}

/// A running crawl, which goes on only while it is asked for steps.
#[wasm_bindgen]
pub struct Run {
    /// Absent during a step, and after the last one.
    driver: Rc<RefCell<Option<Driver>>>,
    remote: Remote,
}

#[wasm_bindgen]
impl Run {
    #[wasm_bindgen(constructor)]
    pub fn new(config: JsValue, follows_links: bool, tells_decisions: bool) -> Result<Run, JsError> {
        let mode = if follows_links { Mode::Crawl } else { Mode::Fetch };
        let job = Job { mode, config: from_js(config)?, with_text: false };
        if job.config.url.is_empty() && job.config.sitemap.is_empty() {
            return Err(JsError::new("give a url or a sitemap to start from"));
        }
        let driver =
            Driver::fetching(&job, if tells_decisions { Verbosity::Links } else { Verbosity::Warnings })?;
        Ok(Self { remote: driver.remote(), driver: Rc::new(RefCell::new(Some(driver))) })
    }

    /// Resolves to the next step.
    pub fn step(&self) -> js_sys::Promise {
        let slot = self.driver.clone();
        future_to_promise(async move {
            let mut driver = slot.take().ok_or_else(|| JsError::new("the crawl is over"))?;
            let goes_on = driver.advance(None).await;
            let crawler = driver.crawler();
            let mut step = Step::default();
            step.events.extend(std::iter::from_fn(|| crawler.poll_event()));
            while let Some(commit) = crawler.poll_commit() {
                step.records.extend(commit.record);
                step.rows.extend(commit.rows.into_iter().map(|row| row.values));
            }
            step.stats = (!goes_on).then(|| crawler.stats());
            slot.replace(goes_on.then_some(driver));
            // Scraped JSON may hold integers that a JavaScript number cannot, which `JSON.parse` rounds.
            js_sys::JSON::parse(&serde_json::to_string(&step).map_err(JsError::from)?)
        })
    }

    #[wasm_bindgen(js_name = decideRobots)]
    pub fn decide_robots(&self, origin: String, go_on: bool) {
        self.remote.send(Command::Robots(origin, go_on));
    }

    /// Ends the crawl and aborts its requests, during a step or between two.
    pub fn stop(&self) {
        self.remote.send(Command::Stop);
        self.driver.take();
    }
}
