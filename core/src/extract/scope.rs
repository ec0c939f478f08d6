//! Applies selectors to a page, or to one match in it.

use std::borrow::Cow;
use std::cell::OnceCell;

use regex::Regex;
use serde_json::Value;

use super::dom::{self, Dom, NodeRef};
use super::link::{self, Base};
use super::selector::{Filter, Query};
use super::{Document, ExtractError, Field, Fields, Parsed, Selector, json, number, text, xpath};
use crate::address::WebUrl;

/// A page, or one match of a selector. Selectors are relative to it.
pub struct Scope<'d> {
    base: Base<'d>,
    subject: Subject<'d>,
    markup: OnceCell<String>,
    /// A match's own text as HTML or JSON, such as a script's JSON or the HTML in a JSON string.
    parsed: Parsed,
}

enum Subject<'d> {
    Page(&'d str, &'d Parsed),
    Match(Match<'d>),
}

pub(super) enum Match<'d> {
    Element(&'d Dom, NodeRef<'d>),
    /// An attribute's value, a text node or a computed string.
    Text(Cow<'d, str>),
    /// A piece of a page's source, with its escapes.
    Source(Cow<'d, str>),
    Json(Cow<'d, Value>),
}

type Matches<'s> = Box<dyn Iterator<Item = Match<'s>> + 's>;

impl<'d> Scope<'d> {
    pub(super) fn of_page(page: &'d Document<'d>) -> Self {
        Self::new(page.base(), Subject::Page(page.text, &page.parsed))
    }

    fn new(base: Base<'d>, subject: Subject<'d>) -> Self {
        Self { base, subject, markup: OnceCell::new(), parsed: Parsed::default() }
    }

    /// A scope for each match.
    pub fn each(&self, selector: &Selector) -> Result<Vec<Scope<'_>>, ExtractError> {
        let rows = self.matches(selector)?.filter(|found| !found.is_null());
        self.base.effort.check(rows.map(|found| Scope::new(self.base, Subject::Match(found))).collect())
    }

    /// The value of every match.
    pub fn values(&self, selector: &Selector) -> Result<Vec<Value>, ExtractError> {
        self.base.effort.check(self.matches(selector)?.map(|found| found.into_value(self.base)).collect())
    }

    /// The value of the first match.
    pub fn first(&self, selector: &Selector) -> Result<Option<Value>, ExtractError> {
        self.base.effort.check(self.matches(selector)?.next().map(|found| found.into_value(self.base)))
    }

    /// The value of each field, in the given order: null or an empty list where nothing matches.
    pub fn fields(&self, fields: &[Field]) -> Result<Fields, ExtractError> {
        let mut values = Fields::with_capacity(fields.len());
        for Field { name, all, selector } in fields {
            let value =
                if *all { self.values(selector)?.into() } else { self.first(selector)?.unwrap_or_default() };
            values.insert(name.clone(), value);
        }
        Ok(values)
    }

    /// The matches as URLs to fetch. An element gives the link that it is, holds or stands in.
    pub fn links(&self, selector: &Selector) -> Result<Vec<WebUrl>, ExtractError> {
        let mut links = Vec::new();
        let mut add =
            |found: &Match<'_>| links.extend(found.reference().and_then(|text| self.base.link(&text)));
        for found in self.matches(selector)? {
            match &found {
                Match::Json(list) if list.is_array() => {
                    list.as_array()
                        .into_iter()
                        .flatten()
                        .for_each(|item| add(&Match::Json(Cow::Borrowed(item))));
                }
                found => add(found),
            }
        }
        self.base.effort.check(links)
    }

    /// The scope's own HTML, JSON or text.
    pub fn markup(&self) -> String {
        self.source().to_owned()
    }

    fn source(&self) -> &str {
        match &self.subject {
            Subject::Page(text, _) => text,
            Subject::Match(Match::Text(text) | Match::Source(text)) => text,
            Subject::Match(Match::Element(_, node)) => self.markup.get_or_init(|| {
                let markup = dom::markup(*node);
                self.base.effort.spend(markup.len());
                markup
            }),
            Subject::Match(Match::Json(value)) => {
                value.as_str().unwrap_or_else(|| self.markup.get_or_init(|| value.to_string()))
            }
        }
    }

    fn node(&self) -> Result<(&Dom, NodeRef<'_>), ExtractError> {
        let dom = match &self.subject {
            Subject::Match(Match::Element(dom, node)) => return Ok((dom, *node)),
            Subject::Page(text, parsed) => parsed.dom(text, self.base.effort)?,
            Subject::Match(_) => self.parsed.dom(self.source(), self.base.effort)?,
        };
        Ok((dom, dom.root()))
    }

    fn json(&self) -> Result<&Value, ExtractError> {
        match &self.subject {
            Subject::Page(text, parsed) => parsed.json(text),
            Subject::Match(Match::Json(value)) => Ok(value),
            Subject::Match(found) => {
                let parsed = self.parsed.json.get_or_init(|| json::parse(&found.json_text()));
                parsed.as_ref().map_err(Clone::clone)
            }
        }
    }

    /// The matches after all filters. They are found one by one, so that the first costs no more than itself.
    fn matches<'s: 'q, 'q>(
        &'s self,
        selector: &'q Selector,
    ) -> Result<Box<dyn Iterator<Item = Match<'s>> + 'q>, ExtractError> {
        let mut found: Box<dyn Iterator<Item = Match<'s>> + 'q> = match selector.query() {
            Query::Css(css) => {
                let (dom, node) = self.node()?;
                Box::new(css.select(dom, node).map(move |node| match &css.attribute {
                    Some(name) => Match::Text(dom::attribute(node, name).unwrap_or_default().into()),
                    None => Match::Element(dom, node),
                }))
            }
            Query::XPath(path) => {
                let (dom, node) = self.node()?;
                let beginning = path.beginning(dom, node);
                let given = beginning.len();
                let rest = std::iter::once_with(move || xpath_matches(dom, path.evaluate(dom, node), given));
                Box::new(xpath_matches(dom, xpath::Value::NodeSet(beginning), 0).chain(rest.flatten()))
            }
            Query::Regex(regex) => {
                Box::new(captures(regex, self.source()).map(|text| Match::Source(text.into())))
            }
            Query::Json(path) => {
                Box::new(path.query(self.json()?).into_iter().map(|value| Match::Json(Cow::Borrowed(value))))
            }
        };
        let base = self.base;
        for filter in selector.filters() {
            let affordable = found.take_while(move |_| !base.effort.is_spent());
            found = Box::new(affordable.flat_map(move |one| one.filtered(filter, base)));
        }
        Ok(Box::new(found.take_while(move |_| !base.effort.is_spent())))
    }
}

