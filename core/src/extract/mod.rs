//! Data from pages: selectors and fields, Markdown, and login forms.

mod crowding;
mod css;
mod dom;
mod effort;
mod filter;
mod form;
mod json;
mod link;
mod markdown;
mod matched;
mod metered;
mod number;
mod query;
mod scope;
mod selector;
#[cfg(test)]
mod tests;
mod text;
mod xpath;

use std::cell::OnceCell;
use std::rc::Rc;

use encoding_rs::Encoding;
use serde_json::Value;

use crate::address::WebUrl;
use dom::Dom;
use effort::Effort;
pub use form::Form;
use link::Base;
pub use markdown::Markdown;
pub use scope::Scope;
pub use selector::{Field, Selector};

/// Field values by name, in the order of the fields.
pub type Fields = serde_json::Map<String, Value>;

/// Why a page gave no data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExtractError {
    /// The page nests deeper than a tree is built for.
    #[error("the page nests its elements more than {} deep", dom::MAX_DEPTH)]
    TooDeep,
    /// One tag has more attributes than a tree is built for.
    #[error("a tag of the page has more than {} attributes", crowding::MAX_ATTRIBUTES)]
    TooManyAttributes,
    /// The page's tree would be many times its size, or take too long to build.
    #[error("the page leaves so many tags open that its tree is too costly to build")]
    TooTangled,
    /// Selectors or Markdown take more work, or give more text, than one page is allowed.
    #[error("selecting from this page takes too many steps, or gives too much text")]
    TooCostly,
    /// A `json:` selector met something else. It holds the parser's reason.
    #[error("a json: selector met text that is not JSON ({0})")]
    NotJson(String),
    /// The login form cannot be sent. It holds the reason.
    #[error("the form cannot be submitted: {0}")]
    BadForm(&'static str),
}

impl ExtractError {
    /// Whether the page is past a limit, rather than malformed.
    pub fn is_limit(&self) -> bool {
        !matches!(self, Self::NotJson(_) | Self::BadForm(_))
    }
}

/// One page. It is parsed as HTML or as JSON only when that is first needed, and then once.
pub struct Document<'a> {
    text: &'a str,
    url: &'a WebUrl,
    encoding: &'static Encoding,
    effort: Rc<Effort>,
    parsed: Parsed,
}

impl<'a> Document<'a> {
    /// Takes a page's decoded text, the URL that its links resolve against, and the charset that it came in.
    pub fn new(text: &'a str, base: &'a WebUrl, encoding: &'static Encoding) -> Self {
        Self { text, url: base, encoding, effort: Effort::for_page(text).into(), parsed: Parsed::default() }
    }

    /// The whole page, to select from.
    pub fn root(&self) -> Scope<'_> {
        Scope::of_page(self)
    }

    /// The page's main content as Markdown.
    pub fn markdown(&self, settings: &Markdown) -> Result<String, ExtractError> {
        self.effort.check(settings.convert(self.parsed.dom(self.text, &self.effort)?, self.base()))
    }

    /// The login form: the one that holds most of these names, else one with a password input.
    pub fn form(&self, page_url: &WebUrl, field_names: &[&str]) -> Result<Option<Form>, ExtractError> {
        form::find(self.parsed.dom(self.text, &self.effort)?, self.base(), page_url, field_names)
    }

    fn base(&self) -> Base<'_> {
        Base { url: self.url, encoding: self.encoding, effort: &self.effort }
    }
}

/// The parsed forms of one text.
#[derive(Default)]
struct Parsed {
    dom: OnceCell<Result<Box<Dom>, ExtractError>>,
    json: OnceCell<Result<Value, ExtractError>>,
}

impl Parsed {
    fn dom(&self, text: &str, effort: &Rc<Effort>) -> Result<&Dom, ExtractError> {
        self.dom
            .get_or_init(|| Dom::parse(text, effort.clone()).map(Box::new))
            .as_deref()
            .map_err(Clone::clone)
    }

    fn json(&self, text: &str) -> Result<&Value, ExtractError> {
        self.json.get_or_init(|| json::parse(text)).as_ref().map_err(Clone::clone)
    }
}
