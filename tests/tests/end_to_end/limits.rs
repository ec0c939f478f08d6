//! Hostile sites: each limit has its named reason, and the crawl goes on.

use std::io::Write;

use dragline::Reason;
use dragline_tests::{Finished, Reply, Server, Workspace};

/// Crawls a home page that links to each of these, and to an ordinary page.
fn crawl(pages: &[(&'static str, Reply)], options: &[&str]) -> Finished {
    let pages = pages.to_vec();
    let links: Vec<&str> = pages.iter().map(|page| page.0).chain(["/plain"]).collect();
    let site = Server::start(move |hit| match pages.iter().find(|page| page.0 == hit.target) {
        Some((_, reply)) => reply.clone(),
        None if hit.target == "/" => Reply::page("home", &links),
        None => Reply::leaf(hit.header("cookie")),
    });
    let home = site.url("/");
    let run = Workspace::default().run(&[&["crawl", &home, "--timeout", "5m"], options].concat()).exits(0);
    assert_eq!(run.reason("/plain"), None);
    run
}

#[track_caller]
fn assert_refused(run: &Finished, target: &str, cause: &str) {
    let record = run.record(target);
    assert_eq!(record.reason, Some(Reason::TooLarge), "{target}");
    assert!(record.message.as_ref().unwrap().contains(cause), "{target}: {:?}", record.message);
}

fn numbered(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_page_too_costly_for_a_tree_fails_and_still_gives_its_links() {
    let page = |start: String, next: &str| Reply::html(format!("{start}<a href={next}>"));
    let pages = [
        ("/deep", page("<div>".repeat(200_000), "/1")),
        ("/crowded", page(format!("<p{}>", numbered(200_000, |n| format!(" a{n}"))), "/2")),
        (
            "/storm",
            page(format!("<p>{}{}", numbered(400, |n| format!("<b id={n}>")), "<p>x".repeat(9999)), "/3"),
        ),
        ("/heavy", page(format!("<p><a title={}>{}", "x".repeat(1 << 20), "<p>x".repeat(9999)), "/4")),
    ];
    let run = crawl(&pages, &["--markdown"]);
    assert_refused(&run, "/deep", "more than 512 deep");
    assert_refused(&run, "/crowded", "more than 2048 attributes");
    assert_refused(&run, "/storm", "so many tags open");
    assert_refused(&run, "/heavy", "so many tags open");
    assert_eq!(["/1", "/2", "/3", "/4"].map(|target| run.reason(target)), [None; 4]);
}

#[test]
fn rows_cannot_multiply_a_page() {
    let page = format!("<body title={}>{}", "x".repeat(1 << 20), "<p>".repeat(10_000));
    let options = ["--each", "css:p", "--field", "title=xpath:../@title"];
    assert_refused(&crawl(&[("/rows", Reply::html(page))], &options), "/rows", "too much text");
}

#[test]
fn spans_cannot_multiply_a_table() {
    let table = format!("<table>{}", "<tr><td colspan=999999 rowspan=999999>a<td>b".repeat(500));
    let run = crawl(&[("/table", Reply::html(table))], &["--markdown"]);
    let markdown = run.record("/table").extras.markdown.unwrap();
    assert_eq!(markdown.lines().filter(|line| *line == "| a | b |").count(), 500);
}

#[test]
fn a_wrappers_class_cannot_multiply_its_code_blocks() {
    let page = format!("<div class=language-{}>{}", "x".repeat(100_000), "<pre>a</pre>".repeat(100));
    let markdown = crawl(&[("/code", Reply::html(page))], &["--markdown"]).record("/code").extras.markdown;
    assert_eq!(markdown.unwrap().trim_end(), ["```\na\n```"; 100].join("\n\n"));
}

#[test]
fn a_page_of_very_many_links_keeps_to_the_budget() {
    let page = numbered(100_000, |n| format!("<a href=/{n}>"));
    let run = crawl(&[("/many", Reply::html(page))], &["--max-pages", "10"]);
    assert_eq!(run.records().len(), 10);
    assert!(run.stderr.contains("99,993  links passed over: max_pages"), "{}", run.stderr);
}

#[test]
fn a_huge_link_is_a_trap() {
    let run = crawl(&[("/long", Reply::page("", &["x".repeat(1 << 20), "/short".to_owned()]))], &[]);
    assert_eq!((run.records().len(), run.reason("/short")), (4, None));
    assert!(run.stderr.contains("passed over: trap"), "{}", run.stderr);
}

#[test]
fn nested_compression_meets_the_size_limit() {
    let bomb = gzip(&gzip(&gzip(&[b' '; 1 << 20]).repeat(100)).repeat(100));
    let coded = |codings| Reply::html(bomb.clone()).header("Content-Encoding", codings);
    let pages = [("/bomb", coded("gzip, gzip, gzip")), ("/layers", coded("gzip, gzip, gzip, gzip, gzip"))];
    let run = crawl(&pages, &["--max-body", "1MiB"]);
    assert_eq!(run.reason("/bomb"), Some(Reason::TooLarge));
    assert_eq!(run.reason("/layers"), Some(Reason::ContentEncoding));
}

#[test]
fn wildcards_in_robots_txt_never_backtrack() {
    let rules = numbered(2000, |n| format!("Disallow: /{}*b{n}$\n", "*a".repeat(100)));
    let (allowed, barred) = (format!("/{}", "a".repeat(1900)), format!("/{}b1999", "a".repeat(1900)));
    let robots = Reply::body("text/plain", format!("User-agent: *\n{rules}"));
    let run = crawl(&[("/robots.txt", robots), ("/list", Reply::page("", &[&allowed, &barred]))], &[]);
    assert_eq!((run.reason(&allowed), run.reason(&barred)), (None, Some(Reason::Robots)));
}

#[test]
fn only_the_newest_cookies_are_kept() {
    let flood =
        (0..390).fold(Reply::page("", &["/echo"]), |reply, n| reply.header("Set-Cookie", &format!("c{n}=1")));
    let sent = crawl(&[("/flood", flood)], &[]).record("/echo").title.unwrap();
    assert_eq!(sent + "; ", numbered(180, |n| format!("c{}=1; ", n + 210)));
}

#[test]
fn an_endless_chain_of_sitemap_indexes_ends() {
    let site = Server::start(|hit| {
        let index = format!("<sitemapindex><sitemap><loc>{}x</loc></sitemap></sitemapindex>", hit.target);
        if hit.target.starts_with("/map") { Reply::body("text/xml", index) } else { Reply::leaf("page") }
    });
    let run = Workspace::default().run(&["crawl", &site.url("/"), "--sitemap", &site.url("/map")]).exits(0);
    assert_eq!((run.reason("/"), run.reason("/mapxxxxx")), (None, Some(Reason::TooLarge)));
}

#[test]
fn a_list_in_gbk_is_refused_only_where_its_cells_are_kept() {
    let (site, space) = (Server::start(|_| Reply::leaf("page")), Workspace::default());
    space.write("list.csv", [b"url,name\n", site.url("/").as_bytes(), b",\xc1\xfa\xbe\xae\n"].concat());
    let refused = space.run(&["fetch", "--urls", "list.csv", "--keep-columns"]).exits(2);
    assert!(refused.stderr.contains("line 2 is not UTF-8") && site.hits().is_empty(), "{}", refused.stderr);
    assert_eq!(space.run(&["fetch", "--urls", "list.csv"]).exits(0).reason("/"), None);
}
