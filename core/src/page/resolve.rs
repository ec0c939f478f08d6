//! Turns references into absolute URLs: ordinary ones by joining strings, the rest through the `url` crate.

use std::borrow::Cow;
use std::cell::OnceCell;

use encoding_rs::{EncoderResult, Encoding, UTF_8};
use percent_encoding::percent_encode_byte;
use url::Url;

use crate::address::WebUrl;

/// Resolves `href` as a browser does on a page in `encoding`. `None` if it is no http or https URL.
pub fn resolve(base: &WebUrl, href: &str, encoding: &'static Encoding) -> Option<WebUrl> {
    Resolver::new(base, encoding, usize::MAX).resolve(href)
}

/// Resolves many references against one base.
pub(super) struct Resolver<'a> {
    base: &'a WebUrl,
    origin: &'a str,
    /// The base up to its query.
    document: &'a str,
    /// The base up to and with its path's last slash.
    folder: &'a str,
    parsed: OnceCell<Url>,
    query_encoding: &'static Encoding,
    /// How many more bytes of the base may be copied, so that a long base times many links stays linear.
    allowance: usize,
}

enum Failure {
    Unusable,
    /// Only the full parser can tell.
    Unusual,
}

impl<'a> Resolver<'a> {
    pub fn new(base: &'a WebUrl, encoding: &'static Encoding, allowance: usize) -> Self {
        let (origin, path) = (base.origin(), base.path());
        let document = &base.as_str()[..origin.len() + path.len()];
        let folder = &document[..origin.len() + path.rfind('/').map_or(0, |slash| slash + 1)];
        let query_encoding = encoding.output_encoding();
        Self { base, origin, document, folder, parsed: OnceCell::new(), query_encoding, allowance }
    }

    pub fn resolve(&mut self, href: &str) -> Option<WebUrl> {
        let mut text = String::with_capacity(self.folder.len() + href.len());
        self.append(href, &mut text).then(|| WebUrl::from_normal(&text))
    }

    /// Appends the URL in [`WebUrl`]'s form, or leaves `out` as it was and returns false.
    pub fn append(&mut self, href: &str, out: &mut String) -> bool {
        let start = out.len();
        let href = href.trim_ascii();
        let Err(failure) = self.append_start(href, out).and_then(|rest| self.append_rest(rest, out)) else {
            return true;
        };
        out.truncate(start);
        let url = matches!(failure, Failure::Unusual).then(|| self.parse(href)).flatten();
        url.and_then(|url| WebUrl::from_url(url).ok()).map(|url| out.push_str(url.as_str())).is_some()
    }

    /// Resolves by the full URL parser, whatever the scheme.
    pub fn parse(&mut self, href: &str) -> Option<Url> {
        let encoding = self.query_encoding;
        let encode: &dyn Fn(&str) -> Cow<[u8]> = &|query| encode_query(query, encoding);
        let options = Url::options().encoding_override((encoding != UTF_8).then_some(encode));
        let href = href.trim_matches(|c| c <= ' ');
        let mut significant = href.bytes().filter(|byte| !matches!(byte, b'\t' | b'\n' | b'\r'));
        if let [Some(b'/' | b'\\'), Some(b'/' | b'\\')] = [significant.next(), significant.next()] {
            // The `url` crate refuses `///host` unless a scheme stands before it.
            return options.parse(&format!("{}{href}", self.scheme())).ok();
        }
        if href.starts_with("http://") || href.starts_with("https://") {
            return options.parse(href).ok();
        }
        self.spend(self.base.as_str()).ok()?;
        options.base_url(Some(self.parsed.get_or_init(|| self.base.to_url()))).parse(href).ok()
    }

