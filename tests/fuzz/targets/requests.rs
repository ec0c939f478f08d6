//! Request lines and cookies.txt: whatever is accepted can be sent, and ends in one record.

#![no_main]

use dragline_core::cookies::parse_cookies_txt;
use dragline_core::sim::{Answer, Simulation, Visit};
use dragline_core::{Config, Request, Setup};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
    let cookies = parse_cookies_txt(rest).unwrap_or_default();
    let Ok(request) = Request::from_json(line) else { return };
    let site = |visit: &Visit| match visit.url.path() {
        "/" => Answer::redirect(302, "/home").header("set-cookie", rest),
        _ => Answer::html("<p>"),
    };
    let mut simulation = Simulation::new(&Config::default(), Setup::default(), site).unwrap();
    simulation.crawler.add_cookies(cookies);
    // The made-up site answers every try alike, so a vast number of retries would only be slow.
    if request.settings.retries.is_none_or(|retries| retries < 10) {
        simulation.crawler.add_request(request).unwrap();
        assert_eq!(simulation.run().records().count(), 1);
    }
});
