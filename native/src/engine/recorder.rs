//! Carrying out a fetch that the cache or a WARC output keeps. A plain crawl never comes here.

use std::sync::Arc;
use std::time::SystemTime;

use dragline_core::record::Freshness;
use dragline_core::{Config, Fetch, Head, Purpose, Reply};
use http::{HeaderMap, Method};
use tokio::time::Instant;

use super::errand::{Arrival, Errand, feed};
use crate::Error;
use crate::archive::{Capture, Ending, Records, is_warc};
use crate::cache::{self, Cache, Slot};
use crate::net::{self, Body, Network};

#[derive(Clone)]
pub(super) struct Recorder {
    cache: Option<Arc<Cache>>,
    archives: bool,
    is_offline: bool,
    /// What the cache knows this run by.
    pub run: u64,
}

/// What a recorded fetch brings beside its reply.
pub(super) struct Recorded {
    pub archive: Vec<u8>,
    pub warning: Option<String>,
}

impl Recorder {
    pub fn new(config: &Config) -> Result<Option<Self>, Error> {
        let cache = config.cache.as_ref().map(|folder| Cache::open(folder, config.offline)).transpose()?;
        let archives = config.output.iter().any(|path| is_warc(path));
        let recorder =
            Self { cache: cache.map(Arc::new), archives, is_offline: config.offline, run: fastrand::u64(..) };
        Ok(Some(recorder).filter(Self::has_work))
    }

    /// The recorder for one errand, unless nothing of that may be kept.
    pub fn of(&self, errand: &Errand) -> Option<Self> {
        let (fetch, is_for_client) = (&errand.fetch, errand.hands_over_body);
        let is_secret = fetch.purpose() == Purpose::Login;
        let recorder = Self {
            cache: self.cache.clone().filter(|_| !is_secret && !fetch.settings().no_cache),
            // A client writes no outputs, and each of its requests is a run of its own.
            archives: self.archives && !is_secret && !is_for_client,
            run: if is_for_client { fastrand::u64(..) } else { self.run },
            is_offline: self.is_offline,
        };
        Some(recorder).filter(Self::has_work)
    }

    fn has_work(&self) -> bool {
        self.cache.is_some() || self.archives || self.is_offline
    }

    pub async fn run(self, mut errand: Errand, network: &Network) -> Arrival {
        net::complete_headers(&mut errand.fetch);
        let mut slot = self.cache.as_deref().map(|cache| cache.slot(&errand.fetch, self.run));
        let mut records = self.archives.then(|| Records::new(errand.fetch.url()));
        let arrival = if self.is_offline {
            recall(&errand.fetch, slot.take(), records.as_mut()).await
        } else {
            ask(errand, network, slot.as_mut(), records.as_mut()).await
        };
        let archive = records.map(Records::finish).unwrap_or_default();
        let warning = slot.and_then(Slot::into_warning);
        Arrival { recorded: Some(Box::new(Recorded { archive, warning })), ..arrival }
    }
}

/// Answers from the cache alone.
async fn recall(fetch: &Fetch, slot: Option<Slot<'_>>, records: Option<&mut Records>) -> Arrival {
    let reply = match slot.map_or_else(|| Err(cache::miss(fetch, "it")), |slot| slot.recall(fetch)) {
        Ok(capture) => {
            if let Some(records) = records {
                records.response(&capture);
            }
            replay(fetch, &capture, capture.headers.clone()).await
        }
        Err(fault) => fault.into(),
    };
    Arrival::new(fetch.task(), reply, Instant::now())
}

/// Asks the server, on the condition that the page has changed if the cache has a copy.
async fn ask(
    mut errand: Errand,
    network: &Network,
    mut slot: Option<&mut Slot<'_>>,
    records: Option<&mut Records>,
) -> Arrival {
    let (task, date) = (errand.fetch.task(), SystemTime::now());
    let held = slot.as_mut().and_then(|slot| slot.make_conditional(&mut errand.fetch));
    let sent = errand.fetch.headers.clone();
    let deadline = Instant::now() + errand.fetch.timeout;
    let (head, mut body) = match errand.send(network, deadline).await {
        Ok(response) => response,
        Err(fault) => {
            if let Some(slot) = slot {
                slot.keep_failure(&fault);
            }
            return Arrival::new(task, fault.into(), Instant::now());
        }
    };
    let fetch = &errand.fetch;
    if let (304, Some(slot), Some(held)) = (head.status, &mut slot, held) {
        let at = Instant::now();
        if let Some(records) = records {
            // The crawl that filled the cache may have had no archive, so this one gets the page too.
            let original = records.response(&held);
            let revisit = records.revisit(date, &head.headers, &original, held.date);
            records.request(date, fetch, &sent, &revisit);
        }
        let (headers, freshness) = slot.confirm(&held, head.headers);
        return Arrival::new(task, with_freshness(replay(fetch, &held, headers).await, Some(freshness)), at);
    }

    let (status, headers) = (head.status, head.headers.clone());
    let mut intake = fetch.intake(head);
    body.tape = Some(Box::default());
    let fault = errand.read(&mut intake, &mut body, deadline).await.err();
    let at = Instant::now();
    let tape = body.tape.take().unwrap_or_default();
    let capture = Capture::new(date, status, headers, *tape, fetch.method == Method::HEAD, fault.as_ref());
    let reply = intake.finish(fault);
    if let Some(records) = records {
        let response = records.response(&capture);
        records.request(date, fetch, &sent, &response);
    }
    let freshness = slot.and_then(|slot| slot.keep(&sent, capture, &reply));
    let unread_body = (errand.hands_over_body && fetch.settings().headers_only).then(|| Box::new(body));
    Arrival { unread_body, ..Arrival::new(task, with_freshness(reply, freshness), at) }
}

fn with_freshness(mut reply: Reply, freshness: Option<Freshness>) -> Reply {
    reply.freshness = freshness;
    reply
}

/// Takes in a stored response as if it came now, so that this job's limits and selectors apply.
async fn replay(fetch: &Fetch, capture: &Capture, headers: HeaderMap) -> Reply {
    let mut body = Body::stored(capture.body.clone(), &headers);
    let mut intake = fetch.intake(Head { status: capture.status, headers, redirected_to: None });
    let fault = feed(&mut intake, &mut body).await.err();
    let fault = match &capture.ending {
        _ if !intake.wants_more() => None,
        Ending::Whole => fault,
        Ending::Dropped => Some(cache::miss(fetch, "its body, which was not read to its end")),
        Ending::Broken(failure) => Some(failure.into()),
    };
    intake.finish(fault)
}
