//! Selectors and Markdown. The first line is a selector, and the rest is the page.

#![no_main]

use dragline_core::extract::{Document, Markdown, Selector};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (selector, text) = text.split_once('\n').unwrap_or((text, ""));
    let url = "http://h/d/p".parse().unwrap();
    let page = Document::new(text, &url, encoding_rs::GBK);
    let _ = (page.markdown(&Markdown::default()), page.form(&url, &["user"]));
    let selector: Selector = match selector.parse() {
        Ok(selector) => selector,
        Err(message) => return assert!(!message.contains(char::is_control), "{message:?}"),
    };
    let root = page.root();
    if let (Ok(first), Ok(all)) = (root.first(&selector), root.values(&selector)) {
        assert_eq!(first.as_ref(), all.first());
    }
    for row in root.each(&selector).iter().flatten().take(4) {
        let _ = (row.values(&selector), row.links(&selector));
    }
    if let Ok(settings) = Markdown::new(Some(&selector), &[]) {
        let _ = page.markdown(&settings);
    }
});
