//! A state that an earlier build stored still resumes. If not, the format has changed and needs a new version.

use std::path::PathBuf;

use dragline_tests::{Reply, Server, Workspace};

use super::shop::{self, Results};
use super::{lay_out, run, snapshot};

/// A POST with many settings, which the stored state holds as pending.
const REQUEST: &str = r#"{"url": "http://shop.test/item/100", "form": {"a": 1}, "headers": {"X-A": "b"}, "priority": -1, "meta": {"m": 1}, "flags": "f", "timeout": "9s", "retries": 1, "cookies": {"c": "d"}, "referrer_policy": "no-referrer"}"#;

fn fixture() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("fixtures/state-1")
}

/// The site is reached through a proxy, so that its URLs do not hold a port that changes.
fn proxy() -> Server {
    Server::start(|hit| match hit.target.strip_prefix("http://shop.test").unwrap() {
        "/start" => Reply::redirect(302, "/list/0").header("Set-Cookie", "visit=1"),
        "/list/1" if hit.earlier == 0 => Reply::status(503).header("Retry-After", "1"),
        target => shop::page(8, target),
    })
}

fn command(proxy: &Server) -> String {
    let seeds = "http://shop.test/start http://shop.test/item/{200..219} --requests requests.jsonl";
    format!("crawl {seeds} {} --exclude /list/7 --backoff 1ms --proxy {}", shop::JOB, proxy.url(""))
}

fn new_space() -> Workspace {
    let space = Workspace::default();
    space.write("requests.jsonl", REQUEST);
    space
}

#[test]
fn a_stored_state_of_version_1_resumes() {
    let (proxy, resumed, fresh) = (proxy(), Workspace::default(), new_space());
    lay_out(&snapshot(&fixture()), &resumed.path(""));
    run(&resumed, &format!("{} --retry-failed", command(&proxy))).exits(0);
    let (requests, post) = (proxy.hits().len(), &proxy.hits_of("http://shop.test/item/100")[0]);
    assert_eq!((&*post.method, &post.body[..], post.header("x-a")), ("POST", &b"a=1"[..], "b"));
    assert!(post.header("cookie").contains("visit=1") && post.header("cookie").contains("c=d"));
    assert!(proxy.hits_of("http://shop.test/list/0").is_empty());
    run(&fresh, &command(&proxy)).exits(0);
    assert!(proxy.hits().len() > 2 * requests);
    assert_eq!(Results::of(&resumed), Results::of(&fresh));
}

#[test]
#[ignore = "it replaces the stored state, which is right only for a format that has not been released"]
fn store_the_state_anew() {
    let (proxy, space) = (proxy(), new_space());
    for budget in [32, 40] {
        run(&space, &format!("{} --max-pages {budget} --per-host 1 --retry-failed", command(&proxy)))
            .exits(0);
    }
    lay_out(&snapshot(&space.path("")), &fixture());
}
