//! Jobs that run in a Web Worker: the page's end, and the worker's.

use std::pin::pin;
use std::time::Duration;

use dragline_core::feed::{Feed, Job, Update};
use dragline_core::{Time, Verbosity};
use futures_channel::mpsc::{UnboundedReceiver, unbounded};
use futures_util::StreamExt;
use futures_util::future::{Either, select};
use gloo_events::EventListener;
use js_sys::Uint8Array;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{DedicatedWorkerGlobalScope, Event, MessageEvent, Worker};

use super::{Lines, Place, deliver};
use crate::driver::{Command, Driver};

/// The worker reports this often.
const REPORT_PERIOD: Duration = Duration::from_millis(100);

#[wasm_bindgen(raw_module = "./loader.js")]
extern "C" {
    #[wasm_bindgen(catch, js_name = startWorker)]
    async fn start_worker() -> Result<JsValue, JsValue>;
}

/// Ends the worker, and with it every request that it has under way.
struct Running(Worker);

impl Running {
    fn post(&self, message: &impl serde::Serialize) {
        self.0.post_message(&serde_json::to_string(message).unwrap_or_default().into()).ok();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.terminate();
    }
}

pub(super) async fn run(
    place: Place,
    job: &Job,
    mut commands: UnboundedReceiver<Command>,
    take: &mut dyn FnMut(Update),
) -> Result<(), String> {
    let worker = start_worker().await.map_err(|_| "the engine could not be loaded; check the connection")?;
    let worker = Running(worker.unchecked_into());
    let (sender, mut messages) = unbounded();
    let _listeners = ["message", "error"].map(|kind| {
        let sender = sender.clone();
        EventListener::new(&worker.0, kind, move |event| drop(sender.unbounded_send(event.clone())))
    });
    worker.post(&(place, job));
    let relay = async {
        while let Some(command) = commands.next().await {
            worker.post(&command);
        }
    };
    let read = async {
        let mut lines = Lines::default();
        while let Some(Ok(message)) = messages.next().await.map(JsCast::dyn_into::<MessageEvent>) {
            if deliver(&mut lines, &message.data().unchecked_into::<Uint8Array>().to_vec(), take).await? {
                return Ok(());
            }
        }
        Err("the engine stopped unexpectedly; it may have run out of memory".to_owned())
    };
    match select(pin!(read), pin!(relay)).await {
        Either::Left((result, _)) => result,
        Either::Right(_) => Ok(()),
    }
}

/// In a worker: runs the job that the next message holds.
pub fn await_job() {
    let scope: DedicatedWorkerGlobalScope = js_sys::global().unchecked_into();
    let listener = EventListener::once(&scope.clone(), "message", move |event| {
        let (place, job): (Place, Job) = read_message(event);
        let start = if place == Place::Demo { Driver::simulating } else { Driver::fetching };
        match start(&job, Verbosity::Links) {
            Ok(driver) => {
                let remote = driver.remote();
                EventListener::new(&scope, "message", move |event| remote.send(read_message(event))).forget();
                spawn_local(drive(driver, scope));
            }
            Err(error) => report(&scope, &mut Feed::default(), &Update::End(Some(error.0))),
        }
    });
    listener.forget();
}

fn read_message<T: DeserializeOwned>(event: &Event) -> T {
    let text = event.unchecked_ref::<MessageEvent>().data().as_string().unwrap_or_default();
    serde_json::from_str(&text).expect("the page is of the same build")
}

async fn drive(mut driver: Driver, scope: DedicatedWorkerGlobalScope) {
    let (mut feed, mut next_report, mut goes_on) = (Feed::default(), Time::ZERO, true);
    while goes_on {
        goes_on = driver.advance(Some(next_report - driver.now())).await;
        let (now, crawler) = (driver.now(), driver.crawler());
        std::iter::from_fn(|| crawler.poll_event()).for_each(|event| feed.add_event(event));
        std::iter::from_fn(|| crawler.poll_commit()).for_each(|commit| feed.add_commit(&commit));
        if now >= next_report || !goes_on {
            report(&scope, &mut feed, &Update::Stats(now, crawler.stats()));
            next_report = now + REPORT_PERIOD;
        }
    }
    report(&scope, &mut feed, &Update::End(driver.crawler().failure().map(String::from)));
}

fn report(scope: &DedicatedWorkerGlobalScope, feed: &mut Feed, last: &Update) {
    feed.add(last);
    scope.post_message(&Uint8Array::from(&feed.take()[..])).ok();
}
