//! The filters that may follow a selector's query.

use std::borrow::Cow;

use regex::Regex;
use serde_json::Value;
use serde_json_path::JsonPath;

use super::link::Base;
use super::matched::Match;
use super::query::captures;
use super::{dom, json, number};

/// Turns one match into any number of others.
pub(super) trait Filter: Send + Sync {
    fn apply<'d>(&self, found: Match<'d>, base: Base<'_>) -> Vec<Match<'d>>;
}

/// `|number`
pub(super) struct FirstNumber;
/// `|url`
pub(super) struct AbsoluteUrl;

impl Filter for Regex {
    fn apply<'d>(&self, found: Match<'d>, base: Base<'_>) -> Vec<Match<'d>> {
        let is_source = match &found {
            Match::Element(_, node) => dom::tag(*node) == "script",
            other => matches!(other, Match::Source(_)),
        };
        let kind = if is_source { Match::Source } else { Match::Text };
        let text = found.text();
        base.effort.spend(text.len());
        captures(self, &text).map(|text| kind(text.to_owned().into())).collect()
    }
}

impl Filter for JsonPath {
    fn apply<'d>(&self, found: Match<'d>, _: Base<'_>) -> Vec<Match<'d>> {
        match json::parse(&found.json_text()) {
            Ok(value) => self.query(&value).into_iter().cloned().map(owned).collect(),
            Err(_) => Vec::new(),
        }
    }
}

impl Filter for FirstNumber {
    fn apply<'d>(&self, found: Match<'d>, _: Base<'_>) -> Vec<Match<'d>> {
        vec![match &found {
            Match::Json(value) if value.is_number() => found,
            Match::Json(value) if !value.is_string() => owned(Value::Null),
            Match::Source(text) => owned(number::first_in(&htmlize::unescape(&**text))),
            _ => owned(number::first_in(&found.text())),
        }]
    }
}

impl Filter for AbsoluteUrl {
    fn apply<'d>(&self, found: Match<'d>, base: Base<'_>) -> Vec<Match<'d>> {
        vec![owned(found.reference().and_then(|text| base.absolute(&text)).into())]
    }
}

fn owned<'d>(value: Value) -> Match<'d> {
    Match::Json(Cow::Owned(value))
}
