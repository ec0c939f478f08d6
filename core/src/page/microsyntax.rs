//! Text and attribute values: their decoding, and the small languages inside them.

use std::borrow::Cow;

use encoding_rs::Encoding;
use htmlize::Context;

/// An attribute's value as the DOM has it.
pub(super) fn attribute_text<'a>(raw: &'a [u8], encoding: &'static Encoding) -> Cow<'a, str> {
    unescaped(raw, encoding, Context::Attribute)
}

/// Text as the DOM has it.
pub(super) fn element_text<'a>(raw: &'a [u8], encoding: &'static Encoding) -> Cow<'a, str> {
    unescaped(raw, encoding, Context::General)
}

fn unescaped<'a>(raw: &'a [u8], encoding: &'static Encoding, context: Context) -> Cow<'a, str> {
    let mut text = encoding.decode_without_bom_handling(raw).0;
    if text.ends_with('\u{fffd}') {
        // GBK gives up on a broken character differently at the end of its input than before a delimiter.
        let mut whole = encoding.decode_without_bom_handling(&[raw, b">"].concat()).0.into_owned();
        whole.pop();
        text = whole.into();
    }
    if memchr::memchr2(b'&', 0, raw).is_none() {
        return text;
    }
    if raw.contains(&0) {
        text = text.replace('\0', "\u{fffd}").into();
    }
    htmlize::unescape_in(text, context)
}

/// Trims ASCII white space and turns each run of it into one space, as `document.title` does.
pub(super) fn collapse(text: &str) -> String {
    let mut collapsed = String::with_capacity(text.len());
    for word in text.split_ascii_whitespace() {
        if !collapsed.is_empty() {
            collapsed.push(' ');
        }
        collapsed.push_str(word);
    }
    collapsed
}

/// The URL in the content of a meta refresh, by the HTML Standard's declarative refresh steps.
pub(super) fn refresh_url(content: &str) -> Option<&str> {
    let content = content.trim_ascii_start();
    let rest = content.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    if rest.len() == content.len()
        || !rest.starts_with(|c: char| c == ';' || c == ',' || c.is_ascii_whitespace())
    {
        return None;
    }
    let rest = rest.trim_ascii_start();
    let rest = rest.strip_prefix([';', ',']).unwrap_or(rest).trim_ascii_start();
    let named = rest.split_at_checked(3).filter(|(name, _)| name.eq_ignore_ascii_case("url"));
    let value = named.and_then(|(_, value)| value.trim_ascii_start().strip_prefix('='));
    let url = value.map_or(rest, str::trim_ascii_start);
    let url = match url.chars().next()? {
        quote @ ('"' | '\'') => url[1..].split(quote).next()?,
        _ => url,
    };
    (!url.is_empty()).then_some(url)
}

/// The URLs of a `srcset`. They may hold commas.
pub(super) fn srcset_urls(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| c == ',' || c.is_ascii_whitespace());
        let url = rest.split_ascii_whitespace().next()?;
        rest = &rest[url.len()..];
        if !url.ends_with(',') {
            rest = rest.split_once(',').map_or("", |(_descriptor, others)| others);
        }
        Some(url.trim_end_matches(','))
    })
}

/// The value after `name=`, quoted or not, as in `text/html; charset=gbk`.
pub(super) fn label_after<'a>(name: &str, text: &'a [u8]) -> Option<&'a [u8]> {
    let mut places =
        text.windows(name.len()).enumerate().filter(|(_, word)| word.eq_ignore_ascii_case(name.as_bytes()));
    let value = places.find_map(|(at, _)| text[at + name.len()..].trim_ascii_start().strip_prefix(b"="))?;
    match value.trim_ascii_start() {
        [quote @ (b'"' | b'\''), rest @ ..] => Some(&rest[..memchr::memchr(*quote, rest)?]),
        bare => bare.split(|&byte| byte == b';' || byte.is_ascii_whitespace()).next(),
    }
}
