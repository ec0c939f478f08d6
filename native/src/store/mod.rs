//! Where commits go: the outputs, written on a thread of their own so that a slow one never stalls a request in flight.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use dragline_core::{Commit, Config};
use tokio::sync::watch;

use crate::Error;

const BATCH_COMMITS: usize = 256;
/// The crawl waits once the writer is this many batches behind.
const MAX_BATCHES_BEHIND: u64 = 4;

struct Output {
    path: PathBuf,
    file: Box<dyn Write + Send>,
}

/// How many batches the writer has finished, or why it stopped.
type Progress = Result<u64, String>;

pub(crate) struct Store {
    batch: Vec<Commit>,
    sent: u64,
    batches: mpsc::Sender<Vec<Commit>>,
    progress: watch::Receiver<Progress>,
}

impl Store {
    /// Checks and opens every output.
    pub fn open(config: &Config, prints_records: bool) -> Result<Self, Error> {
        let mut outputs =
            config.output.iter().map(|path| open(path, config.overwrite)).collect::<Result<Vec<_>, _>>()?;
        if prints_records && outputs.is_empty() {
            outputs.push(Output { path: "standard output".into(), file: Box::new(io::stdout()) });
        }
        let ((batches, queue), (report, progress)) = (mpsc::channel::<Vec<Commit>>(), watch::channel(Ok(0)));
        std::thread::spawn(move || {
            for (batch, count) in queue.into_iter().zip(1..) {
                let written = write(&mut outputs, &batch).map(|()| count).map_err(|error| error.to_string());
                if report.send(written.clone()).is_err() || written.is_err() {
                    break;
                }
            }
        });
        Ok(Self { batch: Vec::new(), sent: 0, batches, progress })
    }

    /// Takes a commit without waiting.
    pub fn push(&mut self, commit: Commit) {
        self.batch.push(commit);
        if self.batch.len() >= BATCH_COMMITS {
            self.flush();
        }
    }

    /// Sends what has been pushed on its way.
    pub fn flush(&mut self) {
        if !self.batch.is_empty() {
            self.sent += 1;
            // If the writer has stopped, the next wait tells why.
            let _ = self.batches.send(std::mem::take(&mut self.batch));
        }
    }

    /// Waits until the writer is near enough for the crawl to go on. Safe to cancel.
    pub async fn ready(&mut self) -> Result<(), Error> {
        self.reach(self.sent.saturating_sub(MAX_BATCHES_BEHIND)).await
    }

    /// Waits until all that has been pushed is stored. Safe to cancel.
    pub async fn checkpoint(&mut self) -> Result<(), Error> {
        self.flush();
        self.reach(self.sent).await
    }

    async fn reach(&mut self, count: u64) -> Result<(), Error> {
        let progress =
            self.progress.wait_for(|progress| !progress.as_ref().is_ok_and(|&done| done < count)).await;
        let progress =
            progress.map_or_else(|_| Err("the writer has stopped".to_owned()), |progress| progress.clone());
        progress.map(drop).map_err(Error::Stopped)
    }
}

fn open(path: &Path, overwrite: bool) -> Result<Output, Error> {
    if !overwrite && path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0) {
        return Err(Error::Usage(format!("{} is not empty; --overwrite replaces it", path.display())));
    }
    let file = OpenOptions::new().write(true).create(true).truncate(true).open(path);
    Ok(Output { path: path.to_owned(), file: Box::new(file.map_err(|cause| Error::writing(path, cause))?) })
}

fn write(outputs: &mut [Output], batch: &[Commit]) -> Result<(), Error> {
    let mut lines = Vec::with_capacity(batch.len() * 512);
    for record in batch.iter().filter_map(|commit| commit.record.as_ref()) {
        serde_json::to_writer(&mut lines, record).expect("a record is valid JSON");
        lines.push(b'\n');
    }
    outputs.iter_mut().try_for_each(|Output { path, file }| {
        file.write_all(&lines).and_then(|()| file.flush()).map_err(|cause| Error::writing(path, cause))
    })
}
