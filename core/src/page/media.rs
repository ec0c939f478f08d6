//! Content types: declared, sniffed and accepted.

use encoding_rs::Encoding;

/// How many of a body's first bytes [`MediaType::sniff`] looks at.
pub const SNIFF_BYTES: usize = 1024;

const HTML: &str = "text/html";
const XHTML: &str = "application/xhtml+xml";

/// Formats by the bytes that they hold at an offset.
const SIGNATURES: [(usize, &[u8], &str); 23] = [
    (0, b"%PDF-", "application/pdf"),
    (0, b"%!PS-Adobe-", "application/postscript"),
    (0, b"GIF87a", "image/gif"),
    (0, b"GIF89a", "image/gif"),
    (0, b"\x89PNG\r\n\x1a\n", "image/png"),
    (0, b"\xff\xd8\xff", "image/jpeg"),
    (0, b"\0\0\x01\0", "image/x-icon"),
    (8, b"WEBPVP", "image/webp"),
    (4, b"ftypavif", "image/avif"),
    (4, b"ftyp", "video/mp4"),
    (0, b"\x1a\x45\xdf\xa3", "video/webm"),
    (8, b"WAVEfmt", "audio/wave"),
    (0, b"ID3\x03", "audio/mpeg"),
    (0, b"ID3\x04", "audio/mpeg"),
    (0, b"OggS\0", "application/ogg"),
    (0, b"wOFF", "font/woff"),
    (0, b"wOF2", "font/woff2"),
    (0, b"\x1f\x8b\x08", "application/x-gzip"),
    (0, b"PK\x03\x04", "application/zip"),
    (0, b"Rar!\x1a\x07", "application/x-rar-compressed"),
    (0, b"7z\xbc\xaf\x27\x1c", "application/x-7z-compressed"),
    (0, b"\xfd7zXZ\0", "application/x-xz"),
    (0, b"\x28\xb5\x2f\xfd", "application/zstd"),
];

/// The tags of the MIME Sniffing Standard, and others that pages without `<html>` begin with.
const HTML_TAGS: [&str; 24] = [
    "html", "head", "script", "iframe", "h1", "div", "font", "table", "a", "style", "title", "b", "body",
    "br", "p", "meta", "link", "base", "frameset", "h2", "ul", "span", "center", "pre",
];

/// A `Content-Type`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MediaType {
    /// Type and subtype in lower case, such as `text/html`.
    pub essence: String,
    /// The `charset` parameter, if it names a known encoding.
    pub charset: Option<&'static Encoding>,
}

impl MediaType {
    /// Reads a header value as the Fetch Standard does: of several with commas between, the last valid one
    /// counts. `None` means that the type is unknown and should be sniffed.
    pub fn parse(content_type: &[u8]) -> Option<MediaType> {
        let mut found: Option<MediaType> = None;
        for mut media in split_unquoted(content_type, b',').filter_map(Self::parse_one) {
            if let Some(earlier) = found.filter(|earlier| earlier.essence == media.essence) {
                media.charset = media.charset.or(earlier.charset);
            }
            found = Some(media);
        }
        found.filter(|media| !matches!(&*media.essence, "unknown/unknown" | "application/unknown"))
    }

    fn parse_one(value: &[u8]) -> Option<MediaType> {
        let mut parts = split_unquoted(value, b';').map(<[u8]>::trim_ascii);
        // Chromium also ends the type at a space, as in `text/html charset=gbk`.
        let essence = parts.next()?.split(u8::is_ascii_whitespace).next()?;
        let essence =
            str::from_utf8(essence).ok().filter(|essence| is_essence(essence) && *essence != "*/*")?;
        let label = parts
            .find_map(|part| strip_prefix_in_any_case(part, "charset=").filter(|label| !label.is_empty()));
        let charset = label.and_then(|label| match label {
            [b'"', quoted @ ..] => Encoding::for_label(quoted.split(|&byte| byte == b'"').next()?),
            _ => Encoding::for_label(label),
        });
        Some(MediaType { essence: essence.to_ascii_lowercase(), charset })
    }

    /// Guesses the type of a body that declares none.
    pub fn sniff(first_bytes: &[u8]) -> MediaType {
        let bytes = &first_bytes[..first_bytes.len().min(SNIFF_BYTES)];
        let signed = SIGNATURES
            .iter()
            .find(|(at, mark, _)| bytes.get(*at..).is_some_and(|rest| rest.starts_with(mark)));
        let unicode = Encoding::for_bom(bytes)
            .map(|(encoding, _)| encoding)
            .or_else(|| super::charset::bare_utf16(bytes));
        let essence = match (signed, unicode) {
            (Some((_, _, essence)), _) => essence,
            (None, Some(encoding)) => sniff_text(super::decode(bytes, encoding).as_bytes()),
            (None, None) => sniff_text(bytes),
        };
        MediaType { essence: essence.to_owned(), charset: None }
    }

