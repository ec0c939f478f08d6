//! One tag and its attributes.

use super::search::{find, leading_letters};

/// A tag whose values are undecoded slices of the page `'a`.
pub struct Tag<'n, 'a> {
    /// In lower case.
    pub name: &'n [u8],
    /// Where its `<` is.
    pub offset: usize,
    /// Taken while the tag is first read, because most tags that matter need nothing else.
    pub href: Option<&'a [u8]>,
    /// Whether it is an element of SVG or MathML.
    pub is_foreign: bool,
    /// The content of a title, script or the like.
    pub raw_text: &'a [u8],
    pub(super) closes_itself: bool,
    /// The page from the name on.
    source: &'a [u8],
}

impl<'a> Tag<'a, 'a> {
    /// Reads a tag and says where it ends. `None` if the page ends first.
    #[inline(always)]
    pub(super) fn read(html: &'a [u8], offset: usize, name_start: usize) -> Option<(Self, usize)> {
        let source = &html[name_start..];
        let name = &source[..skip_until(source, 1, SPACE | SLASH | CLOSE)?];
        let (href, length, closes_itself) = read_href(source, name.len())?;
        let tag = Tag { name, offset, href, is_foreign: false, raw_text: &[], closes_itself, source };
        Some((tag, name_start + length))
    }
}

impl<'a> Tag<'_, 'a> {
    pub(super) fn written_name(&self) -> &'a [u8] {
        &self.source[..self.name.len()]
    }

    /// The values of these attributes. Of two with one name, the first counts.
    #[inline]
    pub fn pick<const N: usize>(&self, names: [&str; N]) -> [Option<&'a [u8]>; N] {
        let mut values = [None; N];
        read_attributes(self.source, self.name.len(), |name, value| {
            if let Some(slot) = names.iter().position(|wanted| name.eq_ignore_ascii_case(wanted.as_bytes())) {
                values[slot].get_or_insert(value);
            }
        });
        values
    }
}

/// Reads attributes from `at` on. Returns the `href`, where the tag ends, and whether with `/>`.
#[inline(always)]
pub(super) fn read_href(html: &[u8], at: usize) -> Option<(Option<&[u8]>, usize, bool)> {
    let is_href = |name| u32::from_ne_bytes(name) | 0x2020_2020 == u32::from_ne_bytes(*b"href");
    let mut href = None;
    let (end, closes_itself) = read_attributes(html, at, |name, value| {
        if href.is_none() && name.try_into().is_ok_and(is_href) {
            href = Some(value);
        }
    })?;
    Some((href, end, closes_itself))
}

/// Reports each name and value from `at` on. Returns where the tag ends, and whether with `/>`.
#[inline(always)]
fn read_attributes<'a>(
    html: &'a [u8],
    mut at: usize,
    mut found: impl FnMut(&'a [u8], &'a [u8]),
) -> Option<(usize, bool)> {
    loop {
        // Nearly always, what comes is `>` or ` name="value"`.
        if let Some([next, rest @ ..]) = html[at..].first_chunk::<19>() {
            if *next == b'>' {
                return Some((at + 1, false));
            }
            // These two get branches of their own, which the processor can predict and run ahead of.
            let length = match rest {
                [b'h', b'r', b'e', b'f', b'=', ..] => 4,
                [b'c', b'l', b'a', b's', b's', b'=', ..] => 5,
                _ => leading_letters(rest.first_chunk()?),
            };
            if *next == b' ' && length > 0 && rest[length..].starts_with(b"=\"") {
                let value_start = at + 1 + length + 2;
                at = find(html, value_start, b'"')? + 1;
                found(&rest[..length], &html[value_start..at - 1]);
                continue;
            }
        }
        let start = skip_while(html, at, SPACE | SLASH)?;
        if html[start] == b'>' {
            return Some((start + 1, start > at && html[start - 1] == b'/'));
        }
        // A name may begin with `=`.
        at = skip_until(html, start + 1, SPACE | SLASH | CLOSE | EQUALS)?;
        let name = &html[start..at];
        at = skip_while(html, at, SPACE)?;
        if html[at] != b'=' {
            found(name, &[]);
            continue;
        }
        let value_start = skip_while(html, at + 1, SPACE)?;
        if let quote @ (b'"' | b'\'') = html[value_start] {
            at = find(html, value_start + 1, quote)? + 1;
            found(name, &html[value_start + 1..at - 1]);
        } else {
            at = skip_until(html, value_start, SPACE | CLOSE)?;
            found(name, &html[value_start..at]);
        }
    }
}

/// Whether a tag's name ends before this byte.
pub(super) fn ends_name(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & (SPACE | SLASH | CLOSE) != 0
}

const SPACE: u8 = 1;
const SLASH: u8 = 2;
const CLOSE: u8 = 4;
const EQUALS: u8 = 8;

static CLASSES: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte as usize] = match byte {
            b' ' | b'\t' | b'\n' | b'\x0c' | b'\r' => SPACE,
            b'/' => SLASH,
            b'>' => CLOSE,
            b'=' => EQUALS,
            _ => 0,
        };
        byte += 1;
    }
    table
};

#[inline(always)]
fn skip_until(html: &[u8], mut at: usize, classes: u8) -> Option<usize> {
    while CLASSES[usize::from(*html.get(at)?)] & classes == 0 {
        at += 1;
    }
    Some(at)
}

#[inline(always)]
fn skip_while(html: &[u8], mut at: usize, classes: u8) -> Option<usize> {
    while CLASSES[usize::from(*html.get(at)?)] & classes != 0 {
        at += 1;
    }
    Some(at)
}
