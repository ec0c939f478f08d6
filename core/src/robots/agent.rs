//! Agent names, and the directives that are addressed to them.

/// Directives whose own colon does not mark an agent's name.
const DIRECTIVES_WITH_VALUES: [&str; 4] =
    ["max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"];

/// The name by which robots.txt addresses the sender of this `User-Agent`.
///
/// That is its first word, or, after a browser's `Mozilla/5.0`, the word that follows `compatible;`.
pub fn product_token(user_agent: &str) -> &str {
    let first = leading_token(user_agent);
    if !first.eq_ignore_ascii_case("mozilla") {
        return first;
    }
    let mut parts = user_agent.split(['(', ';']).map(leading_token);
    parts.find(|part| part.eq_ignore_ascii_case("compatible"));
    parts.next().filter(|token| !token.is_empty()).unwrap_or(first)
}

/// The name that `text` begins with. RFC 9309 allows no digits, but real names have them.
pub(super) fn leading_token(text: &str) -> &str {
    let text = text.trim_start();
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
    &text[..end.unwrap_or(text.len())]
}

/// Whether one `X-Robots-Tag` value, or the content of a robots meta tag, tells `token` to follow no links.
///
/// A name and a colon address the directives after them to that agent alone.
pub fn header_says_nofollow(x_robots_tag: &str, token: &str) -> bool {
    let mut addressed = true;
    for mut directives in x_robots_tag.split([',', ';']) {
        if let Some((name, rest)) = directives.split_once(':') {
            let name = name.trim();
            let has_value = DIRECTIVES_WITH_VALUES.iter().any(|known| name.eq_ignore_ascii_case(known));
            if !has_value && !name.contains(' ') {
                addressed = [token, "*", "robots"].iter().any(|ours| name.eq_ignore_ascii_case(ours));
                directives = rest;
            }
        }
        // The `none` of `max-image-preview: none` is a value.
        let has_value = directives.contains(':');
        let forbids = |word: &str| {
            word.eq_ignore_ascii_case("nofollow") || (!has_value && word.eq_ignore_ascii_case("none"))
        };
        if addressed && directives.split_whitespace().any(forbids) {
            return true;
        }
    }
    false
}
