//! Ways to find pages: order, sitemaps, ranges, patterns, and merging what is the same.

use dragline_core::commit::Change;
use dragline_core::scope::PassedOver;
use dragline_core::sim::{Answer, Simulation, Visit};
use dragline_core::{EventKind, Handover, Mode, Reason, Setup, Time};
use serde_json::{Value, json};

use crate::trial::{Trial, config, crawl, crawl_with, leaf};

fn fetch(job: Value, site: impl FnMut(&Visit, usize) -> Answer) -> Trial {
    crawl_with(job, Setup { mode: Mode::Fetch, ..Setup::default() }, |_| (), site)
}

fn id(visit: &Visit) -> u32 {
    visit.url.path()[1..].parse().unwrap_or(0)
}

#[test]
fn breadth_first_is_the_default_and_depth_first_an_option() {
    let tree =
        |visit: &Visit, _| Answer::page("node", ["a/", "b/"].iter().filter(|_| visit.url.path().len() < 5));
    let order =
        |order| crawl(json!({"url": "a.test", "per_host": 1, "order": order}), tree).targets().join(" ");
    assert_eq!(order("breadth"), "/ /a/ /b/ /a/a/ /a/b/ /b/a/ /b/b/");
    assert_eq!(order("depth"), "/ /a/ /a/a/ /a/b/ /b/ /b/a/ /b/b/");
}

#[test]
fn each_link_without_a_record_is_counted_once_by_its_reason() {
    let job = json!({"url": "a.test", "depth": 1, "exclude": "print", "include": "/p", "cookie": "k=v"});
    let trap = "/p".repeat(9);
    let trial = crawl(job, |visit, _| match visit.url.path() {
        "/" => Answer::page(
            "home",
            ["/p1", "/p2", "//b.test/", "/print", "/other", &trap, "/p/logout", "mailto:x"],
        ),
        _ => Answer::page("page", ["/p3", "//b.test/"]),
    });
    use PassedOver::*;
    let expected = [OutOfScope, Excluded, NotIncluded, Depth, Trap, Logout, Unusable].map(|why| (why, 1));
    assert_eq!(trial.run.stats.passed_over, expected.into());
}

#[test]
fn an_open_range_crosses_gaps_and_ends_after_exactly_its_misses() {
    let trial = fetch(json!({"url": "a.test/{01..}", "retries": 0}), |visit, _| match id(visit) {
        1 | 6 | 14 => leaf(),
        10 => Answer::status(500),
        _ => Answer::status(404),
    });
    assert_eq!((trial.targets().len(), trial.targets()[0], trial.run.stats.ok), (19, "/01", 3));
}

#[test]
fn an_open_range_that_never_hits_or_misses_stops_and_says_so() {
    let trial = fetch(json!({"url": "a.test/{1..}"}), |_, _| Answer::status(403));
    assert!(trial.targets().len() < 120 && trial.run.stats.cut_short == 1);
    assert_eq!(trial.count_events(EventKind::is_warning), 1);
}

#[test]
fn a_vast_range_costs_only_its_budget() {
    let trial = fetch(json!({"url": "a.test/{1..1000000000000}", "max_pages": 3}), |_, _| leaf());
    assert_eq!(trial.targets(), ["/1", "/2", "/3"]);
}

#[test]
fn sitemaps_are_bounded_and_their_pages_keep_to_the_rules() {
    let list = |tag: &str, inner: &str, urls: &[&str]| {
        let entries: String = urls.iter().map(|url| format!("<{inner}><loc>{url}</loc></{inner}>")).collect();
        Answer::body("application/xml", format!("<{tag}>{entries}</{tag}>"))
    };
    let trial = fetch(json!({"sitemap": "a.test", "exclude": "draft"}), |visit, _| match visit.url.path() {
        "/robots.txt" if visit.url.host() == "a.test" => {
            Answer::text("Sitemap: /endless\nSitemap: https://cdn.test/pages")
        }
        "/pages" => list(
            "urlset",
            "url",
            &["https://www.a.test/1", "https://a.test/draft", "http://127.0.0.2/", "https://b.test/"],
        ),
        path if path.starts_with("/endless") => {
            list("sitemapindex", "sitemap", &[&format!("{}x", visit.url), visit.url.as_str()])
        }
        _ => leaf(),
    });
    assert_eq!(
        (trial.run.records().count(), trial.reason("/1"), trial.reason("xxxxx")),
        (2, None, Some(Reason::TooLarge))
    );
    assert_eq!(trial.run.stats.passed_over, [(PassedOver::OutOfScope, 2), (PassedOver::Excluded, 1)].into());
}

