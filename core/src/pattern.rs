//! Regular expressions as users write them.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use regex::Regex;

/// An `include` or `exclude` pattern. It is a trait so that a program which compiles none links no regex engine.
pub(crate) trait UrlPattern: Debug + Send + Sync + RefUnwindSafe {
    fn written(&self) -> &str;
    fn finds(&self, url: &str) -> bool;
}

impl UrlPattern for Regex {
    fn written(&self) -> &str {
        self.as_str()
    }

    /// A pattern such as `/新闻/` is meant for the URL as people see it, not for its escapes.
    fn finds(&self, url: &str) -> bool {
        self.is_match(url)
            || (!self.as_str().is_ascii()
                && self.is_match(&percent_encoding::percent_decode_str(url).decode_utf8_lossy()))
    }
}

pub(crate) fn parse_url_pattern(text: &str) -> Result<Arc<dyn UrlPattern>, String> {
    let regex =
        parse_regex(text).map_err(|cause| format!("`{text}` is not a regular expression: {cause}"))?;
    Ok(Arc::new(regex))
}

pub(crate) fn parse_regex(text: &str) -> Result<Regex, String> {
    // The library draws the pattern on several lines, and gives the cause on the last.
    Regex::new(text).map_err(|error| {
        error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
    })
}
