//! Whole crawls and scraping jobs, side by side with the peers that are installed.

use std::path::{Path, PathBuf};
use std::process::Command;

use dragline::encoding_rs::GBK;
use dragline_tests::Workspace;

use crate::Filter;
use crate::measure::{self, Cost, grouped, is_installed, median, print_header};
use crate::nginx::{Nginx, Transport};
use crate::synthetic::{Shape, Web};

const RUNS: usize = 5;
/// A crawler is not run again on a site once it has taken this many seconds there.
const PATIENCE: f64 = 5.0;
const POSTGRES: &str = "/usr/share/doc/postgresql-doc-15/html";
const PYTHON: &str = "/usr/share/doc/python3.11/html";
const DRAGLINE: &str = "dragline crawl --per-host 32 --delay 0 -o pages.jsonl";
/// Its quickest setting here: four threads, and nothing stored.
const WGET2: &str = "wget2 -q -r -l inf --max-threads=4 --ignore-tags=img,link,script -O /dev/null --no-ocsp --compression=gzip,br";
const SPIDER: &str = "timeout 30 spider --http --respect-robots-txt --accept-invalid-certs --url";
const SCRAPY: &str =
    concat!("scrapy runspider '", env!("CARGO_MANIFEST_DIR"), "/peers/scrapy_spider.py' -o pages.jsonl");

/// One crawler's medians on one site.
struct Score {
    pages: f64,
    per_cpu_second: f64,
    per_second: f64,
    peak_mb: f64,
}

/// Runs the commands in turns. `count` gives the pages, or rows, of the run that has just ended in that folder.
fn race(commands: &[String], count: &dyn Fn(&Workspace) -> f64) -> Vec<Option<Score>> {
    let mut runs: Vec<Vec<(f64, Cost)>> = vec![Vec::new(); commands.len()];
    for _ in 0..RUNS {
        for (command, runs) in commands.iter().zip(&mut runs) {
            let program = command.trim_start_matches("timeout 30 ").split(' ').next().unwrap_or_default();
            let is_there = matches!(program, "dragline" | "bench") || is_installed(program);
            if is_there && runs.iter().map(|(_, cost)| cost.wall).sum::<f64>() < PATIENCE {
                let space = Workspace::default();
                let cost = measure::run(command, &space.path(""));
                runs.push((count(&space), cost));
            }
        }
    }
    let score = |runs: Vec<(f64, Cost)>| {
        let of = |figure: fn(f64, Cost) -> f64| median(runs.iter().map(|&(pages, cost)| figure(pages, cost)));
        (!runs.is_empty()).then(|| Score {
            pages: of(|pages, _| pages),
            per_cpu_second: of(|pages, cost| pages / cost.cpu),
            per_second: of(|pages, cost| pages / cost.wall),
            peak_mb: of(|_, cost| cost.peak_mb),
        })
    };
    runs.into_iter().map(score).collect()
}

/// A rate, and how much of the site it is for if that is not all of it.
fn cell(score: &Option<Score>, whole: f64) -> String {
    match score {
        None => "not run".to_owned(),
        Some(score) if score.pages < whole * 0.95 => {
            format!("{} (got {:.0}%)", grouped(score.per_cpu_second), 100.0 * score.pages / whole)
        }
        Some(score) => grouped(score.per_cpu_second),
    }
}

fn lead(ours: &Score, peers: &[Option<Score>], figure: fn(&Score) -> f64) -> String {
    let best = peers.iter().flatten().map(figure).max_by(f64::total_cmp);
    best.map_or("no peer".to_owned(), |best| format!("{:.1}x", figure(ours) / best))
}

