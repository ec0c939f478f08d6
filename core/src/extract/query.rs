//! The four languages that a selector starts with.

use std::borrow::Cow;

use regex::Regex;
use serde_json_path::JsonPath;

use super::css::Css;
use super::dom::{self, Dom, NodeRef};
use super::matched::{Match, Matches};
use super::xpath::{self, XPath};
use super::{ExtractError, Scope, number, text};

/// A compiled query. It is a trait so that a program which compiles no XPath, say, links none.
pub(super) trait Query: Send + Sync {
    fn find<'s: 'q, 'q>(&'q self, scope: &'s Scope<'_>) -> Result<Matches<'s, 'q>, ExtractError>;

    fn reads_json(&self) -> bool {
        false
    }

    /// Whether it can select elements, and not only attributes, text or values.
    fn gives_elements(&self) -> bool {
        false
    }

    /// The nodes that it selects in a whole page.
    fn nodes<'d>(&self, _: &'d Dom) -> Vec<NodeRef<'d>> {
        Vec::new()
    }
}

impl Query for Css {
    fn find<'s: 'q, 'q>(&'q self, scope: &'s Scope<'_>) -> Result<Matches<'s, 'q>, ExtractError> {
        let (dom, node) = scope.node()?;
        Ok(Box::new(self.select(dom, node).map(move |node| match &self.attribute {
            Some(name) => Match::Text(dom::attribute(node, name).unwrap_or_default().into()),
            None => Match::Element(dom, node),
        })))
    }

    fn gives_elements(&self) -> bool {
        self.attribute.is_none()
    }

    fn nodes<'d>(&self, dom: &'d Dom) -> Vec<NodeRef<'d>> {
        self.select(dom, dom.root()).collect()
    }
}

impl Query for XPath {
    fn find<'s: 'q, 'q>(&'q self, scope: &'s Scope<'_>) -> Result<Matches<'s, 'q>, ExtractError> {
        let (dom, node) = scope.node()?;
        let beginning = self.beginning(dom, node);
        let given = beginning.len();
        let rest = std::iter::once_with(move || xpath_matches(dom, self.evaluate(dom, node), given));
        Ok(Box::new(xpath_matches(dom, xpath::Value::NodeSet(beginning), 0).chain(rest.flatten())))
    }

    fn gives_elements(&self) -> bool {
        self.gives_nodes_but_no_attributes()
    }

    fn nodes<'d>(&self, dom: &'d Dom) -> Vec<NodeRef<'d>> {
        let xpath::Value::NodeSet(items) = self.evaluate(dom, dom.root()) else { return Vec::new() };
        items.into_iter().filter(|item| !item.is_attribute()).map(|item| item.node).collect()
    }
}

impl Query for Regex {
    fn find<'s: 'q, 'q>(&'q self, scope: &'s Scope<'_>) -> Result<Matches<'s, 'q>, ExtractError> {
        Ok(Box::new(captures(self, scope.source()).map(|text| Match::Source(text.into()))))
    }
}

impl Query for JsonPath {
    fn find<'s: 'q, 'q>(&'q self, scope: &'s Scope<'_>) -> Result<Matches<'s, 'q>, ExtractError> {
        Ok(Box::new(self.query(scope.json()?).into_iter().map(|value| Match::Json(Cow::Borrowed(value)))))
    }

    fn reads_json(&self) -> bool {
        true
    }
}

fn xpath_matches<'d>(dom: &'d Dom, result: xpath::Value<'d>, skipped: usize) -> Matches<'d, 'd> {
    let single = match result {
        xpath::Value::NodeSet(items) => {
            return Box::new(items.into_iter().skip(skipped).filter_map(move |item| match item.text() {
                None => Some(Match::Element(dom, item.node)),
                Some(value) if item.is_attribute() => Some(Match::Text(value.into())),
                Some(blank) if blank.trim().is_empty() => None,
                Some(code) if !item.is_prose() => Some(Match::Text(code.into())),
                Some(_) => Some(Match::Text(text::readable(item.node).into())),
            }));
        }
        // XPath has no other way to say that a string was not found.
        xpath::Value::String(text) => (!text.trim().is_empty()).then(|| Match::Text(text.into())),
        xpath::Value::Number(value) => Some(Match::Json(Cow::Owned(number::from_float(value)))),
        xpath::Value::Boolean(value) => Some(Match::Json(Cow::Owned(value.into()))),
    };
    Box::new(single.into_iter())
}

/// For each match of a regex, the first group that took part in it, or all of it if there are no groups.
pub(super) fn captures<'t: 'r, 'r>(
    regex: &'r Regex,
    text: &'t str,
) -> Box<dyn Iterator<Item = &'t str> + 'r> {
    if regex.captures_len() == 1 {
        return Box::new(regex.find_iter(text).filter(|found| !found.is_empty()).map(|found| found.as_str()));
    }
    let matches = regex.captures_iter(text).filter(|groups| !groups[0].is_empty());
    Box::new(matches.filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str())))
}
