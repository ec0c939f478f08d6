use serde_json::{Value, json};

use super::*;
use crate::Setup;
use crate::config::{Check, Config};
use crate::sim::{Answer, Simulation, Visit};

const HOME: &str = "https://s.example";
const SECOND: Duration = Duration::from_secs(1);

/// The site that a real crawl's records describe.
fn crawl(change: impl FnOnce(&mut Config), answer: impl FnMut(&Visit) -> Answer) -> Site {
    let mut config =
        Config { url: vec![HOME.into()], retries: 0, check: vec![Check::Fragments], ..Config::default() };
    change(&mut config);
    let run = Simulation::new(&config, Setup::default(), answer).unwrap().run();
    let mut site = Site::default();
    run.records().for_each(|record| site.add_record(record).unwrap());
    site
}

/// The site of these records, each of them an `ok` HTML page unless it says otherwise.
fn written(records: impl IntoIterator<Item = Value>) -> Site {
    let mut site = Site::default();
    for record in records {
        let mut line =
            json!({"final_url": record["url"], "outcome": "ok", "status": 200, "content_type": "text/html"});
        line.as_object_mut().unwrap().extend(record.as_object().unwrap().clone());
        site.add(&line.to_string()).unwrap();
    }
    site
}

fn pairs(targets: &[Target]) -> Vec<String> {
    let of = |target: &Target| {
        let pair = |source: &Source| {
            format!("{} > {} {}", source.page, target.url, target.problem.as_str()).replace(HOME, "")
        };
        target.sources_or_blank().iter().map(pair).collect::<Vec<_>>()
    };
    let mut pairs: Vec<_> = targets.iter().flat_map(of).collect();
    pairs.sort();
    pairs
}

fn three_pages_and_a_missing_one(visit: &Visit) -> Answer {
    match visit.url.target() {
        "/" => Answer::page("home", ["/a", "/b", "/gone~"]),
        "/a" => Answer::page("a", ["/gone%7e", "/gone~#part"]),
        "/b" => Answer::page("b", ["/gone%7E"]),
        _ => Answer::status(404),
    }
}

#[test]
fn each_page_that_links_to_a_failure_is_named_once_however_it_spells_it() {
    let site = crawl(|_| (), three_pages_and_a_missing_one);
    let expected = ["/ > /gone~ http_status", "/a > /gone~ http_status", "/b > /gone~ http_status"];
    assert_eq!(pairs(&site.report(SECOND).broken), expected);
}

#[test]
fn without_links_the_parent_is_the_source_and_the_page_says_so() {
    let site = crawl(|config| config.check.clear(), three_pages_and_a_missing_one);
    let report = site.report(SECOND);
    assert_eq!(pairs(&report.broken), ["/ > /gone~ http_status"]);
    assert!(!report.knows_links() && report.to_html().contains("These records hold no links"));
}

#[test]
fn a_redirect_is_as_good_as_the_page_that_it_ends_at() {
    let site = crawl(
        |_| (),
        |visit| match visit.url.target() {
            "/" => Answer::page(
                "home",
                ["/old", "/older", "/gone", "/moved#no", "/moved#yes", "/also#no", "/loop", "/pool"],
            ),
            "/older" => Answer::redirect(301, "/old"),
            "/old" => Answer::redirect(302, "/gone"),
            "/moved" | "/also" => Answer::redirect(301, "/new"),
            "/new" => Answer::html("<h1 id=yes><a href=#yes>.</a><a href=/new#lost>.</a>"),
            "/loop" => Answer::redirect(302, "/pool"),
            "/pool" => Answer::redirect(302, "/loop"),
            _ => Answer::status(404),
        },
    );
    let report = site.report(SECOND);
    let expected = [
        "/ > /also#no dead_fragment",
        "/ > /gone http_status",
        "/ > /loop too_many_redirects",
        "/ > /moved#no dead_fragment",
        "/ > /old http_status",
        "/ > /older http_status",
        "/ > /pool too_many_redirects",
        "/new > /new#lost dead_fragment",
    ];
    assert_eq!(pairs(&report.broken), expected);
    assert!(report.untested.is_empty());
    let older = report.redirected.iter().find(|page| site.url(page.url).ends_with("/older")).unwrap();
    assert_eq!(site.hops(older).map(|(status, _)| status.unwrap()).collect::<Vec<_>>(), [301, 302]);
}

#[test]
fn fragments_are_found_as_browsers_find_them() {
    let fine = [
        "#",
        "#TOP",
        "#:~:text=x",
        "#a:~:text=x",
        "#中文",
        "#%E4%B8%AD%E6%96%87",
        "#50%25",
        "#old",
        "#/route",
        "/f.pdf#page=2",
    ];
    let site = crawl(
        |config| config.accept = vec!["*/*".into()],
        |visit| match visit.url.target() {
            "/" => {
                let links: String = fine
                    .iter()
                    .chain(&["#A", "#b:~:text=x"])
                    .map(|href| format!("<a href='{href}'>.</a>"))
                    .collect();
                Answer::html(format!(
                    "<meta charset=utf-8><p id=a><p id=中文><p id=50%25><a name=old></a>{links}"
                ))
            }
            "/f.pdf" => Answer::body("application/pdf", "%PDF-"),
            _ => Answer::status(404),
        },
    );
    assert_eq!(
        pairs(&site.report(SECOND).broken),
        ["/ > /#A dead_fragment", "/ > /#b:~:text=x dead_fragment"]
    );
}

