//! A small kit for drawing in SVG, in CSS pixels so that text keeps its size on any screen.

use dragline_core::lessons::Tone;
use yew::prelude::*;
use yew::virtual_dom::VTag;

use super::element;

/// The width of one letter of code.
const LETTER: f64 = 7.25;

/// An x and a y.
pub type Point = (f64, f64);

/// A colour, by what it means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ink {
    Text,
    Muted,
    /// What the crawler does not know of, or what does not apply.
    Faint,
    /// What waits, or is under way.
    Active,
    Good,
    Warning,
    Bad,
}

impl Ink {
    pub fn class(self) -> &'static str {
        match self {
            Self::Text => "ink-text",
            Self::Muted => "ink-muted",
            Self::Faint => "ink-faint",
            Self::Active => "ink-active",
            Self::Good => "ink-good",
            Self::Warning => "ink-warning",
            Self::Bad => "ink-bad",
        }
    }
}

impl From<Tone> for Ink {
    fn from(tone: Tone) -> Self {
        match tone {
            Tone::Plain => Self::Active,
            Tone::Good => Self::Good,
            Tone::Warning => Self::Warning,
            Tone::Bad => Self::Bad,
        }
    }
}

/// The width of a text in the code font. Chinese characters are wider.
pub fn width_of(text: &str) -> f64 {
    text.chars().map(|c| if c < '\u{2e80}' { LETTER } else { 12.0 }).sum()
}

/// The text, with its beginning cut off if it is too wide. The end of a URL is what tells it from others.
pub fn fit_end(text: &str, width: f64) -> String {
    match text
        .char_indices()
        .find(|&(at, _)| width_of(&text[at..]) + if at > 0 { LETTER } else { 0.0 } <= width)
    {
        Some((0, _)) => text.to_owned(),
        cut => cut.map(|(at, _)| format!("…{}", &text[at..])).unwrap_or_default(),
    }
}

/// The text, with its end cut off if it is too wide.
pub fn fit(text: &str, width: f64) -> String {
    fit_end(&text.chars().rev().collect::<String>(), width).chars().rev().collect()
}

/// One picture. Each shape takes a style, which is a class of `learn.css`, and an ink.
pub struct Canvas {
    pub width: f64,
    shapes: Vec<Html>,
    movers: Vec<Html>,
}

impl Canvas {
    pub fn new(width: f64) -> Self {
        Self { width, shapes: Vec::new(), movers: Vec::new() }
    }

