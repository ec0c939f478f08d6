//! Remembering which URLs are known.

mod fingerprint;

use fastbloom::BloomFilter;
use hashbrown::HashSet;

pub(crate) use fingerprint::salt;
pub use fingerprint::{Fingerprint, KeyRules, Merge};

use crate::config::{ConfigError, Size, named};

/// An exact set is this many tables, so that growing never holds two copies of all of it.
const SHARDS: usize = 32;
const LARGEST_FILTER: u64 = 16 << 30;

named! {
    /// How known URLs are remembered.
    DedupKind {
        /// A set of fingerprints, which loses nothing.
        Exact = "exact",
        /// A Bloom filter.
        Bloom = "bloom",
        /// One bit for each URL, picked by one hash.
        Bitmap = "bitmap",
    }
}

/// The size and accuracy of one way to remember URLs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sizing {
    kind: DedupKind,
    bits: u64,
    hashes: u32,
}

impl Sizing {
    /// Sizes a filter so that with `capacity` URLs in it, it mistakes a new one with the chance `error_rate`.
    pub fn new(kind: DedupKind, capacity: u64, error_rate: f64) -> Result<Self, ConfigError> {
        if !(error_rate > 0.0 && error_rate < 1.0) {
            return Err(ConfigError::of("error-rate", "it must be above 0 and below 1"));
        }
        let urls = capacity.max(1) as f64;
        let (bits, hashes) = match kind {
            DedupKind::Exact => (0.0, 0.0),
            DedupKind::Bloom => {
                (-urls * error_rate.ln() / 2f64.ln().powi(2), (-error_rate.log2()).round().max(1.0))
            }
            DedupKind::Bitmap => (-urls / (-error_rate).ln_1p(), 1.0),
        };
        Ok(Self { kind, bits: ((bits / 64.0).ceil() as u64).saturating_mul(64), hashes: hashes as u32 })
    }

    /// The bits that each URL sets; 0 for the exact set.
    pub fn hashes(&self) -> u32 {
        self.hashes
    }

    /// The memory in use with this many URLs.
    pub fn bytes(&self, urls: u64) -> u64 {
        match self.kind {
            // A table is a power of two in size and at most seven eighths full, at 17 bytes a slot.
            DedupKind::Exact => (urls.saturating_mul(8) / 7).next_power_of_two().saturating_mul(17),
            _ => self.bits / 8,
        }
    }

    /// The chance that a new URL is taken for a known one, once `urls` are known.
    pub fn error_rate(&self, urls: u64) -> f64 {
        if self.kind == DedupKind::Exact {
            return 0.0;
        }
        let density = -(-f64::from(self.hashes) * urls as f64 / self.bits as f64).exp_m1();
        density.powi(self.hashes as i32)
    }

    /// How many of `urls` distinct URLs are expected to be lost on the way.
    pub fn expected_loss(&self, urls: u64) -> f64 {
        const STEPS: u32 = 1000;
        let step = urls as f64 / f64::from(STEPS);
        (0..STEPS).map(|n| self.error_rate(((f64::from(n) + 0.5) * step) as u64) * step).sum()
    }
}

/// The set of known URLs.
#[derive(Debug, Clone)]
pub struct Seen {
    store: Store,
    sizing: Sizing,
    len: u64,
    expected_loss: f64,
}

#[derive(Debug, Clone)]
enum Store {
    Exact(Vec<HashSet<Fingerprint>>),
    Filter(BloomFilter),
}

impl Seen {
    /// An empty set.
    pub fn new(sizing: Sizing) -> Result<Self, ConfigError> {
        let bits = usize::try_from(sizing.bits).ok().filter(|_| sizing.bits / 8 <= LARGEST_FILTER);
        let store = match (sizing.kind, bits) {
            (DedupKind::Exact, _) => Store::Exact(vec![HashSet::new(); SHARDS]),
            (_, Some(bits)) => {
                Store::Filter(BloomFilter::from_vec(vec![0; bits / 64]).seed(&0).hashes(sizing.hashes))
            }
            (_, None) => {
                let size = Size(sizing.bits / 8).rounded();
                return Err(ConfigError::of(
                    "capacity",
                    format!("at this error rate the filter would need {size}"),
                ));
            }
        };
        Ok(Self { store, sizing, len: 0, expected_loss: 0.0 })
    }

    /// Whether the key is known. A filter may wrongly say yes, but never no.
    pub fn contains(&self, key: Fingerprint) -> bool {
        match &self.store {
            Store::Exact(shards) => shards[shard(key)].contains(&key),
            Store::Filter(filter) => filter.contains_hash(key.short()),
        }
    }

    /// Adds the key, and tells whether it was new.
    pub fn insert(&mut self, key: Fingerprint) -> bool {
        let is_new = match &mut self.store {
            Store::Exact(shards) => shards[shard(key)].insert(key),
            Store::Filter(filter) => !filter.insert_hash(key.short()),
        };
        if is_new {
            // For each URL that got through at this error rate, so many did not.
            let rate = self.sizing.error_rate(self.len + self.expected_loss as u64).min(0.999);
            self.expected_loss += rate / (1.0 - rate);
            self.len += 1;
        }
        is_new
    }

    pub(crate) fn clear(&mut self) {
        *self = Self::new(self.sizing).expect("this size was accepted before");
    }

    /// The number of keys that were new.
    pub fn count(&self) -> u64 {
        self.len
    }

    /// How many new keys are expected to have been taken for known ones so far.
    pub fn expected_loss(&self) -> f64 {
        self.expected_loss
    }

    /// A filter's bits; none for the exact set.
    pub fn bits(&self) -> &[u64] {
        match &self.store {
            Store::Exact(_) => &[],
            Store::Filter(filter) => filter.as_slice(),
        }
    }
}

fn shard(key: Fingerprint) -> usize {
    usize::from(key.0[15]) % SHARDS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_unify_escapes_and_nothing_else() {
        let key = |target| KeyRules::default().key(&format!("http://h{target}"));
        assert_eq!(key("/%7eu/caf%c3%a9"), "http://h/~u/caf%C3%A9");
        for (a, b) in [("/a%2Fb", "/a/b"), ("/?a=1&b=2", "/?b=2&a=1"), ("/%%32F", "/%2F"), ("/d?", "/d")] {
            assert_ne!(key(a), key(b));
        }
    }

    #[test]
    fn merges_drop_tracking_and_sort_by_name() {
        let rules = KeyRules::new(&[Merge::Tracking, Merge::Order]);
        assert_eq!(rules.key("http://h/?b=2&utm_source=x&a=2&a=1&gclid=9"), "http://h/?a=2&a=1&b=2");
        assert_eq!(rules.key("http://h/?utm_medium=x"), "http://h/");
    }

    #[test]
    fn filters_lose_what_they_say_they_will() {
        for &kind in DedupKind::ALL {
            let sizing = Sizing::new(kind, 40_000, 0.05).unwrap();
            let mut seen = Seen::new(sizing).unwrap();
            let keys = (0..40_000u32).map(|n| Fingerprint::of(&n.to_le_bytes(), 0));
            let lost = keys.clone().filter(|&key| !seen.insert(key)).count() as f64;
            assert!(keys.into_iter().all(|key| seen.contains(key)));
            for expected in [sizing.expected_loss(40_000), seen.expected_loss()] {
                assert!(
                    (lost - expected).abs() <= expected * 0.15,
                    "{kind}: lost {lost}, expected {expected}"
                );
            }
        }
    }
}
