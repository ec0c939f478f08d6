//! Cookie jars under RFC 6265, on the crawl's own clock.

mod netscape;
#[cfg(test)]
mod tests;

use std::time::Duration;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

pub use netscape::parse_cookies_txt;

use crate::address::{SuffixList, WebUrl, is_loopback, literal_address};
use crate::time::WallTime;

const MAX_COOKIE_BYTES: usize = 4096;
/// As in browsers, a longer `Path` is ignored.
const MAX_PATH_BYTES: usize = 1024;
const MAX_COOKIES_PER_DOMAIN: usize = 180;

/// A cookie in a jar.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cookie {
    pub(crate) name: String,
    /// Bytes, since sites set values in GBK and other charsets and expect them back unchanged.
    value: Vec<u8>,
    domain: String,
    host_only: bool,
    path: String,
    secure: bool,
    expires: Option<WallTime>,
}

impl std::fmt::Debug for Cookie {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Cookie({} for {}{})", self.name, self.domain, self.path)
    }
}

impl Cookie {
    /// Reads a `Set-Cookie` header from `url`, unless that URL may not set it.
    pub(crate) fn parse(header: &[u8], url: &WebUrl, now: WallTime, suffixes: SuffixList) -> Option<Self> {
        let text = encoding_rs::mem::decode_latin1(header);
        let parsed = cookie::Cookie::parse(&*text).ok()?;
        let value =
            header.split(|&byte| byte == b';').next()?.splitn(2, |&byte| byte == b'=').nth(1)?.trim_ascii();
        let host = url.host();
        let domain = parsed.domain().filter(|domain| !domain.is_empty()).map(str::to_ascii_lowercase);
        // A public suffix is shorter than the host's registrable domain.
        let may_set =
            |domain: &str| domain_matches(host, domain) && domain.len() >= suffixes.domain_of(host).len();
        if domain.as_deref().is_some_and(|domain| !may_set(domain))
            || parsed.name().len() + value.len() > MAX_COOKIE_BYTES
        {
            return None;
        }
        let domain = domain.filter(|domain| !suffixes.is_suffix(domain));
        let folder =
            url.path().rsplit_once('/').map(|(folder, _)| folder).filter(|folder| !folder.is_empty());
        let is_path = |path: &&str| path.starts_with('/') && path.len() <= MAX_PATH_BYTES;
        let seconds = |seconds: i64| Duration::from_secs(seconds.try_into().unwrap_or(0));
        let by_age = parsed.max_age().map(|age| now + seconds(age.whole_seconds()));
        let by_date = parsed.expires_datetime().map(|date| WallTime(0) + seconds(date.unix_timestamp()));
        Some(Self {
            name: parsed.name().to_owned(),
            value: value.to_vec(),
            host_only: domain.is_none(),
            domain: domain.unwrap_or_else(|| host.to_owned()),
            path: parsed.path().filter(is_path).or(folder).unwrap_or("/").to_owned(),
            secure: parsed.secure() == Some(true),
            expires: by_age.or(by_date),
        })
    }

    /// The one host that gets it, unless it is for a whole domain.
    pub fn only_host(&self) -> Option<&str> {
        self.host_only.then_some(&self.domain)
    }

    /// What a cookie that replaces it has in common with it.
    pub fn identity(&self) -> String {
        format!("{};{};{}", self.domain, self.path, self.name)
    }

    fn is_live(&self, now: WallTime) -> bool {
        self.expires.is_none_or(|expires| expires > now)
    }

    fn is_for(&self, url: &WebUrl) -> bool {
        let host = url.host();
        (if self.host_only { host == self.domain } else { domain_matches(host, &self.domain) })
            && path_matches(url.path(), &self.path)
            && (!self.secure || url.is_https() || is_loopback(host))
    }

    /// The name's bytes, as they came.
    pub(crate) fn pair(&self) -> (std::borrow::Cow<'_, [u8]>, &[u8]) {
        (encoding_rs::mem::encode_latin1_lossy(&self.name), &self.value)
    }
}

pub(crate) fn domain_matches(host: &str, domain: &str) -> bool {
    host == domain
        || (host.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.'))
            && literal_address(host).is_none())
}

pub(crate) fn path_matches(path: &str, prefix: &str) -> bool {
    path.strip_prefix(prefix)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || prefix.ends_with('/'))
}

/// One session's cookies, by registrable domain, oldest first.
#[derive(Debug)]
pub(crate) struct Jar {
    suffixes: SuffixList,
    by_domain: HashMap<Box<str>, Vec<Cookie>>,
}

impl Jar {
    pub(crate) fn new(suffixes: SuffixList) -> Self {
        Self { suffixes, by_domain: HashMap::new() }
    }

    /// Stores, replaces or deletes a cookie, and tells whether that changes what is sent.
    pub(crate) fn store(&mut self, cookie: Cookie, now: WallTime) -> bool {
        let cookies = self.by_domain.entry(self.suffixes.domain_of(&cookie.domain).into()).or_default();
        cookies.retain(|old| old.is_live(now));
        let is_same = |old: &Cookie| {
            (&old.name, &old.domain, &old.path) == (&cookie.name, &cookie.domain, &cookie.path)
        };
        match (cookies.iter().position(is_same), cookie.is_live(now)) {
            (Some(index), true) => {
                std::mem::replace(&mut cookies[index], cookie).value != cookies[index].value
            }
            (Some(index), false) => {
                cookies.remove(index);
                true
            }
            (None, true) => {
                cookies.drain(..cookies.len().saturating_sub(MAX_COOKIES_PER_DOMAIN - 1));
                cookies.push(cookie);
                true
            }
            (None, false) => false,
        }
    }

    /// The cookies to send to `url`, longer paths first.
    pub(crate) fn matching(&self, url: &WebUrl, now: WallTime) -> Vec<&Cookie> {
        let all = self.by_domain.get(self.suffixes.domain_of(url.host())).into_iter().flatten();
        let mut found: Vec<&Cookie> =
            all.filter(|cookie| cookie.is_live(now) && cookie.is_for(url)).collect();
        found.sort_by_key(|cookie| std::cmp::Reverse(cookie.path.len()));
        found
    }
}
