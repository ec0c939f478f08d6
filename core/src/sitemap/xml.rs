//! The entries of an XML sitemap, index or feed.

use std::borrow::Cow;
use std::io::BufRead;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::unpack::Unpacked;
use super::{Kind, Sitemap};
use crate::address::WebUrl;

/// A server's warnings may come before the root element, but not a whole page.
const MAX_TAGS_BEFORE_ROOT: usize = 32;

pub(super) fn read(text: &mut Unpacked<'_>, base: &WebUrl, sitemap: &mut Sitemap) -> Result<(), String> {
    let mut reader = Reader::from_reader(text);
    let config = reader.config_mut();
    config.allow_dangling_amp = true;
    config.allow_unmatched_ends = true;
    config.check_end_names = false;
    config.expand_empty_elements = true;
    let mut buffer = Vec::new();
    let root = find_root(&mut reader, &mut buffer)?;
    let is_feed = !matches!(root.rsplit(':').next(), Some("urlset" | "sitemapindex"));
    let mut entries = Entries { is_feed, ..Entries::default() };
    let mut is_complete = false;
    while sitemap.cut.is_none() {
        buffer.clear();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(tag)) => {
                is_complete &= tag.name().0 != root;
                entries.open(&tag, base, sitemap);
            }
            Ok(Event::End(tag)) => {
                is_complete |= tag.name().0 == root;
                entries.close(base, sitemap);
                while !is_feed
                    && entries.kind.is_none()
                    && let Some((location, length)) = plain_entry(reader.get_ref().buffered())
                {
                    sitemap.add(Kind::Page, location.trim(), base);
                    reader.stream().consume(length);
                }
            }
            Ok(Event::Text(text)) if entries.in_location => entries.location.push_str(&text),
            Ok(Event::CData(text)) if entries.in_location => entries.location.push_str(&text),
            Ok(Event::GeneralRef(name)) if entries.in_location => match &*name {
                "amp" => entries.location.push('&'),
                name => entries.location.push_str(&htmlize::unescape_attribute(format!("&{name};"))),
            },
            Ok(Event::Eof) | Err(_) if is_complete => break,
            Ok(Event::Eof) => sitemap.cut = Some("the sitemap ends before its closing tag".into()),
            Err(_) => {
                sitemap.cut = Some(format!("the sitemap's XML is broken at byte {}", reader.error_position()))
            }
            Ok(_) => {}
        }
    }
    Ok(())
}

/// The location and length of a `<url><loc>…</loc>…</url>` with nothing unusual in it.
///
/// Nearly every entry is one, and skipping its other elements is over twice as fast as parsing them.
fn plain_entry(text: &str) -> Option<(Cow<'_, str>, usize)> {
    let inside = text.trim_ascii_start().strip_prefix("<url>")?.trim_ascii_start().strip_prefix("<loc>")?;
    let mut tags = memchr::memchr_iter(b'<', inside.as_bytes());
    let (location, rest) = inside.split_at(tags.next()?);
    let location = match location.matches('&').count() {
        _ if !rest.starts_with("</loc>") => return None,
        0 => Cow::Borrowed(location),
        count if count == location.matches("&amp;").count() => Cow::Owned(location.replace("&amp;", "&")),
        _ => return None,
    };
    let is_notable = |tag: &&[u8]| {
        matches!(
            tag,
            [b'!' | b'?', ..]
                | [b'l', b'o', b'c', ..]
                | [b'u', b'r', b'l', ..]
                | [b'/', b'u', b'r', b'l', ..]
        )
    };
    let after = tags.map(|at| &inside.as_bytes()[at + 1..]).find(is_notable)?.strip_prefix(b"/url>")?;
    Some((location, text.len() - after.len()))
}

/// Reads up to the root element, and gives its name with any prefix.
fn find_root(reader: &mut Reader<impl BufRead>, buffer: &mut Vec<u8>) -> Result<String, String> {
    let mut tags = 0;
    while tags < MAX_TAGS_BEFORE_ROOT {
        buffer.clear();
        match reader.read_event_into(buffer) {
            Ok(Event::Start(tag)) => match tag.local_name().as_ref() {
                "urlset" | "sitemapindex" | "rss" | "feed" | "RDF" => return Ok(tag.name().0.to_owned()),
                "html" | "HTML" | "head" | "title" | "body" => {
                    return Err("it is an HTML page, not a sitemap".into());
                }
                _ => tags += 1,
            },
            Ok(Event::Eof) | Err(_) => break,
            Ok(_) => {}
        }
    }
    Err("it is markup, but not a sitemap, a sitemap index or a feed".into())
}

/// Follows the entry that is open.
#[derive(Default)]
struct Entries {
    is_feed: bool,
    kind: Option<Kind>,
    /// The entry's prefix with its colon. Elements of extensions, such as `image:loc`, have another.
    prefix: String,
    /// How many elements are open inside the entry.
    depth: usize,
    has_location: bool,
    in_location: bool,
    location: String,
    /// An RSS item's `guid`, which is its address if it has no `link`.
    is_guid: bool,
    guid: String,
}

impl Entries {
    fn open(&mut self, tag: &BytesStart<'_>, base: &WebUrl, sitemap: &mut Sitemap) {
        let name = tag.name().0;
        let (prefix, local) =
            name.split_at(name.bytes().position(|byte| byte == b':').map_or(0, |at| at + 1));
        let is_own = prefix.is_empty() || prefix == self.prefix;
        let kind = match (self.is_feed, local) {
            (false, "url") | (true, "item" | "entry") => Some(Kind::Page),
            (false, "sitemap") => Some(Kind::Sitemap),
            _ => None,
        };
        if kind.is_some() && (self.kind.is_none() || is_own) {
            self.finish(base, sitemap);
            (self.kind, self.depth) = (kind, 0);
            prefix.clone_into(&mut self.prefix);
            return;
        }
        self.depth += 1;
        if self.kind.is_none() || self.depth > 1 || !is_own {
            return;
        }
        let attribute = |name: &str| Some(tag.try_get_attribute(name).ok()??.value.into_owned());
        match (self.is_feed, local) {
            (false, "loc") => self.in_location = true,
            (true, _) if self.has_location => {}
            (true, "link") => match attribute("href") {
                None => self.in_location = true,
                Some(href) if attribute("rel").is_none_or(|rel| rel == "alternate") => {
                    sitemap.add(Kind::Page, htmlize::unescape_attribute(href).trim(), base);
                    self.has_location = true;
                }
                Some(_) => {}
            },
            (true, "guid") if attribute("isPermaLink").is_none_or(|flag| flag != "false") => {
                (self.in_location, self.is_guid) = (true, true);
            }
            _ => {}
        }
    }

    fn close(&mut self, base: &WebUrl, sitemap: &mut Sitemap) {
        if let Some(kind) = self.kind.filter(|_| self.in_location) {
            if self.is_guid {
                self.guid.clone_from(&self.location);
            } else {
                sitemap.add(kind, self.location.trim(), base);
                self.has_location = true;
            }
            self.location.clear();
            (self.in_location, self.is_guid) = (false, false);
        }
        match self.depth.checked_sub(1) {
            Some(depth) => self.depth = depth,
            None => self.finish(base, sitemap),
        }
    }

    fn finish(&mut self, base: &WebUrl, sitemap: &mut Sitemap) {
        if let Some(kind) = self.kind.take().filter(|_| !self.has_location) {
            sitemap.add(kind, self.guid.trim(), base);
        }
        (self.has_location, self.in_location, self.is_guid) = (false, false, false);
        self.location.clear();
        self.guid.clear();
    }
}
