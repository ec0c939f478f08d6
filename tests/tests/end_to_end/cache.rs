//! `--cache` and `--offline`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use dragline::core::record::Freshness::{Changed, New, Unchanged};
use dragline::{Client, Config, Reason, Record, Request};
use dragline_tests::{Finished, Hit, Reply, Server, Workspace};

use crate::archive::gzip;

const DATE: &str = "Wed, 01 Jan 2020 00:00:00 GMT";

/// The files of the cache in the folder `cache`.
pub fn entries(work: &Workspace) -> Vec<PathBuf> {
    let inside = |folder: PathBuf| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    inside(work.path("cache")).flat_map(inside).flat_map(inside).collect()
}

fn tagged(hit: &Hit, tag: &str, reply: Reply) -> Reply {
    if hit.header("if-none-match") == tag { Reply::status(304) } else { reply }.header("ETag", tag)
}

fn crawl(work: &Workspace, server: &Server, more: &[&str]) -> Finished {
    work.run(&[&["crawl", &server.url("/"), "--cache", "cache", "--retries", "0"], more].concat())
}

/// The records, less what differs from run to run.
fn lasting(run: &Finished) -> Vec<Record> {
    let mut records = run.records();
    records.iter_mut().for_each(|record| (record.elapsed_ms, record.extras.change) = (0, None));
    records.sort_by_key(|record| record.url.clone());
    records
}

#[test]
fn a_recrawl_asks_what_has_changed_and_says_so() {
    let server = Server::start(|hit| match (&*hit.target, hit.earlier) {
        ("/", _) => tagged(hit, "\"home\"", Reply::page("home", &["/dated", "/news", "/plain"])),
        ("/dated", _) if hit.header("if-modified-since") == DATE => Reply::status(304),
        ("/dated", _) => Reply::leaf("dated").header("Last-Modified", DATE),
        ("/news", 0) => tagged(hit, "\"1\"", Reply::leaf("old")),
        ("/news", _) => tagged(hit, "\"2\"", Reply::page("new", &["/fresh"])),
        ("/plain", 0) => Reply::html(gzip(b"same")).header("Content-Encoding", "gzip"),
        _ => Reply::html("same"),
    });
    let work = Workspace::default();
    assert!(
        crawl(&work, &server, &[]).exits(0).records().iter().all(|record| record.extras.change == Some(New))
    );
    let run = crawl(&work, &server, &[]).exits(0);
    let changes =
        ["/", "/dated", "/plain", "/news", "/fresh"].map(|target| run.record(target).extras.change.unwrap());
    assert_eq!(changes, [Unchanged, Unchanged, Unchanged, Changed, New]);
    assert_eq!(server.hits_of("/")[1].header("if-none-match"), "\"home\"");
    assert_eq!(server.hits_of("/dated")[1].header("if-modified-since"), DATE);
    assert!(
        crawl(&work, &server, &[])
            .exits(0)
            .records()
            .iter()
            .all(|record| record.extras.change == Some(Unchanged))
    );
}

#[test]
fn a_304_gives_the_stored_page_to_this_jobs_selectors_and_folders() {
    let page = "<title>home</title><h1>Hello</h1><a href=/next>next</a>";
    let server = Server::start(move |hit| match (&*hit.target, hit.earlier) {
        ("/", 0) => {
            Reply::html(gzip(page.as_bytes())).header("Content-Encoding", "gzip").header("ETag", "\"1\"")
        }
        ("/", _) => Reply::status(304)
            .header("Content-Type", "text/plain")
            .header("Set-Cookie", "a=b")
            .header("ETag", "\"2\""),
        _ => Reply::leaf("next"),
    });
    let work = Workspace::default();
    crawl(&work, &server, &[]).exits(0);
    let record = crawl(&work, &server, &["--field", "h=css:h1", "--save", "site"]).exits(0).record("/");
    assert_eq!((record.status, &record.extras.fields.unwrap()["h"]), (Some(200), &"Hello".into()));
    assert_eq!(work.read(&format!("site/{}", record.extras.file.unwrap())), page);
    assert_eq!(server.hits_of("/next")[1].header("cookie"), "a=b");
    assert_eq!(crawl(&work, &server, &["--max-body", "10"]).reason("/"), Some(Reason::TooLarge));
    assert_eq!(server.hits_of("/")[2].header("if-none-match"), "\"2\"");
}

