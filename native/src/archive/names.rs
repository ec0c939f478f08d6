//! The path below a folder at which a URL's file goes.
//!
//! A name that spells its URL exactly, in a way that no file system takes for another name, is used as it is. Any
//! other gets a tag made from the URL. So names differ with no table of those taken, and in any order.

use std::borrow::Cow;

use data_encoding::BASE32_DNSSEC;
use dragline_core::dedup::{Fingerprint, KeyRules};
use dragline_core::{Record, WebUrl};
use encoding_rs::{Encoding, UTF_8};

/// In bytes. With the tags, the extension and a short folder above, a path fits Windows' 260 characters.
const MAX_PATH: usize = 190;
const MAX_FOLDERS: usize = 140;
const MAX_FOLDER_NAME: usize = 80;
const MAX_EXTENSION: usize = 8;

const EXTENSIONS: [(&str, &str); 17] = [
    ("application/gzip", "gz"),
    ("application/javascript", "js"),
    ("application/json", "json"),
    ("application/pdf", "pdf"),
    ("application/xml", "xml"),
    ("application/zip", "zip"),
    ("image/avif", "avif"),
    ("image/gif", "gif"),
    ("image/jpeg", "jpg"),
    ("image/png", "png"),
    ("image/svg+xml", "svg"),
    ("image/webp", "webp"),
    ("text/css", "css"),
    ("text/csv", "csv"),
    ("text/javascript", "js"),
    ("text/plain", "txt"),
    ("text/xml", "xml"),
];

pub(super) struct Name {
    /// The host's folder, and those below it.
    pub folders: Vec<String>,
    stem: String,
    extension: String,
    /// The URL's dedup key.
    key: String,
    is_exact: bool,
}

impl Name {
    /// `beside_markdown` says that pages' Markdown files go to the same folder.
    pub fn of_body(record: &Record, beside_markdown: bool) -> Self {
        let own = extension_of(record.final_url.path());
        let extension = match (record.content_type.as_deref().unwrap_or_default(), own) {
            ("text/html", Some(own @ "htm")) => own,
            ("text/html", _) => "html",
            ("application/xhtml+xml", _) => "xhtml",
            (_, Some(own)) if !["php", "asp", "aspx", "jsp", "cgi", "do"].contains(&own) => own,
            (essence, _) => {
                EXTENSIONS.iter().find(|(known, _)| *known == essence).map_or("bin", |(_, it)| it)
            }
        };
        let extension =
            if beside_markdown && extension.eq_ignore_ascii_case("md") { "txt" } else { extension };
        Self::new(record, extension, extension)
    }

    pub fn of_markdown(record: &Record) -> Self {
        Self::new(record, "html", "md")
    }

    /// The name ends in `extension`, which takes the place of `usual` if the URL ends in that.
    fn new(record: &Record, usual: &str, extension: &str) -> Self {
        let url = &record.final_url;
        let key = KeyRules::default().key(url.as_str());
        let encoding = record.encoding.as_ref().and_then(|name| Encoding::for_label(name.as_bytes()));
        let mut speller = Speller { encoding: encoding.unwrap_or(UTF_8), is_exact: true };
        let target = &key[url.origin().len() + 1..];
        let (path, query) =
            target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)));
        let mut segments = path.split('/');
        let last = segments.next_back().unwrap_or_default();

        let mut folders = vec![speller.host(url)];
        let mut length = folders[0].len() + 1;
        for segment in segments {
            let folder = speller.folder(segment);
            if length + folder.len() >= MAX_FOLDERS {
                speller.is_exact = false;
                break;
            }
            length += folder.len() + 1;
            folders.push(folder);
        }

        // An underscore at the end of a stem says that the extension is not the URL's.
        let (stem, mark) = match last.strip_suffix(usual).and_then(|rest| rest.strip_suffix('.')) {
            _ if last.is_empty() => ("index", ""),
            Some(stem) => {
                speller.is_exact &= stem != "index" && !stem.ends_with('_');
                (stem, "")
            }
            None => (last, "_"),
        };
        speller.is_exact &= query.is_none() && !extension.contains(char::is_uppercase);
        let stem = query.map_or(Cow::from(stem), |query| format!("{stem}_{query}").into());
        let mut stem = speller.spell(&stem, MAX_PATH - length);
        if speller.is_exact {
            stem.push_str(mark);
        }
        Self { folders, stem, extension: extension.to_owned(), key, is_exact: speller.is_exact }
    }

    /// The file's name, which belongs to this URL alone.
    pub fn file(&self) -> String {
        if self.is_exact { format!("{}.{}", self.stem, self.extension) } else { self.tagged(0, 5) }
    }

    /// The file's name where it must belong to this content too.
    pub fn file_for(&self, content: &[u8]) -> String {
        self.tagged(Fingerprint::of(content, 0).short(), 10)
    }

    fn tagged(&self, salt: u64, bytes: usize) -> String {
        let tag = BASE32_DNSSEC.encode(&Fingerprint::of(self.key.as_bytes(), salt).0[..bytes]);
        format!("{}~{tag}.{}", self.stem, self.extension)
    }
}

