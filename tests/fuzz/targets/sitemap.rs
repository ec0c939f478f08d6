//! Sitemaps: every entry is a URL in its normal form.

#![no_main]

use dragline_core::{WebUrl, sitemap};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let Ok(found) = sitemap::parse(body, &"http://h/sitemap.xml".parse().unwrap()) else { return };
    for url in found.pages.iter().chain(&found.sitemaps) {
        assert_eq!(WebUrl::parse(url.as_str()).as_ref(), Ok(url));
    }
});
