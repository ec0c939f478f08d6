//! Vector searches, which let the scanner pass over most tags unread.

use std::ops::Range;

use memchr::{memchr, memrchr2};
use wide::u8x16;

/// The first `byte` from `at` on. Most are so near that calling `memchr` would cost more than the search.
#[inline(always)]
pub(super) fn find(html: &[u8], mut at: usize, byte: u8) -> Option<usize> {
    if let Some(near) = html[at..].first_chunk::<64>() {
        let hits = mask::<4>(|lane| load(near, lane).simd_eq(u8x16::splat(byte)));
        if hits != 0 {
            return Some(at + hits.trailing_zeros() as usize);
        }
        at += near.len();
    }
    Some(at + memchr(byte, &html[at..])?)
}

/// The last of either byte within `range`, with the nearest `16 * VECTORS` places searched inline.
#[inline(always)]
fn find_last<const VECTORS: usize>(html: &[u8], range: Range<usize>, bytes: [u8; 2]) -> Option<usize> {
    if let Some(start) = range.end.checked_sub(16 * VECTORS) {
        let near = &html[start..][..16 * VECTORS];
        let [one, other] = bytes.map(u8x16::splat);
        let hits = mask::<VECTORS>(|lane| load(near, lane).simd_eq(one) | load(near, lane).simd_eq(other));
        if hits != 0 || start <= range.start {
            return Some(start + hits.checked_ilog2()? as usize).filter(|&at| at >= range.start);
        }
    }
    Some(range.start + memrchr2(bytes[0], bytes[1], &html[range])?)
}

/// How many lower-case letters `bytes` begins with.
#[inline(always)]
pub(super) fn leading_letters(bytes: &[u8; 16]) -> usize {
    in_range(load(bytes, 0), b'a', b'z').to_bitmask().trailing_ones() as usize
}

#[inline(always)]
fn in_range(bytes: u8x16, low: u8, high: u8) -> u8x16 {
    (bytes - u8x16::splat(low)).saturating_sub(u8x16::splat(high - low)).simd_eq(u8x16::splat(0))
}

#[inline(always)]
fn load(bytes: &[u8], at: usize) -> u8x16 {
    u8x16::from_array(*bytes[at..].first_chunk().expect("callers pass whole blocks"))
}

/// One bit for each of `16 * VECTORS` bytes. `test` is given the offset of each sixteen.
#[inline(always)]
fn mask<const VECTORS: usize>(test: impl Fn(usize) -> u8x16) -> u64 {
    (0..VECTORS).fold(0, |bits, index| bits | u64::from(test(index * 16).to_bitmask()) << (index * 16))
}

/// Jumps to the next `<` that looks like markup that matters, then checks that it is not inside another tag.
pub(super) struct Skimmer<'a> {
    html: &'a [u8],
    /// No `'` lies between the start of the last gap and this place.
    next_apostrophe: usize,
}

impl<'a> Skimmer<'a> {
    pub fn new(html: &'a [u8]) -> Self {
        Self { html, next_apostrophe: 0 }
    }

    /// The next `<` that may begin a link, metadata, a comment, raw text, a template, SVG or MathML.
    #[inline(always)]
    pub fn next_candidate(&self, mut at: usize) -> Option<usize> {
        while let Some(block) = self.html[at..].first_chunk::<{ 64 + 3 }>() {
            let mut opens = mask::<4>(|lane| {
                let (this, next, third) = (load(block, lane), load(block, lane + 1), load(block, lane + 2));
                // End tags, `code`, `div`, `em`, `span` and their like are most of a page.
                let is_dull = next.simd_eq(u8x16::splat(b'/'))
                    | third.simd_eq(u8x16::splat(b'p'))
                    | in_range(next, b'c', b'e');
                this.simd_eq(u8x16::splat(b'<')) & !is_dull
            });
            while opens != 0 {
                let lane = opens.trailing_zeros() as usize;
                if may_matter([block[lane + 1], block[lane + 2], block[lane + 3]]) {
                    return Some(at + lane);
                }
                opens &= opens - 1;
            }
            at += 64;
        }
        let found = self.html[at..]
            .array_windows()
            .position(|&[open, a, b, c]| open == b'<' && may_matter([a, b, c]));
        Some(at + found?)
    }

    /// Whether `candidate` is surely outside all tags, given that `from` is and that no candidate lies
    /// between.
    ///
    /// A `>` ends any tag unless it is in a quoted value, and such a value would have been opened by the
    /// last quote of its kind, after an `=`.
    #[inline(always)]
    pub fn is_outside_tags(&mut self, from: usize, candidate: usize) -> bool {
        let html = self.html;
        let Some(bracket) = find_last::<2>(html, from..candidate, [b'<', b'>']) else { return true };
        let may_be_open = |quote| {
            let last = find_last::<4>(html, from..bracket, [quote; 2]);
            last.is_some_and(|at| html[from..at].trim_ascii_end().ends_with(b"="))
        };
        if self.next_apostrophe < from {
            self.next_apostrophe = memchr(b'\'', &html[from..]).map_or(usize::MAX, |at| from + at);
        }
        html[bracket] == b'>' && !may_be_open(b'"') && !(self.next_apostrophe < bracket && may_be_open(b'\''))
    }
}

/// How the markup that matters goes on after its `<`. Where two bytes are given, any third may follow.
#[rustfmt::skip]
const STARTS: [&[u8]; 25] = [
    b"a ", b"a\t", b"a\n", b"a\x0c", b"a\r", b"a/", b"!--", b"![C", b"are", b"bas", b"fra", b"ifr", b"lin",
    b"mat", b"met", b"noe", b"nof", b"pla", b"scr", b"sty", b"svg", b"tem", b"tex", b"tit", b"xmp",
];

/// Whether these bytes may be among [`STARTS`]. A needless yes costs only time.
#[inline(always)]
fn may_matter(start: [u8; 3]) -> bool {
    /// A bit for each three bytes, by their low five bits, which letter case does not change.
    static TABLE: [[u32; 32]; 32] = {
        let mut table = [[0; 32]; 32];
        let mut index = 0;
        while index < STARTS.len() {
            let start = STARTS[index];
            let thirds = if start.len() == 3 { 1 << (start[2] % 32) } else { u32::MAX };
            table[start[0] as usize % 32][start[1] as usize % 32] |= thirds;
            index += 1;
        }
        table
    };
    let [first, second, third] = start.map(|byte| usize::from(byte % 32));
    TABLE[first][second] >> third & 1 == 1
}
