//! `ordered`: every line goes to a spool file first, and from there to its output once all earlier tasks have ended.
//!
//! A resume writes the outputs anew from the spool, which is how a retried URL gets back to its place.

use std::collections::{BTreeMap, BTreeSet};

use dragline_core::TaskId;
use dragline_core::commit::Change;

use super::sheet::Sheet;
use crate::Error;

/// The place of rows that no task brought: after all others.
const LAST: TaskId = TaskId(u64::MAX - 1);
/// A line in the spool begins with its task, its output and its length, as 64-bit numbers.
const HEAD_BYTES: usize = 24;
const MAX_BUFFERED: usize = 256 << 10;

/// The tasks that have not ended.
#[derive(Default)]
pub(super) struct Pending(pub BTreeSet<TaskId>);

impl Pending {
    pub fn note(&mut self, change: &Change) {
        match change {
            Change::Queued { task, .. } => drop(self.0.insert(task.id)),
            Change::Ended { task, .. } => drop(self.0.remove(task)),
            _ => {}
        }
    }
}

pub(super) struct Order {
    pub spool: Sheet,
    pub pending: Pending,
    /// The output and length of each line, by its task and its start in the spool.
    held: BTreeMap<(TaskId, u64), (usize, usize)>,
}

impl Order {
    /// Holds the spool's lines again for which `is_owed(task, output)`.
    pub fn new(
        spool: Sheet,
        pending: Pending,
        is_owed: impl Fn(TaskId, usize) -> bool,
    ) -> Result<Self, Error> {
        let (mut held, mut start, mut head) = (BTreeMap::new(), 0, Vec::new());
        while start < spool.length() {
            head.clear();
            spool.read_into(start, HEAD_BYTES, &mut head)?;
            let [task, output, length] = [0, 1, 2].map(|place| u64::from_le_bytes(head.as_chunks().0[place]));
            start += HEAD_BYTES as u64;
            if length > spool.length() - start {
                return Err(Error::Stopped("the state's file `ordered` is damaged".to_owned()));
            }
            if is_owed(TaskId(task), output as usize) {
                held.insert((TaskId(task), start), (output as usize, length as usize));
            }
            start += length;
        }
        Ok(Self { spool, pending, held })
    }

    /// Spools the line that `write` makes.
    pub fn hold(&mut self, task: Option<TaskId>, output: usize, write: impl FnOnce(&mut Vec<u8>)) {
        let (task, start) = (task.unwrap_or(LAST), self.spool.length() + HEAD_BYTES as u64);
        let buffer = &mut self.spool.buffer;
        buffer.extend([task.0, output as u64, 0].map(u64::to_le_bytes).as_flattened());
        let before = buffer.len();
        write(buffer);
        let length = buffer.len() - before;
        buffer[before - 8..before].copy_from_slice(&(length as u64).to_le_bytes());
        self.held.insert((task, start), (output, length));
    }

    /// Passes on the lines whose turn has come.
    pub fn release(&mut self, sheets: &mut [Sheet]) -> Result<(), Error> {
        let first_pending = self.pending.0.first().copied().unwrap_or(TaskId(u64::MAX));
        while let Some(line) = self.held.first_entry().filter(|line| line.key().0 < first_pending) {
            let ((_, start), (output, length)) = line.remove_entry();
            self.spool.read_into(start, length, &mut sheets[output].buffer)?;
            if sheets[output].buffer.len() >= MAX_BUFFERED {
                sheets[output].flush()?;
            }
        }
        self.spool.flush()
    }

    /// The lines of all tasks before this one have been passed on.
    pub fn first_held(&self) -> Option<TaskId> {
        self.held.keys().next().map(|&(task, _)| task)
    }
}