    /// Whether it is HTML or XHTML.
    pub fn is_html(&self) -> bool {
        self.essence == HTML || self.is_xhtml()
    }

    /// Whether it is XHTML, whose links [`outline_xhtml`](super::outline_xhtml) reads.
    pub fn is_xhtml(&self) -> bool {
        self.essence == XHTML
    }

    /// Whether it is JSON.
    pub fn is_json(&self) -> bool {
        matches!(&*self.essence, "application/json" | "text/json") || self.essence.ends_with("+json")
    }

    pub(super) fn is_xml(&self) -> bool {
        matches!(&*self.essence, "application/xml" | "text/xml") || self.essence.ends_with("+xml")
    }

    /// Whether it is text of any kind, and so has a charset.
    pub fn is_text(&self) -> bool {
        let is_text_subtype = |subtype| {
            matches!(subtype, "javascript" | "x-javascript" | "ecmascript" | "x-ndjson" | "yaml" | "toml")
        };
        self.essence.starts_with("text/")
            || self.is_xml()
            || self.is_json()
            || self.essence.strip_prefix("application/").is_some_and(is_text_subtype)
    }
}

fn sniff_text(bytes: &[u8]) -> &'static str {
    let text = bytes.trim_ascii_start();
    let opens = |text: &[u8], name: &str| {
        let rest = text.strip_prefix(b"<").and_then(|text| strip_prefix_in_any_case(text, name));
        rest.and_then(<[u8]>::first)
            .is_some_and(|&next| next.is_ascii_whitespace() || next == b'>' || next == b'/')
    };
    let is_binary = |byte: &u8| matches!(byte, 0..=8 | 0x0b | 0x0e..=0x1a | 0x1c..=0x1f);
    let begins_json_value = |byte: &u8| b"\"{}[]-0123456789tfn".contains(byte);
    if text.starts_with(b"<!--")
        || opens(text, "!doctype html")
        || HTML_TAGS.iter().any(|name| opens(text, name))
    {
        HTML
    } else if text.starts_with(b"<?xml") {
        let root =
            memchr::memchr_iter(b'<', text).find(|&at| text.get(at + 1).is_some_and(u8::is_ascii_alphabetic));
        if root.is_some_and(|at| opens(&text[at..], "html")) { XHTML } else { "text/xml" }
    } else if text.iter().any(is_binary) {
        "application/octet-stream"
    } else if matches!(text, [b'{' | b'[', rest @ ..] if rest.trim_ascii_start().first().is_some_and(begins_json_value))
    {
        "application/json"
    } else {
        "text/plain"
    }
}

fn strip_prefix_in_any_case<'a>(text: &'a [u8], prefix: &str) -> Option<&'a [u8]> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix.as_bytes()).then_some(rest)
}

fn split_unquoted(text: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let (mut quoted, mut escaped) = (false, false);
    text.split(move |&byte| {
        quoted ^= byte == b'"' && !escaped;
        escaped = quoted && !escaped && byte == b'\\';
        byte == separator && !quoted
    })
}

fn is_essence(text: &str) -> bool {
    let is_token = |part: &str| {
        !part.is_empty()
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
    };
    text.split_once('/').is_some_and(|(kind, subtype)| is_token(kind) && is_token(subtype))
}

/// The content types whose bodies are read.
#[derive(Clone, Debug)]
pub struct Accept {
    /// Each is a whole type, or `image/` for `image/*`, or empty for `*/*`.
    patterns: Vec<String>,
}

impl Accept {
    /// Takes types and patterns such as `image/*` and `*/*`, singly or with commas between.
    /// None at all means HTML and XHTML.
    pub fn new(patterns: &[String]) -> Result<Accept, String> {
        if patterns.is_empty() {
            return Ok(Accept { patterns: vec![HTML.to_owned(), XHTML.to_owned()] });
        }
        let compile = |written: &str| {
            let pattern = written.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
            let fixed = if pattern == "*/*" {
                ""
            } else {
                pattern.strip_suffix('*').filter(|kind| kind.ends_with('/')).unwrap_or(&pattern)
            };
            if is_essence(&pattern) && !fixed.contains('*') {
                Ok(fixed.to_owned())
            } else {
                Err(format!("{written:?} is not a content type such as application/pdf, image/* or */*"))
            }
        };
        let patterns =
            patterns.iter().flat_map(|list| list.split(',')).map(compile).collect::<Result<_, _>>()?;
        Ok(Accept { patterns })
    }

    /// Whether a [`MediaType::essence`] is among them.
    pub fn admits(&self, essence: &str) -> bool {
        self.patterns.iter().any(|pattern| {
            pattern == essence
                || pattern.is_empty()
                || (pattern.ends_with('/') && essence.starts_with(pattern))
        })
    }
}
