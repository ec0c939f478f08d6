//! The dedup key: what makes two URLs one page.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128_with_seed};

use crate::config::named;
use crate::request::Settings;

named! {
    /// A lossy way of counting two pages as one.
    Merge {
        /// Their URLs differ only in tracking parameters, such as `utm_source`.
        Tracking = "tracking",
        /// Their URLs differ only in the order of their parameters.
        Order = "order",
        /// They name the same `rel=canonical` URL.
        Canonical = "canonical",
        /// Their bodies are identical.
        Content = "content",
    }
}

const TRACKING_PARAMETERS: [&str; 14] = [
    "gclid", "gbraid", "wbraid", "dclid", "fbclid", "msclkid", "yclid", "igshid", "mc_cid", "mc_eid", "_ga",
    "_gl", "spm", "bd_vid",
];

/// A 128-bit XXH3 hash of a dedup key. Stored state holds these, so a change to the key is a change of format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint(pub [u8; 16]);

impl Fingerprint {
    /// The fingerprint of these bytes, among those with the same `salt`.
    pub fn of(bytes: &[u8], salt: u64) -> Self {
        Self(xxh3_128_with_seed(bytes, salt).to_le_bytes())
    }

    /// 64 of its bits, for where a rare collision costs no page.
    pub fn short(self) -> u64 {
        u128::from_le_bytes(self.0) as u64
    }
}

impl Hash for Fingerprint {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.short());
    }
}

/// Turns URLs into dedup keys.
#[derive(Debug, Default, Clone, Copy)]
pub struct KeyRules {
    drop_tracking: bool,
    sort_parameters: bool,
}

impl KeyRules {
    /// The rules with these merges.
    pub fn new(merges: &[Merge]) -> Self {
        Self {
            drop_tracking: merges.contains(&Merge::Tracking),
            sort_parameters: merges.contains(&Merge::Order),
        }
    }

    /// The dedup key of an absolute URL that has no fragment.
    pub fn key(self, url: &str) -> String {
        let url = unify_escapes(url);
        let Some((page, query)) = url.split_once('?').filter(|_| self.is_lossy()) else { return url };
        let name = |pair: &'_ str| pair.split('=').next().unwrap_or_default().to_owned();
        let is_tracking = |name: &str| name.starts_with("utm_") || TRACKING_PARAMETERS.contains(&name);
        let mut pairs: Vec<&str> = query.split('&').collect();
        pairs.retain(|pair| !(self.drop_tracking && is_tracking(&name(pair))));
        if self.sort_parameters {
            // By name alone, since the order of one name's values may matter.
            pairs.sort_by_cached_key(|pair| name(pair));
        }
        if pairs.is_empty() { page.to_owned() } else { format!("{page}?{}", pairs.join("&")) }
    }

    /// The fingerprint of a URL's key. `salt` is 0 for a plain GET.
    pub fn fingerprint(self, url: &str, salt: u64) -> Fingerprint {
        if self.is_lossy() || memchr::memchr(b'%', url.as_bytes()).is_some() {
            Fingerprint::of(self.key(url).as_bytes(), salt)
        } else {
            Fingerprint::of(url.as_bytes(), salt)
        }
    }

    fn is_lossy(self) -> bool {
        self.drop_tracking || self.sort_parameters
    }
}

/// What sets a request apart from others for its URL: the cookie jar, and unless `as_get`, method and body.
pub(crate) fn salt(settings: &Settings, as_get: bool) -> u64 {
    let method = settings.method.as_deref().filter(|_| !as_get).unwrap_or_default().as_bytes();
    let body = if as_get { &[][..] } else { &settings.body };
    let parts = [method, body, settings.cookie_jar.as_deref().unwrap_or_default().as_bytes()];
    if parts.iter().all(|part| part.is_empty()) {
        return 0;
    }
    let mut hasher = Xxh3::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.digest()
}

/// Decodes escapes of unreserved characters, and writes the rest in upper case.
fn unify_escapes(url: &str) -> String {
    let mut pieces = url.split('%');
    let mut unified = String::with_capacity(url.len());
    unified.extend(pieces.next());
    for piece in pieces {
        let digits = piece.get(..2).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => {
                unified.push(byte.into())
            }
            Some(_) => {
                unified.extend(std::iter::once('%').chain(piece[..2].chars().map(|c| c.to_ascii_uppercase())))
            }
            // A stray % gets a spelling of its own, or decoding its neighbours could forge an escape.
            None => unified.push_str("%%"),
        }
        unified.push_str(&piece[digits.map_or(0, str::len)..]);
    }
    unified
}