/// `scores` are those of dragline, the limit, wget2, spider and Scrapy.
fn print_crawl(name: &str, scores: &[Option<Score>]) {
    let (ours, peers) = (scores[0].as_ref().unwrap(), &scores[2..]);
    let rates: Vec<String> = [0, 2, 3, 4].iter().map(|&n| cell(&scores[n], ours.pages)).collect();
    let share = scores[1].as_ref().map_or("not run".to_owned(), |limit| {
        format!("{:.0}%", 100.0 * ours.per_cpu_second / limit.per_cpu_second)
    });
    let (by_cpu, by_wall) =
        (lead(ours, peers, |it| it.per_cpu_second), lead(ours, peers, |it| it.per_second));
    let (peak, wget2_peak) = (ours.peak_mb, scores[2].as_ref().map_or(f64::NAN, |score| score.peak_mb));
    println!(
        "| {name} | {} | {} | {by_cpu} | {by_wall} | {share} | {peak:.0} / {wget2_peak:.0} |",
        grouped(ours.pages),
        rates.join(" | ")
    );
}

/// A site of so many pages, each linking to ten more.
fn made_site(pages: usize, charset: &str, body: &dyn Fn(usize) -> String) -> Workspace {
    let site = Workspace::default();
    for n in 0..pages {
        let links: String = (10 * n + 1..(10 * n + 11).min(pages))
            .map(|to| format!("<a href=\"p{to}.html\">{to}</a>"))
            .collect();
        let page = format!(
            "<!DOCTYPE html><html><head><meta charset=\"{charset}\"><title>第 {n} 页</title></head><body>{}{links}</body></html>",
            body(n)
        );
        let name = if n == 0 { "index.html".to_owned() } else { format!("p{n}.html") };
        site.write(&name, if charset == "gbk" { GBK.encode(&page).0 } else { page.as_bytes().into() });
    }
    site
}

fn rust_docs() -> PathBuf {
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
    Path::new(String::from_utf8(sysroot).unwrap().trim()).join("share/doc/rust/html")
}

fn crawl_site(name: &str, site: &Path, transport: Transport, with_scrapy: bool) {
    let (server, space) = (Nginx::serve(site, transport), Workspace::default());
    let (url, root) =
        (format!("{}/index.html", server.origin), server.root_certificate().display().to_string());
    let ours = format!("{DRAGLINE} {url} --ca-cert {root}");
    measure::run(&ours, &space.path(""));
    space.write("list.txt", server.take_pages().join("\n"));
    let commands = [
        ours,
        format!("bench --floor {} {root}", space.path("list.txt").display()),
        format!("{WGET2} --ca-certificate={root} {url}"),
        format!("{SPIDER} {url} crawl --output-links"),
        if with_scrapy { format!("{SCRAPY} -a job=crawl -a url={url}") } else { String::new() },
    ];
    print_crawl(name, &race(&commands, &|_| server.take_pages().len() as f64));
}

pub fn crawls(is_wanted: Filter) {
    print_header(&[
        "crawl",
        "pages",
        "dragline",
        "wget2",
        "spider",
        "Scrapy",
        "lead per CPU-second",
        "lead per second",
        "of the limit",
        "peak MB, ours / wget2's",
    ]);
    let real = [
        ("PostgreSQL docs", POSTGRES.into(), Transport::Plain, true),
        ("Python docs", PYTHON.into(), Transport::Plain, true),
        ("Rust docs", rust_docs(), Transport::Plain, false),
        ("SQLite docs", "/usr/share/doc/sqlite3".into(), Transport::Plain, false),
        ("Git docs", "/usr/share/doc/git-doc".into(), Transport::Plain, true),
        (
            "HTTPS with gzip, P-256 key",
            POSTGRES.into(),
            Transport::Https(&rcgen::PKCS_ECDSA_P256_SHA256),
            true,
        ),
        (
            "HTTPS with gzip, P-384 key",
            POSTGRES.into(),
            Transport::Https(&rcgen::PKCS_ECDSA_P384_SHA384),
            true,
        ),
        ("HTTP/2 with gzip", POSTGRES.into(), Transport::Http2, false),
        ("br", POSTGRES.into(), Transport::Brotli, false),
    ];
    for (name, site, transport, with_scrapy) in real.into_iter().filter(|row| is_wanted(row.0)) {
        crawl_site(name, &site, transport, with_scrapy);
    }
    let article = |n: usize| {
        let item = |k: usize| {
            format!(
                "<li><a href=\"p{}.html\" title=\"新闻\">相关新闻第{k}条</a><p>{}</p></li>",
                (n * 31 + k) % 1999 + 1,
                "清晨的茶园里，采茶的人沿着山坡慢慢往上走。".repeat(10)
            )
        };
        (0..60).map(item).collect()
    };
    let long = |_| {
        "<p class=\"text\">Some <em>words</em> of a very long page, and <a href=\"#top\">a link</a> among them.</p>\n".repeat(50_000)
    };
    if is_wanted("GBK pages") {
        crawl_site("GBK pages", &made_site(2000, "gbk", &article).path(""), Transport::Plain, false);
    }
    if is_wanted("tiny pages") {
        crawl_site(
            "tiny pages",
            &made_site(20_000, "utf-8", &|_| String::new()).path(""),
            Transport::Plain,
            false,
        );
    }
    if is_wanted("5 MB pages") {
        crawl_site("5 MB pages", &made_site(40, "utf-8", &long).path(""), Transport::Plain, false);
    }
    if is_wanted("1,000 hosts") {
        let (web, space) = (
            Web::start(Shape { hosts: 1000, pages: 20_000, rows: 20, ..Shape::default() }),
            Workspace::default(),
        );
        space.write("seeds.txt", web.list(1000));
        let seeds = space.path("seeds.txt").display().to_string();
        let commands = [
            format!("dragline crawl --urls {seeds} -o pages.jsonl"),
            String::new(),
            format!("{WGET2} -i {seeds}"),
            String::new(),
            String::new(),
        ];
        print_crawl("1,000 hosts", &race(&commands, &|_| web.take_page_count()));
    }
}

