//! Which encoding a body is in.

use std::borrow::Cow;
use std::ops::ControlFlow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252, X_USER_DEFINED};
use memchr::{memchr, memchr2, memmem};

use super::MediaType;
use super::microsyntax::label_after;
use super::scan::{Options, Tag, Token, scan};
use crate::address::WebUrl;

/// A meta tag that starts this early counts even outside the head.
const PRESCAN_BYTES: usize = 1024;
/// How much non-ASCII text the detector is shown. It is slow, and sure long before this.
const SAMPLE_BYTES: usize = 4096;
/// Text with this many good UTF-8 sequences to each bad one is damaged UTF-8. Other encodings have more
/// bad than good.
const GOOD_PER_BAD: usize = 8;

/// Picks the encoding as a browser does: byte-order mark, `forced`, header, meta tag, XML declaration,
/// detection.
pub fn detect_encoding(
    body: &[u8],
    media: &MediaType,
    forced: Option<&'static Encoding>,
    url: &WebUrl,
) -> &'static Encoding {
    let marked = Encoding::for_bom(body).map(|(encoding, _)| encoding);
    marked
        .or(forced)
        .or(media.charset)
        .or_else(|| media.is_json().then_some(UTF_8))
        .or_else(|| bare_utf16(body))
        .or_else(|| declared(body, media))
        .unwrap_or_else(|| guess(body, url))
}

/// The text without its byte-order mark. Valid UTF-8 is not copied.
pub fn decode<'a>(body: &'a [u8], encoding: &'static Encoding) -> Cow<'a, str> {
    encoding.decode_with_bom_removal(body).0
}

/// Markup in UTF-16 with no byte-order mark.
pub(super) fn bare_utf16(body: &[u8]) -> Option<&'static Encoding> {
    match body {
        [b'<', 0, 1..=127, 0, ..] => Some(UTF_16LE),
        [0, b'<', 0, 1..=127, ..] => Some(UTF_16BE),
        _ => None,
    }
}

fn declared(body: &[u8], media: &MediaType) -> Option<&'static Encoding> {
    let encoding = match (media.is_html(), media.is_xml()) {
        (true, false) => in_meta(body).or_else(|| in_xml_declaration(body)),
        (true, true) => in_xml_declaration(body).or_else(|| in_meta(body)),
        (false, true) => in_xml_declaration(body),
        (false, false) => None,
    }?;
    // A declaration that could be read as ASCII is not in UTF-16.
    Some(match encoding {
        _ if encoding == UTF_16LE || encoding == UTF_16BE => UTF_8,
        _ if encoding == X_USER_DEFINED => WINDOWS_1252,
        _ => encoding,
    })
}

fn in_meta(body: &[u8]) -> Option<&'static Encoding> {
    let (mut found, mut in_head) = (None, true);
    scan(body, Options { every_token: true, xml: false }, |token| {
        let Token::Start(tag) = token else { return ControlFlow::Continue(()) };
        in_head &= matches!(
            tag.name,
            b"html"
                | b"head"
                | b"meta"
                | b"title"
                | b"link"
                | b"base"
                | b"script"
                | b"noscript"
                | b"style"
                | b"object"
                | b"template"
        );
        if !in_head && tag.offset >= PRESCAN_BYTES {
            return ControlFlow::Break(());
        }
        found = (tag.name == b"meta").then(|| meta_charset(tag)).flatten();
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    found
}

fn meta_charset(meta: &Tag) -> Option<&'static Encoding> {
    let [charset, pragma, content] = meta.pick(["charset", "http-equiv", "content"]);
    let is_content_type = pragma.is_some_and(|pragma| pragma.eq_ignore_ascii_case(b"content-type"));
    Encoding::for_label(charset.or_else(|| label_after("charset", content.filter(|_| is_content_type)?))?)
}

fn in_xml_declaration(body: &[u8]) -> Option<&'static Encoding> {
    let declaration = body.trim_ascii_start().strip_prefix(b"<?xml")?;
    Encoding::for_label(label_after("encoding", &declaration[..memchr(b'>', declaration)?])?)
}

fn guess(body: &[u8], url: &WebUrl) -> &'static Encoding {
    if Encoding::ascii_valid_up_to(body) == body.len() {
        return if memmem::find(body, b"\x1b$B").is_some() { ISO_2022_JP } else { UTF_8 };
    }
    if Encoding::utf8_valid_up_to(body) == body.len() {
        return UTF_8;
    }
    let sample = sample(body);
    let (good, bad) = sample.utf8_chunks().fold((0, 0), |(good, bad), chunk| {
        let sequences = chunk.valid().bytes().filter(|&byte| byte >= 0xc0).count();
        (good + sequences, bad + usize::from(!chunk.invalid().is_empty()))
    });
    if good >= bad * GOOD_PER_BAD {
        return UTF_8;
    }
    // The detector panics on anything but a lower-case ASCII label.
    let tld = url.host().trim_end_matches('.').rsplit('.').next().map(str::as_bytes);
    let tld = tld.filter(|label| label.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')));
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, false);
    detector.guess(tld, Utf8Detection::Deny)
}

/// The first runs of text that are not plain ASCII, so that long scripts and styles do not use up the sample.
fn sample(body: &[u8]) -> Vec<u8> {
    /// The detector weighs a letter by the ones before it.
    const CONTEXT: usize = 8;
    let mut sample = Vec::new();
    let mut rest = body;
    while sample.len() < SAMPLE_BYTES {
        let first = Encoding::ascii_valid_up_to(rest);
        if first == rest.len() {
            break;
        }
        // Neither byte can be part of a longer character.
        let end = memchr2(b'<', b'\n', &rest[first..]).map_or(rest.len(), |length| first + length + 1);
        sample.extend(rest[first.saturating_sub(CONTEXT)..end].iter().take(SAMPLE_BYTES - sample.len()));
        rest = &rest[end..];
    }
    sample
}
