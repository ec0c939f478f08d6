//! robots.txt: the index of rules finds what each rule finds alone. The first line is the path to judge.

#![no_main]

use dragline_core::WebUrl;
use dragline_core::robots::{Robots, header_says_nofollow, product_token};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut lines = data.split(|&byte| byte == b'\n');
    let first = String::from_utf8_lossy(lines.next().unwrap_or_default());
    header_says_nofollow(&first, product_token(&first));
    let Ok(url) = WebUrl::parse(&format!("http://h/{first}")) else { return };
    let robots = Robots::parse(data, "dragline");
    let matching = robots.matching(url.target());
    assert_eq!(robots.check(url.target()).rule, matching.first().copied());
    for rule in robots.rules().iter().filter(|rule| rule.pattern.bytes().all(|byte| byte.is_ascii_graphic()))
    {
        let alone =
            Robots::parse(format!("User-agent: *\nDisallow: {}", rule.pattern).as_bytes(), "dragline");
        assert_eq!(matching.contains(&rule), !alone.check(url.target()).allowed, "{rule} on {url}");
    }
});
