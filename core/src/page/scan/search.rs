//! Vector searches, which let the scanner pass over most tags unread.

use memchr::{memchr, memrchr, memrchr2};
use wide::u8x16;

/// The first `byte` from `at` on. Most are so near that calling `memchr` would cost more than the search.
#[inline(always)]
pub(super) fn find(html: &[u8], mut at: usize, byte: u8) -> Option<usize> {
    if let Some(near) = html[at..].first_chunk::<64>() {
        for half in [0, 32] {
            let hits = mask::<2>(|lane| load(near, half + lane).simd_eq(u8x16::splat(byte)));
            if hits != 0 {
                return Some(at + half + hits.trailing_zeros() as usize);
            }
        }
        at += near.len();
    }
    Some(at + memchr(byte, &html[at..])?)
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
    #[inline]
    pub fn next_candidate(&self, mut at: usize) -> Option<usize> {
        while let Some(block) = self.html[at..].first_chunk::<{ 64 + 3 }>() {
            let mut opens = mask::<4>(|lane| {
                let [this, next, third] = [0, 1, 2].map(|ahead| load(block, lane + ahead));
                // End tags, `code`, `div`, `em`, `span` and their like are most of a page.
                let is_c_to_e =
                    (next + u8x16::splat(128 - b'c')).cast_signed().simd_lt(wide::i8x16::splat(-125));
                let is_dull = next.simd_eq(u8x16::splat(b'/'))
                    | third.simd_eq(u8x16::splat(b'p'))
                    | is_c_to_e.cast_unsigned();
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
        // A bare `<a>` at the very end is missed, and holds nothing.
        Some(at + found?)
    }

    /// Whether `candidate` is surely outside all tags, given that `from` is and that no candidate lies between.
    ///
    /// A `>` ends any tag unless it is in a quoted value, and such a value would have been opened by the
    /// last quote of its kind, after an `=`.
    #[inline]
    pub fn is_outside_tags(&mut self, from: usize, candidate: usize) -> bool {
        let gap = &self.html[from..candidate];
        let bracket = if gap.ends_with(b">") { Some(gap.len() - 1) } else { memrchr2(b'<', b'>', gap) };
        let Some(bracket) = bracket else { return true };
        let before = &gap[..bracket];
        let may_be_open =
            |quote| memrchr(quote, before).is_some_and(|at| before[..at].trim_ascii_end().ends_with(b"="));
        if self.next_apostrophe < from {
            self.next_apostrophe = memchr(b'\'', &self.html[from..]).map_or(usize::MAX, |at| from + at);
        }
        gap[bracket] == b'>'
            && !may_be_open(b'"')
            && !(self.next_apostrophe < candidate && may_be_open(b'\''))
    }
}

/// Judges the three bytes after a `<`. A needless yes costs only time.
#[inline(always)]
fn may_matter(start: [u8; 3]) -> bool {
    let start = start.map(|byte| byte | 0x20);
    matches!(start, [b'a', ..=b'>', _] | [b'!', ..])
        || matches!(
            &start,
            b"are"
                | b"bas"
                | b"fra"
                | b"ifr"
                | b"lin"
                | b"mat"
                | b"met"
                | b"noe"
                | b"nof"
                | b"pla"
                | b"scr"
                | b"sty"
                | b"svg"
                | b"tem"
                | b"tex"
                | b"tit"
                | b"xmp"
        )
}