    fn shape(tag: &'static str, style: &str, ink: Ink, numbers: &[(&'static str, f64)]) -> VTag {
        let mut shape = VTag::new(tag);
        shape.add_attribute("class", format!("{style} {}", ink.class()));
        numbers.iter().for_each(|(name, number)| shape.add_attribute(name, format!("{number:.1}")));
        shape
    }

    pub fn rect(&mut self, style: &str, ink: Ink, (x, y): Point, (width, height): Point) {
        let numbers = [
            ("x", x),
            ("y", y),
            ("width", width.max(0.0)),
            ("height", height.max(0.0)),
            ("rx", (width.min(height) / 5.0).clamp(0.0, if style == "solid" { 4.0 } else { 6.0 })),
        ];
        self.shapes.push(Self::shape("rect", style, ink, &numbers).into());
    }

    pub fn circle(&mut self, style: &str, ink: Ink, (x, y): Point, radius: f64) {
        self.shapes.push(Self::shape("circle", style, ink, &[("cx", x), ("cy", y), ("r", radius)]).into());
    }

    pub fn path(&mut self, style: &str, ink: Ink, outline: String) {
        let mut path = Self::shape("path", style, ink, &[]);
        path.add_attribute("d", outline);
        self.shapes.push(path.into());
    }

    pub fn line(&mut self, style: &str, ink: Ink, points: &[Point]) {
        let points: String = points.iter().map(|(x, y)| format!(" {x:.1} {y:.1}")).collect();
        self.path(style, ink, format!("M{points}"));
    }

    /// An arrow that stops `gap` short of both points, and bows out by `bend`.
    pub fn arrow(&mut self, style: &str, ink: Ink, from: Point, to: Point, gap: f64, bend: f64) {
        let towards = |a: Point, b: Point, by: f64| {
            let share = by / (b.0 - a.0).hypot(b.1 - a.1).max(1.0);
            (a.0 + (b.0 - a.0) * share, a.1 + (b.1 - a.1) * share)
        };
        let along = towards(from, to, bend);
        let (cx, cy) = ((from.0 + to.0) / 2.0 + along.1 - from.1, (from.1 + to.1) / 2.0 - along.0 + from.0);
        let ((x0, y0), (x, y)) = (towards(from, (cx, cy), gap), towards(to, (cx, cy), gap));
        self.path(style, ink, format!("M{x0:.1} {y0:.1}Q{cx:.1} {cy:.1} {x:.1} {y:.1}"));
        let back = towards((x, y), (cx, cy), 6.0);
        let (dx, dy) = ((back.1 - y) * 0.55, (x - back.0) * 0.55);
        self.line("solid", ink, &[(back.0 + dx, back.1 + dy), (x, y), (back.0 - dx, back.1 - dy)]);
    }

    /// Text whose middle is at the height `y`.
    pub fn text(&mut self, style: &str, ink: Ink, at: Point, text: &str) {
        self.spans(style, ink, at, [text.to_owned().into()]);
    }

    pub fn spans(&mut self, style: &str, ink: Ink, (x, y): Point, spans: impl IntoIterator<Item = Html>) {
        let mut text = Self::shape("text", style, ink, &[("x", x), ("y", y + 4.0)]);
        text.add_children(spans);
        self.shapes.push(text.into());
    }

    /// A heading within the picture.
    pub fn heading(&mut self, y: f64, text: &str) {
        self.text("heading", Ink::Text, (0.0, y), text);
    }

    /// A box with code in its middle.
    pub fn chip(&mut self, style: &str, ink: Ink, (x, y): Point, size: Point, text: &str) {
        self.rect(style, ink, (x, y), size);
        let look = if style == "solid" { "code middle inverse" } else { "code middle" };
        self.text(look, ink, (x + size.0 / 2.0, y + size.1 / 2.0), &fit_end(text, size.0 - 4.0));
    }

    /// Places for chips with these texts, in rows from the height `top`. Also gives the height below them.
    pub fn flow<'a>(&self, top: f64, texts: impl Iterator<Item = &'a str>) -> (Vec<(Point, Point)>, f64) {
        let (mut x, mut y, mut places) = (0.0, top, Vec::new());
        for text in texts {
            let width = (width_of(text) + 12.0).min(self.width);
            if x + width > self.width {
                (x, y) = (0.0, y + 26.0);
            }
            places.push(((x, y), (width, 22.0)));
            x += width + 4.0;
        }
        (places, y + 26.0)
    }

    /// Shapes that glide when the same `key` is drawn elsewhere in the next step.
    pub fn mover(&mut self, key: usize, (x, y): Point, draw: &dyn Fn(&mut Self)) {
        let (mut inner, mut group) = (Self::new(self.width), VTag::new("g"));
        draw(&mut inner);
        group.key = Some(key.into());
        group.add_attribute("style", format!("transform: translate({x:.1}px, {y:.1}px)"));
        group.add_children(inner.shapes);
        self.movers.push(group.into());
    }

    /// The picture under its title, above a key to its styles and inks.
    pub fn finish(self, title: &str, height: f64, legend: &[(&str, Ink, &str)]) -> Html {
        let mut svg = Self::shape("svg", "", Ink::Text, &[("width", self.width), ("height", height)]);
        svg.add_attribute("role", "img");
        svg.add_attribute("aria-label", title.to_owned());
        svg.add_children([element("g", "", self.shapes), element("g", "movers", self.movers)]);
        let entry = |&(style, ink, text): &(&str, Ink, &str)| {
            element("span", "", [Self::shape("i", style, ink, &[]).into(), text.to_owned().into()])
        };
        let caption = element("figcaption", "", [title.to_owned().into()]);
        element(
            "figure",
            "",
            [caption, svg.into(), element("div", "lesson-legend", legend.iter().map(entry))],
        )
    }
}
