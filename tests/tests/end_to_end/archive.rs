//! `--save`, `--markdown-dir` and WARC.

use std::io::{Read, Write};
use std::time::Duration;

use dragline::Record;
use dragline_tests::{Reply, Server, Workspace};
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use sha1::{Digest, Sha1};

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn split_head(bytes: &[u8]) -> (String, &[u8]) {
    let end = bytes.windows(4).position(|window| window == b"\r\n\r\n").expect("a head ends");
    (String::from_utf8_lossy(&bytes[..end]).into(), &bytes[end + 4..])
}

fn value<'a>(head: &'a str, name: &str) -> &'a str {
    head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap_or_default()
}

struct WarcRecord {
    fields: String,
    head: String,
    body: Vec<u8>,
}

impl WarcRecord {
    fn field(&self, name: &str) -> &str {
        value(&self.fields, name)
    }
}

struct Warc(Vec<WarcRecord>);

impl Warc {
    /// Checks that each gzip member is one record whose lengths and digests are right.
    fn read(work: &Workspace, name: &str) -> Self {
        let digest = |bytes: &[u8]| format!("sha1:{}", data_encoding::BASE32.encode(&Sha1::digest(bytes)));
        let (file, mut records) = (std::fs::read(work.path(name)).unwrap(), Vec::new());
        let mut rest = &file[..];
        while !rest.is_empty() {
            let mut member = Vec::new();
            GzDecoder::new(&mut rest).read_to_end(&mut member).unwrap();
            let (fields, block) = split_head(&member);
            let block = block.strip_suffix(b"\r\n\r\n").unwrap();
            assert!(fields.starts_with("WARC/1.1\r\n"));
            assert_eq!(value(&fields, "Content-Length"), block.len().to_string());
            assert_eq!(value(&fields, "WARC-Block-Digest"), digest(block));
            assert_eq!(value(&fields, "WARC-Type") == "warcinfo", records.is_empty());
            let (head, body) = if records.is_empty() { (String::new(), block) } else { split_head(block) };
            if value(&fields, "WARC-Type") == "response" {
                assert_eq!(value(&fields, "WARC-Payload-Digest"), digest(body));
                assert_eq!(value(&head, "content-length"), body.len().to_string());
                assert_eq!(value(&head, "transfer-encoding"), "");
            }
            records.push(WarcRecord { fields, head, body: body.to_vec() });
        }
        Self(records)
    }

    fn of(&self, kind: &str, url: &str) -> Vec<&WarcRecord> {
        self.0
            .iter()
            .filter(|it| it.field("WARC-Type") == kind && it.field("WARC-Target-URI") == url)
            .collect()
    }

    fn text(&self) -> String {
        self.0
            .iter()
            .map(|it| format!("{}{}{}", it.fields, it.head, String::from_utf8_lossy(&it.body)))
            .collect()
    }
}

fn saved(work: &Workspace, record: &Record) -> String {
    work.read(&format!("site/{}", record.extras.file.as_ref().unwrap()))
}

#[test]
fn every_url_has_its_own_file_whatever_the_order() {
    let server = Server::start(|hit| Reply::leaf(&hit.target));
    let deep = "/folder".repeat(8) + &"/长".repeat(8) + "/" + &"x".repeat(400);
    let targets = [
        "/d",
        "/d/",
        "/d/index.html",
        "/d.html",
        "/d.html/a",
        "/D",
        "/d?p=2",
        "/..%2F..%2Fx",
        "/中文",
        &deep,
    ];
    let mut urls: Vec<_> = targets.iter().map(|target| server.url(target)).collect();
    let mut names = Vec::new();
    for _ in 0..2 {
        let work = Workspace::default();
        work.write("urls.txt", urls.join("\n"));
        let records = work
            .run(&["fetch", "--urls", "urls.txt", "--save", "site", "--per-host", "1"])
            .exits(0)
            .records();
        assert_eq!(records.len(), targets.len());
        for record in &records {
            assert_eq!(
                saved(&work, record),
                format!("<!DOCTYPE html><title>{}</title>", record.url.target())
            );
        }
        names.push(
            records.into_iter().map(|it| (it.url, it.extras.file)).collect::<std::collections::BTreeSet<_>>(),
        );
        urls.reverse();
    }
    assert_eq!(names[0], names[1]);
}

#[test]
fn different_answers_from_one_url_are_all_kept_even_with_overwrite() {
    let server = Server::start(|hit| Reply::html(format!("{} {}", hit.method, hit.earlier)));
    let (work, url) = (Workspace::default(), server.url("/search"));
    let lines = [
        r#""body": "a", "method": "POST""#,
        r#""body": "b", "method": "POST""#,
        r#""cookie_jar": "a""#,
        r#""cookie_jar": "b""#,
    ];
    work.write("requests.jsonl", lines.map(|line| format!("{{\"url\": \"{url}\", {line}}}\n")).concat());
    let run = work.run(&["fetch", "--requests", "requests.jsonl", "--save", "site", "--overwrite"]).exits(0);
    let bodies: std::collections::HashSet<_> =
        run.records().iter().map(|record| saved(&work, record)).collect();
    assert_eq!(bodies.len(), 4);
}