/// Every file's name has one of these, and no folder's below a host's does.
fn extension_of(name: &str) -> Option<&str> {
    let (_, extension) = name.rsplit_once('.')?;
    let is_one = extension.len() <= MAX_EXTENSION
        && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && extension.bytes().any(|byte| byte.is_ascii_alphabetic());
    is_one.then_some(extension)
}

/// Turns parts of a URL into names, and notes whether anything was lost.
struct Speller {
    /// The page's charset, for escapes that are not UTF-8.
    encoding: &'static Encoding,
    is_exact: bool,
}

impl Speller {
    fn host(&mut self, url: &WebUrl) -> String {
        let host = self.spell(url.host(), MAX_FOLDER_NAME);
        let port =
            url.origin().rsplit('/').next().and_then(|authority| authority.get(url.host().len() + 1..));
        match (url.is_https(), port) {
            (true, None) => host,
            (true, Some(port)) => format!("{host}+{port}+tls"),
            (false, port) => format!("{host}+{}", port.unwrap_or("80")),
        }
    }

    fn folder(&mut self, segment: &str) -> String {
        let mut name = self.spell(segment, MAX_FOLDER_NAME);
        if extension_of(&name).is_some() {
            name.push('_');
            self.is_exact = false;
        }
        name
    }

    fn spell(&mut self, escaped: &str, limit: usize) -> String {
        let bytes = Cow::from(percent_encoding::percent_decode_str(escaped));
        let text = match str::from_utf8(&bytes) {
            Ok(text) => text.into(),
            Err(_) => {
                self.is_exact = false;
                self.encoding.output_encoding().decode_without_bom_handling(&bytes).0
            }
        };
        let is_kept = |c: char| c.is_alphanumeric() || "-_.=,".contains(c);
        let mut name: String = text.chars().map(|c| if is_kept(c) { c } else { '_' }).collect();
        if name.is_empty() || name.starts_with('.') || is_device(&name) {
            name.insert(0, '_');
        }
        name.truncate(name.floor_char_boundary(limit));
        if name.ends_with('.') {
            name.replace_range(name.len() - 1.., "_");
        }
        // These have no other letter case and no other Unicode form that is also among them.
        let is_stable =
            |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_' | '.' | '\u{3400}'..='\u{9fff}');
        self.is_exact &= name == text && name.chars().all(is_stable);
        name
    }
}

/// Whether Windows takes the name for a device, as it does whatever the extension.
fn is_device(name: &str) -> bool {
    let base = name.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let number = base.strip_prefix("com").or(base.strip_prefix("lpt"));
    ["con", "prn", "aux", "nul"].contains(&&*base)
        || number.is_some_and(|number| number.chars().count() == 1 && number.chars().all(char::is_numeric))
}

#[cfg(test)]
mod tests {
    use hashbrown::{HashMap, HashSet};

