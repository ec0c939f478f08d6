//! The tag scanner: its two scans agree on any bytes, and both agree with html5ever's tree.

#![no_main]

use std::collections::BTreeSet;

use dragline_core::WebUrl;
use dragline_core::page::{MediaType, Wants, decode, detect_encoding, outline, outline_xhtml, resolve};
use encoding_rs::Encoding;
use html5ever::tendril::TendrilSink;
use html5ever::{ParseOpts, ns};
use scraper::{ElementRef, Html, HtmlTreeSink};

/// Markup that the scanner reads otherwise on purpose (see docs/pages.md), or that the tree below does not model.
const UNCOMPARED: [&str; 7] = ["<svg", "<math", "<frame", "<table", "<col", "refresh", "shadowrootmode"];

type Found = (Option<String>, BTreeSet<String>);

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let url: WebUrl = "http://h/d/p".parse().unwrap();
    let html = MediaType { essence: "text/html".into(), charset: None };
    let encoding = detect_encoding(body, &html, None, &url);
    let [skimmed, whole] = [false, true].map(|all| {
        let wants = Wants { token: "", links: true, anchors: all, assets: all, ids: all };
        outline_xhtml(body, encoding, &url, wants);
        let page = outline(body, encoding, &url, wants);
        (page.title, page.links.iter().map(str::to_owned).collect::<BTreeSet<_>>())
    });
    assert_eq!(skimmed, whole);
    let text = decode(body, encoding);
    let lower = text.to_ascii_lowercase();
    if !UNCOMPARED.iter().any(|word| lower.contains(word)) {
        assert_eq!(whole, by_tree(&text, encoding, url), "{}: {text:?}", encoding.name());
    }
});

fn by_tree(text: &str, encoding: &'static Encoding, url: WebUrl) -> Found {
    let mut options = ParseOpts::default();
    options.tree_builder.scripting_enabled = false;
    let tree = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), options).one(text).tree;
    let shown = tree.root().descendants().filter(|node| !node.ancestors().any(|it| it.value().is_fragment()));
    let elements: Vec<ElementRef> =
        shown.filter_map(ElementRef::wrap).filter(|element| element.value().name.ns == ns!(html)).collect();
    let named = |name: &'static str| elements.iter().filter(move |element| element.value().name() == name);
    let declared = named("base").find_map(|base| base.attr("href"));
    let base = declared.and_then(|href| resolve(&url, href, encoding)).unwrap_or(url);
    let is_next = |link: &&ElementRef| {
        link.attr("rel")
            .unwrap_or_default()
            .split_ascii_whitespace()
            .any(|it| it.eq_ignore_ascii_case("next"))
    };
    let anchors = named("a").chain(named("area")).chain(named("link").filter(is_next));
    let frames = named("iframe").filter_map(|it| it.attr("src")).filter(|src| !src.trim_ascii().is_empty());
    let links = anchors.filter_map(|link| link.attr("href")).chain(frames);
    let title = named("title").next().map(|title| String::from_iter(title.text()));
    (
        title.map(|title| Vec::from_iter(title.split_ascii_whitespace()).join(" ")),
        links.filter_map(|href| Some(resolve(&base, href, encoding)?.to_string())).collect(),
    )
}
