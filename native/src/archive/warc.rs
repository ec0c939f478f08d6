//! WARC 1.1, with a gzip member for each record.
//!
//! The HTTP library gives parsed headers and bodies without their chunks, so each message is rebuilt as HTTP/1.1.

use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

use data_encoding::BASE32;
use dragline_core::{Config, Fetch, Reason, WebUrl};
use flate2::Compression;
use flate2::write::GzEncoder;
use http::header::{CONTENT_LENGTH, HOST, TRANSFER_ENCODING};
use http::{HeaderMap, StatusCode};
use sha1::{Digest, Sha1};

use super::{Capture, Ending, is_secret};

/// Higher levels take twice the time to save a tenth of the size.
const LEVEL: Compression = Compression::new(2);
const RESPONSE_TYPE: &str = "application/http;msgtype=response";

/// Whether an output's name asks for a WARC.
pub(crate) fn is_warc(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().to_ascii_lowercase().ends_with(b".warc.gz")
}

/// The first record of the archive at `path`.
pub(crate) fn warcinfo(config: &Config, path: &Path) -> Vec<u8> {
    let one_line = |text: &str| text.replace(char::is_control, " ");
    let block = format!(
        "software: dragline/{}\r\nformat: WARC File Format 1.1\r\nrobots: {}\r\nhttp-header-user-agent: {}\r\n",
        env!("CARGO_PKG_VERSION"),
        if config.ignore_robots { "ignore" } else { "obey" },
        one_line(&config.user_agent),
    );
    let name = one_line(&path.file_name().unwrap_or_default().to_string_lossy());
    let fields = [("WARC-Filename", &*name), ("Content-Type", "application/warc-fields")];
    let mut out = Vec::new();
    write_record(&mut out, "warcinfo", SystemTime::now(), &fields, [block.as_bytes(), &[]]);
    out
}

/// The records of one exchange.
pub(crate) struct Records {
    url: WebUrl,
    members: Vec<u8>,
}

/// A record's `WARC-Record-ID`.
pub(crate) struct RecordId(String);

impl Records {
    pub fn new(url: &WebUrl) -> Self {
        Self { url: url.clone(), members: Vec::new() }
    }

    pub fn finish(self) -> Vec<u8> {
        self.members
    }

    pub fn response(&mut self, capture: &Capture) -> RecordId {
        let head = response_head(capture.status, &capture.headers, capture.body.len());
        let payload = digest([&capture.body, &[]]);
        let mut fields = vec![
            ("WARC-Target-URI", self.url.as_str()),
            ("Content-Type", RESPONSE_TYPE),
            ("WARC-Payload-Digest", &payload),
        ];
        fields.extend(truncation(capture).map(|cause| ("WARC-Truncated", cause)));
        write_record(&mut self.members, "response", capture.date, &fields, [&head, &capture.body])
    }

    /// A 304 answer with these headers, which confirmed the response `original` of the date `then`.
    pub fn revisit(
        &mut self,
        date: SystemTime,
        headers: &HeaderMap,
        original: &RecordId,
        then: SystemTime,
    ) -> RecordId {
        let fields = [
            ("WARC-Target-URI", self.url.as_str()),
            ("Content-Type", RESPONSE_TYPE),
            ("WARC-Profile", "http://netpreserve.org/warc/1.1/revisits/server-not-modified"),
            ("WARC-Refers-To", &original.0),
            ("WARC-Refers-To-Target-URI", self.url.as_str()),
            ("WARC-Refers-To-Date", &timestamp(then)),
        ];
        write_record(&mut self.members, "revisit", date, &fields, [&response_head(304, headers, 0), &[]])
    }

