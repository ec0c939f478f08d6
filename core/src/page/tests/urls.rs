use encoding_rs::{GBK, ISO_2022_JP, UTF_8, UTF_16LE, WINDOWS_1252};

use super::{jumble, url};
use crate::page::resolve;

#[test]
#[rustfmt::skip]
fn joining_strings_equals_the_url_parser() {
    let starts = ["", "", "/", "../", "../../", "./", "?", "//h", "http://", "https://", "http://h", "https://a.org:8443", "http:"];
    let pieces = [
        "a", "b.org", "H", "1", "0x", "xn--", "-", "_", "/", "/", ".", "..", "../", "%2e", "%2E", "%",
        "%41", "?", "#", ":", ":80", "@", "\\", " ", "\t", "\n", "\x0c", "\0", "\x7f", "é", "中", "'", "\"",
        "<", "^", "`", "{", "[", "~", "&", "=", "+", "mailto:",
    ];
    let bases = ["http://h/", "http://h/a/b/c?q=/x/", "https://a.org:8443/a//b/", "http://[::1]/a"].map(url);
    let mut rng = fastrand::Rng::with_seed(7);
    for base in bases.iter().cycle().take(60_000) {
        let href = starts[rng.usize(..starts.len())].to_owned() + &jumble(&mut rng, &pieces, 6);
        let bare = href.trim_matches(|c| c <= ' ').replace(['\t', '\n'], "").replace('\\', "/");
        // The `url` crate takes `/a:/` for a drive, which `..` cannot leave, and refuses `///host`.
        let has_drive = bare.split('/').any(|segment| segment.len() == 2 && segment.ends_with(':'));
        if !has_drive && !bare.starts_with("///") {
            assert_eq!(resolve(base, &href, UTF_8), base.join(&href).ok(), "{href:?} on {base}");
        }
    }
}

#[test]
fn every_ascii_character_is_escaped_as_the_url_parser_does() {
    let base = url("http://h/");
    for c in '\0'..='\x7f' {
        for href in [format!("/a{c}b"), format!("?a{c}b"), format!("//a{c}b/"), format!("{c}ab:c")] {
            assert_eq!(resolve(&base, &href, UTF_8), base.join(&href).ok(), "{href:?}");
        }
    }
}

#[test]
fn any_run_of_slashes_leads_to_a_host() {
    for href in ["///o/p", "/\\\t/o/p", "https:////o/p", "//user:secret@O:443/p#x"] {
        assert_eq!(resolve(&url("https://h/a"), href, UTF_8), Some(url("https://o/p")), "{href:?}");
    }
}

#[test]
fn the_query_alone_is_in_the_encoding_of_the_page() {
    for (encoding, query) in [
        (GBK, "%D6%D0"),
        (WINDOWS_1252, "%26%2320013%3B"),
        (UTF_16LE, "%E4%B8%AD"),
        (ISO_2022_JP, "%1B$BCf%1B(B"),
    ] {
        let resolved = resolve(&url("http://h/"), "中?q=中#中", encoding).unwrap();
        assert_eq!(resolved.target(), format!("/%E4%B8%AD?q={query}"));
    }
}
