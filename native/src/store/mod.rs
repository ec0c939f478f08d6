//! Where commits go: the outputs, and under `state` a journal that makes their lines exactly-once.
//!
//! [`Opening`] checks and opens it all. The [`Store`] that it gives hands commits to a thread of its own, so that a slow
//! disk never stalls a request in flight.

mod history;
mod journal;
mod mend;
mod opening;
mod order;
mod outputs;
mod rules;
mod sheet;
mod targets;
mod writer;

use std::sync::mpsc;
use std::thread::JoinHandle;

use dragline_core::Commit;
use tokio::sync::watch;

pub(crate) use history::StoredCrawl;
pub(crate) use opening::Opening;
pub(crate) use outputs::{Columns, Outputs};
pub(crate) use rules::Rules;
pub(crate) use targets::Targets;
use writer::{Batch, Progress, Then, Writer};

use crate::Error;

const BATCH_BYTES: u64 = 256 << 10;
/// The crawl waits once the writer is this far behind.
const MAX_BYTES_BEHIND: u64 = 4 << 20;

pub(crate) struct Store {
    batch: Vec<(Commit, Vec<u8>)>,
    /// Running totals of about how many bytes have been pushed, handed to the writer, made durable and written.
    pushed: u64,
    sent: u64,
    checkpointed: u64,
    written: u64,
    keeps_responses: bool,
    /// Absent once the store is closed.
    batches: Option<mpsc::Sender<Batch>>,
    progress: watch::Receiver<Progress>,
    thread: Option<JoinHandle<()>>,
}

impl Store {
    /// The store of a job that an earlier run has finished. It writes nothing.
    fn finished() -> Self {
        let (batch, pushed, sent, checkpointed, written, keeps_responses, batches, thread) =
            Default::default();
        let progress = watch::channel(Ok(u64::MAX)).1;
        Self { batch, pushed, sent, checkpointed, written, keeps_responses, batches, progress, thread }
    }

    fn running(writer: Writer) -> Self {
        let ((batches, queue), (report, progress)) = (mpsc::channel(), watch::channel(Ok(0)));
        let mut store = Self::finished();
        (store.keeps_responses, store.batches, store.progress) =
            (writer.needs_responses(), Some(batches), progress);
        store.thread = Some(std::thread::spawn(move || writer.run(&queue, &report)));
        store
    }

    pub fn is_closed(&self) -> bool {
        self.batches.is_none()
    }

    /// Takes a commit and the WARC members of its task, without waiting.
    pub fn push(&mut self, mut commit: Commit, archived: Vec<u8>) {
        commit.response.take_if(|_| !self.keeps_responses);
        self.pushed += (weight(&commit) + archived.len()) as u64;
        self.batch.push((commit, archived));
        if self.pushed - self.sent >= BATCH_BYTES {
            self.flush();
        }
    }

    /// Sends what has been pushed on its way.
    pub fn flush(&mut self) {
        if !self.batch.is_empty() {
            self.send(Then::GoOn);
        }
    }

    /// Waits until the writer is near enough for the crawl to go on. Safe to cancel.
    pub async fn ready(&mut self) -> Result<(), Error> {
        let mark = self.sent.saturating_sub(MAX_BYTES_BEHIND);
        if self.written >= mark && self.progress.has_changed().is_ok_and(|has_changed| !has_changed) {
            return Ok(());
        }
        self.reach(mark).await
    }

    /// Waits until all that has been pushed is stored. Safe to cancel.
    pub async fn checkpoint(&mut self) -> Result<(), Error> {
        if self.checkpointed < self.pushed {
            // It needs a mark of its own, even if its commits have gone ahead.
            self.pushed += 1;
            self.checkpointed = self.pushed;
            self.send(Then::Checkpoint);
        }
        self.reach(self.checkpointed).await
    }

    /// Stores all that has been pushed, and takes no more. Safe to cancel.
    pub async fn close(&mut self, is_finished: bool) -> Result<(), Error> {
        self.send(Then::Close { is_finished });
        self.batches = None;
        self.reach(u64::MAX).await
    }

    fn send(&mut self, then: Then) {
        self.sent = self.pushed;
        let batch = Batch { commits: std::mem::take(&mut self.batch), then, mark: self.sent };
        // If the writer has stopped, the next wait tells why.
        let _ = self.batches.as_ref().map(|batches| batches.send(batch));
    }

    async fn reach(&mut self, mark: u64) -> Result<(), Error> {
        let progress =
            self.progress.wait_for(|progress| !progress.as_ref().is_ok_and(|&done| done < mark)).await;
        let progress =
            progress.map_or_else(|_| Err("the writer has stopped".to_owned()), |progress| progress.clone());
        self.written = progress.map_err(Error::Stopped)?;
        Ok(())
    }
}

/// A crawl that is dropped keeps its work, and its state is free for the next one at once.
impl Drop for Store {
    fn drop(&mut self) {
        self.send(Then::Close { is_finished: false });
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// About how many bytes of memory a commit holds.
fn weight(commit: &Commit) -> usize {
    use serde_json::Value;
    fn of_value(value: &Value) -> usize {
        size_of::<Value>()
            + match value {
                Value::String(text) => text.len(),
                Value::Array(values) => values.iter().map(of_value).sum(),
                Value::Object(fields) => fields.values().map(of_value).sum(),
                _ => 0,
            }
    }
    let extras = commit.record.as_ref().map(|record| &record.extras);
    let in_record =
        extras.into_iter().flat_map(|extras| extras.fields.iter().chain(extras.rows.iter().flatten()));
    let values =
        commit.rows.iter().map(|row| &row.values).chain(in_record).flat_map(|fields| fields.values());
    let parts = commit.changes.len() + extras.and_then(|extras| extras.links.as_ref()).map_or(0, Vec::len);
    1024 + 128 * parts
        + values.map(of_value).sum::<usize>()
        + extras.and_then(|extras| extras.markdown.as_ref()).map_or(0, String::len)
        + commit.response.as_ref().map_or(0, |response| response.body.len())
}
