//! JSON as sites really send it.

use serde_json::Value;

use super::ExtractError;

/// Parses JSON, also inside a JSONP call or the wrappers of a `<script>`.
///
/// An integer too long for 64 bits becomes a string, since a float would change its digits.
pub(super) fn parse(text: &str) -> Result<Value, ExtractError> {
    let text = unwrapped(text);
    let has_long_digits = text.as_bytes().split(|byte| !byte.is_ascii_digit()).any(|run| run.len() >= 19);
    if !has_long_digits && let Ok(value) = serde_json::from_str(text) {
        return Ok(value);
    }
    serde_json::from_str(&mended(text)).map_err(|error| ExtractError::NotJson(error.to_string()))
}

fn unwrapped(text: &str) -> &str {
    const OPENERS: [&str; 9] = [
        "\u{feff}",
        ")]}',",
        ")]}'",
        "while(1);",
        "for (;;);",
        "/**/",
        "<!--",
        "//<![CDATA[",
        "/*<![CDATA[*/",
    ];
    const CLOSERS: [&str; 5] = ["//-->", "-->", "//]]>", "/*]]>*/", ";"];
    let text =
        OPENERS.iter().fold(text.trim(), |text, opener| text.strip_prefix(opener).unwrap_or(text).trim());
    let text = CLOSERS.iter().fold(text, |text, closer| text.strip_suffix(closer).unwrap_or(text).trim());
    let after_name = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_$. ".contains(c));
    let argument = after_name.strip_prefix('(').and_then(|call| call.strip_suffix(')'));
    argument.or(after_name.strip_prefix('=')).unwrap_or(text)
}

/// Quotes long integers, and mends strings that hold raw line breaks or half of a surrogate pair.
fn mended(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = rest.find(|c: char| c == '"' || c == '-' || c.is_ascii_digit()) {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        if let Some(string) = rest.strip_prefix('"') {
            out.push('"');
            rest = mend_string(string, &mut out);
            continue;
        }
        let length = rest.find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c)).unwrap_or(rest.len());
        let number = &rest[..length];
        let is_long = number.len() >= 19
            && !number.contains(['.', 'e', 'E'])
            && number.parse::<u64>().is_err()
            && number.parse::<i64>().is_err();
        let quote = if is_long { "\"" } else { "" };
        out.extend([quote, number, quote]);
        rest = &rest[length..];
    }
    out + rest
}

/// Copies a string from after its opening quote, and gives what follows it.
fn mend_string<'t>(mut rest: &'t str, out: &mut String) -> &'t str {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    while let Some(at) = rest.bytes().position(|byte| byte == b'"' || byte == b'\\' || byte < b' ') {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        let (length, replacement) = match (rest.as_bytes()[0], unit(rest)) {
            (b'"', _) => {
                out.push('"');
                return &rest[1..];
            }
            (_, Some(0xD800..=0xDBFF)) if matches!(unit(&rest[6..]), Some(0xDC00..=0xDFFF)) => (12, None),
            (_, Some(0xD800..=0xDFFF)) => (6, Some(0xFFFD)),
            (b'\\', _) => (1 + rest[1..].chars().next().map_or(0, char::len_utf8), None),
            (control, _) => (1, Some(u16::from(control))),
        };
        match replacement {
            Some(unit) => out.push_str(&format!("\\u{unit:04x}")),
            None => out.push_str(&rest[..length]),
        }
        rest = &rest[length..];
    }
    out.push_str(rest);
    ""
}

/// About how many bytes a value holds.
pub(super) fn weight(value: &Value) -> usize {
    let entry = |value| size_of::<Value>() + weight(value);
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(entry).sum(),
        Value::Object(entries) => entries.iter().map(|(key, value)| key.len() + entry(value)).sum(),
        _ => 0,
    }
}
