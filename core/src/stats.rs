//! The counters that account for every URL.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::record::{Outcome, Reason};
use crate::scope::PassedOver;

/// A crawl's counters. After a resume they cover the whole job, except where they say "this run".
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    /// Records that are `ok`.
    pub ok: u64,
    /// The other records, by reason.
    pub reasons: BTreeMap<Reason, u64>,
    /// Distinct links that get no record, by reason. `unusable` counts every occurrence.
    pub passed_over: BTreeMap<PassedOver, u64>,
    /// URLs that are admitted and have no record yet.
    pub pending: u64,
    /// Requests in flight.
    pub in_flight: u64,
    /// Hosts that are slowed down now.
    pub slowed_hosts: u64,
    /// Requests sent in this run, of every kind.
    pub requests: u64,
    /// Retries in this run.
    pub retries: u64,
    /// Bytes of bodies read in this run, after decompression.
    pub bytes: u64,
    /// Rows made; without `each`, pages that fields were taken from.
    pub rows: u64,
    /// How many of those filled each field.
    pub filled: Vec<(String, u64)>,
    /// Pages in this run on which `content` matched nothing.
    pub lacking_content: u64,
    /// Ranges that could not be taken to their end.
    pub cut_short: u64,
    /// How many URLs a lossy dedup is expected to have lost.
    pub expected_loss: f64,
}

impl Stats {
    /// The number of records.
    pub fn records(&self) -> u64 {
        self.ok + self.reasons.values().sum::<u64>()
    }

    /// The number of records with this outcome.
    pub fn count(&self, outcome: Outcome) -> u64 {
        let others = self.reasons.iter().filter(|(reason, _)| reason.outcome() == outcome);
        if outcome == Outcome::Ok { self.ok } else { others.map(|(_, count)| count).sum() }
    }

    /// Whether anything that was wanted is missing.
    pub fn has_losses(&self) -> bool {
        self.cut_short > 0 || self.reasons.keys().any(|reason| reason.is_loss())
    }

    pub(crate) fn add_record(&mut self, reason: Option<Reason>) {
        *reason.map_or(&mut self.ok, |reason| self.reasons.entry(reason).or_default()) += 1;
    }

    pub(crate) fn add_passed_over(&mut self, why: PassedOver, count: u64) {
        if count > 0 {
            *self.passed_over.entry(why).or_default() += count;
        }
    }

    pub(crate) fn remove_passed_over(&mut self, why: PassedOver) {
        let count = self.passed_over.remove(&why).unwrap_or_default();
        self.add_passed_over(why, count.saturating_sub(1));
    }

    pub(crate) fn add_filled(&mut self, rows: u64, counts: &[u64]) {
        self.rows += rows;
        self.filled.iter_mut().zip(counts).for_each(|((_, total), count)| *total += count);
    }
}