fn site_of_every_outcome() -> Server {
    Server::start(|hit| match &*hit.target {
        "/robots.txt" => Reply::body("text/plain", "User-agent: *\nDisallow: /private"),
        "/" => Reply::page("home", &["/old", "/gone", "/down", "/f.pdf", "/private", "/cut", "/mute"]),
        "/old" => Reply::redirect(301, "/new"),
        "/new" => Reply::leaf("new"),
        "/down" => Reply::status(500),
        "/f.pdf" => tagged(hit, "\"pdf\"", Reply::body("application/pdf", "%PDF-1.7")),
        "/cut" => Reply::raw(
            "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nETag: \"c\"\r\nContent-Length: 99\r\n\r\n<p>half",
        ),
        "/mute" => Reply::raw("no HTTP\r\n\r\n"),
        _ => Reply::status(404),
    })
}

#[test]
fn offline_gives_the_same_records_with_no_request() {
    let (server, work) = (site_of_every_outcome(), Workspace::default());
    let online = lasting(&crawl(&work, &server, &[]).exits(0));
    let requests = server.hits().len();
    assert_eq!((online.len(), lasting(&crawl(&work, &server, &["--offline"]).exits(0))), (8, online));

    let missing = crawl(&work, &server, &["--offline", &server.url("/other")]).exits(0).record("/other");
    assert!(
        missing.reason.unwrap().is_loss() && missing.message.unwrap().contains("the cache does not hold it")
    );
    assert_eq!(server.hits().len(), requests);
}

#[test]
fn a_body_that_was_dropped_or_cut_is_never_taken_for_whole() {
    let (server, work) = (site_of_every_outcome(), Workspace::default());
    crawl(&work, &server, &[]).exits(0);
    let offline = crawl(&work, &server, &["--offline", "--accept", "*/*"]).exits(0);
    assert!(offline.record("/f.pdf").message.unwrap().contains("does not hold its body"));
    assert_eq!(offline.reason("/cut"), Some(Reason::Truncated));
    assert_eq!(crawl(&work, &server, &["--accept", "*/*"]).exits(0).record("/f.pdf").bytes, Some(8));
    assert_eq!(server.hits_of("/cut")[1].header("if-none-match"), "");
}

#[test]
fn an_outage_keeps_the_stored_page_and_a_removal_is_replayed() {
    let server = Server::start(|hit| match (&*hit.target, hit.earlier) {
        ("/", 1) => Reply::status(503),
        ("/", 2) => Reply::status(404),
        _ => tagged(hit, "\"1\"", Reply::leaf("home")),
    });
    let work = Workspace::default();
    let statuses = [(); 4].map(|()| {
        [&[][..], &["--offline"]].map(|more| crawl(&work, &server, more).record("/").status.unwrap())
    });
    assert_eq!(statuses, [[200, 200], [503, 200], [404, 404], [200, 200]]);
}

#[test]
fn offline_needs_a_cache_that_exists() {
    let (server, work) = (site_of_every_outcome(), Workspace::default());
    assert!(crawl(&work, &server, &["--offline"]).exits(2).stderr.contains("holds no cache"));
    assert!(server.hits().is_empty() && !work.path("cache").exists());
}

#[test]
fn a_damaged_entry_is_a_miss() {
    let (server, work) =
        (Server::start(|hit| tagged(hit, "\"1\"", Reply::leaf("home"))), Workspace::default());
    let damages: [fn(&mut Vec<u8>); 3] =
        [Vec::clear, |bytes| bytes.truncate(bytes.len() - 1), |bytes| *bytes.last_mut().unwrap() ^= 1];
    crawl(&work, &server, &[]).exits(0);
    for damage in damages {
        for path in entries(&work) {
            let mut bytes = std::fs::read(&path).unwrap();
            damage(&mut bytes);
            std::fs::write(path, bytes).unwrap();
        }
        let record = crawl(&work, &server, &[]).exits(0).record("/");
        assert_eq!((record.title.as_deref(), record.extras.change), (Some("home"), Some(New)));
    }
}

