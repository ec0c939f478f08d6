//! Seed lists and ID ranges: rows keep their order and width, and each seed reads back as itself.

#![no_main]

use dragline_core::WebUrl;
use dragline_core::seeds::{ListFormat, SeedList, Target, parse_seed};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    for list in [ListFormat::Lines, ListFormat::Table].map(|format| SeedList::new(text, format)) {
        let Ok(list) = list else { continue };
        let (width, mut line) = (list.columns().len(), 0);
        for entry in list.map(Result::unwrap) {
            assert!(entry.line > line && entry.columns.len() == width);
            line = entry.line;
            match entry.seed {
                Ok(seed) => check(seed.target),
                Err(message) => assert!(!message.contains(char::is_control), "{message:?}"),
            }
        }
    }
});

fn check(target: Target) {
    let urls = match &target {
        Target::Url(url) => vec![url.clone()],
        Target::Range(range) => {
            let again = parse_seed(range.as_str()).map(|seed| seed.target);
            assert_eq!(again.as_ref(), Ok(&target));
            [0, 1, u64::MAX].into_iter().filter_map(|index| range.nth(index)).collect()
        }
    };
    for url in urls {
        assert_eq!(WebUrl::parse(url.as_str()), Ok(url));
    }
}
