//! Path patterns, and the one spelling in which patterns and URLs are compared.

use std::borrow::Cow;

use memchr::{memchr, memmem};

/// A rule's path, ready to match.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Pattern {
    /// Respelled, so that every `*` in it is a wildcard.
    text: Box<[u8]>,
    prefix_length: u32,
    anchored: bool,
    has_query: bool,
}

impl Pattern {
    pub fn new(written: &[u8]) -> Self {
        let unanchored = written.strip_suffix(b"$");
        let written = unanchored.unwrap_or(written);
        let text = respell(written, Spelling { wildcards: true, plain_query: true });
        Self {
            prefix_length: memchr(b'*', &text).unwrap_or(text.len()) as u32,
            anchored: unanchored.is_some(),
            has_query: text.contains(&b'?'),
            text: text.into(),
        }
    }

    /// How specific it is.
    pub fn length(&self) -> usize {
        self.text.len() + usize::from(self.anchored)
    }

    /// What comes before the first wildcard.
    pub fn prefix(&self) -> &[u8] {
        &self.text[..self.prefix_length as usize]
    }

    /// What comes after each wildcard.
    pub fn floating_pieces(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        let floating = self.text.get(self.prefix_length as usize + 1..);
        floating.into_iter().flat_map(|text| text.split(|&byte| byte == b'*'))
    }

    /// Whether it is to be compared with a target spelled with [`Spelling::plain_query`].
    pub fn has_query(&self) -> bool {
        self.has_query
    }

    /// Linear in pattern and target: the leftmost place for each piece is always the best.
    pub fn matches(&self, target: &[u8]) -> bool {
        let Some(mut rest) = target.strip_prefix(self.prefix()) else { return false };
        let mut pieces = self.floating_pieces();
        if self.anchored {
            let Some(last) = pieces.next_back() else { return rest.is_empty() };
            let Some(before) = rest.strip_suffix(last) else { return false };
            rest = before;
        }
        pieces.all(|piece| memmem::find(rest, piece).map(|at| rest = &rest[at + piece.len()..]).is_some())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Spelling {
    /// A bare `*` stays; otherwise it becomes `%2A`.
    pub wildcards: bool,
    /// `%3A` and `%2F` after the `?` become `:` and `/`, as in the example of RFC 9309 §2.2.2.
    pub plain_query: bool,
}

/// Spells each byte one way, escaped or bare, except the delimiters whose escapes mean something else.
pub(super) fn respell(text: &[u8], spelling: Spelling) -> Cow<'_, [u8]> {
    let is_bare = |byte: u8| byte.is_ascii_graphic() && byte != b'*' && byte != b'$';
    if text.iter().fold(true, |all, &byte| all & is_bare(byte) & (byte != b'%')) {
        return Cow::Borrowed(text);
    }
    let mut spelled = Vec::with_capacity(text.len());
    let (mut rest, mut in_query) = (text, false);
    while let [first, tail @ ..] = rest {
        let escaped = if *first == b'%' { hex_pair(tail) } else { None };
        let byte = escaped.unwrap_or(*first);
        let stays_bare = match escaped {
            Some(b':' | b'/') => in_query && spelling.plain_query,
            Some(_) => is_bare(byte) && !b"%?#@!&+,;=".contains(&byte),
            None => is_bare(byte) || (byte == b'*' && spelling.wildcards),
        };
        if stays_bare {
            spelled.push(byte);
        } else {
            spelled.extend_from_slice(percent_encoding::percent_encode_byte(byte).as_bytes());
        }
        in_query |= *first == b'?';
        rest = if escaped.is_some() { &tail[2..] } else { tail };
    }
    Cow::Owned(spelled)
}

fn hex_pair(text: &[u8]) -> Option<u8> {
    let [high, low] = text.first_chunk()?.map(|digit| char::from(digit).to_digit(16));
    Some((high? * 16 + low?) as u8)
}
