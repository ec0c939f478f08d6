//! The threads that fetch. Each has a runtime and connections of its own, which costs less CPU than sharing them.
//!
//! Plain pages are cheap, and stay on the caller's runtime. TLS, decompression and DOM work spread over the cores.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use crate::net::Network;

const MAX_LANES: usize = 16;
/// Markdown and XPath recurse as deep as the cap on nesting.
const STACK_BYTES: usize = 8 << 20;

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
}

impl Lanes {
    pub fn new(network: Network) -> Self {
        Self {
            lanes: vec![Lane { runtime: Handle::current(), network: network.into(), load: 0, _alive: None }],
            limit: None,
        }
    }

    pub fn count(&self) -> usize {
        self.lanes.len()
    }

    pub fn get(&mut self, index: usize) -> &mut Lane {
        &mut self.lanes[index]
    }

    /// The lane for a request. A host keeps to one lane, and so to its connections, unless that lane is the busier.
    pub fn pick(&mut self, host: &str, is_heavy: bool) -> usize {
        if !is_heavy {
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
