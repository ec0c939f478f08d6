//! The tag scanner: HTML tokenization over raw bytes in any ASCII-compatible encoding, with scripting off.
//!
//! It builds no tree. It tracks only what changes how later bytes are read, or whether they count:
//! raw text, SVG and MathML, and templates.

mod foreign;
mod raw_text;
mod search;
mod tag;

use std::ops::ControlFlow;

use foreign::Foreign;
use memchr::{memchr, memmem};
use search::Skimmer;
pub(super) use tag::Tag;

/// No longer name means anything to us.
const LONGEST_NAME: usize = "annotation-xml".len();

#[derive(Clone, Copy)]
pub(super) struct Options {
    /// Report all text and tags. Otherwise only the start tags that [`Skimmer`] stops at are sure to be
    /// reported.
    pub every_token: bool,
    /// Any tag may close itself, and CDATA sections may stand anywhere.
    pub xml: bool,
}

pub(super) enum Token<'t, 'a> {
    Start(&'t Tag<'t, 'a>),
    /// The `href` of an `<a>`, which stands in for its start tag while the scanner skims.
    Link(&'a [u8]),
    /// An end tag's name in lower case.
    End(&'t [u8]),
    /// Text outside raw-text elements, undecoded.
    Text(&'a [u8]),
}

/// Reports the tokens of `html` until `visit` breaks. Those in an inert `<template>` are left out.
pub(super) fn scan<'a>(
    html: &'a [u8],
    options: Options,
    mut visit: impl FnMut(Token<'_, 'a>) -> ControlFlow<()>,
) {
    let mut scanner = Scanner {
        html,
        options,
        at: 0,
        skim_from: 0,
        skimmer: Skimmer::new(html),
        foreign: Foreign::default(),
        templates: Templates::default(),
    };
    while scanner.step(&mut visit).is_some() {}
}

struct Scanner<'a> {
    html: &'a [u8],
    options: Options,
    /// Always outside any tag, comment or raw text.
    at: usize,
    /// Before this place, markup was too odd to skim.
    skim_from: usize,
    skimmer: Skimmer<'a>,
    foreign: Foreign<'a>,
    templates: Templates,
}

impl<'a> Scanner<'a> {
    /// Reads up to the end of the next piece of markup. `None` ends the scan.
    #[inline]
    fn step(&mut self, visit: &mut impl FnMut(Token<'_, 'a>) -> ControlFlow<()>) -> Option<()> {
        let html = self.html;
        let open = self.next_markup(visit)?;
        self.at = match &html[open + 1..] {
            [letter, ..] if letter.is_ascii_alphabetic() => self.tag(open, false, visit)?,
            [b'/', letter, ..] if letter.is_ascii_alphabetic() => self.tag(open, true, visit)?,
            [b'!', b'-', b'-', ..] => raw_text::comment_end(html, open + "<!--".len())?,
            rest if rest.starts_with(b"![CDATA[") && (self.options.xml || self.foreign.allows_cdata()) => {
                open + 1 + memmem::find(rest, b"]]>")? + "]]>".len()
            }
            rest @ [b'!' | b'?' | b'/', ..] => open + 1 + memchr(b'>', rest)? + 1,
            _ => {
                self.text(&html[open..=open], visit)?;
                open + 1
            }
        };
        Some(())
    }

    /// The place of the next `<` that must be read.
    #[inline]
    fn next_markup(&mut self, visit: &mut impl FnMut(Token<'_, 'a>) -> ControlFlow<()>) -> Option<usize> {
        let needs_end_tags = self.foreign.is_open() || self.templates.is_open();
        if !self.options.every_token && !needs_end_tags && self.at >= self.skim_from {
            loop {
                let candidate = self.skimmer.next_candidate(self.at)?;
                if !self.skimmer.is_outside_tags(self.at, candidate) {
                    self.skim_from = candidate + 1;
                    break;
                }
                if !self.html[candidate..].starts_with(b"<a ") {
                    return Some(candidate);
                }
                let (href, end, _) = tag::read_href(self.html, candidate + "<a".len())?;
                self.at = end;
                if let Some(href) = href {
                    visit(Token::Link(href)).continue_value()?;
                }
            }
        }
        let open = search::find(self.html, self.at, b'<');
        self.text(&self.html[self.at..open.unwrap_or(self.html.len())], visit)?;
        open
    }

    fn text(&self, text: &'a [u8], visit: &mut impl FnMut(Token<'_, 'a>) -> ControlFlow<()>) -> Option<()> {
        if self.options.every_token && !text.is_empty() && !self.templates.is_inert() {
            visit(Token::Text(text)).continue_value()?;
        }
        Some(())
    }

    /// Reads the tag at `open`, and any raw text that it starts. Returns where they end.
    #[inline]
    fn tag(
        &mut self,
        open: usize,
        is_end: bool,
        visit: &mut impl FnMut(Token<'_, 'a>) -> ControlFlow<()>,
    ) -> Option<usize> {
        let (mut tag, mut end) = Tag::read(self.html, open, open + 1 + usize::from(is_end))?;
        let written_name = tag.written_name();
        let mut buffer = [0; LONGEST_NAME];
        if written_name.iter().any(u8::is_ascii_uppercase)
            && let Some(lowered) = buffer.get_mut(..written_name.len())
        {
            lowered.copy_from_slice(written_name);
            lowered.make_ascii_lowercase();
            tag.name = lowered;
        }
        let is_inert = self.templates.is_inert();
        if is_end {
            if !self.foreign.close(tag.name) && tag.name == b"template" {
                self.templates.close();
            }
            return (is_inert || visit(Token::End(tag.name)).is_continue()).then_some(end);
        }
        tag.is_foreign = self.foreign.open(&tag);
        let is_empty = tag.closes_itself && (tag.is_foreign || self.options.xml);
        if !tag.is_foreign && !is_empty {
            if tag.name == b"template" {
                self.templates.open(&tag);
            } else if let Some(length) = raw_text::length(tag.name, &self.html[end..]) {
                tag.raw_text = &self.html[end..end + length];
                end += length;
            }
        }
        if !is_inert {
            visit(Token::Start(&tag)).continue_value()?;
            if is_empty {
                visit(Token::End(tag.name)).continue_value()?;
            }
        }
        Some(end)
    }
}

/// The open `<template>` elements. A browser shows nothing in one, unless it is a declarative shadow root.
#[derive(Default)]
struct Templates {
    shown: usize,
    inert: usize,
}

impl Templates {
    fn is_open(&self) -> bool {
        self.shown + self.inert > 0
    }

    fn is_inert(&self) -> bool {
        self.inert > 0
    }

    fn open(&mut self, tag: &Tag) {
        let [mode] = tag.pick(["shadowrootmode"]);
        *if mode.is_some() && !self.is_inert() { &mut self.shown } else { &mut self.inert } += 1;
    }

    fn close(&mut self) {
        let count = if self.is_inert() { &mut self.inert } else { &mut self.shown };
        *count = count.saturating_sub(1);
    }
}
