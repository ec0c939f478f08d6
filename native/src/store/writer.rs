//! The writing thread. A checkpoint syncs the outputs, and then journals their lengths with the changes behind them.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use dragline_core::Commit;
use tokio::sync::watch;

use super::journal::{Entry, Journal};
use super::outputs::Outputs;
use crate::Error;
use crate::archive::Folders;

/// A crash costs about this much work.
const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(250);
const MAX_FRAME_BYTES: usize = 8 << 20;

/// Commits, each with the WARC members of its task.
pub(super) struct Batch {
    pub commits: Vec<(Commit, Vec<u8>)>,
    pub then: Then,
    /// The progress to report when it is done.
    pub mark: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Then {
    GoOn,
    Checkpoint,
    Close { is_finished: bool },
}

/// The mark of the last batch that is done, or why the writer stopped.
pub(super) type Progress = Result<u64, String>;

pub(super) struct Writer {
    outputs: Outputs,
    folders: Option<Folders>,
    journal: Option<Journal>,
    /// When what has been written is to be made durable.
    due: Option<Instant>,
}

impl Writer {
    pub fn new(outputs: Outputs, folders: Option<Folders>, journal: Option<Journal>) -> Self {
        Self { outputs, folders, journal, due: None }
    }

    pub fn needs_responses(&self) -> bool {
        self.folders.is_some()
    }

    /// Works until it is closed or a write fails. The state is unlocked by the time that either is reported.
    pub fn run(mut self, batches: &Receiver<Batch>, report: &watch::Sender<Progress>) {
        let end = self.work(batches, report).map_err(|error| error.to_string());
        drop(self);
        let _ = report.send(end);
    }

    fn work(&mut self, batches: &Receiver<Batch>, report: &watch::Sender<Progress>) -> Result<u64, Error> {
        // An output that takes no bytes at all shows it here already.
        self.outputs.flush()?;
        loop {
            let patience =
                self.due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
            let Batch { commits, then, mark } = match batches.recv_timeout(patience) {
                Ok(batch) => batch,
                Err(RecvTimeoutError::Timeout) => {
                    self.checkpoint(false)?;
                    continue;
                }
                Err(RecvTimeoutError::Disconnected) => return Ok(u64::MAX),
            };
            self.write(commits)?;
            if let Then::Close { is_finished } = then {
                self.outputs.close()?;
                return self.checkpoint(is_finished).map(|()| u64::MAX);
            }
            if then == Then::Checkpoint || self.due.is_some_and(|due| due <= Instant::now()) {
                self.checkpoint(false)?;
            }
            let _ = report.send(Ok(mark));
        }
    }

    fn write(&mut self, commits: Vec<(Commit, Vec<u8>)>) -> Result<(), Error> {
        for (mut commit, archived) in commits {
            if let (Some(folders), Some(record)) = (&mut self.folders, &mut commit.record) {
                folders.save(record, commit.response.as_deref())?;
            }
            self.outputs.write(&commit, &archived);
            if let Some(journal) = &mut self.journal {
                commit.changes.into_iter().for_each(|change| journal.add(&Entry::Change(change)));
            }
        }
        if let Some(journal) = &mut self.journal {
            self.outputs.provisional.drain(..).for_each(|line| journal.add(&Entry::Provisional(line)));
            let (now, is_full) = (Instant::now(), journal.unwritten() >= MAX_FRAME_BYTES);
            self.due = Some(if is_full { now } else { self.due.unwrap_or(now + CHECKPOINT_INTERVAL) });
        }
        self.outputs.flush()
    }

    fn checkpoint(&mut self, is_finished: bool) -> Result<(), Error> {
        let Some(journal) = &mut self.journal else { return Ok(()) };
        self.due = None;
        self.folders.as_mut().map_or(Ok(()), Folders::sync)?;
        journal
            .add(&Entry::Checkpoint { reaches: self.outputs.sync()?, first_held: self.outputs.first_held() });
        if is_finished {
            journal.add(&Entry::Finished);
        }
        journal.commit()
    }
}
