//! Politeness towards one host: when its next request may start.

use std::time::Duration;

use crate::time::Time;

/// A host that keeps answering 429 or 503 is slowed to this at most.
const SLOWEST: Duration = Duration::from_secs(10);
const MAX_SAMPLES: u32 = 15;

#[derive(Debug, Default)]
pub(crate) struct Pace {
    delay: Duration,
    crawl_delay: Duration,
    slowdown: Duration,
    slowed_at: Time,
    last_start: Option<Time>,
    /// About the least that an exchange with this host takes.
    quickest: Duration,
    samples: u32,
    held_until: Time,
    parking: Option<Parking>,
}

#[derive(Debug, Clone, Copy)]
struct Parking {
    until: Time,
    asked: Duration,
}

impl Pace {
    pub fn new(delay: Duration) -> Self {
        Self { delay, ..Self::default() }
    }

    /// The least time between two starts.
    pub fn gap(&self) -> Duration {
        self.delay.max(self.crawl_delay).max(self.slowdown)
    }

    pub fn next_start(&self) -> Time {
        self.last_start.map_or(Time::ZERO, |start| start + self.gap()).max(self.held_until)
    }

    /// Until when forgetting this host would break a promise. A `Crawl-delay` is read again, but a `Retry-After` is not.
    pub fn binding_until(&self) -> Time {
        let parked = self.parking.map(|parking| parking.until).filter(|&until| until != Time::NEVER);
        self.next_start().max(parked.unwrap_or_default())
    }

    pub fn start(&mut self, now: Time) {
        self.last_start = Some(now);
    }

    /// Whether the latest request is the one that started then.
    pub fn started_at(&self, time: Time) -> bool {
        self.last_start == Some(time)
    }

    /// Notes how long the latest request in flight took.
    ///
    /// One that took longer than usual may have reached the server late, behind a handshake or a busy machine.
    /// Counting the gap from that later moment keeps it true in the server's own log.
    ///
    /// On a noisy clock even the quickest exchange was somewhat late, so only a share of it counts as usual.
    pub fn answered(&mut self, elapsed: Duration, is_typical: bool, is_noisy: bool) {
        let quickest = self.quickest.min(elapsed);
        let usual = if is_noisy { quickest * self.samples / (self.samples + 1) } else { quickest };
        self.last_start = self.last_start.map(|start| start + (elapsed - usual));
        if is_typical {
            // It creeps up, so that one lucky exchange does not slow the host for good.
            self.quickest = if self.samples == 0 { elapsed } else { quickest + (elapsed - quickest) / 32 };
            self.samples = (self.samples + 1).min(MAX_SAMPLES);
        }
    }

    pub fn ask_crawl_delay(&mut self, delay: Duration) {
        self.crawl_delay = self.crawl_delay.max(delay);
    }

    pub fn hold(&mut self, until: Time) {
        self.held_until = self.held_until.max(until);
    }

    pub fn park(&mut self, until: Time, asked: Duration) {
        self.parking =
            self.parking.filter(|parking| parking.until > until).or(Some(Parking { until, asked }));
    }

    /// The wait that the host asked for, while it is parked.
    pub fn parked(&self, now: Time) -> Option<Duration> {
        self.parking.filter(|parking| parking.until > now).map(|parking| parking.asked)
    }

    pub fn is_slowed(&self) -> bool {
        !self.slowdown.is_zero()
    }

    /// Doubles the gap, and tells whether it did. Requests that left before the last slowdown say nothing new.
    pub fn slow_down(&mut self, started: Time, now: Time, first_step: Duration) -> bool {
        let is_news = started >= self.slowed_at;
        if is_news {
            self.slowdown = (self.gap() * 2).max(first_step).min(SLOWEST);
            self.slowed_at = now;
        }
        is_news
    }

    /// Takes a quarter off the slowdown, and ends it once little is left.
    pub fn recover(&mut self, first_step: Duration) {
        self.slowdown = self.slowdown * 3 / 4;
        if self.slowdown <= self.delay.max(self.crawl_delay).max(first_step / 8) {
            self.slowdown = Duration::ZERO;
        }
    }
}
