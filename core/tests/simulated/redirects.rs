//! Redirects as part of their task.

use dragline_core::sim::Answer;
use dragline_core::{Action, Crawler, Head, Reason, Setup, Time};
use serde_json::json;

use crate::trial::{config, crawl, leaf};

#[test]
fn aliases_of_an_unlinked_page_fetch_it_once_and_a_later_link_is_a_duplicate() {
    let trial = crawl(json!({"url": "localhost"}), |visit, _| match visit.url.path() {
        "/" => Answer::page("home", ["/old1", "/old2"]),
        "/old1" | "/old2" => Answer::redirect(301, "/new"),
        _ => Answer::page("new", ["/new"]),
    });
    assert_eq!(
        ["/old1", "/old2", "/new"].map(|end| trial.reason(end)),
        [None, Some(Reason::Duplicate), Some(Reason::Duplicate)]
    );
    assert_eq!(trial.visits("/new").len(), 1);
}

#[test]
fn two_linked_pages_that_redirect_to_each_other_are_not_both_duplicates() {
    let trial = crawl(json!({"url": ["localhost/a", "localhost/b"]}), |visit, _| match visit.url.path() {
        "/a" => Answer::redirect(302, "/b"),
        "/b" => Answer::redirect(302, "/a"),
        _ => Answer::status(404),
    });
    assert!(trial.run.stats.reasons.contains_key(&Reason::TooManyRedirects));
}

#[test]
fn a_cookie_bounce_through_a_known_url_reaches_its_page() {
    let job = json!({"url": ["localhost/page", "localhost/gate"], "per_host": 1});
    let trial = crawl(job, |visit, _| match (visit.url.path(), visit.header("cookie")) {
        ("/page", "") => Answer::redirect(302, "/gate").header("set-cookie", "back=page"),
        ("/gate", "back=page") => Answer::redirect(302, "/page").header("set-cookie", "back=done"),
        _ => leaf(),
    });
    assert_eq!(
        (trial.reason("/page"), trial.record("/page").redirects.len(), trial.reason("/gate")),
        (None, 2, None)
    );
}

#[test]
fn a_seed_adopts_its_twin_and_keeps_its_folder() {
    let trial =
        crawl(json!({"url": "http://a.test/docs/", "scope": "path"}), |visit, _| match visit.url.host() {
            "a.test" => Answer::redirect(301, &format!("https://www.a.test{}", visit.url.target())),
            _ => Answer::page("page", ["/docs/more", "/shop"]),
        });
    assert_eq!((trial.run.stats.ok, trial.visits("/shop").len()), (2, 0));
}

#[test]
fn a_hop_is_held_to_exclude_and_its_raw_bytes_are_sent_back() {
    let trial =
        crawl(json!({"url": ["a.test/1", "a.test/2", "a.test/3"], "exclude": "secret"}), |visit, _| {
            match visit.url.path() {
                "/1" => Answer::redirect(302, "/secret"),
                "/2" => Answer::redirect(302, "mailto:x@a.test"),
                "/3" => {
                    let mut answer = Answer::status(302);
                    answer
                        .headers
                        .insert("location", http::HeaderValue::from_bytes(b"/s?q=\xd6\xd0").unwrap());
                    answer
                }
                _ => leaf(),
            }
        });
    assert_eq!([trial.reason("/1"), trial.reason("/2")], [Some(Reason::OutOfScope); 2]);
    assert_eq!(trial.targets(), ["/1", "/2", "/3", "/s?q=%D6%D0"]);
}

#[test]
fn a_redirect_that_a_browser_followed_is_checked_afterwards() {
    let seeds =
        ["localhost/page", "localhost/to/page", "localhost/to/no", "localhost/to/fresh", "localhost/away"];
    let mut crawler = Crawler::new(&config(json!({"url": seeds, "per_host": 1})), Setup::default()).unwrap();
    while let Action::Fetch(fetch) = crawler.poll_action(Time::ZERO) {
        let path = fetch.url().path();
        let to = path.strip_prefix("/to").or((path == "/away").then_some("http://b.test/"));
        let redirected_to = to.map(|to| fetch.url().join(to).unwrap());
        let mut intake = fetch.intake(Head { status: 200, redirected_to, ..Head::default() });
        intake.push(if path == "/robots.txt" { "User-agent: *\nDisallow: /no" } else { "<html>" }.into());
        crawler.handle_reply(fetch.task(), intake.finish(None), Time::ZERO);
    }
    let reasons: Vec<_> = std::iter::from_fn(|| crawler.poll_commit())
        .filter_map(|commit| Some(commit.record?.reason))
        .collect();
    assert_eq!(
        reasons,
        [None, Some(Reason::Duplicate), Some(Reason::Robots), None, Some(Reason::OutOfScope)]
    );
}

#[test]
fn a_redirect_to_an_endless_url_fails() {
    let trial = crawl(json!({"url": "a.test/go", "ignore_robots": true}), |_, _| {
        Answer::redirect(302, &"/x".repeat(5000))
    });
    assert_eq!((trial.reason("/go"), trial.log.len()), (Some(Reason::TooLarge), 1));
}
