//! A response as it was sent, less its secrets: what the archive and the cache keep.

use std::time::SystemTime;

use bytes::Bytes;
use dragline_core::{Fault, Reason};
use http::header::{CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};

use crate::net::Tape;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Capture {
    /// When the request was sent.
    pub date: SystemTime,
    pub status: u16,
    #[serde(with = "as_pairs")]
    pub headers: HeaderMap,
    /// With its content coding, and without chunks. The cache stores it apart.
    #[serde(skip)]
    pub body: Bytes,
    pub ending: Ending,
}

/// Why a captured body ends where it does.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Ending {
    Whole,
    /// The crawler wanted no more.
    Dropped,
    Broken(Failure),
}

/// A fault that can be stored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub reason: Reason,
    pub message: String,
}

impl From<&Fault> for Failure {
    fn from(fault: &Fault) -> Self {
        Self { reason: fault.reason, message: fault.message.clone() }
    }
}

impl From<&Failure> for Fault {
    fn from(failure: &Failure) -> Self {
        Self::new(failure.reason, &failure.message).lasting()
    }
}

impl Capture {
    /// `fault` is what stopped the reading of the body, if anything did.
    pub fn new(
        date: SystemTime,
        status: u16,
        mut headers: HeaderMap,
        tape: Tape,
        is_head: bool,
        fault: Option<&Fault>,
    ) -> Self {
        let secrets: Vec<_> = headers
            .iter()
            .filter(|(name, value)| is_secret(name, value))
            .map(|(name, _)| name.clone())
            .collect();
        secrets.iter().for_each(|name| drop(headers.remove(name)));
        let declared = headers.get(CONTENT_LENGTH).filter(|_| !headers.contains_key(TRANSFER_ENCODING));
        let is_whole = tape.has_ended
            || is_head
            || matches!(status, 204 | 304)
            || declared == Some(&tape.bytes.len().into());
        let ending = match fault {
            _ if is_whole => Ending::Whole,
            Some(fault) => Ending::Broken(fault.into()),
            None => Ending::Dropped,
        };
        Self { date, status, headers, body: tape.bytes.into(), ending }
    }
}

/// Whether a header of a request or a response must stay off the disk.
pub(crate) fn is_secret(name: &HeaderName, value: &HeaderValue) -> bool {
    value.is_sensitive()
        || matches!(
            name.as_str(),
            "cookie"
                | "set-cookie"
                | "set-cookie2"
                | "authorization"
                | "proxy-authorization"
                | "authentication-info"
        )
}

mod as_pairs {
    use http::{HeaderMap, HeaderName, HeaderValue};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(headers: &HeaderMap, serializer: S) -> Result<S::Ok, S::Error> {
        let pairs: Vec<_> = headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())).collect();
        pairs.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<HeaderMap, D::Error> {
        let header = |(name, value): (&str, &[u8])| {
            Some((name.parse::<HeaderName>().ok()?, HeaderValue::from_bytes(value).ok()?))
        };
        let headers: Option<_> = Vec::deserialize(deserializer)?.into_iter().map(header).collect();
        headers.ok_or_else(|| Error::custom("a stored header is damaged"))
    }
}