#[test]
fn what_could_not_be_tested_is_not_called_broken() {
    let site = crawl(
        |_| (),
        |visit| match visit.url.target() {
            "/robots.txt" => Answer::text("User-agent: *\nDisallow: /private"),
            "/" => Answer::page("home", ["/private", "/busy", "/f.pdf", "/away", "https://other.example/"]),
            "/busy" => Answer::status(429),
            "/away" => Answer::redirect(302, "https://far.example/"),
            _ => Answer::body("application/pdf", "%PDF-"),
        },
    );
    let report = site.report(SECOND);
    assert!(report.broken.is_empty());
    let expected = [
        "/ > /away out_of_scope",
        "/ > /busy http_status",
        "/ > /private robots",
        "/ > https://other.example/ not_requested",
    ];
    assert_eq!(pairs(&report.untested), expected);
}

#[test]
fn links_that_the_crawl_merged_share_a_verdict() {
    let site = crawl(
        |config| config.merge = vec![crate::dedup::Merge::Tracking],
        |visit| match visit.url.target() {
            "/" => Answer::page("home", ["/gone", "/a"]),
            "/a" => Answer::page("a", ["/gone?utm_source=a"]),
            _ => Answer::status(404),
        },
    );
    assert_eq!(
        pairs(&site.report(SECOND).broken),
        ["/ > /gone http_status", "/a > /gone?utm_source=a http_status"]
    );
}

#[test]
fn a_failed_post_is_listed_and_does_not_break_links_to_its_url() {
    let url = format!("{HOME}/form");
    let site = written([
        json!({"url": url, "links": [{"url": url, "text": "again"}]}),
        json!({"url": url, "method": "POST", "outcome": "failed", "reason": "http_status", "status": 500}),
    ]);
    assert_eq!(pairs(&site.report(SECOND).broken), [" > /form http_status"]);
}

#[test]
fn titles_times_and_depths_are_counted() {
    let page = |name: &str, title: Option<&str>, ms: u64, depth: u32| json!({"url": format!("{HOME}/{name}"), "title": title, "elapsed_ms": ms, "depth": depth});
    let site = written([
        page("a", Some("Same"), 999, 0),
        page("b", Some("Same"), 1000, 1),
        page("c", Some("Own"), 2500, 1),
        page("d", None, 0, 30),
        json!({"url": format!("{HOME}/tested"), "checked": true}),
        json!({"url": format!("{HOME}/f.pdf"), "content_type": "application/pdf"}),
    ]);
    let report = site.report(SECOND);
    let names =
        |pages: &[&Page]| pages.iter().map(|page| site.url(page.url).replace(HOME, "")).collect::<String>();
    assert_eq!((names(&report.slow), names(&report.untitled)), ("/c/b".into(), "/d".into()));
    assert_eq!(
        report
            .shared_titles
            .iter()
            .map(|(title, pages)| format!("{title}{}", names(pages)))
            .collect::<String>(),
        "Same/a/b"
    );
    assert_eq!(report.by_depth(12), [("0–2".into(), [5, 0, 0]), ("30–32".into(), [1, 0, 0])]);
}

#[test]
fn a_long_list_still_names_every_source_and_target() {
    let site = written((0..700).flat_map(|n| {
        let gone = format!("{HOME}/gone/{n}/");
        let links = json!([{"url": gone}, {"url": format!("{HOME}/gone/0/")}]);
        [
            json!({"url": format!("{HOME}/page/{n}/"), "title": n.to_string(), "links": links}),
            json!({"url": gone, "outcome": "failed", "reason": "dns"}),
        ]
    }));
    let html = site.report(SECOND).to_html();
    for n in 1..700 {
        assert!(
            html.contains(&format!("/gone/{n}/")) && html.matches(&format!("/page/{n}/")).count() >= 2,
            "{n}"
        );
    }
    assert!(html.matches("<li>").count() < 300);
}

#[test]
fn crawled_text_adds_no_markup_and_no_formula() {
    let render = |text: &str| {
        let site = written([
            json!({"url": text, "title": text, "links": [{"url": format!("{HOME}/{text}"), "text": text}]}),
            json!({"url": HOME, "title": text, "parent": text, "redirects": [{"url": text}], "elapsed_ms": u64::MAX, "depth": u32::MAX}),
            json!({"url": format!("{HOME}/{text}"), "outcome": "failed", "reason": "tls", "message": text}),
        ]);
        let report = site.report(SECOND);
        (report.to_html(), String::from_utf8(report.to_csv()).unwrap())
    };
    let marks = |html: &str| html.matches(['<', '>', '"']).count();
    let pieces = [
        "<script>",
        "</pre>",
        "\"",
        "'",
        "&",
        "%",
        "%3C",
        "%E4%B8%AD",
        "%E2%80%AE",
        "\u{202e}",
        "\n",
        "中",
        "javascript:",
        "/",
    ];
    let (mut random, plain) = (fastrand::Rng::with_seed(7), marks(&render("=x").0));
    for _ in 0..300 {
        let text: String =
            std::iter::once("=").chain((0..6).map(|_| pieces[random.usize(..pieces.len())])).collect();
        let (html, csv) = render(&text);
        assert!(marks(&html) == plain && !html.contains('\u{202e}'), "{text:?}");
        assert!(!csv.contains(",=") && !csv.contains("\"=") && csv.contains("'="), "{csv}");
    }
    assert!(!render("javascript:alert(1)").0.contains("href=\"javascript"));
}

#[test]
fn addresses_show_chinese_and_keep_other_escapes() {
    let shown = markup::Address { url: "https://s.example/%E4%B8%AD%20%D6%D0?a=%26&b=%", home: HOME };
    assert_eq!(shown.to_string(), "/中%20%D6%D0?a=%26&amp;b=%");
}
