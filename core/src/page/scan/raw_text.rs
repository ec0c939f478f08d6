//! Where text that holds no tags ends.

use memchr::{memchr_iter, memchr2};

use super::search::find;
use super::tag::ends_name;

/// How much of `rest` is the content of the element `name`, if that is one with raw text.
#[inline]
pub(super) fn length(name: &[u8], rest: &[u8]) -> Option<usize> {
    let end = match name {
        b"script" => script_end(rest),
        b"title" | b"textarea" | b"style" | b"iframe" | b"xmp" | b"noembed" | b"noframes" => {
            memchr_iter(b'<', rest).find(|&at| is_tag(&rest[at..], b"</", name))
        }
        b"plaintext" => None,
        _ => return None,
    };
    Some(end.unwrap_or(rest.len()))
}

/// Where the comment whose text begins at `start` ends.
pub(super) fn comment_end(html: &[u8], start: usize) -> Option<usize> {
    let rest = &html[start..];
    let close = memchr_iter(b'>', rest)
        .find(|&at| matches!(&rest[..at], [] | [b'-'] | [.., b'-', b'-'] | [.., b'-', b'-', b'!']))?;
    Some(start + close + 1)
}

fn is_tag(text: &[u8], opener: &[u8], name: &[u8]) -> bool {
    let parts = text.strip_prefix(opener).and_then(|rest| rest.split_at_checked(name.len()));
    parts.is_some_and(|(word, rest)| {
        word.eq_ignore_ascii_case(name) && rest.first().copied().is_some_and(ends_name)
    })
}

/// Between `<!--` and `-->`, a script may write a whole `<script></script>` of its own.
fn script_end(text: &[u8]) -> Option<usize> {
    let (mut in_comment, mut in_inner_script) = (false, false);
    let mut at = 0;
    loop {
        at = if in_comment { at + memchr2(b'<', b'>', &text[at..])? } else { find(text, at, b'<')? };
        let rest = &text[at..];
        if rest[0] == b'>' {
            if text[..at].ends_with(b"--") {
                (in_comment, in_inner_script) = (false, false);
            }
        } else if is_tag(rest, b"</", b"script") {
            if !std::mem::take(&mut in_inner_script) {
                return Some(at);
            }
        } else if in_comment {
            in_inner_script |= is_tag(rest, b"<", b"script");
        } else {
            in_comment = rest.starts_with(b"<!--");
        }
        at += 1;
    }
}
