//! What one request may set for itself, and the handler chain.

use std::sync::Arc;

use dragline_core::sim::{Answer, Visit};
use dragline_core::{Fetch, Handler, Reason, Refusal, Request, Response, Setup, Verdict, WebUrl};
use serde_json::{Value, json};

use crate::trial::{Trial, crawl_with, leaf, millis};

fn send(job: Value, requests: Value, site: impl FnMut(&Visit, usize) -> Answer) -> Trial {
    let add = |crawler: &mut dragline_core::Crawler| {
        for request in requests.as_array().unwrap() {
            crawler.add_request(Request::from_json(&request.to_string()).unwrap()).unwrap();
        }
    };
    crawl_with(job, Setup { keep_responses: true, ..Setup::default() }, add, site)
}

#[test]
fn higher_priority_goes_first() {
    let requests =
        [0, -5, 7, 2].map(|priority| json!({"url": format!("a.test/{priority}"), "priority": priority}));
    assert_eq!(send(json!({}), json!(requests), |_, _| leaf()).targets(), ["/7", "/2", "/0", "/-5"]);
}

#[test]
fn method_body_jar_and_dont_filter_set_requests_apart() {
    let variants = [
        json!({}),
        json!({}),
        json!({"body": "1"}),
        json!({"body": "2"}),
        json!({"body": "2"}),
        json!({"cookie_jar": "b"}),
        json!({"dont_filter": true}),
    ];
    let requests = variants.map(|mut request| {
        request["url"] = "a.test/".into();
        request
    });
    assert_eq!(send(json!({}), json!(requests), |_, _| leaf()).run.stats.ok, 5);
}

#[test]
fn meta_jar_and_proxy_pass_to_links_and_headers_do_not() {
    let requests = ["ann", "bo"].map(|name| {
        json!({"url": format!("a.test/in?{name}"), "cookie_jar": name, "meta": {"who": name}, "headers": {"key": "1"}, "proxy": "p.test:1"})
    });
    let trial = send(json!({}), json!(requests), |visit, _| match visit.url.target().split_once('?') {
        Some((_, name)) => Answer::page("in", ["/me"]).header("set-cookie", &format!("user={name}")),
        None => Answer::page(visit.header("cookie"), crate::trial::NO_LINKS),
    });
    let children = trial.run.records().filter(|record| record.depth == 1);
    let seen: Vec<_> = children
        .map(|record| (record.title.clone().unwrap(), record.extras.meta.as_ref().unwrap()["who"].clone()))
        .collect();
    assert_eq!(seen, [("user=ann".to_owned(), json!("ann")), ("user=bo".to_owned(), json!("bo"))]);
    assert!(trial.visits("/me").iter().all(|visit| visit.header("key").is_empty()));
    assert!(trial.log.iter().all(|visit| visit.proxy.as_deref() == Some("p.test:1")), "robots.txt too");
}

#[test]
fn secrets_stay_with_their_origin_and_listed_cookies_with_their_domain() {
    let cookies = json!([{"name": "own", "value": "1"}, {"name": "wide", "value": "2", "domain": ".a.test"}, {"name": "deep", "value": "3", "path": "/x"}]);
    let request = json!([{"url": "a.test/go", "headers": {"key": "1"}, "cookies": cookies}]);
    let job = json!({"scope": "any", "auth": "u:p", "cookie": "job=4"});
    let trial = send(job, request, |visit, _| {
        if visit.url.path() == "/go" { Answer::redirect(302, "//m.a.test/end") } else { leaf() }
    });
    let sent = |end| ["key", "authorization", "cookie"].map(|name| trial.visits(end)[0].header(name));
    assert_eq!(
        [sent("/go"), sent("/end")],
        [["1", "Basic dTpw", "own=1; wide=2; job=4"], ["", "", "wide=2"]]
    );
}

