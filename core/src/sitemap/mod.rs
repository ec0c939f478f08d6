//! Sitemaps: XML lists and indexes, text lists, and RSS and Atom feeds.

#[cfg(test)]
mod tests;
mod unpack;
mod xml;

use std::io::BufRead;

use crate::address::WebUrl;
use unpack::Unpacked;

/// The protocol's limit on a sitemap's size after decompression. What follows is not read.
pub const MAX_BYTES: usize = 52_428_800;

/// The most entries read from one file. Real sitemaps often exceed the protocol's 50,000.
pub const MAX_ENTRIES: usize = 2_000_000;

/// The protocol allows no longer URL than 2,048 characters, which this leaves room to escape.
const MAX_URL_BYTES: usize = 8192;

/// What one sitemap lists.
#[derive(Default, Debug, Clone)]
pub struct Sitemap {
    /// Pages, in the file's order.
    pub pages: Vec<WebUrl>,
    /// Further sitemaps, if this is an index.
    pub sitemaps: Vec<WebUrl>,
    /// How many entries held no usable URL.
    pub bad_entries: u32,
    /// Why the rest of the file was not read. The entries before that point are kept.
    pub cut: Option<String>,
}

/// Reads a sitemap, which is known by its content and not by its name or type.
pub fn parse(body: &[u8], url: &WebUrl) -> Result<Sitemap, String> {
    let mut text = Unpacked::new(body);
    let mut sitemap = Sitemap::default();
    let outcome = if text.is_markup() {
        xml::read(&mut text, url, &mut sitemap)
    } else {
        read_lines(&mut text, url, &mut sitemap)
    };
    // A fault in the bytes is the cause of whatever went wrong after it.
    let fault = text.fault.take();
    match outcome {
        Err(reason) => Err(fault.unwrap_or(reason)),
        Ok(()) => Ok(Sitemap { cut: fault.or(sitemap.cut), ..sitemap }),
    }
}

fn read_lines(text: &mut Unpacked<'_>, url: &WebUrl, sitemap: &mut Sitemap) -> Result<(), String> {
    let mut chunk = String::new();
    while sitemap.cut.is_none() && text.read_line(&mut chunk).is_ok_and(|length| length > 0) {
        // Half of a URL is some other URL.
        let whole = if text.fault.is_some() { chunk.rfind(['\n', '\r']).unwrap_or(0) } else { chunk.len() };
        for line in chunk[..whole]
            .split('\r')
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            sitemap.add(Kind::Page, if is_absolute(line) { line } else { "" }, url);
        }
        chunk.clear();
    }
    match (sitemap.pages.len(), sitemap.bad_entries) {
        (0, 0) => Err("the sitemap is empty".into()),
        (0, _) => Err("it is neither an XML sitemap nor a list of URLs".into()),
        _ => Ok(()),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Page,
    Sitemap,
}

impl Sitemap {
    fn add(&mut self, kind: Kind, location: &str, base: &WebUrl) {
        if self.pages.len() + self.sitemaps.len() == MAX_ENTRIES {
            self.cut.get_or_insert_with(|| format!("the sitemap has more than {MAX_ENTRIES} entries"));
            return;
        }
        // Any other text would resolve too, to a page that the site never meant.
        let is_usable = (is_absolute(location) || location.starts_with('/'))
            && location.len() <= MAX_URL_BYTES
            && (location.is_ascii() || !location.contains(char::REPLACEMENT_CHARACTER));
        match (is_usable.then(|| crate::page::resolve(base, location, encoding_rs::UTF_8)).flatten(), kind) {
            (Some(url), Kind::Page) => self.pages.push(url),
            (Some(url), Kind::Sitemap) => self.sitemaps.push(url),
            (None, _) => self.bad_entries += 1,
        }
    }
}

fn is_absolute(location: &str) -> bool {
    ["https://", "http://"]
        .iter()
        .any(|scheme| location.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme)))
}
