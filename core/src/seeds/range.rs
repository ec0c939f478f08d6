//! Seeds such as `https://example.org/item/{1..500}`.

use std::ops::Range;
use std::sync::Arc;

use crate::address::WebUrl;

const MISPLACED: &str = "an ID range belongs in the path or the query";
const FORMS: &str = "an ID range is written {1..500}, {1..}, {001..120}, {0..100..20} or {0..+20}";

/// A URL with a number in it that counts up or down. It takes no memory for its IDs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdRange {
    seed: Arc<str>,
    braces: Range<usize>,
    ids: Ids,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Ids {
    first: u64,
    last: Option<u64>,
    step: u64,
    width: usize,
}

impl IdRange {
    /// The URL at this position, counted from 0, or `None` past the end.
    pub fn nth(&self, index: u64) -> Option<WebUrl> {
        let Ids { first, last, step, width } = self.ids;
        let distance = index.checked_mul(step)?;
        let id = match last {
            Some(last) if distance > first.abs_diff(last) => return None,
            Some(last) if last < first => first - distance,
            _ => first.checked_add(distance)?,
        };
        let (before, after) = (&self.seed[..self.braces.start], &self.seed[self.braces.end..]);
        Some(WebUrl::from_normal(&format!("{before}{id:0width$}{after}")))
    }

    /// Whether the range has no last ID.
    pub fn is_open(&self) -> bool {
        self.ids.last.is_none()
    }

    /// The seed without its login, in a form that [`parse_seed`](super::parse_seed) reads back.
    pub fn as_str(&self) -> &str {
        &self.seed
    }
}

impl Ids {
    fn parse(inside: &str) -> Option<Self> {
        let number = |text: &str| text.parse::<u64>().ok().filter(|_| !text.starts_with('+'));
        let parts: Vec<&str> = inside.split("..").map(str::trim).collect();
        let (first, last, step) = match parts[..] {
            [first, ""] => (first, None, "1"),
            [first, step] if step.starts_with('+') => (first, None, &step[1..]),
            [first, last] => (first, Some(last), "1"),
            [first, last, step] => (first, Some(last), step),
            _ => return None,
        };
        let padding = |text: &str| if text.starts_with('0') { text.len() } else { 0 };
        let width = padding(first).max(last.map_or(0, padding));
        let last = match last {
            Some(last) => Some(number(last)?),
            None => None,
        };
        let step = number(step).filter(|&step| step > 0)?;
        (width <= 64).then_some(Self { first: number(first)?, last, step, width })
    }
}

/// A seed whose range is replaced by a marker that the URL parser leaves alone.
pub(super) struct Template {
    text: String,
    marker: String,
    written: String,
    ids: Ids,
}

impl Template {
    /// Finds the range in a seed. Other braces, such as those of JSON in a query, are part of the URL.
    pub(super) fn find(seed: &str) -> Result<Option<Self>, String> {
        let mut ranges = seed.match_indices('{').filter_map(|(open, _)| {
            let rest = &seed[open + 1..];
            let end = rest.find(['{', '}', '"', ':', '/']).unwrap_or(rest.len());
            let inside = &rest[..end];
            let dashed =
                inside.split_once('-').is_some_and(|(a, b)| [a, b].iter().all(|n| n.parse::<u64>().is_ok()));
            (inside.contains("..") || inside.contains('…') || dashed)
                .then(|| (&seed[..open], inside, rest[end..].strip_prefix('}')))
        });
        let Some((before, inside, after)) = ranges.next() else { return Ok(None) };
        if ranges.next().is_some() {
            return Err("a seed can hold only one ID range".into());
        }
        let (ids, after) = Ids::parse(inside).zip(after).ok_or(FORMS)?;
        if !before.replacen("://", "", 1).contains(['/', '?']) {
            return Err(MISPLACED.into());
        }
        let marker = format!("id{:x}z", xxhash_rust::xxh3::xxh3_64(seed.as_bytes()));
        let written = format!("{{{}}}", inside.replace(char::is_whitespace, ""));
        Ok(Some(Self { text: format!("{before}{marker}{after}"), marker, written, ids }))
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// The range, given what [`Template::text`] parsed to.
    pub(super) fn into_range(self, url: &WebUrl) -> Result<IdRange, String> {
        let (before, after) = url.target().split_once(&self.marker).ok_or(MISPLACED)?;
        let start = url.origin().len() + before.len();
        let seed = [url.origin(), before, &self.written, after].concat();
        Ok(IdRange { seed: seed.into(), braces: start..start + self.written.len(), ids: self.ids })
    }
}