#[test]
fn a_file_with_other_content_is_replaced_only_with_overwrite() {
    let (server, work) = (Server::start(|_| Reply::html("served")), Workspace::default());
    let url = server.url("/a.html");
    let fetch = |more: &[&str]| {
        work.run(&[&["fetch", &url, "--save", "site"], more].concat()).exits(0).record("/a.html")
    };
    let first = fetch(&[]);
    assert_eq!(fetch(&[]).extras.file, first.extras.file);

    let path = format!("site/{}", first.extras.file.as_ref().unwrap());
    work.write(&path, "my notes");
    assert_eq!((saved(&work, &fetch(&[])), work.read(&path)), ("served".into(), "my notes".into()));

    let file = std::fs::File::options().write(true).open(work.path(&path)).unwrap();
    file.set_modified(std::time::SystemTime::now() - Duration::from_secs(60)).unwrap();
    drop(file);
    assert_eq!(fetch(&["--overwrite"]).extras.file, first.extras.file);
    assert_eq!(work.read(&path), "served");
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_symbolic_link() {
    let (server, work) = (Server::start(|_| Reply::html("served")), Workspace::default());
    let host = work.path(&format!("site/127.0.0.1+{}", server.address.port()));
    std::fs::create_dir_all(&host).unwrap();
    std::fs::create_dir(work.path("outside")).unwrap();
    std::os::unix::fs::symlink(work.path("outside"), host.join("docs")).unwrap();
    std::os::unix::fs::symlink(work.path("outside/b"), host.join("b.html")).unwrap();
    let run = work
        .run(&["fetch", &server.url("/docs/a.html"), &server.url("/b.html"), "--save", "site", "--overwrite"])
        .exits(0);
    assert_eq!(run.records().iter().map(|record| saved(&work, record)).collect::<Vec<_>>(), ["served"; 2]);
    assert_eq!(work.path("outside").read_dir().unwrap().count(), 0);
}

#[test]
fn a_folder_that_cannot_be_written_stops_the_job_before_any_request() {
    let (server, work) = (Server::start(|_| Reply::leaf("a")), Workspace::default());
    work.write("taken", "a file");
    for option in ["--save", "--markdown-dir", "--cache"] {
        let run = work.run(&["fetch", &server.url("/"), option, "taken"]).exits(1);
        assert!(
            run.stderr.contains("cannot write taken") && run.stderr.lines().count() == 1,
            "{}",
            run.stderr
        );
    }
    assert!(server.hits().is_empty());
}

#[test]
fn markdown_files_have_front_matter_that_a_title_cannot_break() {
    let server = Server::start(|_| {
        Reply::html("<title>中: \"a\" \\ ---- b&#x2028;#c</title><main><h1>Hi</h1></main>")
    });
    let (work, url) = (Workspace::default(), server.url("/guide/a.html"));
    let record = work.run(&["fetch", &url, "--markdown-dir", "md"]).exits(0).record("/guide/a.html");
    let file = record.extras.markdown_file.unwrap();
    assert!(file.ends_with("/guide/a.md") && record.extras.markdown.is_none());
    let title = r#""中: \"a\" \\ --\u002D- b\u2028#c""#;
    assert_eq!(
        work.read(&format!("md/{file}")),
        format!("---\nurl: \"{url}\"\ntitle: {title}\n---\n\n# Hi\n")
    );
    let both =
        work.run(&["fetch", &url, "--markdown-dir", "md", "--markdown"]).exits(0).record("/guide/a.html");
    assert_eq!(both.extras.markdown.unwrap().trim(), "# Hi");
}

#[test]
fn a_warc_holds_every_exchange_with_its_body_as_sent() {
    let packed = gzip(b"<title>packed</title>");
    let head = format!(
        "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n{:x}\r\n",
        packed.len()
    );
    let chunked = [head.as_bytes(), &packed, b"\r\n0\r\n\r\n"].concat();
    let server = Server::start(move |hit| match (&*hit.target, hit.earlier) {
        ("/robots.txt", _) => Reply::body("text/plain", "User-agent: *"),
        ("/", _) => Reply::page("home", &["/old", "/flaky"]),
        ("/old", _) => Reply::redirect(301, "/packed"),
        ("/packed", _) => Reply::raw(chunked.clone()),
        (_, 0) => Reply::status(500).with_body("later"),
        _ => Reply::html("now"),
    });
    let work = Workspace::default();
    work.run(&["crawl", &server.url("/"), "--backoff", "1ms", "-o", "site.warc.gz"]).exits(0);
    let warc = Warc::read(&work, "site.warc.gz");
    let bodies = |target| {
        warc.of("response", &server.url(target)).iter().map(|it| it.body.clone()).collect::<Vec<_>>()
    };
    assert_eq!(bodies("/robots.txt"), [b"User-agent: *"]);
    assert_eq!(bodies("/packed"), [packed]);
    assert_eq!(bodies("/flaky"), [&b"later"[..], b"now"]);
    assert_eq!(warc.0.len(), 1 + 2 * server.hits().len());
    let (response, request) =
        (warc.of("response", &server.url("/old"))[0], warc.of("request", &server.url("/old"))[0]);
    assert!(response.head.starts_with("HTTP/1.1 301 ") && request.head.starts_with("GET /old HTTP/1.1\r\n"));
    assert_eq!(request.field("WARC-Concurrent-To"), response.field("WARC-Record-ID"));
    for (name, sent) in &server.hits_of("/old")[0].headers {
        assert_eq!(value(&request.head, name), sent);
    }
    assert!(!warc.text().contains("WARC-Truncated"));
}

#[test]
fn bodies_that_were_dropped_or_cut_are_marked() {
    let server = Server::start(|hit| match &*hit.target {
        "/" => Reply::page("home", &["/f.pdf", "/cut", "/endless"]),
        "/f.pdf" => Reply::body("application/pdf", "%PDF-1.7"),
        "/cut" => {
            Reply::raw("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 99\r\n\r\n<p>half")
        }
        "/endless" => {
            Reply::raw(format!("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{}", "x".repeat(5000)))
        }
        _ => Reply::status(404),
    });
    let work = Workspace::default();
    work.run(&["crawl", &server.url("/"), "--retries", "0", "--max-body", "1KiB", "-o", "site.warc.gz"])
        .exits(0);
    let warc = Warc::read(&work, "site.warc.gz");
    let response = |target| warc.of("response", &server.url(target))[0];
    let marks = ["/", "/f.pdf", "/cut", "/endless"].map(|target| response(target).field("WARC-Truncated"));
    assert_eq!(marks, ["", "unspecified", "disconnect", "length"]);
    assert_eq!(value(&response("/cut").head, "x-archive-orig-content-length"), "99");
}

#[test]
fn secrets_reach_neither_the_warc_nor_the_cache() {
    let server = Server::start(|hit| match (&*hit.method, &*hit.target) {
        ("GET", "/login") => Reply::html(
            "<form method=post><input type=hidden name=t value=secret1><input type=password name=pw></form>",
        ),
        ("POST", _) => Reply::leaf("welcome").header("Set-Cookie", "session=secret2"),
        _ => Reply::leaf("members")
            .header("Set-Cookie", "more=secret3")
            .header("Vary", "Cookie, X-Key, Authorization"),
    });
    let (work, home, login) = (Workspace::default(), server.url("/"), server.url("/login"));
    let secrets = [
        "--login",
        &login,
        "--login-field",
        "pw=secret4",
        "-H",
        "X-Key: secret5",
        "--cookie",
        "c=secret6",
        "--auth",
        "me:secret7",
    ];
    work.run(&[&["crawl", &home, "-o", "site.warc.gz", "--cache", "cache"], &secrets[..]].concat()).exits(0);
    let sent = &server.hits_of("/")[0];
    assert!(sent.header("cookie").contains("secret2") && sent.header("x-key") == "secret5");
    let entries = crate::cache::entries(&work).into_iter().flat_map(|path| std::fs::read(path).unwrap());
    for stored in [
        Warc::read(&work, "site.warc.gz").text(),
        String::from_utf8_lossy(&entries.collect::<Vec<_>>()).into(),
    ] {
        assert!(stored.contains("members"));
        assert!(
            !stored.contains("secret")
                && !stored.contains(sent.header("authorization"))
                && !stored.contains("/login"),
            "{stored}"
        );
    }
}

#[test]
fn a_warc_of_a_cached_crawl_still_holds_the_pages() {
    let server = Server::start(|hit| match hit.header("if-none-match") {
        "" => Reply::html("the page").header("ETag", "\"1\""),
        _ => Reply::status(304),
    });
    let (work, url) = (Workspace::default(), server.url("/"));
    work.run(&["fetch", &url, "--cache", "cache"]).exits(0);
    work.run(&["fetch", &url, "--cache", "cache", "-o", "again.warc.gz"]).exits(0);
    let warc = Warc::read(&work, "again.warc.gz");
    let (response, revisit) = (warc.of("response", &url)[0], warc.of("revisit", &url)[0]);
    assert_eq!(response.body, b"the page");
    assert_eq!(revisit.field("WARC-Refers-To"), response.field("WARC-Record-ID"));
    assert!(
        revisit.head.starts_with("HTTP/1.1 304 ") && revisit.field("WARC-Date") > response.field("WARC-Date")
    );

    work.run(&["fetch", &url, "--cache", "cache", "--offline", "-o", "offline.warc.gz"]).exits(0);
    assert_eq!(Warc::read(&work, "offline.warc.gz").of("response", &url)[0].body, b"the page");
}
