//! Which failures deserve another try, and after how long.

use std::time::Duration;

use http::HeaderMap;
use http::header::{DATE, RETRY_AFTER};

use crate::config::named;
use crate::record::Reason;
use crate::time::WallTime;

/// The doubling stops here, unless the first wait is longer still.
const LONGEST_BACKOFF: Duration = Duration::from_secs(300);

named! {
    /// How much of a wait is left to chance, so that clients that failed together do not return together.
    Jitter {
        /// The whole wait, always.
        None = "none",
        /// Between half and all of it.
        Equal = "equal",
        /// Between none and all of it.
        Full = "full",
    }
}

/// Exponential backoff with jitter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RetryPolicy {
    /// Tries after the first.
    pub retries: u32,
    /// The longest wait before the first retry.
    pub backoff: Duration,
    /// How each wait is drawn.
    pub jitter: Jitter,
}

impl RetryPolicy {
    /// The wait before retry `n`, counted from 0, or `None` if the tries are used up. `chance` is from 0 to 1.
    pub fn wait(&self, n: u32, chance: f64) -> Option<Duration> {
        let longest =
            self.backoff.saturating_mul(2u32.saturating_pow(n)).min(LONGEST_BACKOFF.max(self.backoff));
        let share = match self.jitter {
            Jitter::None => 1.0,
            Jitter::Equal => 0.5 + chance / 2.0,
            Jitter::Full => chance,
        };
        (n < self.retries).then(|| longest.mul_f64(share))
    }
}

/// Whether a status tells of trouble that may pass.
pub fn status_may_pass(status: u16) -> bool {
    matches!(status, 408 | 429 | 500 | 502 | 503 | 504 | 522 | 524)
}

/// Whether a fault may pass. An oversized body will be the same next time.
pub fn fault_may_pass(reason: Reason) -> bool {
    use Reason::*;
    matches!(reason, Timeout | Dns | Connect | Tls | Proxy | Protocol | Truncated | CorsOrNetwork)
}

/// The wait that a `Retry-After` header asks for, in seconds or as a date.
pub fn retry_after(headers: &HeaderMap, now: WallTime) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    if let Ok(seconds) = text.parse::<f64>() {
        return (seconds >= 0.0 && seconds.is_finite())
            .then(|| Duration::from_millis((seconds * 1e3) as u64));
    }
    // The server's own clock is the better measure of its date, since ours may differ.
    let server_now = headers.get(DATE).and_then(|date| WallTime::parse_http(date.to_str().ok()?));
    Some(WallTime::parse_http(text)? - server_now.unwrap_or(now))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_within_their_jitter_and_end() {
        let policy = |jitter| RetryPolicy { retries: 40, backoff: Duration::from_secs(1), jitter };
        let seconds = |jitter, n, chance| policy(jitter).wait(n, chance).map(|wait| wait.as_secs_f64());
        assert_eq!(seconds(Jitter::None, 2, 0.0), Some(4.0));
        assert_eq!([0.0, 1.0].map(|chance| seconds(Jitter::Equal, 2, chance)), [Some(2.0), Some(4.0)]);
        assert_eq!([0.0, 1.0].map(|chance| seconds(Jitter::Full, 2, chance)), [Some(0.0), Some(4.0)]);
        assert_eq!(seconds(Jitter::None, 39, 0.0), Some(300.0));
        assert_eq!(seconds(Jitter::None, 40, 0.0), None);
    }

    #[test]
    fn retry_after_reads_both_forms() {
        let wait = |pairs: &[(&'static str, &str)]| {
            let headers = pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
            retry_after(&headers.collect(), WallTime(10_000)).map(|wait| wait.as_secs())
        };
        let date = ("retry-after", "Thu, 01 Jan 1970 00:01:00 GMT");
        assert_eq!(wait(&[("retry-after", "7")]), Some(7));
        assert_eq!(wait(&[date]), Some(50));
        assert_eq!(wait(&[date, ("date", "Thu, 01 Jan 1970 00:00:55 GMT")]), Some(5));
        assert_eq!(wait(&[("retry-after", "-1")]), None);
        assert_eq!(wait(&[("retry-after", "soon")]), None);
        assert!(wait(&[("retry-after", "99999999999999999999999")]) > Some(1 << 40));
    }
}
