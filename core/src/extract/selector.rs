//! Selectors and fields as users write them.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde_json_path::JsonPath;

use super::css::Css;
use super::filter::{AbsoluteUrl, Filter, FirstNumber};
use super::query::Query;
use super::xpath::XPath;
use crate::pattern::parse_regex;

const MAX_NESTING: i32 = 12;
const MAX_BYTES: usize = 16 * 1024;

/// `css:SEL`, `css:SEL@attr`, `xpath:EXPR`, `re:REGEX` or `json:PATH`, and the filters after it.
#[derive(Clone)]
pub struct Selector(Arc<Compiled>);

struct Compiled {
    written: String,
    query: Box<dyn Query>,
    filters: Vec<Box<dyn Filter>>,
}

impl Selector {
    /// Whether it reads its page or row as JSON.
    pub fn is_json(&self) -> bool {
        self.0.query.reads_json()
    }

    /// Compiles `css:SEL` or `css:SEL@attr`, without naming any other language's library.
    pub(crate) fn css(text: &str) -> Result<Self, String> {
        let query = parse_css(text.strip_prefix("css:").ok_or("it must start with css:")?)?;
        Ok(Self(Arc::new(Compiled { written: text.to_owned(), query, filters: Vec::new() })))
    }

    pub(super) fn query(&self) -> &dyn Query {
        &*self.0.query
    }

    pub(super) fn filters(&self) -> &[Box<dyn Filter>] {
        &self.0.filters
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > MAX_BYTES {
            return Err(format!("a selector can be at most {} KiB long", MAX_BYTES / 1024));
        }
        let compile = || {
            let mut parts = split_filters(text.trim_start()).into_iter();
            let query = parse_query(parts.next().unwrap_or_default())?;
            let filters = parts.map(parse_filter).collect::<Result<_, _>>()?;
            Ok(Self(Arc::new(Compiled { written: text.to_owned(), query, filters })))
        };
        compile().map_err(|reason: String| one_line(&format!("`{text}` is not a valid selector: {reason}")))
    }
}

fn one_line(message: &str) -> String {
    message.replace(char::is_control, " ")
}

/// Cuts a selector before each filter. Any other `|` belongs to the regex or the XPath.
fn split_filters(text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, _) in text.match_indices(" |") {
        let next = text[at + 2..].split(" |").next().unwrap_or_default().trim_end();
        let name = next.trim_start();
        let is_known =
            matches!(name, "number" | "url") || name.starts_with("re:") || name.starts_with("json:");
        // A misspelt filter must not pass for one more alternative.
        let is_word = next.len() > 2 && next.bytes().all(|byte| byte.is_ascii_alphabetic());
        if is_known || is_word {
            parts.push(text[start..at].trim_end());
            start = at + 2;
        }
    }
    parts.push(&text[start..]);
    parts
}

fn parse_query(text: &str) -> Result<Box<dyn Query>, String> {
    const KINDS: &str = "it must start with css:, xpath:, re: or json:";
    let (kind, body) = text.split_once(':').ok_or(KINDS)?;
    match kind.to_ascii_lowercase().as_str() {
        "css" | "xpath" | "re" | "json" if body.trim().is_empty() => Err(format!("nothing follows {kind}:")),
        "css" => parse_css(body),
        "xpath" => Ok(Box::new(XPath::parse(check_brackets(body, None)?)?)),
        "re" => Ok(Box::new(parse_regex(body)?)),
        "json" => Ok(Box::new(parse_json_path(body)?)),
        _ => Err(KINDS.into()),
    }
}

fn parse_filter(text: &str) -> Result<Box<dyn Filter>, String> {
    match (text.trim(), text.trim_start().split_once(':')) {
        ("number", _) => Ok(Box::new(FirstNumber)),
        ("url", _) => Ok(Box::new(AbsoluteUrl)),
        (_, Some(("re", ""))) => Err("nothing follows |re:".into()),
        (_, Some(("re", pattern))) => Ok(Box::new(parse_regex(pattern)?)),
        (_, Some(("json", path))) => Ok(Box::new(parse_json_path(path)?)),
        (name, _) => Err(format!("`|{name}` is none of the filters |re:, |json:, |number and |url")),
    }
}

fn parse_css(text: &str) -> Result<Box<dyn Query>, String> {
    Ok(Box::new(Css::parse(check_brackets(text.trim(), Some('\\'))?)?))
}

fn parse_json_path(path: &str) -> Result<JsonPath, String> {
    let path = path.trim();
    if !path.starts_with('$') {
        return Err("a JSONPath starts with `$`, as in $.items[*].name".into());
    }
    JsonPath::parse(check_brackets(path, Some('\\'))?).map_err(|error| {
        let advice = if path.contains('-') { "; a key with a hyphen is written ['a-b']" } else { "" };
        format!("it is not valid JSONPath from character {} on{advice}", error.position() + 1)
    })
}

/// The parsers recurse into brackets, and that of CSS closes open ones itself, which hides mistakes.
fn check_brackets(text: &str, escape: Option<char>) -> Result<&str, String> {
    let (mut depth, mut quote) = (0, None);
    let mut characters = text.chars();
    while let Some(c) = characters.next() {
        match (c, quote) {
            _ if Some(c) == escape => _ = characters.next(),
            (_, Some(open)) => quote = quote.filter(|_| c != open),
            ('"' | '\'', None) => quote = Some(c),
            ('(' | '[', None) if depth == MAX_NESTING => {
                return Err(format!("its brackets nest more than {MAX_NESTING} deep"));
            }
            ('(' | '[', None) => depth += 1,
            (')' | ']', None) => depth -= 1,
            _ => {}
        }
    }
    if depth == 0 && quote.is_none() { Ok(text) } else { Err("a bracket or a quote has no partner".into()) }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.written)
    }
}

impl fmt::Debug for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0.written, f)
    }
}

impl PartialEq for Selector {
    fn eq(&self, other: &Self) -> bool {
        self.0.written == other.0.written
    }
}

impl Eq for Selector {}

/// A named selector: `NAME=SELECTOR` for its first match, `NAME[]=SELECTOR` for all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// The key of the value, without the `[]`.
    pub name: String,
    /// Whether the value is the list of all matches.
    pub all: bool,
    /// What to match.
    pub selector: Selector,
}

impl FromStr for Field {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, selector) = text.split_once('=').unwrap_or_default();
        let name = name.trim();
        let (name, all) = name.strip_suffix("[]").map_or((name, false), |name| (name.trim_end(), true));
        let is_selector = ["css:", "xpath:", "re:", "json:"].iter().any(|kind| name.starts_with(kind));
        if name.is_empty() || is_selector {
            return Err(one_line(&format!(
                "`{text}` is not a field: write NAME=SELECTOR, as in title=css:h1"
            )));
        }
        Ok(Self { name: name.to_owned(), all, selector: selector.trim_start().parse()? })
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}={}", self.name, if self.all { "[]" } else { "" }, self.selector)
    }
}
