//! The few things that the app asks of the browser outside its own elements.

use web_sys::{Document, Element, Window};

/// The page's window.
pub fn window() -> Window {
    web_sys::window().expect("the app runs in a window")
}

/// The page's document.
pub fn document() -> Document {
    window().document().expect("a window has a document")
}

/// An element that `index.html` is known to have.
pub fn element(id: &str) -> Element {
    document().get_element_by_id(id).expect("index.html has this element")
}

/// Whether a CSS media query holds, such as `(prefers-reduced-motion: reduce)`.
pub fn matches_media(query: &str) -> bool {
    window().match_media(query).ok().flatten().is_some_and(|list| list.matches())
}

/// A value kept from an earlier visit.
pub fn recall(key: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(key).ok()?
}

/// Keeps a value for the next visit, if the browser allows that.
pub fn remember(key: &str, value: &str) {
    if let Ok(Some(storage)) = window().local_storage() {
        storage.set_item(key, value).ok();
    }
}
