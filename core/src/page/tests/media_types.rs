use encoding_rs::{BIG5, GBK};

use crate::page::{Accept, MediaType};

#[test]
fn a_header_is_read_as_browsers_read_it() {
    for (header, charset) in [
        ("Text/HTML ; Charset=GB2312", Some(GBK)),
        ("text/html;x=\"a;charset=gbk,\\\"\";charset=\"big5\"", Some(BIG5)),
        ("text/html; charset=gbk; charset=big5", Some(GBK)),
        ("text/html; charset=gbk, text/html, */*", Some(GBK)),
        ("text/plain; charset=gbk, text/html", None),
        ("text/html; charset=utf-88", None),
    ] {
        assert_eq!(
            MediaType::parse(header.as_bytes()),
            Some(MediaType { essence: "text/html".into(), charset }),
            "{header}"
        );
    }
    for unknown in ["", "html", "text/", "a/b/c", "文/本", "*/*", "unknown/unknown", "application/unknown"]
    {
        assert_eq!(MediaType::parse(unknown.as_bytes()), None, "{unknown}");
    }
}

#[test]
fn first_bytes_tell_the_type() {
    let samples: [(&[u8], &str); 14] = [
        (b"\n <!DOCTYPE html>", "text/html"),
        (b"\xef\xbb\xbf<!-- x -->", "text/html"),
        (b"\xff\xfe<\0P\0>\0", "text/html"),
        (b"<html\nlang=en>", "text/html"),
        (b"<?xml version='1.0'?><!DOCTYPE html><html xmlns=''>", "application/xhtml+xml"),
        (b"<?xml version='1.0'?><feed><html>", "text/xml"),
        (b"{ \"a\": 1}", "application/json"),
        (b"[section]", "text/plain"),
        (b"<htmlish>", "text/plain"),
        (b"", "text/plain"),
        (b"%PDF-1.4<html>", "application/pdf"),
        (b"RIFF\0\0\0\0WEBPVP8", "image/webp"),
        (b"PK\x03\x04", "application/zip"),
        (b"ab\0cd", "application/octet-stream"),
    ];
    for (bytes, essence) in samples {
        assert_eq!(MediaType::sniff(bytes).essence, essence, "{}", bytes.escape_ascii());
    }
}

#[test]
fn types_fall_into_families() {
    for (essence, families) in [
        ("application/xhtml+xml", (true, false, true)),
        ("application/ld+json", (false, true, true)),
        ("application/javascript", (false, false, true)),
        ("image/png", (false, false, false)),
    ] {
        let media = MediaType::parse(essence.as_bytes()).unwrap();
        assert_eq!((media.is_html(), media.is_json(), media.is_text()), families, "{essence}");
    }
}

#[test]
fn accept_takes_types_and_wildcards() {
    let admitted = |patterns: &[&str]| {
        let accept = Accept::new(&Vec::from_iter(patterns.iter().map(ToString::to_string)))?;
        Ok::<_, String>(["text/html", "image/png", "application/pdf"].map(|essence| accept.admits(essence)))
    };
    assert_eq!(admitted(&[]), Ok([true, false, false]));
    assert_eq!(admitted(&["*/*"]), Ok([true; 3]));
    assert_eq!(admitted(&["Image/*, application/pdf", "text/h"]), Ok([false, true, true]));
    for bad in ["pdf", "*/pdf", "image/p*", ""] {
        assert!(admitted(&[bad]).unwrap_err().starts_with(&format!("{bad:?} is not a content type")));
    }
}