    use super::*;

    fn record(url: &str, content_type: &str) -> Record {
        let json = serde_json::json!({"url": url, "final_url": url, "outcome": "ok", "content_type": content_type, "encoding": "GBK"});
        serde_json::from_value(json).unwrap()
    }

    fn path(name: &Name) -> String {
        format!("{}/{}", name.folders.join("/"), name.file())
    }

    #[test]
    fn names_read_like_their_urls() {
        for (url, content_type, expected) in [
            ("https://h.org/", "text/html", "h.org/index.html"),
            ("http://h.org/3.11/a.html", "text/html", "h.org+80/3.11/a.html"),
            ("https://h.org:8443/docs/intro", "text/html", "h.org+8443+tls/docs/intro_.html"),
            ("https://h.org/新闻/今天.pdf", "application/pdf", "h.org/新闻/今天.pdf"),
            ("https://h.org/logo", "image/png", "h.org/logo_.png"),
            ("https://h.org/get.php", "application/pdf", "h.org/get.php_.pdf"),
            ("https://h.org/Vec.html", "text/html", "h.org/Vec~*.html"),
            ("https://h.org/s?q=%D6%D0%CE%C4&p=2", "text/html", "h.org/s_q=中文_p=2~*.html"),
            ("https://h.org/..%2F..%2Fetc/nul.txt", "text/plain", "h.org/_.._.._etc/_nul~*.txt"),
        ] {
            let mut found = path(&Name::of_body(&record(url, content_type), false));
            if let Some(tag) = found.find('~') {
                found.replace_range(tag + 1..tag + 9, "*");
            }
            assert_eq!(found, expected);
        }
        assert_eq!(path(&Name::of_markdown(&record("https://h.org/a/b.html", "text/html"))), "h.org/a/b.md");
    }

    #[test]
    fn names_are_portable_and_distinct_on_a_file_system_that_folds_case_and_accents() {
        let long = "长".repeat(70);
        let pieces = [
            "a", "A", "/", "/", "/", ".", "_", "~", "?", "index", ".html", ".HTML", ".md", ".txt", "%2F",
            "%5C", "%00", "%20", "%2e", "%FF", "é", "e\u{301}", "\u{f900}", "\u{8c48}", "\u{212a}", "k",
            "con", "COM¹", ":", "*", "=", "%3D", &long,
        ];
        let hosts = [
            "https://h",
            "http://h",
            "https://h:80",
            "http://h:443",
            "https://h.",
            "https://aux.h",
            "http://[::1]",
        ];
        let mut random = fastrand::Rng::with_seed(5);
        let (mut files, mut folders) = (HashMap::new(), HashSet::new());
        for _ in 0..20_000 {
            let target: String =
                (0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let url =
                format!("{}/{target}", hosts[random.usize(..hosts.len()).saturating_sub(random.usize(..9))]);
            let page = record(&url, ["text/html", "text/plain"][random.usize(..2)]);
            for (name, is_markdown) in [(Name::of_body(&page, true), false), (Name::of_markdown(&page), true)]
            {
                let path = path(&name);
                assert!(path.len() + name.file_for(b"").len() - name.file().len() <= 220, "{path}");
                for part in path.split('/') {
                    let is_odd = part.contains(|c: char| c.is_control() || "<>:\"\\|?* ".contains(c));
                    assert!(
                        !(is_odd
                            || part.is_empty()
                            || part.starts_with('.')
                            || part.ends_with('.')
                            || is_device(part)),
                        "{path}"
                    );
                }
                let folded = path.to_lowercase().replace("e\u{301}", "é").replace('\u{f900}', "\u{8c48}");
                folders.extend(folded.match_indices('/').map(|(at, _)| folded[..at].to_owned()));
                let owner = (name.key, is_markdown);
                assert_eq!(*files.entry(folded).or_insert_with(|| owner.clone()), owner, "{path}");
            }
        }
        assert_eq!(files.keys().find(|file| folders.contains(*file)), None);
    }
}
