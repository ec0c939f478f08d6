//! Staying within the limit on open files, however many hosts a crawl meets.

use hashbrown::HashMap;
use tokio::time::Instant;

use crate::net::IDLE_TIMEOUT;

/// Left for outputs, state, name lookups and the runtimes.
const RESERVED_FILES: u64 = 96;
/// Each idle connection holds buffers, so even a high limit is not used up.
const MAX_IDLE_CONNECTIONS: u64 = 16_384;

/// Raises the limit on open files as far as allowed, and gives how many sockets fit under it.
pub(super) fn available() -> u64 {
    let limit = rlimit::increase_nofile_limit(1 << 20).unwrap_or(256);
    limit.saturating_sub(RESERVED_FILES).max(2)
}

/// The origins whose connections are kept between requests. Those of other origins are closed after one.
pub(super) struct KeptAlive {
    last_use: HashMap<String, Instant>,
    spare_sockets: u64,
    next_sweep: Instant,
}

impl KeptAlive {
    pub fn new(spare_sockets: u64) -> Self {
        Self {
            last_use: HashMap::new(),
            spare_sockets: spare_sockets.min(MAX_IDLE_CONNECTIONS),
            next_sweep: Instant::now(),
        }
    }

    /// Whether there is room for this origin's connections, of which there may be `each`.
    pub fn admits(&mut self, origin: &str, each: u64, now: Instant) -> bool {
        if let Some(last_use) = self.last_use.get_mut(origin) {
            *last_use = now;
            return true;
        }
        if now >= self.next_sweep {
            // The pool looks for idle connections once per timeout, so one may last for two.
            self.last_use.retain(|_, last_use| now - *last_use < IDLE_TIMEOUT * 2);
            self.next_sweep = now + IDLE_TIMEOUT / 4;
        }
        let has_room = self.last_use.len() as u64 * each < self.spare_sockets;
        if has_room {
            self.last_use.insert(origin.to_owned(), now);
        }
        has_room
    }
}
