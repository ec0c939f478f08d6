//! Lists of links.

use foldhash::{HashSet, HashSetExt};
use serde::{Deserialize, Serialize};

use crate::address::WebUrl;

/// A link as a reader sees it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Anchor {
    /// Absolute, with its fragment.
    pub url: String,
    /// Its text with white space collapsed, or else the `alt` of its image.
    pub text: String,
}

/// URLs in [`WebUrl`]'s form, stored end to end so that a link costs no allocation.
#[derive(Default, Debug, Clone, PartialEq, Eq)]
pub struct Links {
    text: String,
    ends: Vec<usize>,
}

impl Links {
    pub(super) fn with_capacity(count: usize, bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ends: Vec::with_capacity(count) }
    }

    /// The URLs in order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        let mut start = 0;
        self.ends.iter().map(move |&end| &self.text[std::mem::replace(&mut start, end)..end])
    }

    /// How many there are, repeats included.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Adds a URL at the end.
    pub fn push(&mut self, url: &WebUrl) {
        self.text.push_str(url.as_str());
        self.ends.push(self.text.len());
    }

    /// Each URL once, in order.
    pub fn distinct(&self) -> Vec<&str> {
        let mut seen = HashSet::with_capacity(self.len());
        self.iter().filter(|url| seen.insert(*url)).collect()
    }

    /// Adds the URL that `append` writes, if it says that it wrote one.
    pub(super) fn push_with(&mut self, append: impl FnOnce(&mut String) -> bool) -> bool {
        let written = append(&mut self.text);
        if written {
            self.ends.push(self.text.len());
        }
        written
    }
}
