//! Durations and sizes as people type them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

/// Longer than any crawl, and short enough that no deadline overflows.
const LONGEST: Duration = Duration::from_secs(10 * 365 * 86_400);

const SIZE_UNITS: [(&str, u64); 9] = [
    ("TiB", 1 << 40),
    ("GiB", 1 << 30),
    ("MiB", 1 << 20),
    ("TB", 1_000_000_000_000),
    ("GB", 1_000_000_000),
    ("MB", 1_000_000),
    ("KiB", 1 << 10),
    ("kB", 1000),
    ("B", 1),
];

fn number_and_unit(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(|c: char| c.is_alphabetic()).unwrap_or(text.len()));
    Some((number.trim().parse().ok().filter(|number| *number >= 0.0)?, unit))
}

/// Reads `0`, `250ms`, `1.5s`, `2m`, `3h` or `1d`. A bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let seconds = number_and_unit(text).and_then(|(number, unit)| match &*unit.to_ascii_lowercase() {
        "ms" => Some(number / 1000.0),
        "" | "s" | "sec" => Some(number),
        "m" | "min" => Some(number * 60.0),
        "h" => Some(number * 3600.0),
        "d" => Some(number * 86_400.0),
        _ => None,
    });
    seconds
        .map(|seconds| Duration::from_micros((seconds * 1e6).round() as u64).min(LONGEST))
        .ok_or_else(|| format!("`{text}` is not a duration such as 250ms, 1.5s or 2m"))
}

/// Writes a duration so that [`parse_duration`] reads it back.
pub fn show_duration(span: Duration) -> String {
    let micros = span.as_micros() as f64;
    match span.as_secs() {
        _ if span.is_zero() => "0".to_owned(),
        0 => format!("{}ms", micros / 1e3),
        seconds if span.subsec_nanos() == 0 && seconds % 3600 == 0 => format!("{}h", seconds / 3600),
        seconds if span.subsec_nanos() == 0 && seconds % 60 == 0 => format!("{}m", seconds / 60),
        _ => format!("{}s", micros / 1e6),
    }
}

/// A number of bytes, written as `64KiB` or `10MB`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

impl Size {
    /// The size to one decimal, for people: `1.4 MB`.
    pub fn rounded(self) -> String {
        let decimal = SIZE_UNITS.iter().filter(|(unit, _)| !unit.contains('i'));
        match decimal.copied().find(|&(_, size)| self.0 >= size) {
            Some((unit, size)) if size > 1 => format!("{:.1} {unit}", self.0 as f64 / size as f64),
            _ => format!("{} B", self.0),
        }
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bytes = number_and_unit(text).and_then(|(number, unit)| {
            let unit = format!("{}b", unit.trim_end_matches(['b', 'B']));
            let (_, size) = SIZE_UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&unit))?;
            Some(Self((number * *size as f64).round() as u64))
        });
        bytes.ok_or_else(|| format!("`{text}` is not a size such as 64KiB or 10MB"))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exact = SIZE_UNITS.iter().find(|(_, size)| self.0 >= *size && self.0.is_multiple_of(*size));
        let (unit, size) = exact.unwrap_or(&("B", 1));
        write!(f, "{}{unit}", self.0 / size)
    }
}
