//! `dragline report`.

use dragline_tests::{Reply, Server, Workspace};

const GOOD: &str = r#"{"url":"http://h/","final_url":"http://h/","outcome":"ok","status":200}"#;

/// A workspace whose `pages.jsonl` is a crawl of a site with broken links, and that site's origin.
fn checked_site() -> (Workspace, String) {
    let server = Server::start(|hit| match &*hit.target {
        "/" => Reply::page("home", &["/a", "/gone"]),
        "/a" => Reply::html("<a href=/gone>=坏了</a><a href=/#nowhere>up</a><img src=/lost.png>"),
        _ => Reply::status(404),
    });
    let work = Workspace::default();
    work.run(&["crawl", &server.url("/"), "--check", "assets,fragments", "-o", "pages.jsonl"]).exits(0);
    (work, server.url(""))
}

#[test]
fn broken_links_come_as_csv_as_html_and_as_lines() {
    let (work, origin) = checked_site();
    work.run(&["report", "pages.jsonl", "-o", "broken.CSV", "-o", "report.html"]).exits(0);
    let expected = [
        "\u{feff}source,target,reason,status,text,message",
        "/,/gone,http_status,404,link,the server answered 404 Not Found",
        "/a,/gone,http_status,404,'=坏了,the server answered 404 Not Found",
        "/a,/lost.png,http_status,404,,the server answered 404 Not Found",
        "/a,/#nowhere,dead_fragment,200,up,the page has no element with that id or name",
    ];
    assert_eq!(work.read("broken.CSV").replace(&origin, "").lines().collect::<Vec<_>>(), expected);
    let html = work.read("report.html");
    assert!(html.contains("linked from 2 pages") && html.contains("/#nowhere") && !html.contains("<script"));
    let lines = work.run(&["report", "pages.jsonl"]).exits(0).stdout.replace(&origin, "");
    assert_eq!((lines.lines().count(), lines.lines().next()), (4, Some("/\t/gone\thttp_status\t404")));
}

#[test]
fn strict_exits_3_only_if_something_is_broken_and_still_writes() {
    let (work, _) = checked_site();
    work.run(&["report", "pages.jsonl", "--strict", "-o", "broken.csv"]).exits(3);
    assert_eq!(work.read("broken.csv").lines().count(), 5);
    work.write("good.jsonl", GOOD);
    work.run(&["report", "good.jsonl", "--strict"]).exits(0);
}

#[test]
fn a_file_is_replaced_only_with_overwrite_and_the_records_never() {
    let work = Workspace::default();
    work.write("pages.csv", GOOD);
    work.write("report.html", "mine");
    work.run(&["report", "pages.csv", "-o", "report.html"]).exits(2);
    work.run(&["report", "pages.csv", "-o", "./pages.csv", "--overwrite"]).exits(2);
    work.run(&["report", "pages.csv", "-o", "report.pdf"]).exits(2);
    assert_eq!((work.read("report.html"), work.read("pages.csv")), ("mine".into(), GOOD.into()));
    work.run(&["report", "pages.csv", "-o", "report.html", "--overwrite"]).exits(0);
    assert!(work.read("report.html").starts_with("<!DOCTYPE html>"));
}

#[test]
fn a_file_as_powershell_saves_it_gives_the_same_report() {
    let (work, _) = checked_site();
    let text = format!("\u{feff}{}", work.read("pages.jsonl").replace('\n', "\r\n\r\n"));
    work.write("wide.jsonl", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(
        work.run(&["report", "wide.jsonl"]).exits(0).stdout,
        work.run(&["report", "pages.jsonl"]).stdout
    );
}

#[test]
fn a_file_that_is_not_records_is_refused_in_one_line() {
    let work = Workspace::default();
    for (content, cause) in [
        (String::new(), "no records"),
        ("url,status\r\n".into(), "line 1 is not"),
        (format!("{GOOD}\n{{\"name\":\"a row\"}}\n"), "line 2 is not"),
        (format!("{{\"url\":\n{GOOD}"), "line 1 is not"),
    ] {
        work.write("pages.jsonl", content);
        let run = work.run(&["report", "pages.jsonl", "-o", "report.html"]).exits(2);
        assert!(run.stderr.contains(cause) && run.stderr.lines().count() == 1, "{}", run.stderr);
    }
    assert!(!work.path("report.html").exists());
}

#[test]
fn a_last_line_that_was_cut_is_a_warning_and_fails_a_strict_check() {
    let work = Workspace::default();
    work.write("pages.jsonl", format!("{GOOD}\n{}", &GOOD[..30]));
    assert!(work.run(&["report", "pages.jsonl"]).exits(0).stderr.contains("cut short"));
    work.run(&["report", "pages.jsonl", "--strict"]).exits(2);
}