    fn scheme(&self) -> &'static str {
        if self.base.is_https() { "https:" } else { "http:" }
    }

    fn spend(&mut self, part: &'a str) -> Result<&'a str, Failure> {
        self.allowance = self.allowance.checked_sub(part.len()).ok_or(Failure::Unusable)?;
        Ok(part)
    }

    /// Writes everything up to the first path segment that `href` itself gives, and returns the rest.
    fn append_start<'h>(&mut self, href: &'h str, out: &mut String) -> Result<&'h str, Failure> {
        let (start, rest) = match href.as_bytes() {
            [] | [b'#', ..] => (self.spend(self.base.as_str())?, ""),
            [b'?', ..] => (self.spend(self.document)?, href),
            [b'/', b'/', ..] => return self.append_origin(self.scheme(), &href[2..], out),
            [b'/', ..] => (self.spend(self.origin)?, href),
            [b'h', b't', b't', b'p', b':', b'/', b'/', ..] => {
                return self.append_origin("http:", &href[7..], out);
            }
            [b'h', b't', b't', b'p', b's', b':', b'/', b'/', ..] => {
                return self.append_origin("https:", &href[8..], out);
            }
            [first, ..] => {
                if let Some(scheme) = scheme_of(href) {
                    let is_web = scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https");
                    return Err(if is_web || !first.is_ascii_alphabetic() {
                        Failure::Unusual
                    } else {
                        Failure::Unusable
                    });
                }
                self.climb(href)?
            }
        };
        out.push_str(start);
        Ok(rest)
    }

    /// The folder that the leading `./` and `../` of `href` lead to, and what follows them.
    fn climb<'h>(&mut self, mut href: &'h str) -> Result<(&'a str, &'h str), Failure> {
        let mut folder = self.spend(self.folder)?;
        loop {
            if let Some(rest) = href.strip_prefix("../") {
                let path = &folder.as_bytes()[self.origin.len()..folder.len() - 1];
                let slash = path.iter().rposition(|&byte| byte == b'/').unwrap_or(0);
                (folder, href) = (&folder[..=self.origin.len() + slash], rest);
            } else if let Some(rest) = href.strip_prefix("./") {
                href = rest;
            } else {
                return if begins_dot_segment(href.as_bytes()) {
                    Err(Failure::Unusual)
                } else {
                    Ok((folder, href))
                };
            }
        }
    }

    fn append_origin<'h>(&self, scheme: &str, text: &'h str, out: &mut String) -> Result<&'h str, Failure> {
        let end = text.bytes().position(|byte| matches!(byte, b'/' | b'?' | b'#'));
        let (authority, rest) = text.split_at(end.unwrap_or(text.len()));
        let is_own = self.origin.strip_prefix(scheme).is_some_and(|own| &own[2..] == authority);
        if !is_own && !is_plain_domain(authority.as_bytes()) {
            return Err(Failure::Unusual);
        }
        out.extend([scheme, "//", authority]);
        if !rest.starts_with('/') {
            out.push('/');
        }
        Ok(rest)
    }

    /// Writes path segments and a query.
    fn append_rest(&self, rest: &str, out: &mut String) -> Result<(), Failure> {
        let bytes = rest.as_bytes();
        let (mut copied, mut at, mut in_query) = (0, 0, false);
        while let Some(run) = bytes[at..].iter().position(|&byte| !VERBATIM[usize::from(byte)]) {
            at += run + 1;
            match bytes[at - 1] {
                b'/' if in_query || !begins_dot_segment(&bytes[at..]) => {}
                b'?' => in_query = true,
                b'#' => {
                    out.push_str(&rest[copied..at - 1]);
                    return Ok(());
                }
                b' ' | 0x80.. => {
                    out.push_str(&rest[copied..at - 1]);
                    copied = at + bytes[at..].iter().take_while(|byte| !byte.is_ascii()).count();
                    if in_query && self.query_encoding != UTF_8 {
                        return Err(Failure::Unusual);
                    }
                    out.extend(bytes[at - 1..copied].iter().copied().map(percent_encode_byte));
                    at = copied;
                }
                _ => return Err(Failure::Unusual),
            }
        }
        out.push_str(&rest[copied..]);
        Ok(())
    }
}

/// The bytes that mean nothing and stay as they are, in a path and in a query.
static VERBATIM: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = b'!';
    while byte <= b'~' {
        table[byte as usize] = !matches!(
            byte,
            b'"' | b'#' | b'\'' | b'/' | b'<' | b'>' | b'?' | b'\\' | b'^' | b'`' | b'{' | b'}'
        );
        byte += 1;
    }
    table
};

/// Whether the segment at the start of `path` may be `.` or `..` in some spelling.
fn begins_dot_segment(path: &[u8]) -> bool {
    matches!(path, [b'.', ..] | [b'%', b'2', b'e' | b'E', ..])
}

/// What stands before a colon, if it is made of a scheme's characters.
fn scheme_of(href: &str) -> Option<&str> {
    if href.starts_with('.') {
        return None;
    }
    let scheme = &href[..memchr::memchr(b':', href.as_bytes())?];
    scheme
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'))
        .then_some(scheme)
}

/// A host name that the URL parser would leave alone: no port, no number, nothing international.
fn is_plain_domain(host: &[u8]) -> bool {
    let last_label = host.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    last_label.first().is_some_and(u8::is_ascii_lowercase)
        && host.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
        && !host.array_windows().any(|pair| pair == b"--")
}

/// A character that the encoding lacks becomes an escaped `&#N;`, as the URL Standard says.
fn encode_query<'a>(mut query: &'a str, encoding: &'static Encoding) -> Cow<'a, [u8]> {
    let mut encoder = encoding.new_encoder();
    let mut bytes = Vec::with_capacity(query.len());
    let mut buffer = [0; 256];
    loop {
        let (result, read, written) = encoder.encode_from_utf8_without_replacement(query, &mut buffer, true);
        bytes.extend_from_slice(&buffer[..written]);
        query = &query[read..];
        match result {
            EncoderResult::InputEmpty => return bytes.into(),
            EncoderResult::OutputFull => {}
            EncoderResult::Unmappable(c) => bytes.extend(format!("%26%23{}%3B", u32::from(c)).bytes()),
        }
    }
}
