//! Delays, retries, parking and robots.txt over time.

use dragline_core::sim::{Answer, Simulation, Visit};
use dragline_core::{EventKind, Reason, Setup, Time};
use serde_json::json;

use crate::trial::{config, crawl, leaf, millis};

#[test]
fn the_default_delay_is_100_ms_and_none_on_loopback() {
    for (seed, gap) in [("a.test/{1..4}.html", 100), ("localhost/{1..4}.html", 0)] {
        let trial = crawl(json!({"url": seed}), |_, _| leaf());
        assert_eq!(trial.gaps(".html")[1..], [gap, gap]);
    }
}

#[test]
fn a_request_that_was_slow_to_arrive_does_not_crowd_the_next() {
    let trial = crawl(json!({"url": "a.test/{1..5}.html"}), |visit, _| {
        leaf().after(millis(if visit.url.path() == "/3.html" { 45 } else { 20 }))
    });
    assert_eq!(trial.gaps(".html")[1..], [100, 125, 100]);
}

#[test]
fn on_a_real_clock_the_delay_has_a_margin_that_shrinks() {
    let setup = Setup { is_noisy: true, ..Setup::default() };
    let trial = crate::trial::crawl_with(
        json!({"url": "a.test/{1..20}.html"}),
        setup,
        |_| (),
        |_, _| leaf().after(millis(48)),
    );
    let gaps = trial.gaps(".html");
    assert_eq!((&gaps[..3], gaps.last()), (&[148, 124, 116][..], Some(&103)));
}

#[test]
fn waits_double_until_the_tries_run_out() {
    let job = json!({"url": "localhost/down", "ignore_robots": true, "retries": 4, "jitter": "none"});
    let trial = crawl(job, |_, _| Answer::status(500).after(millis(0)));
    assert_eq!(trial.gaps("/down"), [1000, 2000, 4000, 8000]);
    assert_eq!((trial.reason("/down"), trial.record("/down").attempts), (Some(Reason::HttpStatus), 5));
}

#[test]
fn a_host_slows_down_after_429_and_recovers() {
    let trial = crawl(json!({"url": "a.test/{1..20}.html", "per_host": 1}), |visit, earlier| {
        if earlier == 0 && ["/3.html", "/4.html"].contains(&visit.url.path()) {
            Answer::status(429)
        } else {
            leaf()
        }
    });
    let gaps = trial.gaps(".html");
    assert_eq!((&gaps[1..5], gaps.last()), (&[100, 250, 500, 375][..], Some(&100)));
    assert_eq!(trial.count_events(|event| matches!(event, EventKind::HostRecovered { .. })), 1);
    assert_eq!(trial.run.stats.ok, 20);
}

#[test]
fn retry_after_as_a_date_holds_the_whole_host_and_no_other() {
    let trial = crawl(json!({"url": ["a.test/{1..3}.html", "b.test/{1..30}.htm"]}), |visit, earlier| {
        match visit.url.path() {
            "/1.html" if earlier == 0 => {
                Answer::status(503).header("retry-after", "Thu, 01 Jan 1970 00:01:00 GMT")
            }
            _ => leaf(),
        }
    });
    assert!(trial.visits(".html")[1..].iter().all(|visit| visit.at >= Time::ZERO + millis(60_000)));
    assert!(trial.visits(".htm").iter().all(|visit| visit.at < Time::ZERO + millis(4000)));
    assert_eq!(trial.run.stats.ok, 33);
}

#[test]
fn a_wait_above_the_limit_parks_the_host_at_once() {
    let trial = crawl(json!({"url": ["a.test/{1..50}", "b.test/{1..}", "c.test/x"]}), |visit, _| {
        match (visit.url.host(), visit.url.path()) {
            ("a.test", "/robots.txt") => Answer::text("User-agent: *\nCrawl-delay: 1e9"),
            ("b.test", "/1") => Answer::status(429).header("retry-after", "3600"),
            _ => leaf(),
        }
    });
    assert_eq!((trial.targets().len(), trial.run.stats.ok, trial.run.stats.cut_short), (2, 1, 1));
    assert_eq!(trial.run.stats.reasons.iter().collect::<Vec<_>>(), [(&Reason::HostParked, &55)]);
    assert!(trial.run.ended < Time::ZERO + millis(2000));
}

#[test]
fn robots_txt_is_read_again_after_a_day_and_old_rules_outlast_a_failure() {
    let trial =
        crawl(json!({"url": "a.test/{1..9}", "delay": "9h", "retries": 0}), |visit, earlier| {
            match (visit.url.path(), earlier) {
                ("/robots.txt", 0) => Answer::text(""),
                ("/robots.txt", 1) => Answer::text("User-agent: *\nDisallow: /1\nDisallow: /4\nDisallow: /9"),
                ("/robots.txt", _) => Answer::status(500),
                _ => leaf(),
            }
        });
    assert_eq!(
        ["/1", "/4", "/8", "/9"].map(|end| trial.reason(end)),
        [None, Some(Reason::Robots), None, Some(Reason::Robots)]
    );
}

#[test]
fn the_way_in_which_robots_txt_fails_decides_the_reason() {
    let cases = [
        (Answer::status(403), None),
        (Answer::redirect(302, "/robots.txt"), None),
        (Answer::status(429), Some(Reason::RobotsUnreachable)),
        (Answer::fault(Reason::Truncated), Some(Reason::RobotsUnreachable)),
        (Answer::redirect(302, "http://127.0.0.2/robots.txt"), Some(Reason::RobotsUnreachable)),
        (Answer::fault(Reason::Dns), Some(Reason::Dns)),
    ];
    for (answer, reason) in cases {
        let trial = crawl(json!({"url": "a.test/page"}), |visit, _| {
            if visit.url.path() == "/page" { leaf() } else { answer.clone() }
        });
        assert_eq!(
            (trial.reason("/page"), trial.visits("/page").len()),
            (reason, reason.is_none().into()),
            "{answer:?}"
        );
        assert!(trial.log.iter().all(|visit| visit.url.host() == "a.test"));
    }
}

#[test]
fn an_unreadable_robots_txt_waits_for_the_users_word() {
    for (go_on, reason) in [(true, None), (false, Some(Reason::RobotsUnreachable))] {
        let site = |visit: &Visit| {
            if visit.url.path() == "/" { leaf() } else { Answer::fault(Reason::CorsOrNetwork) }
        };
        let mut simulation =
            Simulation::new(&config(json!({"url": "a.test"})), Setup::default(), site).unwrap();
        for _ in 0..9 {
            assert!(simulation.step(Time::ZERO + millis(9000)));
        }
        let Some(EventKind::RobotsUnreadable { origin }) =
            simulation.crawler.poll_event().map(|event| event.kind)
        else {
            panic!("the user is not asked");
        };
        assert_eq!(simulation.crawler.stats().requests, 1);
        simulation.crawler.handle_robots_decision(&origin, go_on);
        assert_eq!(simulation.run().records().map(|record| record.reason).collect::<Vec<_>>(), [reason]);
    }
}

#[test]
fn more_hosts_than_are_kept_at_once_are_all_crawled() {
    let site = |visit: &Visit| match (visit.url.host(), visit.url.path()) {
        ("hub.test", "/") => Answer::page("hub", (0..26_000).map(|n| format!("http://h{n}.test/"))),
        _ => Answer::status(204),
    };
    let config = config(json!({"url": "hub.test", "scope": "any", "ignore_robots": true}));
    assert_eq!(Simulation::new(&config, Setup::default(), site).unwrap().run().stats.ok, 26_001);
}
