//! Crawls that the page has asked for. Each lives as long as the response that streams its updates.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use dragline_core::feed::{Feed, Job, Update};
use dragline_core::{Time, Verbosity};
use http::StatusCode;
use http_body_util::{BodyExt, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use tokio::time::Instant;

use super::{Response, text, whole, with_header};
use crate::{Control, Crawl, Error, Step};

const MAX_JOB_BYTES: usize = 4 << 20;
/// A piece of the stream is sent at this size, without waiting for the next tick.
const PIECE_BYTES: usize = 256 << 10;

#[derive(Clone, Default)]
struct Controls(Arc<Mutex<HashMap<u64, Control>>>);

impl Controls {
    fn lock(&self) -> MutexGuard<'_, HashMap<u64, Control>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub struct Jobs {
    started: AtomicU64,
    controls: Controls,
}

impl Jobs {
    /// Starts the job in a request's body. The response's `Location` is where to send commands.
    pub async fn start(&self, body: Incoming) -> Response {
        let Ok(body) = Limited::new(body, MAX_JOB_BYTES).collect().await else {
            return text(StatusCode::PAYLOAD_TOO_LARGE, "a job can be 4 MiB at most");
        };
        let crawl = match begin(&body.to_bytes()) {
            Ok(crawl) => crawl,
            Err(error) => return text(StatusCode::BAD_REQUEST, error.to_string()),
        };
        let id = self.started.fetch_add(1, Ordering::Relaxed);
        self.controls.lock().insert(id, crawl.control());
        let running = Running {
            id,
            crawl,
            controls: self.controls.clone(),
            feed: Feed::default(),
            began: Instant::now(),
        };
        let pieces = futures_util::stream::unfold(Some(running), |running| async {
            let mut running = running?;
            let goes_on = running.advance().await;
            Some((Ok(Frame::data(Bytes::from(running.feed.take()))), goes_on.then_some(running)))
        });
        let head = whole(StatusCode::CREATED, "application/jsonl", Bytes::new());
        with_header(
            head.map(|_| StreamBody::new(pieces).boxed_unsync()),
            "location",
            &format!("/native/jobs/{id}"),
        )
    }

    pub fn command(&self, id: &str, act: fn(&Control)) -> Response {
        match id.parse().ok().and_then(|id| self.controls.lock().get(&id).map(act)) {
            Some(()) => text(StatusCode::OK, ""),
            None => text(StatusCode::NOT_FOUND, "that job has ended"),
        }
    }
}

fn begin(json: &[u8]) -> Result<Crawl, Error> {
    let job: Job =
        serde_json::from_slice(json).map_err(|cause| Error::Usage(format!("that is no job: {cause}")))?;
    job.check()?;
    let builder = Crawl::builder(job.config).mode(job.mode).verbosity(Verbosity::Links);
    if job.with_text { builder.keep_responses() } else { builder }.start()
}

struct Running {
    id: u64,
    crawl: Crawl,
    controls: Controls,
    feed: Feed,
    began: Instant,
}

impl Running {
    /// Crawls until there is a piece to send, and tells whether more will follow.
    async fn advance(&mut self) -> bool {
        let end = loop {
            match self.crawl.step().await {
                Ok(Some(Step::Event(event))) => self.feed.add_event(event),
                Ok(Some(Step::Commit(commit))) => self.feed.add_commit(commit),
                Ok(Some(Step::Tick)) => break None,
                Ok(None) => break Some(Update::End(None)),
                Err(error) => break Some(Update::End(Some(error.to_string()))),
            }
            if self.feed.waiting() >= PIECE_BYTES {
                // A crawl that never has to wait must not keep the other connections waiting.
                tokio::task::yield_now().await;
                return true;
            }
        };
        self.feed.add(&Update::Stats(Time::ZERO + self.began.elapsed(), self.crawl.stats()));
        end.inspect(|end| self.feed.add(end)).is_none()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.controls.lock().remove(&self.id);
    }
}
