//! Searching a page with selectors written as the command line takes them.

use std::cell::RefCell;
use std::rc::Rc;

use dragline_core::WebUrl;
use dragline_core::extract::{Scope, Selector};
use hashbrown::HashMap;
use serde_json::Value;

use crate::Error;

const MAX_COMPILED: usize = 256;

thread_local! {
    /// A spider uses the same few selectors on every page, and a regex takes longer to compile than to run.
    static COMPILED: RefCell<HashMap<String, Rc<Selector>>> = RefCell::default();
}

/// A page, or one match within it. Selectors are `css:SEL`, `css:SEL@attr`, `xpath:EXPR`, `re:REGEX` or `json:PATH`.
pub struct Selection<'a>(pub(crate) Scope<'a>);

impl Selection<'_> {
    /// The first match as trimmed text.
    pub fn text(&self, selector: &str) -> Result<Option<String>, Error> {
        Ok(self.value(selector)?.and_then(text_of))
    }

    /// All matches as trimmed text.
    pub fn texts(&self, selector: &str) -> Result<Vec<String>, Error> {
        Ok(self.0.values(&*compile(selector)?)?.into_iter().filter_map(text_of).collect())
    }

    /// The first match, which is a number after ` |number`, and any JSON for `json:`.
    pub fn value(&self, selector: &str) -> Result<Option<Value>, Error> {
        Ok(self.0.first(&*compile(selector)?)?)
    }

    /// All matches as absolute URLs. An element gives its `href`.
    pub fn links(&self, selector: &str) -> Result<Vec<WebUrl>, Error> {
        Ok(self.0.links(&*compile(selector)?)?)
    }

    /// Each match, to be searched further.
    pub fn each(&self, selector: &str) -> Result<Vec<Selection<'_>>, Error> {
        Ok(self.0.each(&*compile(selector)?)?.into_iter().map(Selection).collect())
    }
}

fn text_of(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}

fn compile(text: &str) -> Result<Rc<Selector>, Error> {
    COMPILED.with_borrow_mut(|compiled| {
        if let Some(selector) = compiled.get(text) {
            return Ok(selector.clone());
        }
        if compiled.len() >= MAX_COMPILED {
            compiled.clear();
        }
        let selector = Rc::new(text.parse().map_err(Error::Usage)?);
        Ok(compiled.entry_ref(text).or_insert(selector).clone())
    })
}
