//! Pages are named by the address's fragment, so the app works from any folder of any static host.

use gloo_events::EventListener;
use wasm_bindgen::JsValue;
use yew::prelude::*;

use super::browser::window;

/// A part of the app that is loaded by itself.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Section {
    Crawl,
    Tools,
    Learn,
}

impl Section {
    /// The name of its wasm module, and of its element in `index.html`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Crawl => "crawl",
            Self::Tools => "tools",
            Self::Learn => "learn",
        }
    }
}

/// A section, with the rest of its address.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Page(pub Section, pub AttrValue);

impl Page {
    pub fn current() -> Self {
        let hash = window().location().hash().unwrap_or_default();
        let path = hash.strip_prefix("#/").unwrap_or_default();
        let named = |section: Section| Some((section, path.strip_prefix(section.name())?));
        let (section, rest) =
            named(Section::Learn).or_else(|| named(Section::Tools)).unwrap_or((Section::Crawl, path));
        Self(section, rest.to_owned().into())
    }
}

#[hook]
pub(super) fn use_page() -> Page {
    let page = use_state(Page::current);
    let setter = page.setter();
    use_effect_with((), move |()| {
        let listener = EventListener::new(&window(), "hashchange", move |_| setter.set(Page::current()));
        move || drop(listener)
    });
    (*page).clone()
}

/// From now on, each new page is shown from its top.
pub(super) fn scroll_up_on_navigation() {
    EventListener::new(&window(), "hashchange", |_| window().scroll_to_with_x_and_y(0.0, 0.0)).forget();
}

/// Puts a fragment such as `#/learn/retry?seed=7` in the address bar, with no history entry and no navigation.
pub fn replace(fragment: &str) {
    if let Ok(history) = window().history() {
        history.replace_state_with_url(&JsValue::NULL, "", Some(fragment)).ok();
    }
}

/// The decoded pairs after the `?` of a path.
pub fn query(path: &str) -> Vec<(String, String)> {
    let query = path.split_once('?').map_or("", |(_, query)| query);
    url::form_urlencoded::parse(query.as_bytes()).into_owned().collect()
}

/// A path with these pairs after a `?`, if there are any.
pub fn with_query(path: &str, pairs: &[(String, String)]) -> String {
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

/// The address of a fragment, fit to share: it leaves out the page's query, where `dragline serve` puts its token.
pub fn shareable(fragment: &str) -> String {
    let location = window().location();
    format!("{}{}{fragment}", location.origin().unwrap_or_default(), location.pathname().unwrap_or_default())
}