    /// The request that went out with the headers `sent`, and got `answer`.
    pub fn request(&mut self, date: SystemTime, fetch: &Fetch, sent: &HeaderMap, answer: &RecordId) {
        let mut head = format!("{} {} HTTP/1.1\r\n", fetch.method, self.url.target()).into_bytes();
        if sent.get(HOST).is_none_or(|host| host.is_sensitive()) {
            let authority = self.url.origin().rsplit('/').next().unwrap_or_default();
            write_header(&mut head, "host", authority.as_bytes());
        }
        for (name, value) in sent.iter().filter(|(name, value)| !is_secret(name, value)) {
            write_header(&mut head, name.as_str(), value.as_bytes());
        }
        head.extend_from_slice(b"\r\n");
        let fields = [
            ("WARC-Target-URI", self.url.as_str()),
            ("Content-Type", "application/http;msgtype=request"),
            ("WARC-Concurrent-To", &answer.0),
        ];
        write_record(&mut self.members, "request", date, &fields, [&head, &fetch.body]);
    }
}

fn truncation(capture: &Capture) -> Option<&'static str> {
    Some(match &capture.ending {
        Ending::Whole => return None,
        Ending::Dropped if !capture.body.is_empty() => "length",
        Ending::Broken(failure) if failure.reason == Reason::Timeout => "time",
        Ending::Broken(failure) if failure.reason == Reason::Truncated => "disconnect",
        _ => "unspecified",
    })
}

/// A head that agrees with a stored body of this length. Headers that do not are kept under other names.
fn response_head(status: u16, headers: &HeaderMap, length: usize) -> Vec<u8> {
    let phrase = StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason());
    let mut head = format!("HTTP/1.1 {status} {}\r\n", phrase.unwrap_or("Unknown")).into_bytes();
    let length = length.to_string();
    for (name, value) in headers.iter().filter(|(name, value)| !is_secret(name, value)) {
        if name == CONTENT_LENGTH && *value == *length {
            continue;
        }
        if name == CONTENT_LENGTH || name == TRANSFER_ENCODING {
            head.extend_from_slice(b"x-archive-orig-");
        }
        write_header(&mut head, name.as_str(), value.as_bytes());
    }
    write_header(&mut head, "content-length", length.as_bytes());
    head.extend_from_slice(b"\r\n");
    head
}

fn write_header(head: &mut Vec<u8>, name: &str, value: &[u8]) {
    for part in [name.as_bytes(), b": ", value, b"\r\n"] {
        head.extend_from_slice(part);
    }
}

fn write_record(
    out: &mut Vec<u8>,
    kind: &str,
    date: SystemTime,
    fields: &[(&str, &str)],
    block: [&[u8]; 2],
) -> RecordId {
    let id = random_id();
    let first = [("WARC-Type", kind), ("WARC-Record-ID", &id.0), ("WARC-Date", &timestamp(date))];
    let length = (block[0].len() + block[1].len()).to_string();
    let last = [("WARC-Block-Digest", &*digest(block)), ("Content-Length", &length)];
    let mut head = b"WARC/1.1\r\n".to_vec();
    for (name, value) in first.iter().chain(fields).chain(&last) {
        write_header(&mut head, name, value.as_bytes());
    }
    let mut member = GzEncoder::new(out, LEVEL);
    let parts = [&head[..], b"\r\n", block[0], block[1], b"\r\n\r\n"];
    let written = parts.iter().try_for_each(|part| member.write_all(part));
    written.and_then(|()| member.try_finish()).expect("writing to memory cannot fail");
    id
}

fn digest(parts: [&[u8]; 2]) -> String {
    format!("sha1:{}", BASE32.encode(&Sha1::new().chain_update(parts[0]).chain_update(parts[1]).finalize()))
}

/// A version 4 UUID.
fn random_id() -> RecordId {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).unwrap_or_else(|_| fastrand::fill(&mut bytes));
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    RecordId(format!(
        "<urn:uuid:{}-{}-{}-{}-{}>",
        &hex[..8],
        &hex[8..12],
        &hex[12..16],
        &hex[16..20],
        &hex[20..]
    ))
}

fn timestamp(moment: SystemTime) -> String {
    let utc = time::UtcDateTime::from(moment);
    let ((year, month, day), (hour, minute, second, micros)) = (utc.to_calendar_date(), utc.as_hms_micro());
    format!("{year:04}-{:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{micros:06}Z", u8::from(month))
}
