//! What the frontier knows of one host and its origins.

use std::sync::Arc;

use super::pace::Pace;
use super::queue::{Queue, Rank};
use crate::record::Fault;
use crate::robots::Robots;
use crate::task::Task;
use crate::time::Time;

/// So many tasks may step aside to wait for robots.txt, letting the host's other origins go on. Then the host waits.
const MAX_WAITING: usize = 64;

pub(crate) struct Host {
    pub name: Arc<str>,
    pub pace: Pace,
    pub in_flight: u32,
    pub origins: Vec<Origin>,
    pub(super) queue: Queue,
    pub(super) place: Place,
}

/// Which of the frontier's sets a host is in, and under what key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// It waits for an answer.
    Nowhere,
    Ready(Rank),
    Resting(Time),
    Idle(Time),
}

pub(crate) struct Origin {
    pub name: Box<str>,
    pub access: Access,
    /// When `access` must be asked for again.
    pub expires: Time,
    /// Tasks that wait for robots.txt. Its fetch is under way if there are any.
    pub waiting: Vec<Task>,
}

/// What robots.txt says of an origin.
pub(crate) enum Access {
    Unknown,
    Rules(Robots),
    /// Each of its URLs ends in this fault, after so many tries of robots.txt.
    Closed(Fault, u32),
}

impl Host {
    pub(super) fn new(name: Arc<str>, pace: Pace) -> Self {
        Self { name, pace, in_flight: 0, origins: Vec::new(), queue: Queue::default(), place: Place::Nowhere }
    }

    pub fn origin(&mut self, name: &str) -> &mut Origin {
        let index = self.origins.iter().position(|origin| &*origin.name == name).unwrap_or_else(|| {
            self.origins.reserve_exact(1);
            self.origins.push(Origin {
                name: name.into(),
                access: Access::Unknown,
                expires: Time::ZERO,
                waiting: vec![],
            });
            self.origins.len() - 1
        });
        &mut self.origins[index]
    }

    /// Where the host belongs now.
    pub(super) fn due_place(&self, per_host: u32, now: Time) -> Place {
        let waiting = self.origins.iter().map(|origin| origin.waiting.len()).max().unwrap_or(0);
        match self.queue.best() {
            None if self.in_flight == 0 && waiting == 0 => Place::Idle(self.pace.binding_until().max(now)),
            None => Place::Nowhere,
            Some(best) if self.pace.parked(now).is_some() => Place::Ready(best),
            Some(best) if self.in_flight >= per_host || (best.is_ordinary && waiting >= MAX_WAITING) => {
                Place::Nowhere
            }
            Some(_) if self.pace.next_start() > now => Place::Resting(self.pace.next_start()),
            Some(best) => Place::Ready(best),
        }
    }
}
