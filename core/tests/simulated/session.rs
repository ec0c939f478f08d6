//! A site behind the user's own login.

use dragline_core::sim::{Answer, Visit};
use dragline_core::{EventKind, Reason, Setup};
use serde_json::json;

use crate::trial::{Trial, crawl_with};

const FORM: &str = "<meta charset=gbk><form method=post><input type=hidden name=token value=t1><input name=user><input type=password name=password></form>";
const BODY: &[u8] = b"token=t1&user=%D6%D0&password=hush";

/// Twenty pages, a session that lasts for six, and so many logins that work.
fn members(password: &str, mut logins_left: u32, when_out: Answer) -> Trial {
    let job = json!({"url": "a.test/m/", "login": "a.test/login", "login_field": ["user=中", format!("password={password}")], "login_check": "css:#me"});
    let mut pages_left = 0;
    let site = |visit: &Visit, _| match visit.url.path() {
        "/robots.txt" => Answer::text("User-agent: *\nDisallow: /login"),
        "/login" if visit.body == BODY && logins_left > 0 => {
            (logins_left, pages_left) = (logins_left - 1, 7);
            Answer::redirect(303, "/m/").header("set-cookie", "sid=sesame; Path=/")
        }
        "/login" => Answer::body("text/html", FORM),
        _ if pages_left == 0 || visit.header("cookie") != "sid=sesame" => when_out.clone(),
        _ => {
            pages_left -= 1;
            let links: String = (1..19).map(|n| format!("<a href=/m/{n}>x</a>")).collect();
            Answer::html(format!(
                "<title>in</title><p id=me><a href=/doLogout.php>x</a><a href=/q>退出</a><a href=/blog-outline>x</a>{links}"
            ))
        }
    };
    crawl_with(job, Setup { journal: true, ..Setup::default() }, |_| (), site)
}

#[test]
fn a_session_is_renewed_however_its_end_shows() {
    for when_out in [
        Answer::redirect(302, "/login?next=x"),
        Answer::status(401),
        Answer::html(FORM),
        Answer::html("<title>guest</title>"),
    ] {
        let trial = members("hush", 9, when_out.clone());
        assert_eq!(
            trial.run.records().filter(|record| record.title.as_deref() == Some("in")).count(),
            20,
            "{when_out:?}"
        );
        assert_eq!(trial.run.records().count(), 20);
        assert_eq!(trial.count_events(|event| matches!(event, EventKind::LoggedIn { .. })), 4);
    }
}

#[test]
fn logout_links_are_left_alone_and_secrets_are_kept() {
    let trial = members("hush", 9, Answer::status(401));
    assert!(trial.visits("/doLogout.php").is_empty() && trial.visits("/q").is_empty());
    assert_eq!((trial.count_events(EventKind::is_warning), trial.reason("/blog-outline")), (2, None));
    let stored: Vec<_> = trial.run.commits.iter().map(|commit| (&commit.changes, &commit.record)).collect();
    let all = [
        postcard::to_stdvec(&Vec::from_iter(stored.iter().map(|it| it.0))).unwrap(),
        format!("{stored:?}{:?}", trial.run.events).into(),
    ]
    .concat();
    assert!(!["hush", "sesame"].iter().any(|secret| String::from_utf8_lossy(&all).contains(secret)));
}

#[test]
fn a_wrong_password_fetches_nothing() {
    let trial = members("wrong", 9, Answer::status(401));
    assert_eq!((trial.targets(), trial.run.records().count()), (vec!["/login", "/login"], 0));
    assert!(trial.failure.unwrap().starts_with("the login failed"));
}

#[test]
fn a_renewal_that_fails_marks_the_rest_as_lost() {
    let trial = members("hush", 1, Answer::redirect(302, "/login"));
    assert_eq!((trial.run.stats.ok, trial.run.stats.reasons[&Reason::SessionLost]), (6, 14));
}