#[test]
fn each_setting_of_a_request_overrides_the_crawls() {
    let requests = json!([
        {"url": "a.test/slow", "timeout": "1s", "retries": 0},
        {"url": "a.test/busy", "body": "x", "retries": 1},
        {"url": "a.test/moved", "no_redirects": true},
        {"url": "a.test/gone?listed", "ok_statuses": [404]},
        {"url": "a.test/gone?all", "ok_statuses": "all"},
        {"url": "a.test/gone?usual"},
        {"url": "a.test/closed", "ignore_robots": true, "flags": "mine"},
        {"url": "a.test/large", "max_body": "9B"},
        {"url": "a.test/cut", "accept_truncated": true},
        {"url": "a.test/file", "headers_only": true},
        {"url": "a.test/alone", "no_cookie_merge": true},
    ]);
    let trial = send(json!({}), requests, |visit, _| match visit.url.path() {
        "/robots.txt" => Answer::text("User-agent: *\nDisallow: /closed").header("set-cookie", "k=v"),
        "/slow" => leaf().after(millis(1500)),
        "/busy" => Answer::status(500),
        "/moved" => Answer::redirect(301, "/elsewhere"),
        "/gone" => Answer { status: 404, ..leaf() },
        "/cut" => Answer { fault: Some(Reason::Truncated), ..leaf() },
        "/file" => Answer::body("application/zip", "PK"),
        _ => leaf(),
    });
    let outcome = |end| (trial.reason(end), trial.record(end).attempts);
    assert_eq!(
        [outcome("/slow"), outcome("/busy")],
        [(Some(Reason::Timeout), 1), (Some(Reason::HttpStatus), 2)]
    );
    assert_eq!(["/moved", "?listed", "?all", "/closed", "/cut", "/file"].map(outcome), [(None, 1); 6]);
    assert_eq!(
        [trial.reason("/large"), trial.reason("?usual")],
        [Some(Reason::TooLarge), Some(Reason::HttpStatus)]
    );
    assert!(
        trial.visits("/elsewhere").is_empty()
            && trial.record("/cut").extras.truncated
            && trial.record("/file").bytes.is_none()
    );
    assert_eq!(trial.record("/closed").extras.flags, ["mine"]);
    assert_eq!(["/alone", "/file"].map(|end| trial.visits(end)[0].header("cookie")), ["", "k=v"]);
}

#[test]
fn proxies_take_turns_and_the_referrer_follows_its_policy() {
    let job = json!({"proxy": ["p1.test:1", "socks5://p2.test:2"]});
    let requests = json!([{"url": "a.test/usual"}, {"url": "a.test/shy", "referrer_policy": "no-referrer"}]);
    let trial = send(job, requests, |visit, _| {
        Answer::page("page", ["?child"].iter().filter(|_| visit.url.path() != "/robots.txt"))
    });
    let proxies: Vec<_> = trial.log.iter().filter_map(|visit| visit.proxy.as_deref()).collect();
    assert_eq!(proxies[..3], ["http://p1.test:1/", "socks5://p2.test:2", "http://p1.test:1/"]);
    assert_eq!(
        ["usual?child", "shy?child"].map(|end| trial.visits(end)[0].header("referer")),
        ["https://a.test/usual", ""]
    );
}

struct Stamp(&'static str);

impl Handler for Stamp {
    fn on_request(&self, request: &mut Fetch) -> Result<(), Refusal> {
        let before = request.headers.get("stamps").map_or("", |value| value.to_str().unwrap());
        request.headers.insert("stamps", format!("{before}{}", self.0).parse().unwrap());
        if request.url().path() == "/refused" { Err("not this one".into()) } else { Ok(()) }
    }

    fn on_redirect(&self, _: &Response, to: &WebUrl) -> Result<(), Refusal> {
        if to.path() == "/login" { Err("no logins".into()) } else { Ok(()) }
    }

    fn on_response(&self, response: &Response) -> Verdict {
        match (response.status, &*response.text()) {
            (418, _) => Verdict::Accept,
            (_, "<p>wait") => Verdict::Retry("it says wait".into()),
            (_, "<p>spam") => Verdict::Refuse("spam".into()),
            _ => Verdict::Pass,
        }
    }
}

#[test]
fn handlers_run_in_order_and_edit_refuse_accept_or_retry() {
    let seeds = ["/refused", "/go", "/teapot", "/wait", "/spam"];
    let setup = Setup { handlers: vec![Arc::new(Stamp("a")), Arc::new(Stamp("b"))], ..Setup::default() };
    let trial = crawl_with(
        json!({"url": seeds.map(|path| format!("a.test{path}"))}),
        setup,
        |_| (),
        |visit, earlier| match visit.url.path() {
            "/go" => Answer::redirect(302, "/login"),
            "/teapot" => Answer { status: 418, ..Answer::page("teapot", ["/tea"]) },
            "/wait" if earlier == 0 => Answer::html("<p>wait"),
            "/spam" => Answer::html("<p>spam"),
            _ => leaf(),
        },
    );
    let refused = Some(Reason::Refused);
    assert_eq!(seeds.map(|end| trial.reason(end)), [refused, refused, None, None, refused]);
    assert_eq!(
        (trial.record("/wait").attempts, trial.record("/go").message.as_deref()),
        (2, Some("no logins"))
    );
    assert!(
        trial.log.iter().all(|visit| visit.header("stamps") == "ab") && trial.visits("/refused").is_empty()
    );
    assert_eq!((trial.record("/teapot").title.as_deref(), trial.reason("/tea")), (Some("teapot"), None));
}
