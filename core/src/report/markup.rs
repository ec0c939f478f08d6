//! The pieces of the HTML report through which all crawled text passes.

use std::fmt::{self, Display, Formatter, Write};

/// Text that stays text, on one line and in the direction of its own script.
pub(super) struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_special = |c: char| {
            matches!(c, '&' | '<' | '>' | '"' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
                || c.is_control()
        };
        let mut written = 0;
        for (at, special) in self.0.match_indices(is_special) {
            f.write_str(&self.0[written..at])?;
            f.write_str(match special {
                "&" => "&amp;",
                "<" => "&lt;",
                ">" => "&gt;",
                "\"" => "&quot;",
                _ => "\u{fffd}",
            })?;
            written = at + special.len();
        }
        f.write_str(&self.0[written..])
    }
}

/// A URL as people read it: without the site's own origin, and with the letters of other scripts unescaped.
#[derive(Clone, Copy)]
pub(super) struct Address<'a> {
    pub url: &'a str,
    pub home: &'a str,
}

impl Display for Address<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let short = self.url.strip_prefix(self.home).filter(|rest| rest.starts_with('/')).unwrap_or(self.url);
        let mut rest = short;
        while let Some(start) = rest.find('%') {
            let is_beyond_ascii = |escape: &&[u8]| matches!(escape, [b'%', b'8'..=b'9' | b'A'..=b'F' | b'a'..=b'f', low] if low.is_ascii_hexdigit());
            let length = (3 * rest.as_bytes()[start..].chunks(3).take_while(is_beyond_ascii).count()).max(1);
            let escapes = &rest[start..start + length];
            let letters = percent_encoding::percent_decode_str(escapes).decode_utf8().ok();
            let letters = letters.filter(|text| text.chars().all(char::is_alphanumeric));
            write!(f, "{}{}", Escaped(&rest[..start]), letters.as_deref().unwrap_or(escapes))?;
            rest = &rest[start + length..];
        }
        Escaped(rest).fmt(f)
    }
}

/// An address that can be clicked, if it is one of the web.
pub(super) struct Linked<'a>(pub Address<'a>);

impl Display for Linked<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let url = self.0.url;
        if url.starts_with("https://") || url.starts_with("http://") {
            write!(f, "<a href=\"{}\">{}</a>", Escaped(url), self.0)
        } else {
            self.0.fmt(f)
        }
    }
}

/// A number with its digits in threes.
pub(super) struct Count(pub usize);

impl Display for Count {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            0..1000 => write!(f, "{}", self.0),
            large => write!(f, "{},{:03}", Self(large / 1000), large % 1000),
        }
    }
}

/// A count with its noun.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", Count(count), if count == 1 { "" } else { "s" })
}

/// Writes the first `shown` items in full, and the others as folded lines of text, which cost a browser very little.
pub(super) fn list<T>(
    out: &mut String,
    items: &[T],
    shown: usize,
    mut full: impl FnMut(&mut String, &T) -> fmt::Result,
    mut plain: impl FnMut(&mut String, &T) -> fmt::Result,
) -> fmt::Result {
    const ITEMS_PER_BLOCK: usize = 500;
    let (first, others) = items.split_at(shown.min(items.len()));
    out.push_str("<ul>");
    for item in first {
        out.push_str("<li>");
        full(out, item)?;
        out.push_str("</li>\n");
    }
    out.push_str("</ul>");
    if !others.is_empty() {
        write!(out, "<details class=\"more\"><summary>{} more</summary>", Count(others.len()))?;
        for block in others.chunks(ITEMS_PER_BLOCK) {
            out.push_str("<pre>");
            for item in block {
                plain(out, item)?;
                out.push('\n');
            }
            out.push_str("</pre>");
        }
        out.push_str("</details>");
    }
    Ok(())
}
