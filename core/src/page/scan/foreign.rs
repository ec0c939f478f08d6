//! SVG and MathML, inside which `<title>`, `<style>` and `<script>` hold tags, and CDATA sections exist.

use super::Tag;

/// Deeper elements are not tracked, which bounds the work for an end tag.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Svg,
    Math,
    /// An element of either whose children are HTML, such as `foreignObject`.
    HoldsHtml,
    /// `mi` and its like, whose children are HTML with two exceptions.
    MathText,
    /// `annotation-xml`, which may hold SVG.
    Annotation,
    Html,
}

/// The open elements from the outermost `<svg>` or `<math>` inwards.
#[derive(Default)]
pub(super) struct Foreign<'a> {
    open: Vec<(&'a [u8], Kind)>,
}

impl<'a> Foreign<'a> {
    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn allows_cdata(&self) -> bool {
        self.current() != Kind::Html
    }

    fn current(&self) -> Kind {
        self.open.last().map_or(Kind::Html, |&(_, kind)| kind)
    }

    /// Takes a start tag, and says whether it makes an SVG or MathML element.
    #[inline]
    pub fn open(&mut self, tag: &Tag<'_, 'a>) -> bool {
        (self.is_open() || matches!(tag.name, b"svg" | b"math")) && self.push(tag)
    }

    fn push(&mut self, tag: &Tag<'_, 'a>) -> bool {
        if ends_foreign_content(tag) {
            self.return_to_html();
        }
        let kind = match (self.current(), tag.name) {
            (Kind::Svg, b"foreignobject" | b"desc" | b"title") => Kind::HoldsHtml,
            (Kind::Svg, _) | (Kind::Annotation, b"svg") => Kind::Svg,
            (Kind::Math | Kind::Annotation, _) | (Kind::MathText, b"mglyph" | b"malignmark") => {
                math_kind(tag)
            }
            (_, b"svg") => Kind::Svg,
            (_, b"math") => Kind::Math,
            _ => Kind::Html,
        };
        let stays_open =
            if kind == Kind::Html { self.is_open() && !is_void(tag.name) } else { !tag.closes_itself };
        if stays_open && self.open.len() < MAX_DEPTH {
            self.open.push((tag.written_name(), kind));
        }
        kind != Kind::Html
    }

    /// Takes an end tag, and says whether it closes an SVG or MathML element.
    pub fn close(&mut self, name: &[u8]) -> bool {
        if matches!(name, b"p" | b"br") {
            self.return_to_html();
        }
        // An end tag that has passed an HTML element matches only HTML, and HTML's reach ends at an
        // integration point.
        let (mut passed_html, mut passed_boundary) = (false, false);
        for (depth, &(open_name, kind)) in self.open.iter().enumerate().rev() {
            let in_reach =
                if kind == Kind::Html { !passed_boundary || name == b"template" } else { !passed_html };
            if in_reach && open_name.eq_ignore_ascii_case(name) {
                self.open.truncate(depth);
                return kind != Kind::Html;
            }
            passed_html |= kind == Kind::Html;
            passed_boundary |= matches!(kind, Kind::HoldsHtml | Kind::MathText | Kind::Annotation);
        }
        // The elements around the `<svg>` are unknown, so an end tag that could be one's is taken to be.
        if matches!(name, b"template" | b"td" | b"th" | b"tr" | b"table")
            || (!passed_boundary && is_container(name))
        {
            self.open.clear();
        }
        false
    }

    fn return_to_html(&mut self) {
        while matches!(self.current(), Kind::Svg | Kind::Math | Kind::Annotation) {
            self.open.pop();
        }
    }
}

fn math_kind(tag: &Tag) -> Kind {
    let is_html = |value: &[u8]| {
        value.eq_ignore_ascii_case(b"text/html") || value.eq_ignore_ascii_case(b"application/xhtml+xml")
    };
    match tag.name {
        b"mi" | b"mo" | b"mn" | b"ms" | b"mtext" => Kind::MathText,
        b"annotation-xml" if tag.pick(["encoding"])[0].is_some_and(is_html) => Kind::HoldsHtml,
        b"annotation-xml" => Kind::Annotation,
        _ => Kind::Math,
    }
}

#[rustfmt::skip]
fn ends_foreign_content(tag: &Tag) -> bool {
    matches!(
        tag.name,
        b"b" | b"big" | b"blockquote" | b"body" | b"br" | b"center" | b"code" | b"dd" | b"div" | b"dl" | b"dt"
            | b"em" | b"embed" | [b'h', b'1'..=b'6'] | b"head" | b"hr" | b"i" | b"img" | b"li" | b"listing"
            | b"menu" | b"meta" | b"nobr" | b"ol" | b"p" | b"pre" | b"ruby" | b"s" | b"small" | b"span"
            | b"strong" | b"strike" | b"sub" | b"sup" | b"table" | b"tt" | b"u" | b"ul" | b"var"
    ) || (tag.name == b"font" && tag.pick(["color", "face", "size"]).iter().any(Option::is_some))
}

#[rustfmt::skip]
fn is_void(name: &[u8]) -> bool {
    matches!(
        name,
        b"area" | b"base" | b"body" | b"br" | b"col" | b"embed" | b"frame" | b"head" | b"hr" | b"html" | b"img"
            | b"input" | b"link" | b"meta" | b"param" | b"source" | b"track" | b"wbr"
    )
}

/// HTML elements that commonly hold an icon or a formula.
#[rustfmt::skip]
fn is_container(name: &[u8]) -> bool {
    matches!(
        name,
        b"a" | b"article" | b"aside" | b"b" | b"button" | b"dd" | b"div" | b"em" | b"figure" | b"footer"
            | [b'h', b'1'..=b'6'] | b"header" | b"i" | b"label" | b"li" | b"main" | b"nav" | b"ol" | b"section"
            | b"span" | b"strong" | b"summary" | b"ul"
    )
}
