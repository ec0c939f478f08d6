//! `--state`: what is kept, what is done again, and what is refused.

mod crashes;
mod format;
mod shop;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use dragline::{Config, Crawl, Reason, StreamExt};
use dragline_tests::{Finished, Reply, Server, Workspace};

use crate::outputs::{cells, records, targets};

/// Every file below a folder, by its relative path.
type Snapshot = BTreeMap<String, Vec<u8>>;

fn snapshot(folder: &Path) -> Snapshot {
    let mut files = Snapshot::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        match entry.path().is_dir() {
            true => files.extend(
                snapshot(&entry.path()).into_iter().map(|(below, it)| (format!("{name}/{below}"), it)),
            ),
            false => drop(files.insert(name, fs::read(entry.path()).unwrap())),
        }
    }
    files
}

fn lay_out(files: &Snapshot, folder: &Path) {
    for (name, content) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), content).unwrap();
    }
}

/// Runs a command line whose words hold no spaces.
fn run(space: &Workspace, line: &str) -> Finished {
    space.run(&line.split_whitespace().collect::<Vec<_>>())
}

fn spawn(space: &Workspace, line: &str) -> Child {
    let mut command = space.command(&line.split_whitespace().collect::<Vec<_>>());
    command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

fn kill(mut child: Child) -> Finished {
    child.kill().unwrap();
    child.wait_with_output().unwrap().into()
}

fn wait_until(condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(20), "the condition never came true");
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

/// Runs a command that must be refused with this message, and must change nothing.
#[track_caller]
fn is_refused(space: &Workspace, line: &str, code: i32, message: &str) {
    let before = snapshot(&space.path(""));
    let stderr = run(space, line).exits(code).stderr;
    assert!(stderr.contains(message) && stderr.lines().count() == 1, "{line}: {stderr}");
    assert!(snapshot(&space.path("")) == before, "{line} changed a file");
}

/// `/flaky` fails once, and `/stuck` hangs once.
fn site() -> Server {
    Server::start(|hit| match (&*hit.target, hit.earlier) {
        ("/", _) => Reply::page("home", &["/a", "/flaky", "/gone", "/b"]),
        ("/robots.txt" | "/gone", _) | ("/flaky", 0) => Reply::status(404),
        ("/stuck", 0) => Reply::leaf("late").after(Duration::from_secs(20)),
        (target, _) => Reply::leaf(target),
    })
}

#[test]
fn a_finished_job_says_so_and_changes_nothing() {
    let shop = shop::open(6, Duration::ZERO);
    for budget in ["", "--max-pages 5", "--max-pages-per-host 5 --overwrite"] {
        let (space, line) = (Workspace::default(), format!("{} {budget}", shop::command(&shop)));
        run(&space, &line).exits(0);
        let (before, requests) = (snapshot(&space.path("")), shop.hits().len());
        let stderr = run(&space, &line).exits(0).stderr;
        assert!(stderr.contains("already finished"), "{stderr}");
        assert_eq!(stderr.contains("--overwrite does nothing"), budget.contains("--overwrite"));
        assert!(snapshot(&space.path("")) == before && shop.hits().len() == requests, "{budget}");
    }
}

#[test]
fn a_raised_budget_goes_on_and_completes_the_rows_that_lacked_their_details() {
    let (shop, space) = (shop::open(6, Duration::ZERO), Workspace::default());
    let line = shop::command(&shop);
    run(&space, &format!("{line} --max-pages 3")).exits(0);
    assert!(space.read("rows.csv").contains("max_pages"));
    is_refused(&space, &format!("{line} --max-pages 2"), 2, "--max-pages was `3`, and may only be raised");
    run(&space, &format!("{line} --max-pages 10")).exits(0);
    assert_eq!(records(&space.read("out.jsonl")).len(), 10);
    run(&space, &line).exits(0);
    assert!(shop.hits().iter().all(|hit| hit.earlier == 0));
    assert_eq!(shop::Results::of(&space), shop::Results::undisturbed(&line));
}

#[test]
fn retried_urls_replace_their_failed_records() {
    let (site, space) = (site(), Workspace::default());
    let line = format!("crawl {} --state state -o out.jsonl -o out.csv", site.url("/"));
    run(&space, &line).exits(0);
    for _ in 0..2 {
        run(&space, &format!("{line} --retry-failed")).exits(0);
        assert_eq!(sorted(targets(&space.read("out.jsonl"))), ["/", "/a", "/b", "/flaky", "/gone"]);
        let outcomes = cells(&space.read("out.csv")).into_iter().map(|row| row[2].clone()).collect();
        assert_eq!(sorted(outcomes), ["failed", "ok", "ok", "ok", "ok", "outcome"]);
    }
    assert_eq!(["/a", "/flaky", "/gone"].map(|target| site.hits_of(target).len()), [1, 2, 3]);
    assert!(snapshot(&space.path("")).keys().eq(["out.csv", "out.jsonl", "state/journal"]));
}

#[test]
fn a_retried_url_returns_to_its_place_in_the_order() {
    let (site, space) = (site(), Workspace::default());
    let paths = ["/a", "/flaky", "/gone", "/b"];
    space.write("list.txt", paths.map(|path| site.url(path)).join("\n"));
    let line = "fetch --urls list.txt --ordered --state state -o out.jsonl -o -";
    assert_eq!(targets(&run(&space, line).exits(0).stdout), paths);
    assert_eq!(targets(&run(&space, &format!("{line} --retry-failed")).exits(0).stdout), ["/flaky", "/gone"]);
    assert_eq!(targets(&space.read("out.jsonl")), paths);
    assert_eq!(records(&space.read("out.jsonl"))[1].reason, None);
}

#[test]
fn a_parked_hosts_urls_stay_pending() {
    let site = Server::start(|hit| match &*hit.target {
        "/robots.txt" => Reply::body("text/plain", "User-agent: *\nCrawl-delay: 0.05"),
        _ => Reply::leaf("page"),
    });
    let (space, line) = (Workspace::default(), format!("fetch {} --state state -o out.jsonl", site.url("/")));
    let reasons = || records(&space.read("out.jsonl")).iter().map(|record| record.reason).collect::<Vec<_>>();
    for _ in 0..2 {
        run(&space, &format!("{line} --max-wait 10ms"));
        assert_eq!(reasons(), [Some(Reason::HostParked)]);
    }
    run(&space, &line).exits(0);
    assert_eq!(reasons(), [None]);
}

#[test]
fn changed_rules_are_refused_by_name_and_other_options_are_free() {
    let (site, space) = (site(), Workspace::default());
    space.write("list.txt", site.url("/"));
    let job = "--urls list.txt --depth 1 --state state -o out.jsonl";
    run(&space, &format!("crawl {job} --max-pages 2")).exits(0);
    for (line, message) in [
        (format!("fetch {job}"), "the command was crawl"),
        (format!("crawl {job} --depth 2 --overwrite"), "--depth was `1`"),
        (format!("crawl {job} --exclude x --links"), "--exclude was not set; --links was not set"),
        (format!("crawl {job} -o more.csv"), "--output was `out.jsonl`"),
        (format!("crawl {job} {}", site.url("/b")), "the seed was not set"),
    ] {
        is_refused(&space, &line, 2, message);
    }
    space.write("list.txt", site.url("/b"));
    is_refused(&space, &format!("crawl {job}"), 2, "the content of --urls has changed");
    space.write("list.txt", site.url("/"));
    run(&space, &format!("crawl {job} --per-host 1 --retries 0 -H X-Key:new")).exits(0);
    assert_eq!(records(&space.read("out.jsonl")).len(), 5);
}

#[test]
fn a_lists_scope_and_credentials_outlive_a_resume() {
    for login in ["", "user:pass@"] {
        let (site, space) = (site(), Workspace::default());
        space.write("list.txt", site.url("/").replace("//", &format!("//{login}")));
        let other = Server::on_host(2, |_| Reply::leaf(""));
        space.write("first.jsonl", format!(r#"{{"url": "{}", "priority": 1}}"#, other.url("/")));
        let line = "crawl --urls list.txt --requests first.jsonl --ignore-robots -H X-Key:k --state state";
        run(&space, &format!("{line} --max-pages 1 --concurrency 1"));
        assert!(site.hits_of("/").is_empty());
        run(&space, line).exits(0);
        let hit = &site.hits_of("/b")[0];
        assert_eq!((hit.header("x-key"), hit.header("authorization").is_empty()), ("k", login.is_empty()));
    }
}

#[test]
fn damage_is_refused_and_nothing_is_deleted() {
    let (site, space) = (site(), Workspace::default());
    let line = format!("crawl {} --state state -o out.jsonl", site.url("/"));
    run(&space, &format!("{line} --max-pages 3")).exits(0);
    let good = snapshot(&space.path(""));
    type Harm = fn(&mut Vec<u8>);
    let cases: [(&str, Harm, &str); 7] = [
        ("out.jsonl", |bytes| bytes.truncate(bytes.len() - 7), "out.jsonl is shorter"),
        ("out.jsonl", |bytes| bytes.reverse(), "out.jsonl has been changed or replaced"),
        ("out.jsonl", |bytes| bytes.extend(b"{\"mine\":1}\n"), "out.jsonl has been added to"),
        ("state/journal", |bytes| bytes[18] ^= 1, "damaged at byte 17"),
        ("state/journal", |bytes| bytes[40] ^= 1, "damaged at byte 17"),
        ("state/journal", |bytes| bytes[15] = b'2', "another version"),
        ("state/journal", |bytes| *bytes = b"Dear diary".into(), "not a crawl's state"),
    ];
    for (name, harm, message) in cases {
        let mut bytes = good[name].clone();
        harm(&mut bytes);
        space.write(name, bytes);
        is_refused(&space, &format!("{line} --overwrite"), 1, message);
        space.write(name, &good[name]);
    }
    fs::remove_file(space.path("out.jsonl")).unwrap();
    is_refused(&space, &line, 1, "out.jsonl is missing");
}

#[test]
fn a_second_process_is_refused_and_explain_is_not() {
    let (site, space) = (site(), Workspace::default());
    let line = format!("fetch {} --state state -o out.jsonl", site.url("/stuck"));
    let first = spawn(&space, &line);
    wait_until(|| !site.hits_of("/stuck").is_empty());
    let second = run(&space, &line);
    let explained = run(&space, &format!("explain {} --state state", site.url("/stuck")));
    kill(first);
    assert!(second.exits(1).stderr.contains("state is in use"));
    assert!(explained.exits(0).stdout.contains("It is queued"));
    run(&space, &line).exits(0);
    assert_eq!(targets(&space.read("out.jsonl")), ["/stuck"]);
}

#[test]
fn an_interrupted_post_is_not_sent_again() {
    let (site, space) = (site(), Workspace::default());
    space.write("orders.jsonl", format!(r#"{{"url": "{}", "form": {{"buy": 1}}}}"#, site.url("/stuck")));
    let line = "fetch --requests orders.jsonl --state state --retry-failed -o out.jsonl";
    let first = spawn(&space, line);
    wait_until(|| !site.hits_of("/stuck").is_empty());
    kill(first);
    for _ in 0..2 {
        run(&space, line);
        let reasons: Vec<_> = records(&space.read("out.jsonl")).iter().map(|record| record.reason).collect();
        assert_eq!((reasons, site.hits_of("/stuck").len()), (vec![Some(Reason::Indeterminate)], 1));
    }
}

#[test]
fn cookies_are_kept_until_a_newer_cookie_file_replaces_them() {
    let site = Server::start(|hit| match &*hit.target {
        "/1" => Reply::leaf("").header("Set-Cookie", "id=renewed; Path=/"),
        _ => Reply::leaf(""),
    });
    let space = Workspace::default();
    for (page, in_file, sent) in
        [(1, "old", "old"), (2, "old", "renewed"), (3, "new", "new"), (4, "new", "new")]
    {
        space.write("cookies.txt", format!("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t{in_file}\n"));
        let range = site.url("/{1..4}");
        run(&space, &format!("fetch {range} --cookies cookies.txt --state state --max-pages {page}"))
            .exits(0);
        assert_eq!(site.hits_of(&format!("/{page}"))[0].header("cookie"), format!("id={sent}"));
    }
}

#[test]
fn the_state_is_private_and_holds_no_secret_option() {
    let (site, space) = (site(), Workspace::default());
    let seed = site.url("/").replace("//", "//user:hunter2@");
    let secrets = "-H X-Key:hunter2 --cookie key=hunter2 --auth user:hunter2";
    run(&space, &format!("fetch {seed} {secrets} --ordered --state state")).exits(0);
    let files = snapshot(&space.path("state"));
    assert!(files.keys().eq(["journal", "ordered"]));
    assert!(files.values().all(|bytes| !String::from_utf8_lossy(bytes).contains("hunter2")));
    #[cfg(unix)]
    for name in ["state", "state/journal", "state/ordered"] {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(space.path(name).metadata().unwrap().mode() & 0o077, 0, "{name}");
    }
}

#[test]
#[cfg(unix)]
fn a_failing_write_stops_the_crawl_and_it_resumes_afterwards() {
    let (shop, space) = (shop::open(40, Duration::ZERO), Workspace::default());
    let line = shop::command(&shop);
    let plain = space.command(&line.split_whitespace().collect::<Vec<_>>());
    for blocks in [1, 8, 64] {
        let mut limited = std::process::Command::new("sh");
        limited.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), "sh"]);
        limited.arg(plain.get_program()).args(plain.get_args()).current_dir(space.path("")).env_clear();
        let stderr = Finished::from(limited.output().unwrap()).exits(1).stderr;
        assert!(stderr.contains("cannot write"), "{stderr}");
    }
    run(&space, &line).exits(0);
    assert_eq!(shop::Results::of(&space), shop::Results::undisturbed(&line));
}

#[tokio::test]
async fn a_dropped_stream_resumes_with_the_page_that_it_gave_last() {
    let (site, space) = (site(), Workspace::default());
    let (state, output) = (Some(space.path("state")), vec![space.path("out.jsonl")]);
    let config = Config { url: vec![site.url("/")], state, output, per_host: 1, ..Config::default() };
    let take = async |count| -> Vec<String> {
        let pages = Crawl::builder(config.clone()).pages().take(count);
        pages.map(|page| page.unwrap().url().target().to_owned()).collect().await
    };
    assert_eq!(take(2).await, ["/", "/a"]);
    assert_eq!(take(9).await, ["/a", "/flaky", "/gone", "/b"]);
    assert!(take(9).await.is_empty());
    assert_eq!(targets(&space.read("out.jsonl")), ["/", "/a", "/flaky", "/gone", "/b"]);
}
