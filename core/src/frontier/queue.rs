//! A priority queue of tasks whose tail can live on disk.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::io;

use crate::task::{Task, TaskId};

/// A place to put the tails of long queues.
pub trait Spill: Send {
    /// Keeps the bytes, and tells where.
    fn store(&mut self, bytes: &[u8]) -> io::Result<u64>;
    /// Gives back what was stored there. Each place is loaded once.
    fn load(&mut self, place: u64, bytes: &mut [u8]) -> io::Result<()>;
}

/// A task's place in line: the least goes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    pub is_ordinary: bool,
    pub priority: Reverse<i32>,
    pub stage: i32,
    pub id: TaskId,
}

/// Orders a heap by `key` alone, least first.
pub(super) struct Keyed<K, V> {
    pub key: K,
    pub value: V,
}

impl<K: Ord, V> Ord for Keyed<K, V> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.key.cmp(&self.key)
    }
}

impl<K: Ord, V> PartialOrd for Keyed<K, V> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<K: Ord, V> PartialEq for Keyed<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<K: Ord, V> Eq for Keyed<K, V> {}

/// What all queues share: the order, the spill, and the count of tasks in memory.
pub(super) struct Shelf {
    pub rank: fn(&Task) -> Rank,
    pub spill: Option<Box<dyn Spill>>,
    pub resident: usize,
    pub error: Option<io::Error>,
}

/// Sorted tasks in the spill.
struct Run {
    place: u64,
    length: usize,
}

#[derive(Default)]
pub(super) struct Queue {
    tasks: BinaryHeap<Keyed<Rank, Task>>,
    /// Keyed by their first task. A run is loaded when that task is the best of all.
    runs: BinaryHeap<Keyed<Rank, Run>>,
}

impl Queue {
    pub fn best(&self) -> Option<Rank> {
        let (task, run) = (self.tasks.peek().map(|task| task.key), self.runs.peek().map(|run| run.key));
        task.into_iter().chain(run).min()
    }

    pub fn push(&mut self, task: Task, shelf: &mut Shelf) {
        // A heap's first growth is to four, and most hosts of a wide crawl have one task.
        if self.tasks.capacity() == 0 {
            self.tasks.reserve_exact(1);
        }
        self.tasks.push(Keyed { key: (shelf.rank)(&task), value: task });
        shelf.resident += 1;
    }

    pub fn pop(&mut self, shelf: &mut Shelf) -> Option<Task> {
        if self.runs.peek().is_some_and(|run| Some(run.key) == self.best()) {
            let run = self.runs.pop()?.value;
            if let Err(error) = self.load(run, shelf) {
                shelf.error = Some(error);
            }
        }
        let task = self.tasks.pop()?.value;
        shelf.resident -= 1;
        if self.tasks.len() < self.tasks.capacity() / 8 {
            self.tasks.shrink_to(self.tasks.len() * 2);
        }
        Some(task)
    }

    /// Keeps the best `keep` tasks in memory, and spills the rest in runs of that many.
    pub fn spill_tail(&mut self, keep: usize, shelf: &mut Shelf) -> io::Result<()> {
        let Some(spill) = shelf.spill.as_mut().filter(|_| self.tasks.len() > keep) else { return Ok(()) };
        // What is under way stays, so that the spill can be dropped once the budget is spent.
        let is_under_way = |task: &Keyed<Rank, Task>| task.value.progress.is_some() || !task.key.is_ordinary;
        let (under_way, mut all): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.tasks).into_iter().partition(is_under_way);
        all.sort_unstable_by_key(|task| task.key);
        let mut bytes = Vec::new();
        for run in all.chunks(keep).skip(1) {
            bytes.clear();
            let tasks: Vec<&Task> = run.iter().map(|task| &task.value).collect();
            bytes = postcard::to_extend(&tasks, bytes).map_err(io::Error::other)?;
            self.runs.push(Keyed {
                key: run[0].key,
                value: Run { place: spill.store(&bytes)?, length: bytes.len() },
            });
        }
        shelf.resident -= all.len().saturating_sub(keep);
        self.tasks = all.into_iter().take(keep).chain(under_way).collect();
        self.tasks.shrink_to_fit();
        Ok(())
    }

    pub fn forget_spilled(&mut self) {
        self.runs = BinaryHeap::new();
    }

    fn load(&mut self, run: Run, shelf: &mut Shelf) -> io::Result<()> {
        let mut bytes = vec![0; run.length];
        shelf.spill.as_mut().expect("runs come from a spill").load(run.place, &mut bytes)?;
        let tasks: Vec<Task> = postcard::from_bytes(&bytes).map_err(io::Error::other)?;
        tasks.into_iter().for_each(|task| self.push(task, shelf));
        Ok(())
    }
}
