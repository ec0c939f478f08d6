//! One match of a selector, and what it stands for as a value, a text or a link.

use std::borrow::Cow;

use serde_json::Value;

use super::dom::{Dom, NodeRef};
use super::link::{self, Base};
use super::{json, text};

pub(super) enum Match<'d> {
    Element(&'d Dom, NodeRef<'d>),
    /// An attribute's value, a text node or a computed string.
    Text(Cow<'d, str>),
    /// A piece of a page's source, with its escapes.
    Source(Cow<'d, str>),
    Json(Cow<'d, Value>),
}

/// Matches in a page that lives for `'d`, found one by one by a selector that lives for `'q`.
pub(super) type Matches<'d, 'q> = Box<dyn Iterator<Item = Match<'d>> + 'q>;

impl<'d> Match<'d> {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Json(value) if value.is_null())
    }

    pub fn into_value(self, base: Base<'_>) -> Value {
        let value = match self {
            Self::Element(_, node) => text::readable(node).into(),
            Self::Text(text) | Self::Source(text) => text.trim().into(),
            Self::Json(value) => value.into_owned(),
        };
        base.effort.spend(json::weight(&value));
        value
    }

    pub fn text(&self) -> Cow<'_, str> {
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
    pub fn json_text(&self) -> Cow<'_, str> {
        match self {
            Self::Element(_, node) => text::verbatim(*node).into(),
            other => other.text(),
        }
    }

    pub fn reference(&self) -> Option<Cow<'_, str>> {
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
}