fn xpath_matches<'d>(dom: &'d Dom, result: xpath::Value<'d>, skipped: usize) -> Matches<'d> {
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
fn captures<'t: 'r, 'r>(regex: &'r Regex, text: &'t str) -> Box<dyn Iterator<Item = &'t str> + 'r> {
    if regex.captures_len() == 1 {
        return Box::new(regex.find_iter(text).filter(|found| !found.is_empty()).map(|found| found.as_str()));
    }
    let matches = regex.captures_iter(text).filter(|groups| !groups[0].is_empty());
    Box::new(matches.filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str())))
}

impl<'d> Match<'d> {
    fn is_null(&self) -> bool {
        matches!(self, Self::Json(value) if value.is_null())
    }

    fn into_value(self, base: Base<'_>) -> Value {
        let value = match self {
            Self::Element(_, node) => text::readable(node).into(),
            Self::Text(text) | Self::Source(text) => text.trim().into(),
            Self::Json(value) => value.into_owned(),
        };
        base.effort.spend(json::weight(&value));
        value
    }

    fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Element(_, node) => text::readable(*node).into(),
            Self::Text(text) | Self::Source(text) => text.trim().into(),
            Self::Json(value) => match &**value {
                Value::String(text) => text.into(),
                Value::Null => "".into(),
                value => value.to_string().into(),
            },
        }
    }

    /// The text with the spaces in its strings intact.
    fn json_text(&self) -> Cow<'_, str> {
        match self {
            Self::Element(_, node) => text::verbatim(*node).into(),
            other => other.text(),
        }
    }

    fn reference(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Element(_, node) => link::reference(*node).map(Cow::from).or_else(|| {
                // Feeds and tables spell a URL out, but the label of a disabled link is none.
                let text = self.text();
                (text.starts_with("http://") || text.starts_with("https://")).then_some(text)
            }),
            Self::Source(text) => Some(link::unescape_source(text)),
            Self::Json(value) if !value.is_string() && !value.is_number() => None,
            _ => Some(self.text()),
        }
    }

    fn filtered(self, filter: &Filter, base: Base<'_>) -> Vec<Self> {
        let owned = |value: Value| Self::Json(Cow::Owned(value));
        match filter {
            Filter::Regex(regex) => {
                let is_source = match &self {
                    Self::Element(_, node) => dom::tag(*node) == "script",
                    other => matches!(other, Self::Source(_)),
                };
                let kind = if is_source { Self::Source } else { Self::Text };
                let text = self.text();
                base.effort.spend(text.len());
                captures(regex, &text).map(|text| kind(text.to_owned().into())).collect()
            }
            Filter::Json(path) => match json::parse(&self.json_text()) {
                Ok(value) => path.query(&value).into_iter().cloned().map(owned).collect(),
                Err(_) => Vec::new(),
            },
            Filter::Number => vec![match &self {
                Self::Json(value) if value.is_number() => self,
                Self::Json(value) if !value.is_string() => owned(Value::Null),
                Self::Source(text) => owned(number::first_in(&htmlize::unescape(&**text))),
                _ => owned(number::first_in(&self.text())),
            }],
            Filter::Url => vec![owned(self.reference().and_then(|text| base.absolute(&text)).into())],
        }
    }
}
