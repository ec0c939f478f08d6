//! The lines and groups of a robots.txt.

use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};

use super::agent::leading_token;
use super::{MAX_BYTES, Pattern, Robots, Rule, RuleSet};

#[derive(Clone, Copy, PartialEq)]
enum Key {
    Agent,
    Allow,
    Disallow,
    CrawlDelay,
    Sitemap,
}

/// With the misspellings that are common enough for search engines to honour.
const KEYS: [(&str, Key); 13] = [
    ("user-agent", Key::Agent),
    ("useragent", Key::Agent),
    ("user agent", Key::Agent),
    ("allow", Key::Allow),
    ("disallow", Key::Disallow),
    ("dissallow", Key::Disallow),
    ("dissalow", Key::Disallow),
    ("disalow", Key::Disallow),
    ("diasllow", Key::Disallow),
    ("disallaw", Key::Disallow),
    ("crawl-delay", Key::CrawlDelay),
    ("sitemap", Key::Sitemap),
    ("site-map", Key::Sitemap),
];

/// All groups for one name, merged.
#[derive(Default)]
struct Merged {
    /// Whether the group being read is one of them.
    takes_rules: bool,
    /// Whether the latest run of agent lines had the name.
    takes_delay: bool,
    lines: Vec<u32>,
    rules: Vec<Rule>,
    delay: Option<Duration>,
}

pub(super) fn parse(bytes: &[u8], token: &str) -> Robots {
    let is_cut = bytes.get(MAX_BYTES).is_some_and(|byte| !is_line_end(byte));
    let bytes = &bytes[..bytes.len().min(MAX_BYTES)];
    let decoded;
    let mut text = match Encoding::for_bom(bytes) {
        Some((encoding, length)) if encoding == UTF_8 => &bytes[length..],
        Some((encoding, _)) => {
            decoded = encoding.decode_with_bom_removal(bytes).0;
            decoded.as_bytes()
        }
        None => bytes,
    };
    if is_cut {
        text = &text[..text.iter().rposition(is_line_end).unwrap_or(0)];
    }
    read_groups(text, token)
}

fn read_groups(text: &[u8], token: &str) -> Robots {
    let (mut ours, mut anyone) = (Merged::default(), Merged::default());
    let mut sitemaps = Vec::new();
    let (mut after_rule, mut after_delay) = (false, false);
    for (line, content) in (1..).zip(lines(text)) {
        let Some((key, value)) = split_line(content) else { continue };
        let written = String::from_utf8_lossy(value);
        match key {
            Key::Agent => {
                let is_ours = !token.is_empty() && leading_token(&written).eq_ignore_ascii_case(token);
                let is_anyone = written.split_whitespace().next() == Some("*");
                for (merged, is_named) in [(&mut ours, is_ours), (&mut anyone, is_anyone)] {
                    // A Crawl-delay ends no group, but it is meant for the agents just above it.
                    merged.takes_rules = is_named || (merged.takes_rules && !after_rule);
                    merged.takes_delay = is_named || (merged.takes_delay && !after_rule && !after_delay);
                    merged.lines.extend(is_named.then_some(line));
                }
                (after_rule, after_delay) = (false, false);
            }
            Key::Allow | Key::Disallow => {
                after_rule = true;
                // Once we have a group of our own, those for `*` no longer count.
                let merged = if ours.lines.is_empty() { &mut anyone } else { &mut ours };
                if merged.takes_rules && !value.is_empty() {
                    let (allow, compiled) = (key == Key::Allow, Pattern::new(value));
                    merged.rules.push(Rule { allow, pattern: written.into_owned(), line, compiled });
                }
            }
            Key::CrawlDelay => {
                after_delay = true;
                for merged in [&mut ours, &mut anyone].into_iter().filter(|merged| merged.takes_delay) {
                    merged.delay = merged.delay.max(seconds(&written));
                }
            }
            Key::Sitemap => sitemaps.extend((!value.is_empty()).then(|| written.into_owned())),
        }
    }
    let merged = if ours.lines.is_empty() { anyone } else { ours };
    Robots {
        rules: RuleSet::new(merged.rules),
        group_lines: merged.lines.into(),
        crawl_delay: merged.delay,
        sitemaps: sitemaps.into(),
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n')
        .flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'))
}

fn split_line(line: &[u8]) -> Option<(Key, &[u8])> {
    let line = line[..memchr::memchr(b'#', line).unwrap_or(line.len())].trim_ascii();
    KEYS.iter().find_map(|&(name, key)| {
        let rest = line
            .split_at_checked(name.len())
            .filter(|(start, _)| start.eq_ignore_ascii_case(name.as_bytes()))?
            .1;
        let value = rest.trim_ascii_start();
        // People type a full-width colon, or none before a one-word value.
        let lacks_colon = value.len() < rest.len() && !value.iter().any(u8::is_ascii_whitespace);
        let after_colon = value.strip_prefix(b":").or_else(|| value.strip_prefix("：".as_bytes()));
        Some((key, after_colon.or(lacks_colon.then_some(value))?.trim_ascii_start()))
    })
}

fn seconds(text: &str) -> Option<Duration> {
    // The first character rules out a minus sign, `inf` and `NaN`.
    let is_number = text.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == '+');
    let seconds: f64 = text.parse().ok().filter(|_| is_number && !text.ends_with(char::is_alphabetic))?;
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}
