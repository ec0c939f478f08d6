//! The ways into the largest libraries, as a value, so that the linker can leave out those that a program never takes.

use std::sync::Arc;

use crate::address::SuffixList;
use crate::config::ConfigError;
use crate::extract::{Document, ExtractError, Field, Markdown, Selector};
use crate::pattern::{UrlPattern, parse_url_pattern};

/// Makes something of an option's text, or says why it cannot.
pub(crate) type Compile<T> = fn(&str) -> Result<T, String>;
pub(crate) type ToMarkdown = Box<dyn Fn(&Document) -> Result<String, ExtractError> + Send + Sync>;

/// What turns the settings of a job into things that run.
pub(crate) struct Libraries {
    pub suffixes: SuffixList,
    pub url_pattern: Compile<Arc<dyn UrlPattern>>,
    pub selector: Compile<Selector>,
    pub field: Compile<Field>,
    pub markdown: fn(Markdown) -> Result<ToMarkdown, String>,
}

impl Libraries {
    /// With these, every option works.
    pub const ALL: &Self = &Self {
        suffixes: SuffixList::PUBLIC,
        url_pattern: parse_url_pattern,
        selector: str::parse,
        field: str::parse,
        markdown: |settings| Ok(Box::new(move |page: &Document| page.markdown(&settings))),
    };

    /// What the lessons' jobs need, so that a lesson's page loads no more. Any other option is refused.
    pub const OF_LESSONS: &Self = &Self {
        suffixes: SuffixList::LAST_LABEL,
        url_pattern: |_| refuse(),
        selector: Selector::css,
        field: |_| refuse(),
        markdown: |_| refuse(),
    };
}

fn refuse<T>() -> Result<T, String> {
    Err("a lesson cannot use it".to_owned())
}

/// Compiles each value of an option.
pub(crate) fn compile_all<'a, T>(
    compile: Compile<T>,
    option: &str,
    texts: impl IntoIterator<Item = &'a String>,
) -> Result<Vec<T>, ConfigError> {
    texts.into_iter().map(|text| compile(text).map_err(|cause| ConfigError::of(option, cause))).collect()
}
