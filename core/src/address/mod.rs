//! URLs as the crawler keeps them.

mod suffix;

use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use url::Url;

pub(crate) use suffix::SuffixList;

/// An absolute `http` or `https` URL as a browser would send it: no fragment and no login.
///
/// It is one shared string, so clones are cheap and a queue of millions stays small.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub struct WebUrl(Arc<str>);

/// Why a text is no [`WebUrl`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum UrlError {
    /// The URL Standard refuses it.
    #[error("{0}")]
    Syntax(#[from] url::ParseError),
    /// It is a URL, but not one of the web.
    #[error("the scheme `{0}` is neither http nor https")]
    Scheme(String),
}

impl WebUrl {
    /// Parses an absolute URL, dropping its fragment and login.
    pub fn parse(text: &str) -> Result<Self, UrlError> {
        Self::from_url(Url::parse(text)?)
    }

    /// Converts a parsed URL, dropping its fragment and login.
    pub fn from_url(mut url: Url) -> Result<Self, UrlError> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(UrlError::Scheme(url.scheme().to_owned()));
        }
        url.set_fragment(None);
        // Both fail only for URLs without a host.
        let _ = (url.set_username(""), url.set_password(None));
        Ok(Self(url.as_str().into()))
    }

    /// Wraps text that already has this type's form, such as a link from the resolver.
    pub(crate) fn from_normal(text: &str) -> Self {
        Self(text.into())
    }

    /// Resolves a reference against this URL.
    pub fn join(&self, reference: &str) -> Result<Self, UrlError> {
        Self::from_url(self.to_url().join(reference)?)
    }

    /// The whole URL.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The URL as the `url` crate's type.
    pub fn to_url(&self) -> Url {
        Url::parse(&self.0).expect("a serialized URL parses again")
    }

    /// Whether the scheme is `https`.
    pub fn is_https(&self) -> bool {
        self.0.starts_with("https")
    }

    /// Scheme, host and port, such as `https://example.org:8443`.
    pub fn origin(&self) -> &str {
        origin_of(&self.0)
    }

    /// The host without the port. An IPv6 address keeps its brackets.
    pub fn host(&self) -> &str {
        host_of(&self.0)
    }

    /// Path and query, as on an HTTP request line.
    pub fn target(&self) -> &str {
        target_of(&self.0)
    }

    /// The path without the query.
    pub fn path(&self) -> &str {
        let target = self.target();
        target.split_once('?').map_or(target, |(path, _)| path)
    }
}

fn authority_start(url: &str) -> usize {
    if url.starts_with("https") { "https://".len() } else { "http://".len() }
}

/// [`WebUrl::origin`] of text in that type's form.
pub(crate) fn origin_of(url: &str) -> &str {
    let start = authority_start(url);
    let length = url.as_bytes()[start..].iter().position(|&byte| byte == b'/');
    length.map_or(url, |length| &url[..start + length])
}

/// [`WebUrl::host`] of text in that type's form.
pub(crate) fn host_of(url: &str) -> &str {
    let authority = &origin_of(url)[authority_start(url)..];
    let unported = authority.trim_end_matches(|c: char| c.is_ascii_digit());
    unported.strip_suffix(':').filter(|_| !authority.ends_with(']')).unwrap_or(authority)
}

/// [`WebUrl::target`] of text in that type's form.
pub(crate) fn target_of(url: &str) -> &str {
    &url[origin_of(url).len()..]
}

/// The address that a host spells out, if it is no name.
pub fn literal_address(host: &str) -> Option<IpAddr> {
    host.trim_start_matches('[').trim_end_matches(']').parse().ok()
}

/// Whether a host is this machine by its very spelling.
pub fn is_loopback(host: &str) -> bool {
    let name = host.trim_end_matches('.');
    name == "localhost"
        || name.ends_with(".localhost")
        || literal_address(host).is_some_and(|address| address.to_canonical().is_loopback())
}

impl<'de> Deserialize<'de> for WebUrl {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde::de::Error;
        if deserializer.is_human_readable() {
            return Self::parse(&String::deserialize(deserializer)?).map_err(Error::custom);
        }
        // The binary formats are our own and checksummed, and parsing again would take most of a resume.
        let text = <&str>::deserialize(deserializer)?;
        let is_web = text.starts_with("http://") || text.starts_with("https://");
        is_web.then(|| Self::from_normal(text)).ok_or_else(|| Error::custom("a stored URL is damaged"))
    }
}

impl std::str::FromStr for WebUrl {
    type Err = UrlError;

    fn from_str(text: &str) -> Result<Self, UrlError> {
        Self::parse(text)
    }
}

impl fmt::Display for WebUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for WebUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_cut_from_the_text() {
        for (text, origin, host, target) in [
            ("HTTP://u:p@Example.org:80/a?b#c", "http://example.org", "example.org", "/a?b"),
            ("https://h1:8443", "https://h1:8443", "h1", "/"),
            ("http://127.0.0.2/?x=/", "http://127.0.0.2", "127.0.0.2", "/?x=/"),
            ("http://[::1]:81/", "http://[::1]:81", "[::1]", "/"),
            ("http://[::1]/", "http://[::1]", "[::1]", "/"),
        ] {
            let url = WebUrl::parse(text).unwrap();
            assert_eq!((url.origin(), url.host(), url.target()), (origin, host, target));
        }
    }

    #[test]
    fn other_schemes_are_refused() {
        assert_eq!(WebUrl::parse("ftp://h/"), Err(UrlError::Scheme("ftp".into())));
    }
}