#[test]
fn a_regex_finds_urls_that_are_in_no_href() {
    let trial = crawl(json!({"url": "a.test", "also_follow": r"re:open\('(.*?)'\)"}), |visit, _| match visit
        .url
        .path()
    {
        "/" => Answer::html("<a href=/plain>x</a><button onclick=\"open('/hidden')\">"),
        _ => leaf(),
    });
    assert_eq!(trial.targets(), ["/", "/hidden", "/plain"]);
}

#[test]
fn lossy_merges_apply_only_when_asked_for() {
    let site = |visit: &Visit, _| match visit.url.path() {
        "/" => Answer::page(
            "home",
            ["/q?a=1&b=2", "/q?b=2&a=1", "/q?a=1&b=2&utm_source=x", "/main", "/print", "/copy1", "/copy2"],
        ),
        "/main" | "/print" => Answer::html(format!("<link rel=canonical href=/main>{}", visit.url)),
        "/q" => Answer::html(format!("<p>{}", visit.url)),
        _ => leaf(),
    };
    assert_eq!(crawl(json!({"url": "a.test"}), site).run.stats.ok, 8);
    for merge in ["tracking", "order", "canonical", "content"] {
        assert_eq!(crawl(json!({"url": "a.test", "merge": merge}), site).run.stats.ok, 7, "{merge}");
    }
}

#[test]
fn a_small_filter_loses_pages_and_says_so() {
    let job = json!({"url": "localhost", "dedup": "bitmap", "capacity": 300, "error_rate": 0.5});
    let trial = crawl(job, |visit, _| {
        Answer::page("page", (0..300).filter(|_| visit.url.path() == "/").map(|n| format!("/{n}")))
    });
    let lost = (301 - trial.run.stats.ok) as f64;
    assert!(
        lost > 30.0 && (lost - trial.run.stats.expected_loss).abs() < lost / 2.0,
        "{lost} {:?}",
        trial.run.stats
    );
    assert_eq!(trial.count_events(EventKind::is_warning), 1);
}

#[test]
fn indexes_that_only_name_more_indexes_come_to_an_end() {
    let site = |visit: &Visit| {
        let entries: String =
            (0..9).map(|n| format!("<sitemap><loc>{}{n}</loc></sitemap>", visit.url)).collect();
        Answer::body("application/xml", format!("<sitemapindex>{entries}</sitemapindex>"))
    };
    let config = crate::trial::config(json!({"sitemap": "localhost/map", "ignore_robots": true}));
    let stats = dragline_core::sim::Simulation::new(&config, Setup::default(), site).unwrap().run().stats;
    assert!(stats.requests < 2100 && stats.reasons[&Reason::TooLarge] > 0, "{stats:?}");
}

/// The records and the ranges cut short of a lone worker, whose shared queue hands back all that it queues.
fn work_alone(range: &str, robots: &'static str) -> (usize, u64) {
    let setup = Setup { mode: Mode::Fetch, shared: true, journal: true, ..Setup::default() };
    let site = |visit: &Visit| {
        if visit.url.path() == "/robots.txt" { Answer::body("text/plain", robots) } else { leaf() }
    };
    let mut worker = Simulation::new(&config(json!({ "url": [range] })), setup, site).unwrap();
    let mut records = 0;
    while worker.step(Time::NEVER) {
        while let Some(commit) = worker.crawler.poll_commit() {
            records += usize::from(commit.record.is_some());
            assert!(records < 200_000, "the range does not end");
            for change in commit.changes {
                if let Change::Queued { task, .. } = change {
                    worker.crawler.take(task, Handover::default());
                }
            }
        }
    }
    (records, worker.crawler.stats().cut_short)
}

#[test]
fn a_worker_gives_up_a_vast_range_that_costs_no_request() {
    let (records, cut_short) = work_alone("h.test/{1..2000000000}", "User-agent: *\nDisallow: /");
    assert!((100_000..101_000).contains(&records) && cut_short == 1, "{records}");
    assert_eq!(work_alone("h.test/{1..110000}", "User-agent: *\nDisallow: /\nAllow: /50000$"), (110_000, 0));
}
