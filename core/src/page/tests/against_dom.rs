//! Holds the scanner equal to html5ever's tree, with scripting off.

use std::collections::BTreeSet;

use encoding_rs::{BIG5, Encoding, GB18030, GBK, ISO_2022_JP, SHIFT_JIS, UTF_8};
use fastrand::Rng;
use html5ever::tendril::TendrilSink;
use html5ever::{ParseOpts, ns};
use scraper::{ElementRef, Html, HtmlTreeSink};

use super::{jumble, url};
use crate::page::{Wants, decode, outline, resolve};

const ROUNDS: usize = 3000;

#[derive(Debug, PartialEq)]
struct Found {
    title: Option<String>,
    links: BTreeSet<String>,
}

fn by_dom(body: &[u8], encoding: &'static Encoding) -> Found {
    let mut options = ParseOpts::default();
    options.tree_builder.scripting_enabled = false;
    let dom = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), options)
        .one(&*decode(body, encoding));
    let shown = dom
        .tree
        .root()
        .descendants()
        .filter(|node| !node.ancestors().any(|above| above.value().is_fragment()));
    let elements: Vec<ElementRef> = shown.filter_map(ElementRef::wrap).collect();
    let named = |name: &'static str| {
        let in_namespace = move |element: &ElementRef| name == "a" || element.value().name.ns == ns!(html);
        elements.iter().filter(move |element| element.value().name() == name && in_namespace(element))
    };
    let page = url("http://h/d/p");
    let base = named("base").find_map(|base| resolve(&page, base.attr("href")?, encoding)).unwrap_or(page);
    let is_next = |link: &&ElementRef| {
        link.attr("rel").is_some_and(|rel| rel.split_ascii_whitespace().any(|word| word == "next"))
    };
    let hrefs = named("a")
        .chain(named("area"))
        .chain(named("link").filter(is_next))
        .filter_map(|link| link.attr("href"));
    let frames =
        named("iframe").filter_map(|frame| frame.attr("src")).filter(|src| !src.trim_ascii().is_empty());
    let title = named("title").next().map(|title| String::from_iter(title.text()));
    Found {
        title: title.map(|title| Vec::from_iter(title.split_ascii_whitespace()).join(" ")),
        links: hrefs
            .chain(frames)
            .filter_map(|href| Some(resolve(&base, href, encoding)?.to_string()))
            .collect(),
    }
}

/// Tries both the skimming scan and the one that reads every tag.
fn agrees(body: &[u8], encoding: &'static Encoding) {
    let expected = by_dom(body, encoding);
    for all in [false, true] {
        let wants = Wants { token: "", links: true, anchors: all, assets: all, ids: all };
        let page = outline(body, encoding, &url("http://h/d/p"), wants);
        let found = Found { title: page.title, links: page.links.iter().map(str::to_owned).collect() };
        assert_eq!(found, expected, "every tag: {all}, {}: {:?}", encoding.name(), decode(body, encoding));
    }
}

/// Gives each `@` a number of its own, so that no link can stand in for another.
fn numbered(html: &str) -> String {
    html.split('@')
        .enumerate()
        .map(|(n, part)| if n == 0 { part.to_owned() } else { format!("{n}{part}") })
        .collect()
}

fn agrees_on_jumbles(seed: u64, pieces: &[&str]) {
    let mut rng = Rng::with_seed(seed);
    for _ in 0..ROUNDS {
        agrees(numbered(&jumble(&mut rng, pieces, 40)).as_bytes(), UTF_8);
    }
}

#[test]
#[rustfmt::skip]
fn broken_tags_and_quotes() {
    agrees_on_jumbles(1, &[
        "<a href=@>", "<a href=\"@\">", "<A HREF='@'>", "<a ", "<area ", "<p ", "<span x=", "<div", "</p ",
        "</", "<", ">", ">", "\"", "'", "=", "=\"", "='", "= \"", " ", "\n", "\r", "\x0c", "/", "\0",
        "href", " href=", "@", "<?", "<!", "<!DOCTYPE ", "<i t=\"a>b\">", "<b t='<a href=@>'>",
        "some text that is long enough to fill most of a vector block",
    ]);
}

#[test]
#[rustfmt::skip]
fn comments_and_raw_text() {
    agrees_on_jumbles(2, &[
        "<a href=@>", "<a href=@>", "<!--", "-->", "--!>", "-", "!", ">", "<", " ", "\0", "@", "<![CDATA[",
        "]]>", "<script>", "<script/>", "<SCRIPT ", "<scripts>", "</script>", "</script>", "</Script ",
        "</script", "<style>", "</style>", "<title>", "</title>", "</TITLE x='>'>", "<textarea>",
        "</textarea>", "<xmp>", "</xmp>", "<iframe src=@>", "</iframe>", "<noembed>", "</noembed>",
        "<noframes>", "</noframes>", "<noscript>", "</noscript>", "&amp;", "&lt",
    ]);
}

