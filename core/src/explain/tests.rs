use serde_json::{Value, json};

use super::*;

fn by_rules(job: Value, mode: Mode, url: &str) -> String {
    let config: Config = serde_json::from_value(job).unwrap();
    Inquiry::new(url.parse().unwrap(), Source::Rules, Some((&config, mode))).unwrap().explain().verdict
}

/// Each page is its path, the path that it ends at, and its parent's.
fn by_records(pages: &[(&str, &str, Option<&str>)], url: &str) -> Explanation {
    let mut inquiry = Inquiry::new(url.parse().unwrap(), Source::Records, None).unwrap();
    for (url, final_url, parent) in pages {
        let [url, final_url, parent] = [Some(url), Some(final_url), parent.as_ref()]
            .map(|path| path.map(|path| format!("http://h{path}")));
        let record = json!({"url": url, "final_url": final_url, "parent": parent, "outcome": "ok"});
        inquiry.note_record(serde_json::from_value(record).unwrap());
    }
    inquiry.explain()
}

#[test]
fn rules_alone_name_the_one_that_stops_a_link() {
    let job =
        json!({"url": ["http://h/a/", "http://h/tmp/{5..9}"], "exclude": ["tmp", "pdf$"], "include": "/a/"});
    for (url, expected) in [
        ("http://h/a/b", "would be followed"),
        ("http://other/a/", "outside --scope host"),
        ("http://h/a/b.pdf", "--exclude `pdf$`"),
        ("http://h/b", "no --include: `/a/`"),
        ("http://h/a/x/x/x/x/x/x/x/x/x", "trap"),
        ("http://h/tmp/7", "is a seed"),
        ("http://h/tmp/3", "--exclude `tmp`"),
        ("http://h/tmp/10", "--exclude `tmp`"),
    ] {
        let verdict = by_rules(job.clone(), Mode::Crawl, url);
        assert!(verdict.contains(expected), "{url}: {verdict}");
    }
    assert!(by_rules(job, Mode::Fetch, "http://h/a/b").contains("fetch follows no links"));
}

#[test]
fn a_path_leads_through_redirects() {
    let pages = [("/", "/home", None), ("/a", "/a", Some("/home")), ("/b", "/c", Some("/a"))];
    let explanation = by_records(&pages, "http://h/c");
    assert!(explanation.verdict.contains("redirect from http://h/b"));
    assert_eq!(explanation.path, ["http://h/ -> http://h/home", "http://h/a", "http://h/b -> http://h/c"]);
}

#[test]
fn parents_that_form_a_ring_end_the_path() {
    let explanation = by_records(&[("/a", "/a", Some("/b")), ("/b", "/b", Some("/a"))], "http://h/a");
    assert_eq!(explanation.path.last().unwrap(), "http://h/a");
}

#[test]
fn an_unknown_url_gets_its_nearest_spellings_first() {
    let pages = ["/about-us", "/guides", "/Guide/index.html", "/guide?page=2"].map(|path| (path, path, None));
    let near = by_records(&pages, "https://www.h/guide").near;
    assert_eq!(
        near,
        ["http://h/Guide/index.html (ok)", "http://h/guide?page=2 (ok)", "http://h/guides (ok)"]
    );
}