#[cfg(unix)]
#[test]
fn only_its_owner_can_read_the_cache() {
    use std::os::unix::fs::PermissionsExt;
    let (server, work) = (site_of_every_outcome(), Workspace::default());
    crawl(&work, &server, &[]).exits(0);
    for path in entries(&work).into_iter().chain([work.path("cache")]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn requests_differ_by_method_body_and_cookie_jar() {
    let (server, work) = (Server::start(|hit| Reply::leaf(&hit.earlier.to_string())), Workspace::default());
    let parts = [
        r#""method": "GET""#,
        r#""cookie_jar": "a""#,
        r#""method": "POST", "body": "a""#,
        r#""method": "POST", "body": "b""#,
    ];
    let line =
        |(n, part)| format!("{{\"url\": \"{}\", \"meta\": {{\"n\": {n}}}, {part}}}\n", server.url("/"));
    work.write("requests.jsonl", parts.into_iter().enumerate().map(line).collect::<String>());
    let [online, offline] = [&[][..], &["--offline"]].map(|more| {
        let run = work
            .run(&[&["fetch", "--requests", "requests.jsonl", "--cache", "cache"], more].concat())
            .exits(0);
        let titles =
            run.records().into_iter().map(|it| (it.title.unwrap(), it.extras.meta.unwrap()["n"].as_u64()));
        titles.collect::<std::collections::BTreeMap<_, _>>()
    });
    assert_eq!((online.len(), offline), (4, online));
}

#[test]
fn a_page_that_varies_is_confirmed_only_for_the_same_headers() {
    let server = Server::start(|hit| match hit.header("if-modified-since") {
        "" => Reply::leaf(&format!("{}{}", hit.header("accept-language"), hit.header("cookie")))
            .header("Vary", "Accept-Language, Cookie")
            .header("Last-Modified", DATE),
        _ => Reply::status(304),
    });
    let work = Workspace::default();
    let title =
        |more: &[&str]| crawl(&work, &server, &[more, &["--ignore-robots"]].concat()).record("/").title;
    for (header, expected) in
        [("Accept-Language: en", "en"), ("Accept-Language: zh", "zh"), ("Accept-Language: zh", "zh")]
    {
        assert_eq!(title(&["-H", header]).unwrap(), expected);
    }
    assert_eq!(server.hits()[2].header("if-modified-since"), DATE);
    assert_eq!(title(&["-H", "Accept-Language: en", "--offline"]), None);
    for cookie in ["user=a", "user=b"] {
        assert_eq!(title(&["--cookie", cookie]).unwrap(), cookie);
    }
    assert_eq!(title(&["--offline"]).unwrap(), "user=b");
}

#[test]
fn a_page_cached_just_before_a_crash_is_still_new_after_the_resume() {
    let is_slow = Arc::new(AtomicBool::new(true));
    let flag = is_slow.clone();
    let server = Server::start(move |hit| {
        let stalls = hit.target == "/slow" && flag.load(Ordering::SeqCst);
        tagged(hit, "\"1\"", Reply::leaf("page")).after(Duration::from_secs(if stalls { 20 } else { 0 }))
    });
    let (work, url) = (Workspace::default(), server.url("/"));
    let args = [
        "fetch",
        &url,
        "--ignore-robots",
        "--cache",
        "cache",
        "--state",
        "job",
        "-o",
        "pages.jsonl",
        &server.url("/slow"),
    ];
    let mut child = work.command(&args).stderr(std::process::Stdio::null()).spawn().unwrap();
    let is_cached = || {
        !server.hits().is_empty()
            && entries(&work).iter().any(|path| !path.parent().unwrap().ends_with("drafts"))
    };
    let was_cached = (0..10_000).any(|_| {
        is_cached() || {
            std::thread::sleep(Duration::from_millis(1));
            false
        }
    });
    child.kill().unwrap();
    child.wait().unwrap();
    is_slow.store(false, Ordering::SeqCst);
    work.run(&args).exits(0);
    assert!(was_cached);
    assert_eq!(work.read("pages.jsonl").matches(r#""change":"new""#).count(), 2);
}

#[tokio::test]
async fn a_client_compares_each_request_with_the_last_unless_it_says_no_cache() {
    let (server, work) =
        (Server::start(|hit| tagged(hit, "\"1\"", Reply::leaf("home"))), Workspace::default());
    let client = Client::new(Config { cache: Some(work.path("cache")), ..Config::default() });
    let mut changes = Vec::new();
    for no_cache in [true, false, false, true] {
        let request = Request::get(server.url("/")).unwrap().with(|settings| settings.no_cache = no_cache);
        changes.push(client.send(request).await.unwrap().record.extras.change);
    }
    assert_eq!(changes, [None, Some(New), Some(Unchanged), None]);
    assert_eq!(server.hits_of("/")[3].header("if-none-match"), "");
}
