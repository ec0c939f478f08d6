//! Applies selectors to a page, or to one match in it.

use std::borrow::Cow;
use std::cell::OnceCell;

use serde_json::Value;

use super::dom::{self, Dom, NodeRef};
use super::link::Base;
use super::matched::{Match, Matches};
use super::{Document, ExtractError, Field, Fields, Parsed, Selector, json};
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

    pub(super) fn source(&self) -> &str {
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

    pub(super) fn node(&self) -> Result<(&Dom, NodeRef<'_>), ExtractError> {
        let dom = match &self.subject {
            Subject::Match(Match::Element(dom, node)) => return Ok((dom, *node)),
            Subject::Page(text, parsed) => parsed.dom(text, self.base.effort)?,
            Subject::Match(_) => self.parsed.dom(self.source(), self.base.effort)?,
        };
        Ok((dom, dom.root()))
    }

    pub(super) fn json(&self) -> Result<&Value, ExtractError> {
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
    fn matches<'s: 'q, 'q>(&'s self, selector: &'q Selector) -> Result<Matches<'s, 'q>, ExtractError> {
        let mut found = selector.query().find(self)?;
        let base = self.base;
        for filter in selector.filters() {
            let affordable = found.take_while(move |_| !base.effort.is_spent());
            found = Box::new(affordable.flat_map(move |one| filter.apply(one, base)));
        }
        Ok(Box::new(found.take_while(move |_| !base.effort.is_spent())))
    }
}
