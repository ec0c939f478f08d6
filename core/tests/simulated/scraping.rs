//! Rows, detail pages, paging and link checks.

use dragline_core::Reason;
use dragline_core::sim::{Answer, Visit};
use serde_json::{Value, json};

use crate::trial::{crawl, leaf};

fn shop(visit: &Visit, _: usize) -> Answer {
    match visit.url.target() {
        "/" => Answer::html(
            "<li><a href=/d1>tea</a><li><a href=/gone>cup</a><li>mat</li><a class=next href=/2>more</a>",
        ),
        "/2" => Answer::html(
            "<li><a href=/d1>box</a><li><a href=/old>pot</a><li><a href=//b.test/>jar</a><li><a href=/gone>lid</a>",
        ),
        "/old" => Answer::redirect(301, "/d1"),
        "/d1" => Answer::html("<b>7</b>"),
        _ => Answer::status(404),
    }
}

fn shop_job(extra: Value) -> Value {
    let mut job = json!({"url": "a.test", "each": "css:li", "field": "name=xpath:.", "next": "css:.next", "detail": "css:a", "detail_field": "stock=css:b |number"});
    job.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    job
}

fn by_name(rows: Vec<Value>) -> Value {
    let brief = |row: &Value| {
        (row["name"].as_str().unwrap().to_owned(), row.get("_detail").unwrap_or(&row["stock"]).clone())
    };
    let named: serde_json::Map<_, _> = rows.iter().map(brief).collect();
    assert_eq!(named.len(), rows.len());
    named.into()
}

#[test]
fn every_row_comes_out_once_whatever_becomes_of_its_detail_page() {
    let trial = crawl(shop_job(json!({"depth": 0})), shop);
    let expected = json!({"tea": 7, "box": 7, "pot": 7, "cup": "http_status", "lid": "http_status", "mat": "no_link", "jar": "out_of_scope"});
    assert_eq!(by_name(trial.rows()), expected);
    assert_eq!(
        (trial.run.stats.rows, &trial.run.stats.filled[..]),
        (7, &[("name".to_owned(), 7), ("stock".to_owned(), 3)][..])
    );
    assert_eq!(trial.visits("/gone").len(), 1);
}

#[test]
fn rows_outlast_the_budget() {
    let trial = crawl(shop_job(json!({"max_pages": 1})), shop);
    assert_eq!(by_name(trial.rows()), json!({"tea": "max_pages", "cup": "max_pages", "mat": "no_link"}));
}

#[test]
fn a_listing_that_repeats_its_last_page_ends_with_no_row_doubled() {
    let job = json!({"url": "a.test/{1..}", "each": "css:li", "field": "n=xpath:."});
    let trial = crawl(job, |visit, _| {
        let page = visit.url.path()[1..].parse().unwrap_or(0).min(3);
        Answer::html(format!("<title>{}</title><li>{page}a<li>{page}b", visit.url))
    });
    assert_eq!((trial.rows().len(), trial.targets().len()), (6, 8));
}

#[test]
fn a_cursor_keeps_the_other_parameters_and_ends_when_it_repeats() {
    let job = json!({"url": "a.test/api?q=%d6%d0&after=&n=2", "each": "json:$.data[*]", "field": "id=json:$", "next_param": "after=json:$.next"});
    let trial = crawl(job, |visit, _| {
        let next = if visit.url.target().contains("after=&") { json!("a b") } else { json!(7) };
        Answer::body("text/plain", json!({"data": [1], "next": next}).to_string())
    });
    assert_eq!(
        trial.targets(),
        ["/api?q=%d6%d0&after=&n=2", "/api?q=%d6%d0&after=a+b&n=2", "/api?q=%d6%d0&after=7&n=2"]
    );
    assert_eq!(trial.rows().len(), 3);
}

#[test]
fn a_page_whose_values_cannot_be_read_is_a_failure() {
    let deep =
        crawl(json!({"url": "a.test/p", "field": "t=css:p"}), |_, _| Answer::html("<div>".repeat(5000)));
    let html = crawl(json!({"url": "a.test/p", "field": "t=json:$.a"}), |_, _| leaf());
    assert_eq!([deep.reason("/p"), html.reason("/p")], [Some(Reason::TooLarge), Some(Reason::Protocol)]);
}

#[test]
fn a_link_check_tests_outside_links_and_assets_without_reading_them() {
    let trial =
        crawl(json!({"url": "a.test", "check": "external,assets"}), |visit, _| match visit.url.as_str() {
            "https://a.test/" => Answer::html("<a href=//b.test/out>x</a><img src=/lost.png>"),
            "https://b.test/out" => Answer::redirect(301, "//c.test/end"),
            "https://c.test/end" => Answer::page("outside", ["/beyond"]),
            _ => Answer::status(404),
        });
    assert_eq!([trial.reason("/out"), trial.reason("/lost.png")], [None, Some(Reason::HttpStatus)]);
    assert!(
        trial.record("/out").extras.checked
            && trial.record("/out").bytes.is_none()
            && trial.visits("/beyond").is_empty()
    );
}

#[test]
fn a_url_that_is_first_tested_or_joined_is_still_read_as_a_page() {
    let pager = |visit: &Visit, _| match visit.url.path() {
        "/1" => {
            Answer::html("<li><a href=/3>last</a></li><a class=next href=/2>x</a><img src=/3><img src=/logo>")
        }
        "/2" => Answer::html("<li>two</li><a class=next href=/3>x</a>"),
        _ => Answer::html("<li>three"),
    };
    let job = json!({"url": "a.test/1", "next": "css:.next", "each": "css:li", "field": "n=xpath:.", "check": "assets"});
    let mut joined = job.clone();
    (joined["detail"], joined["detail_field"]) = ("css:a".into(), "d=css:li".into());
    let [checked, joined] = [job, joined].map(|job| crawl(job, pager));
    assert_eq!((checked.rows().len(), checked.targets()), (3, vec!["/1", "/2", "/3", "/logo"]));
    assert_eq!((checked.run.stats.records(), checked.run.stats.passed_over.len()), (4, 0));
    assert_eq!(joined.rows().len(), 3);
    assert!(joined.rows().iter().any(|row| row["n"] == "last" && row["d"] == "three"));
}
