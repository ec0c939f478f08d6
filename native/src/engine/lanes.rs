//! The threads that fetch. Each has a runtime and connections of its own, which costs less CPU than sharing them.
//!
//! Passing a request to another thread costs about as much as a plain page does, so work spreads over the cores only
//! where that pays.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::net::Network;

const MAX_LANES: usize = 16;
/// Markdown and XPath recurse as deep as the cap on nesting.
const STACK_BYTES: usize = 8 << 20;

/// The span over which the first lane's load is measured.
const LOAD_WINDOW: Duration = Duration::from_millis(250);

/// How much CPU a request will take.
#[derive(Clone, Copy)]
pub(super) enum Weight {
    /// Plain HTTP and a scan for links: it stays on the caller's runtime.
    Light,
    /// TLS or decompression: it spreads once the caller's runtime cannot keep up.
    Medium,
    /// A DOM or compression: it always spreads.
    Heavy,
}

pub(super) struct Lane {
    pub runtime: Handle,
    pub network: Arc<Network>,
    pub load: usize,
    /// Dropping it ends the lane's thread.
    _alive: Option<oneshot::Sender<()>>,
}

pub(super) struct Lanes {
    lanes: Vec<Lane>,
    /// How many there may be. Finding that out reads several files, so it waits until it matters.
    limit: Option<usize>,
    /// When the first lane was last looked at, and how long it had worked by then.
    last_look: (Instant, Duration),
    is_saturated: bool,
}

impl Lanes {
    pub fn new(network: Network) -> Self {
        Self {
            lanes: vec![Lane { runtime: Handle::current(), network: network.into(), load: 0, _alive: None }],
            limit: None,
            last_look: (Instant::now(), Handle::current().metrics().worker_total_busy_duration(0)),
            is_saturated: false,
        }
    }

    pub fn count(&self) -> usize {
        self.lanes.len()
    }

    pub fn get(&mut self, index: usize) -> &mut Lane {
        &mut self.lanes[index]
    }

    /// The lane for a request. A host keeps to one lane, and so to its connections, unless that lane is the busier.
    pub fn pick(&mut self, host: &str, weight: Weight, now: Instant) -> usize {
        let spreads = match weight {
            Weight::Light => false,
            Weight::Medium => self.is_saturated(now),
            Weight::Heavy => true,
        };
        if !spreads {
            return 0;
        }
        let is_busy = self.lanes.iter().all(|lane| lane.load > 0);
        if is_busy && self.lanes.len() < *self.limit.get_or_insert_with(cores) {
            match self.open() {
                Ok(lane) => self.lanes.push(lane),
                Err(_) => self.limit = Some(self.lanes.len()),
            }
        }
        let home = BuildHasherDefault::<DefaultHasher>::new().hash_one(host) as usize % self.lanes.len();
        let load = |&index: &usize| self.lanes[index].load;
        let lightest = (0..self.lanes.len()).min_by_key(load).unwrap_or(home);
        if load(&home) > load(&lightest) * 3 / 2 { lightest } else { home }
    }

    fn is_saturated(&mut self, now: Instant) -> bool {
        let (then, worked_then) = self.last_look;
        if now - then >= LOAD_WINDOW {
            let worked = self.lanes[0].runtime.metrics().worker_total_busy_duration(0);
            // Spreading lightens this lane, which must not at once undo it.
            let threshold = if self.is_saturated { 0.25 } else { 0.85 };
            self.is_saturated = worked.saturating_sub(worked_then) > (now - then).mul_f64(threshold);
            self.last_look = (now, worked);
        }
        self.is_saturated
    }

    fn open(&self) -> std::io::Result<Lane> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let (handle, (alive, ended)) = (runtime.handle().clone(), oneshot::channel());
        std::thread::Builder::new().name("dragline-fetch".into()).stack_size(STACK_BYTES).spawn(
            move || {
                let _ = runtime.block_on(ended);
                runtime.shutdown_background();
            },
        )?;
        Ok(Lane {
            runtime: handle,
            network: self.lanes[0].network.for_another_thread().into(),
            load: 0,
            _alive: Some(alive),
        })
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MAX_LANES)
}