#[test]
#[rustfmt::skip]
fn bases_templates_and_misplaced_elements() {
    agrees_on_jumbles(3, &[
        "<a href=@>", "<a href=@ href=x>", "</a>", "<base href=/@/>", "<base>", "<template>", "</template>",
        "</template>", "<link rel='prev next' href=@>", "<link href=@>", "<title>@</title>", "<head>",
        "</head>", "<body>", "</body>", "</html>", "<select>", "</select>", "<option>", "<noscript>", "<p>",
        "</p>", "<b>", "</b>", "text", "<p><plaintext ", "<area href=@>",
    ]);
}

#[test]
#[rustfmt::skip]
fn character_references_and_fragments() {
    let pieces = [
        "&", "&amp", "&amp;", "&copy", "&not", "in;", "&#", "&#x", "&#32", "&#35;", "&Tab;", "0", "9",
        "128", "D800", "f", "9999999999", ";", "=", "#", "?", " ", "\r\n", "\0", "a", "/", "é",
    ];
    let mut rng = Rng::with_seed(4);
    for _ in 0..ROUNDS {
        let text = jumble(&mut rng, &pieces, 6);
        agrees(format!("<title>{text}</title><a href='{text}'>").as_bytes(), UTF_8);
    }
}

#[test]
fn legacy_encodings_with_damaged_bytes() {
    let pieces = [
        "<a href=\"",
        "<a href=",
        "\">",
        ">",
        "<title>",
        "</title>",
        "中",
        "表",
        "功",
        "?q=",
        "#",
        "/",
        "&amp;",
        "1",
    ];
    let mut rng = Rng::with_seed(5);
    for encoding in [GBK, GB18030, BIG5, SHIFT_JIS, ISO_2022_JP, UTF_8].into_iter().cycle().take(ROUNDS) {
        let mut body = encoding.encode(&jumble(&mut rng, &pieces, 30)).0.into_owned();
        body.retain(|_| rng.u8(..20) > 0);
        body.push(b' ');
        agrees(&body, encoding);
    }
}

/// Properly nested elements, in any namespace.
#[rustfmt::skip]
fn tree(rng: &mut Rng, depth: usize) -> String {
    const PARENTS: [&str; 13] = [
        "svg", "svg", "math", "g", "foreignObject", "desc", "title", "style", "script", "mi",
        "annotation-xml", "template",
        "section",
    ];
    const LEAVES: [&str; 10] = [
        "<a href=@></a>", "<area href=@ />", "<base href=/@/ />", "<svg/>", "<![CDATA[><a href=@></a>]]>",
        "text", "<title>@</title>", "<style><a href=@></a></style>", "<link rel=next href=@ />",
        "<iframe src=@></iframe>",
    ];
    (0..rng.usize(..4))
        .map(|_| match PARENTS[rng.usize(..PARENTS.len())] {
            _ if depth == 0 || rng.u8(..3) == 0 => LEAVES[rng.usize(..LEAVES.len())].to_owned(),
            // As raw text these end at the first end tag of their name, so they must not nest.
            name @ ("title" | "style" | "script") => format!("<{name}>{}</{name}>", tree(rng, depth - 1).replace(name, "g")),
            name => format!("<{name}>{}</{name}>", tree(rng, depth - 1)),
        })
        .collect()
}

#[test]
fn svg_and_mathml() {
    let mut rng = Rng::with_seed(6);
    for _ in 0..ROUNDS {
        agrees(numbered(&tree(&mut rng, 5)).as_bytes(), UTF_8);
    }
}

#[test]
fn svg_left_open_ends_where_a_browser_ends_it() {
    for start in [
        "<svg><path>",
        "<svg><path></g>",
        "<svg><path><p>",
        "<svg><g></p>",
        "<svg><font>",
        "<svg><font size=1>",
        "<svg><title/>",
        "<svg><title>icon",
        "<svg a=b/>",
        "<button><svg><path></button>",
        "<table><td><svg><desc><svg></td>",
        "<div><svg><foreignObject><p>text</div><svg>",
        "<math><mi><mglyph>",
    ] {
        agrees(format!("{start}<title>t</title><script><a href=x></script><a href=y>").as_bytes(), UTF_8);
    }
}
