//! `Vary`: which requests a stored response stands for (RFC 9111, section 4.1).

use http::HeaderMap;
use http::header::VARY;
use serde::{Deserialize, Serialize};

use crate::archive::is_secret;

/// The request headers that a response depends on, each with the values sent. A secret's are not stored.
#[derive(Serialize, Deserialize)]
pub(super) struct Variant(Vec<(String, Option<Vec<Vec<u8>>>)>);

impl Variant {
    pub fn new(request: &HeaderMap, response: &HeaderMap) -> Self {
        let lines =
            response.get_all(VARY).iter().map(|line| String::from_utf8_lossy(line.as_bytes()).to_lowercase());
        let mut names: Vec<String> = lines
            .flat_map(|line| line.split(',').map(|name| name.trim().to_owned()).collect::<Vec<_>>())
            .collect();
        names.sort_unstable();
        names.dedup();
        Self(
            names
                .into_iter()
                .map(|name| (values(request, &name), name))
                .map(|(values, name)| (name, values))
                .collect(),
        )
    }

    /// Whether it is certain that a request with these headers asks for the same.
    pub fn is_surely(&self, request: &HeaderMap) -> bool {
        self.0.iter().all(|(name, sent)| sent.is_some() && *sent == values(request, name))
    }

    /// A header by which a request is known to ask for something else.
    pub fn differing_header(&self, request: &HeaderMap) -> Option<&str> {
        // Which page's link is found first is a matter of timing.
        let mut named = self.0.iter().filter(|(name, _)| name != "referer");
        let found = named.find(|(name, sent)| {
            sent.as_ref().zip(values(request, name)).is_some_and(|(old, new)| *old != new)
        });
        found.map(|(name, _)| name.as_str())
    }
}

/// `None` where they cannot be known or told.
fn values(request: &HeaderMap, name: &str) -> Option<Vec<Vec<u8>>> {
    let Ok(header) = name.parse::<http::HeaderName>() else { return Some(Vec::new()) };
    let values = request
        .get_all(&header)
        .iter()
        .map(|value| (!is_secret(&header, value)).then(|| value.as_bytes().to_vec()));
    values.collect::<Option<_>>().filter(|_| name != "*")
}