pub fn jobs(is_wanted: Filter) {
    print_header(&["job", "count", "dragline", "peer", "its rate", "lead per CPU-second"]);
    let print = |name: &str, peer: &str, scores: Vec<Option<Score>>| {
        let ours = scores[0].as_ref().unwrap();
        let [our_rate, peer_rate] = [0, 1].map(|n| cell(&scores[n], ours.pages));
        println!(
            "| {name} | {} | {our_rate} | {peer} | {peer_rate} | {} |",
            grouped(ours.pages),
            lead(ours, &scores[1..], |it| it.per_cpu_second)
        );
    };
    let docs = Nginx::serve(PYTHON.as_ref(), Transport::Plain);
    let (url, pages) =
        (format!("{}/index.html", docs.origin), |_: &Workspace| docs.take_pages().len() as f64);
    if is_wanted("three CSS fields") {
        let fields =
            "--field heading=css:h1 --field 'sections[]=css:h2' --field 'next=css:link[rel=next]@href'";
        let commands = [format!("{DRAGLINE} {url} {fields}"), format!("{SCRAPY} -a job=fields -a url={url}")];
        print("three CSS fields, pages of the Python docs", "Scrapy", race(&commands, &pages));
    }
    if is_wanted("Markdown") {
        let commands = [format!("{DRAGLINE} {url} --markdown"), format!("{SPIDER} {url} scrape")];
        let lines = |space: &Workspace| {
            let records =
                std::fs::read_to_string(space.path("pages.jsonl")).unwrap_or_else(|_| space.read("stdout"));
            records
                .lines()
                .filter(|line| line.contains("\"markdown\"") || line.contains("\"content\""))
                .count() as f64
        };
        print("Markdown, pages of the Python docs", "spider", race(&commands, &lines));
    }
    if is_wanted("rows") {
        let web =
            Web::start(Shape { pages: 200, fan_out: 1, rows: 20, has_details: true, ..Shape::default() });
        let job = "--each css:.item --field name=css:.name --field 'price=css:.price |number' --next css:a.more \
                   --detail css:.name --detail-field heading=css:h1 --items rows.jsonl";
        let commands = [
            format!("{DRAGLINE} {} {job}", web.url(0)),
            format!("{SCRAPY} -a job=rows -a url={}", web.url(0)),
        ];
        let rows = |space: &Workspace| {
            std::fs::read_to_string(space.path("rows.jsonl"))
                .unwrap_or_else(|_| space.read("pages.jsonl"))
                .lines()
                .count() as f64
        };
        print("a listing joined with its detail pages, rows", "Scrapy", race(&commands, &rows));
    }
}
