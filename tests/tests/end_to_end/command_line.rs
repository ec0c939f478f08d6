//! Usage, seed lists, exit statuses and the small commands.

use std::io::Read;
use std::process::Stdio;
use std::time::Duration;

use dragline_tests::{Finished, Reply, Running, Server, Workspace, wait_until};

fn endless_site() -> Server {
    Server::start(|hit| {
        let n: u64 = hit.target[1..].parse().unwrap_or(0);
        Reply::page("page", &[2 * n + 1, 2 * n + 2].map(|n| format!("/{n}")))
    })
}

#[test]
fn bad_input_gets_one_line_that_names_it_before_any_request() {
    let (site, space) = (Server::start(|_| Reply::leaf("ok")), Workspace::default());
    space.write("typo.toml", "max_pagse = 1");
    space.write("broken.toml", "depth = 1\nheader = \"Key: hush");
    for (args, named) in [
        (&["--delay", "soon"][..], "--delay: `soon` is not a duration"),
        (&["--depth", "-1"], "--depth"),
        (&["--per-host", "0"], "--per-host"),
        (&["--include", "("], "unclosed group"),
        (&["--field", "a=css:["], "--field"),
        (&["--field", "a=xpath://p[nope()]"], "nope"),
        (&["--detail", "css:a", "--items", "x.csv", "--field", "a=css:a"], "--detail"),
        (&["--scope", "galaxy"], "path, host, domain, any"),
        (&["--detph", "1"], "--depth"),
        (&["--job", "typo.toml"], "did you mean `max-pages`"),
        (&["--job", "broken.toml"], "broken.toml, line 2"),
        (&["--urls", "absent.txt"], "absent.txt"),
        (&["--ca-cert", "typo.toml"], "no certificate"),
        (&["-H", "hush"], "Name: value"),
        (&["--auth", "env:DRAGLINE_UNSET"], "DRAGLINE_UNSET"),
        (&["not a url"], "not a url"),
        (&["ftp://me:hush@a.test/"], "ftp"),
    ] {
        let error = space.run(&[&["crawl", &site.url("/")], args].concat()).exits(2).stderr;
        assert!(
            error.lines().count() == 1 && error.contains(named) && !error.contains("hush"),
            "{args:?}: {error}"
        );
    }
    assert!(site.hits().is_empty());
}

#[test]
fn lists_and_job_files_are_read_as_windows_saves_them() {
    let (site, space) =
        (Server::start(|hit| Reply::page("ok", &[format!("{}x", hit.target)])), Workspace::default());
    let utf16 = |text: String| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()
    };
    space.write(
        "list.csv",
        utf16(format!(
            "我的网站\r\n\r\n名称;URL\r\n甲;{}\r\n;\r\n乙;what\r\n丙;{}\r\n",
            site.url("/甲"),
            site.url("/b")
        )),
    );
    space.write(
        "job.toml",
        utf16("urls = 'list.csv'\r\nDepth = 5\r\nlinks = true\r\n[fields]\r\nt = 'css:title'\r\n".to_owned()),
    );
    let run = space.run(&["crawl", "--job", "job.toml", "--depth", "1"]).exits(0);
    assert_eq!(
        (run.records().len(), &run.record("/%E7%94%B2x").extras.fields.unwrap()["t"]),
        (4, &"ok".into())
    );
    assert!(run.record("/b").extras.links.is_some());
    assert!(run.stderr.contains("list.csv, line 6"), "{}", run.stderr);
    space.run(&["fetch", "--job", "job.toml", "--strict"]).exits(3);
}

#[test]
fn cookies_txt_and_a_login_in_the_url_reach_the_site_and_no_output() {
    let (site, space) =
        (Server::start(|hit| Reply::page("ok", &["/next"]).header("X", &hit.target)), Workspace::default());
    space.write("cookies.txt", "# Netscape HTTP Cookie File\r\n127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\thush\r\n");
    let run = space
        .run(&["crawl", &format!("http://me:hush@{}/", site.address), "--cookies", "cookies.txt", "-v"])
        .exits(0);
    let hit = &site.hits_of("/next")[0];
    assert_eq!([hit.header("cookie"), hit.header("authorization")], ["sid=hush", "Basic bWU6aHVzaA=="]);
    assert!(run.stderr.contains("GET http") && !format!("{run:?}").contains("hush"));
}

#[test]
fn the_summary_and_the_exit_status_account_for_every_url() {
    let site = Server::start(|hit| match &*hit.target {
        "/" => Reply::page("home", &["/gone", "/closed", "http://b.test/"]),
        "/robots.txt" => Reply::body("text/plain", "User-agent: *\nDisallow: /closed"),
        _ => Reply::status(404),
    });
    let space = Workspace::default();
    let summary = space.run(&["crawl", &site.url("/"), "--field", "price=css:.price"]).exits(0).stderr;
    for line in [
        "3 records",
        "1  ok",
        "1  skipped: robots",
        "1  failed: http_status",
        "1  links passed over: out_of_scope",
        "no row filled the field price",
    ] {
        assert!(summary.contains(line), "{line} in {summary}");
    }
    assert_eq!(space.run(&["crawl", &site.url("/"), "--strict", "-q"]).exits(3).stderr, "");
    space.run(&["crawl", &site.url("/gone")]).exits(1);
    let markdown = space.run(&["fetch", &site.url("/"), "--markdown", "--content", "css:article", "-q"]);
    assert!(markdown.stderr.contains("--content matched nothing on 1 of"), "{}", markdown.stderr);
}

