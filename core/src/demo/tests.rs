use std::time::Duration;

use super::{DemoSite, START};
use crate::sim::{Run, Simulation};
use crate::{Config, EventKind, Reason, Record, Request, Setup, Time, Verbosity};

fn simulation(options: &[(&str, &[&str])]) -> Simulation<DemoSite> {
    let mut config = Config::default();
    options.iter().for_each(|(name, values)| config.set(name, values).unwrap());
    Simulation::new(
        &config,
        Setup { verbosity: Verbosity::Decisions, ..Setup::default() },
        DemoSite::default(),
    )
    .unwrap()
}

fn crawl(options: &[(&str, &[&str])]) -> Run {
    simulation(options).run()
}

fn record<'a>(run: &'a Run, target: &str) -> &'a Record {
    run.records()
        .find(|record| record.url.target() == target)
        .unwrap_or_else(|| panic!("no record of {target}"))
}

#[test]
fn a_default_crawl_meets_every_oddity_and_ends() {
    let run = crawl(&[("url", &[START])]);
    assert!((70..=120).contains(&run.records().count()), "{}", run.records().count());
    let mut failed: Vec<_> =
        run.records().filter(|it| it.status == Some(404)).map(|it| it.url.path()).collect();
    failed.sort_unstable();
    assert_eq!(failed, ["/blog/silk", "/map", "/price-list", "/shop/tea/31"]);
    for target in ["/flaky", "/busy"] {
        assert_eq!((record(&run, target).reason, record(&run, target).attempts), (None, 2));
    }
    assert_eq!(record(&run, "/old-gate").redirects.len(), 2);
    assert_eq!(record(&run, "/ticket").title.as_deref(), Some("Your ticket 门票"));
    assert_eq!(record(&run, "/gbk").title.as_deref(), Some("茶经：一之源"));
    assert_eq!(record(&run, "/untitled").title, None);
    assert_eq!(record(&run, "/shed/tools").reason, Some(Reason::Robots));
    assert_eq!(record(&run, "/shed/opening-hours").reason, None);
    assert_eq!(record(&run, "/downloads/night.wav").reason, Some(Reason::ContentType));
    assert_eq!(run.stats.passed_over[&crate::scope::PassedOver::Trap], 1);
    assert!(run.records().all(|record| !record.url.path().starts_with("/notes/")));
}

#[test]
fn on_loopback_it_takes_about_three_seconds() {
    let took = crawl(&[("url", &["127.0.0.1:8000"])]).ended - Time::ZERO;
    assert!(took > Duration::from_secs(2) && took < Duration::from_secs(4), "{took:?}");
}

#[test]
fn the_sitemap_knows_pages_that_no_link_does() {
    let run = crawl(&[("sitemap", &["http://localhost:9/"]), ("depth", &["0"])]);
    assert_eq!(run.stats.ok, 13);
    assert_eq!(record(&run, "/notes/frost").url.origin(), "http://localhost:9");
}

#[test]
fn an_open_range_crosses_the_gap_in_the_ids() {
    let config = Config { url: vec![format!("{START}item/{{1..}}")], ..Config::default() };
    let setup = Setup { mode: crate::Mode::Fetch, ..Setup::default() };
    assert_eq!(Simulation::new(&config, setup, DemoSite::default()).unwrap().run().stats.ok, 9);
}

#[test]
fn the_shop_has_fifty_rows_with_one_price_and_one_page_missing() {
    let run = crawl(&[
        ("url", &["teagarden.test/shop/"]),
        ("each", &["css:.product"]),
        ("field", &["price=css:.price |number"]),
        ("next", &["css:a.next"]),
        ("detail", &["css:a.name"]),
        ("detail-field", &["sku=css:.sku"]),
    ]);
    assert_eq!(run.stats.rows, 50);
    assert_eq!(run.stats.filled, [("price".to_owned(), 49), ("sku".to_owned(), 49)]);
}

#[test]
fn each_way_of_paging_the_api_gives_every_tea() {
    let rows = |url, paging: (&str, &[&str])| {
        crawl(&[("url", &[url]), ("each", &["json:$.items[*]"]), ("field", &["id=json:$.id"]), paging])
            .stats
            .rows
    };
    assert_eq!(rows("teagarden.test/api/teas?page={1..}", ("max-misses", &["1"])), 49);
    assert_eq!(rows("teagarden.test/api/teas", ("next", &["json:$.next"])), 49);
    assert_eq!(rows("teagarden.test/api/feed", ("next-param", &["cursor=json:$.next_cursor"])), 49);
}

#[test]
fn a_session_expires_and_only_the_right_password_renews_it() {
    let log_in = |password| {
        simulation(&[
            ("url", &["teagarden.test/members/"]),
            ("scope", &["path"]),
            ("login", &["teagarden.test/login"]),
            ("login-field", &["user=demo", password]),
            ("login-check", &["css:.account"]),
        ])
    };
    let run = log_in("password=demo").run();
    assert_eq!((run.stats.ok, run.stats.records()), (13, 13));
    assert!(run.events.iter().any(|event| event.kind == EventKind::LoggedIn { renewal: true }));
    let mut refused = log_in("password=wrong");
    refused.run();
    assert!(refused.crawler.failure().is_some());
}

#[test]
fn what_a_visitor_sends_comes_back_as_text() {
    let mut simulation = simulation(&[("depth", &["0"]), ("field", &["bold=css:b", "note=css:#x-note"])]);
    let request = |path| Request::from(crate::WebUrl::parse(START).unwrap().join(path).unwrap());
    let search = request("/search").method("POST").form([("q", "<b>龙井</b>")]);
    for request in [search, request("/echo").header("x-note", "<b>hello</b>")] {
        simulation.crawler.add_request(request).unwrap();
    }
    let run = simulation.run();
    assert_eq!(record(&run, "/search").title.as_deref(), Some("0 results for <b>龙井</b>"));
    assert_eq!(record(&run, "/echo").extras.fields.as_ref().unwrap()["note"], "<b>hello</b>");
    assert!(run.records().all(|record| record.extras.fields.as_ref().unwrap()["bold"].is_null()));
}
