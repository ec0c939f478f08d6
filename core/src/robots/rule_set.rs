//! Finds the rules that match a URL without trying them all.

use std::cell::LazyCell;

use super::Rule;
use super::pattern::{Spelling, respell};

/// Rules, and an index of them sorted by what precedes their first wildcard.
#[derive(Default, Clone, Debug)]
pub(super) struct RuleSet {
    rules: Box<[Rule]>,
    index: Box<[Entry]>,
}

#[derive(Clone, Debug)]
struct Entry {
    rule: u32,
    /// The nearest earlier entry whose prefix begins this one's.
    parent: Option<u32>,
    /// The nearest such entry whose prefix is shorter.
    shorter: Option<u32>,
    /// Some trigrams from after the wildcards, which a matching target must hold too.
    probes: Option<[u16; 4]>,
}

impl RuleSet {
    pub fn new(rules: Vec<Rule>) -> Self {
        let prefix = |rule: u32| rules[rule as usize].compiled.prefix();
        let mut order: Vec<u32> = (0..rules.len() as u32).collect();
        order.sort_unstable_by_key(|&rule| prefix(rule));
        let mut index: Vec<Entry> = Vec::with_capacity(order.len());
        for rule in order {
            let parent = first_beginning(&rules, &index, prefix(rule));
            let twin =
                parent.map(|at| &index[at as usize]).filter(|entry| prefix(entry.rule) == prefix(rule));
            let shorter = twin.map_or(parent, |twin| twin.shorter);
            index.push(Entry { rule, parent, shorter, probes: probes(&rules[rule as usize]) });
        }
        Self { rules: rules.into(), index: index.into() }
    }

    pub fn in_file_order(&self) -> &[Rule] {
        &self.rules
    }

    /// Calls `found` once with each rule that matches, in no particular order.
    pub fn each_match<'a>(&'a self, target: &str, mut found: impl FnMut(&'a Rule)) {
        // RFC 9309 §2.2.2 always allows the file itself.
        if self.rules.is_empty() || target == "/robots.txt" {
            return;
        }
        let spell = |plain_query| respell(target.as_bytes(), Spelling { wildcards: false, plain_query });
        let (strict, plain) = (spell(false), spell(true));
        if strict == plain {
            return self.search(&strict, found);
        }
        for (target, has_query) in [(strict, false), (plain, true)] {
            self.search(&target, |rule| {
                if rule.compiled.has_query() == has_query {
                    found(rule);
                }
            });
        }
    }

    fn search<'a>(&'a self, target: &[u8], mut found: impl FnMut(&'a Rule)) {
        let end =
            self.index.partition_point(|entry| self.rules[entry.rule as usize].compiled.prefix() <= target);
        let trigrams = LazyCell::new(|| Trigrams::of(target));
        let mut next = first_beginning(&self.rules, &self.index[..end], target);
        while let Some(entry) = next.map(|at| &self.index[at as usize]) {
            let rule = &self.rules[entry.rule as usize];
            if entry.probes.is_none_or(|probes| trigrams.holds(probes)) && rule.compiled.matches(target) {
                found(rule);
            }
            next = entry.parent;
        }
    }
}

/// The last entry whose prefix begins `text`, among entries that all sort at or before `text`.
fn first_beginning(rules: &[Rule], index: &[Entry], text: &[u8]) -> Option<u32> {
    let mut at = (index.len() as u32).checked_sub(1)?;
    while !text.starts_with(rules[index[at as usize].rule as usize].compiled.prefix()) {
        at = index[at as usize].shorter?;
    }
    Some(at)
}

fn probes(rule: &Rule) -> Option<[u16; 4]> {
    let all: Vec<u16> = rule.compiled.floating_pieces().flat_map(Trigrams::hashes).collect();
    let last = all.len().checked_sub(1)?;
    Some([0, 1, 2, 3].map(|third| all[last * third / 3]))
}

/// The three-byte runs of a text, hashed to 12 bits.
struct Trigrams([u64; 64]);

impl Trigrams {
    fn hashes(text: &[u8]) -> impl Iterator<Item = u16> {
        text.array_windows()
            .map(|&[a, b, c]| (u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9E37_79B1) >> 20) as u16)
    }

    fn of(text: &[u8]) -> Self {
        let mut bits = [0; 64];
        Self::hashes(text).for_each(|hash| bits[usize::from(hash / 64)] |= 1 << (hash % 64));
        Self(bits)
    }

    fn holds(&self, hashes: [u16; 4]) -> bool {
        hashes.iter().all(|hash| self.0[usize::from(hash / 64)] >> (hash % 64) & 1 == 1)
    }
}
