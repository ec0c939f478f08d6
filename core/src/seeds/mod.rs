//! Where a crawl starts: URLs as people type them, ID ranges, and lists of both.

mod layout;
mod list;
mod range;
mod rows;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use url::{Host, Url};

use crate::address::{SuffixList, WebUrl, is_loopback};
pub use list::{ListEntry, ListFormat, SeedList};
pub use range::IdRange;

/// One starting point of a crawl.
#[derive(Clone, PartialEq, Eq)]
pub struct Seed {
    /// What to fetch.
    pub target: Target,
    /// The user name and password that the URL held, decoded.
    pub login: Option<(String, String)>,
}

/// The URL or URLs that a seed stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// One URL.
    Url(WebUrl),
    /// A URL for each ID of a range.
    Range(IdRange),
}

impl std::fmt::Debug for Seed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Seed").field("target", &self.target).finish_non_exhaustive()
    }
}

/// Reads a seed as people type it: perhaps without a scheme, perhaps with an ID range.
///
/// The error is one sentence, and never holds the URL's login.
pub fn parse_seed(text: &str) -> Result<Seed, String> {
    parse_seed_with(SuffixList::PUBLIC, text)
}

pub(crate) fn parse_seed_with(suffixes: SuffixList, text: &str) -> Result<Seed, String> {
    let text = unwrapped(text);
    let parsed = match range::Template::find(text) {
        Ok(None) => parse_url(suffixes, text).map(|(url, login)| Seed { target: Target::Url(url), login }),
        Ok(Some(template)) => parse_url(suffixes, template.text())
            .and_then(|(url, login)| Ok(Seed { target: Target::Range(template.into_range(&url)?), login })),
        Err(reason) => Err(reason),
    };
    parsed.map_err(|reason| format!("`{}` is not a usable URL: {reason}", printable(text)))
}

/// The text less the blanks, invisible marks and quotes that come with pasting.
fn unwrapped(text: &str) -> &str {
    let text = text.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
    });
    [('"', '"'), ('\'', '\''), ('<', '>'), ('“', '”'), ('‘', '’')]
        .into_iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close))
        .map_or(text, str::trim)
}

fn parse_url(suffixes: SuffixList, text: &str) -> Result<(WebUrl, Option<(String, String)>), String> {
    let text = text.split('#').next().unwrap_or(text).trim_end();
    check_characters(text)?;
    let url = if has_scheme(text) {
        Url::parse(text).map_err(|error| error.to_string())?
    } else {
        parse_without_scheme(suffixes, text.strip_prefix("//").unwrap_or(text))?
    };
    if let Some(Host::Domain(name)) = url.host() {
        if name.contains([',', ';', '"', '\'', '(', ')', '{', '}', '*', '=', '&', '!']) {
            return Err("its host name holds punctuation".into());
        }
        if matches!(name, "http" | "https") {
            return Err("its scheme is written twice".into());
        }
    }
    let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
    let login = (!url.username().is_empty() || url.password().is_some())
        .then(|| (decoded(url.username()), decoded(url.password().unwrap_or_default())));
    Ok((WebUrl::from_url(url).map_err(|error| error.to_string())?, login))
}

/// Refuses what the URL parser would quietly turn into some other URL.
fn check_characters(text: &str) -> Result<(), &'static str> {
    // A space may be part of a file name or a search, but not in these places.
    let runs_on = |(at, _): (usize, &str)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        has_scheme(after)
            || after.starts_with(' ')
            || !before.contains('?') && before.ends_with(['/', ',', ';'])
    };
    if text.is_empty() {
        Err("it is empty")
    } else if text.contains(char::REPLACEMENT_CHARACTER) {
        Err("it is not valid UTF-8, so save the list as UTF-8")
    } else if text.contains(['\t', '\n', '\r']) || has_scheme(text) && text.match_indices(' ').any(runs_on) {
        Err("other text follows the URL")
    } else if text.contains(char::is_control) {
        Err("it holds a control character")
    } else {
        Ok(())
    }
}

fn has_scheme(text: &str) -> bool {
    text.split_once(':').is_some_and(|(scheme, rest)| {
        rest.starts_with('/')
            && scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-'))
    })
}

/// Nearly any word parses as a host, so one without a scheme has to look like a real one.
fn parse_without_scheme(suffixes: SuffixList, text: &str) -> Result<Url, &'static str> {
    const NO_HOST: &str = "it starts with neither http://, https:// nor a domain name";
    const PRIVATE_SUFFIXES: [&str; 7] = ["test", "example", "invalid", "local", "internal", "lan", "corp"];

    let authority = text.split(['/', '?']).next().unwrap_or(text);
    if authority.is_empty() || authority.contains('@') || text.contains(char::is_whitespace) {
        return Err(NO_HOST);
    }
    let with_scheme = |scheme: &str| Url::parse(&format!("{scheme}://{text}")).map_err(|_| NO_HOST);
    let url = with_scheme("https")?;
    let host = url.host_str().unwrap_or_default();
    let port = authority.rsplit_once(':').and_then(|(_, port)| port.parse::<u16>().ok());
    let plausible = match url.host() {
        Some(Host::Domain(name)) => {
            let has_suffix = name
                .trim_end_matches('.')
                .rsplit_once('.')
                .is_some_and(|(_, last)| PRIVATE_SUFFIXES.contains(&last) || suffixes.knows(name));
            has_suffix || port.is_some() || is_loopback(name)
        }
        // The URL Standard reads `12.5` and `2024` as addresses too.
        _ => authority.starts_with(host) || authority.starts_with('['),
    };
    if !plausible {
        Err(NO_HOST)
    } else if port == Some(80) || is_loopback(host) && port != Some(443) {
        with_scheme("http")
    } else {
        Ok(url)
    }
}

/// The start of a text as it is safe to show: no login and no control characters.
fn printable(text: &str) -> String {
    const MAX_CHARS: usize = 100;
    let start = text.find("://").filter(|_| has_scheme(text)).map_or(0, |at| at + 3);
    // A password may hold any character, so all up to the last `@` may be one.
    let text = match text[start..].rfind('@') {
        Some(at) => Cow::Owned(format!("{}…{}", &text[..start], &text[start + at..])),
        None => Cow::Borrowed(text),
    };
    let mut shown: String =
        text.chars().take(MAX_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(MAX_CHARS).is_some() {
        shown.push('…');
    }
    shown
}