#[test]
fn an_interrupt_leaves_whole_lines() {
    let (site, space) = (endless_site(), Workspace::default());
    let mut crawl =
        Running(space.command(&["crawl", &site.url("/0"), "-o", "out.jsonl", "-q"]).spawn().unwrap());
    wait_until("some pages", || site.hits().len() > 50);
    crawl.signal("INT");
    assert_eq!(crawl.exit_code(), Some(130));
    let written = Finished { code: None, stdout: space.read("out.jsonl"), stderr: String::new() };
    assert_eq!(written.records().len(), site.hits().len() - 1);
}

#[test]
fn a_reader_that_stalls_stalls_the_crawl_and_one_that_leaves_is_no_panic() {
    let (site, space) = (endless_site(), Workspace::default());
    let mut command = space.command(&["crawl", &site.url("/0"), "--max-pages", "20000"]);
    let mut crawl = Running(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    let mut before = 0;
    wait_until("the crawl to stall", || {
        std::thread::sleep(Duration::from_millis(500));
        let now = site.hits().len();
        std::mem::replace(&mut before, now) == now && now > 1000
    });
    assert!(before < 10_000, "{before} pages were fetched for a reader that read none");
    drop(crawl.0.stdout.take());
    assert_eq!(crawl.exit_code(), Some(1));
    let mut error = String::new();
    crawl.0.stderr.take().unwrap().read_to_string(&mut error).unwrap();
    assert!(error.contains("standard output") && !error.contains("panic"), "{error}");
}

#[test]
fn robots_answers_from_a_file_or_a_site() {
    let rules = "User-agent: acme\nDisallow: /a\nAllow: /a/b\n";
    let (site, space) = (Server::start(move |_| Reply::body("text/plain", rules)), Workspace::default());
    space.write("robots.txt", rules);
    for source in ["robots.txt", &site.url("/some/page")] {
        let run = space.run(&["robots", source, "--agent", "Acme/2", "http://h/a/x", "/a/b", "/c"]).exits(0);
        assert_eq!(
            run.stdout,
            "disallow\thttp://h/a/x\tDisallow: /a (line 2)\nallow\t/a/b\tAllow: /a/b (line 3)\nallow\t/c\tno rule matches\n"
        );
    }
    let down = Server::start(|_| Reply::status(404));
    assert!(space.run(&["robots", &down.url("/"), "/a"]).exits(0).stdout.starts_with("allow"));
}

#[test]
fn links_and_extract_read_a_saved_page_in_its_charset() {
    let space = Workspace::default();
    space.write("page.html", b"<meta charset=gbk><li><a href='s?q=\xd6\xd0#x'>\xd6\xd0</a><li><a href=/b>b</a><a href=/b>again</a>");
    assert_eq!(
        space.run(&["links", "page.html", "--base", "a.test/d/"]).stdout,
        "https://a.test/d/s?q=%D6%D0\nhttps://a.test/b\n"
    );
    let rows = space.run(&[
        "extract",
        "page.html",
        "--base",
        "a.test",
        "--each",
        "css:li",
        "--field",
        "name=xpath:a",
    ]);
    assert_eq!(rows.stdout, "{\"name\":\"中\"}\n{\"name\":\"b\"}\n");
}

#[test]
fn estimate_takes_a_number_or_counts_sitemaps() {
    let site = Server::start(|hit| match &*hit.target {
        "/sitemap.xml" => Reply::body(
            "text/plain",
            (0..1234).map(|n| format!("http://{}/{n}\n", hit.header("host"))).collect::<String>(),
        ),
        _ => Reply::status(404),
    });
    let space = Workspace::default();
    let table = space.run(&["estimate", "10,000,000"]).exits(0).stdout;
    assert!(
        table
            .lines()
            .any(|line| line.starts_with("bloom") && line.contains("12.0 MB") && line.contains("16,6")),
        "{table}"
    );
    assert!(space.run(&["estimate", &site.url("/")]).exits(0).stdout.starts_with("For 1,234 URLs"));
    assert_eq!(site.hits().len(), 2);
}

#[test]
fn help_completions_and_the_manual_hold_every_option() {
    let space = Workspace::default();
    let texts = [&["crawl", "--help"][..], &["completions", "bash"], &["completions", "zsh"], &["man"]];
    for text in texts.map(|args| space.run(args).exits(0).stdout.replace("\\-", "-")) {
        for option in dragline::core::config::OPTIONS.iter().filter(|option| option.key != "url") {
            assert!(text.contains(&format!("--{}", option.name())), "{}", option.key);
        }
    }
}
