//! Large crawls on one machine, and several workers on Redis.

use std::collections::HashMap;
use std::process::Command;
use std::time::{Duration, Instant};

use dragline_tests::{Redis, Workspace};

use crate::Filter;
use crate::measure::{self, Cost, grouped, print_header};
use crate::synthetic::{Shape, Visit, Web};

const MILLION: u64 = 1_000_000;

pub fn run(is_wanted: Filter) {
    print_header(&["case", "result"]);
    let cases = [
        ("ten million known URLs", ten_million as fn() -> String),
        ("1,000 hosts, 50 ms latency, 200 ms delay", polite),
        ("a list of a million URLs", million_list),
        ("resuming a million URLs", resume),
        ("a range of a billion IDs", billion_range),
        ("a sitemap of 50,000 URLs", sitemap),
        ("a report on 100,000 records", report),
        ("workers on Redis", workers),
    ];
    for (name, case) in cases.into_iter().filter(|(name, _)| is_wanted(name)) {
        println!("| {name} | {} |", case());
    }
}

fn dragline(space: &Workspace, arguments: &str) -> Cost {
    measure::run(&format!("dragline {arguments}"), &space.path(""))
}

/// Requests a second in one part of a log, given in tenths.
fn rate(log: &[Visit], tenths: std::ops::Range<usize>) -> f64 {
    let part = &log[log.len() * tenths.start / 10..log.len() * tenths.end / 10];
    part.len() as f64 / (part[part.len() - 1].at - part[0].at).as_secs_f64()
}

fn ten_million() -> String {
    let (web, space) = (
        Web::start(Shape { hosts: 100, pages: MILLION * MILLION, fault_every: 1000, ..Shape::default() }),
        Workspace::default(),
    );
    let cost = dragline(
        &space,
        &format!("crawl {} --scope any --allow-private --max-pages {MILLION} -o /dev/null", web.url(0)),
    );
    let log = web.take_log();
    let (first, last) = (rate(&log, 0..1), rate(&log, 9..10));
    let summary = space.read("stderr");
    let queued = summary
        .lines()
        .find(|line| line.contains("max_pages"))
        .and_then(|line| line.split_whitespace().next());
    format!(
        "a million fetched and {} queued in {:.0} MB; {} pages/s in the last tenth, {:.0}% of the first",
        queued.unwrap(),
        cost.peak_mb,
        grouped(last),
        100.0 * last / first
    )
}

fn polite() -> String {
    let (delay, latency) = (Duration::from_millis(200), Duration::from_millis(50));
    let (web, space) = (
        Web::start(Shape { hosts: 1000, pages: 60_000, fan_out: 100, rows: 10, latency, ..Shape::default() }),
        Workspace::default(),
    );
    space.write("seeds.txt", web.list(1000));
    dragline(&space, "crawl --urls seeds.txt --delay 200ms -o /dev/null");
    let (log, mut last) = (web.take_log(), HashMap::new());
    let gaps: Vec<Duration> = log
        .iter()
        .filter_map(|visit| last.insert(visit.host, visit.at).map(|before| visit.at - before))
        .collect();
    let (short, least) =
        (gaps.iter().filter(|&&gap| gap < delay).count(), gaps.iter().min().unwrap().as_secs_f64() * 1e3);
    let rate = rate(&log, 0..10);
    format!(
        "{} requests/s, {:.0}% of the 5,000 allowed; {short} gaps under the delay, the least {least:.1} ms",
        grouped(rate),
        rate / 50.0
    )
}

fn million_list() -> String {
    let (web, space) =
        (Web::start(Shape { hosts: 1000, fan_out: 0, ..Shape::default() }), Workspace::default());
    // In pieces, because a child's peak memory cannot read below this process's own.
    let mut list = std::io::BufWriter::new(std::fs::File::create(space.path("list.txt")).unwrap());
    (0..MILLION)
        .try_for_each(|page| std::io::Write::write_all(&mut list, (web.url(page) + "\n").as_bytes()))
        .unwrap();
    drop(list);
    let cost = dragline(&space, "fetch --urls list.txt -o /dev/null");
    format!("{} fetched in {:.0} MB and {:.0} s", grouped(web.take_page_count()), cost.peak_mb, cost.wall)
}

fn resume() -> String {
    let (web, space) = (Web::start(Shape { pages: MILLION, ..Shape::default() }), Workspace::default());
    let job = format!("crawl {} --per-host 32 --state state -o pages.jsonl --max-pages", web.url(0));
    dragline(&space, &format!("{job} 100000"));
    format!("{:.2} s, with 100,000 done and 900,000 pending", dragline(&space, &format!("{job} 100001")).wall)
}

fn billion_range() -> String {
    let (web, space) = (Web::start(Shape::default()), Workspace::default());
    let cost = dragline(
        &space,
        &format!("fetch {} --max-pages 100", web.url(0).replace("page-0", "page-{1..1000000000}")),
    );
    format!("the first 100 in {:.0} ms and {:.0} MB", cost.wall * 1e3, cost.peak_mb)
}

fn sitemap() -> String {
    let entry = |n| {
        format!(
            "<url><loc>https://shop.example/catalogue/item-{n}.html</loc><lastmod>2020-01-01</lastmod></url>\n"
        )
    };
    let (xml, url) = (
        format!("<urlset>{}</urlset>", (0..50_000).map(entry).collect::<String>()),
        "https://shop.example/".parse().unwrap(),
    );
    let seconds = measure::median((0..9).map(|_| {
        let began = Instant::now();
        assert_eq!(dragline::core::sitemap::parse(xml.as_bytes(), &url).unwrap().pages.len(), 50_000);
        began.elapsed().as_secs_f64()
    }));
    format!("parsed at {:.0} MB/s", xml.len() as f64 / 1e6 / seconds)
}

fn report() -> String {
    let (web, space) =
        (Web::start(Shape { pages: 100_000, rows: 40, ..Shape::default() }), Workspace::default());
    dragline(&space, &format!("crawl {} --per-host 32 --links -o pages.jsonl", web.url(0)));
    let cost = dragline(&space, "report pages.jsonl -o report.html");
    format!(
        "{:.1} s with 40 links each; the page is {} kB",
        cost.wall,
        space.read("report.html").len() / 1000
    )
}

fn redis_figure(redis: &Redis, name: &str) -> f64 {
    let info =
        Command::new("redis-cli").args(["-p", &redis.port.to_string(), "info"]).output().unwrap().stdout;
    let value = |line: &str| line.strip_prefix(name)?.strip_prefix(':')?.parse().ok();
    String::from_utf8(info).unwrap().lines().find_map(value).unwrap()
}

fn workers() -> String {
    let run = |workers: usize, shape: Shape, concurrency: u32| {
        let (web, redis, space) = (Web::start(shape), Redis::start(&[]), Workspace::default());
        space.write("seeds.txt", web.list(shape.hosts));
        let figures =
            || ["used_cpu_user", "used_cpu_sys", "used_memory"].map(|name| redis_figure(&redis, name));
        let job = format!(
            "dragline crawl --urls seeds.txt --concurrency {concurrency} --redis {} --name job -o /dev/null",
            redis.url()
        );
        let (before, began) = (figures(), Instant::now());
        let cpu: f64 = std::thread::scope(|scope| {
            let runs: Vec<_> =
                (0..workers).map(|_| scope.spawn(|| measure::run(&job, &space.path("")).cpu)).collect();
            runs.into_iter().map(|run| run.join().unwrap()).sum()
        });
        let (pages, seconds, after) = (shape.pages as f64, began.elapsed().as_secs_f64(), figures());
        assert!(web.take_page_count() >= pages);
        [
            pages / seconds,
            (after[0] + after[1] - before[0] - before[1]) * 1e6 / pages,
            (after[2] - before[2]) / pages,
            cpu * 1e6 / pages,
        ]
    };
    let slow = Shape { hosts: 64, pages: 8000, latency: Duration::from_millis(50), ..Shape::default() };
    let (one, four) = (run(1, slow, 16)[0], run(4, slow, 16)[0]);
    let [_, redis_cpu, redis_bytes, worker_cpu] =
        run(2, Shape { hosts: 256, pages: 100_000, rows: 40, ..Shape::default() }, 256);
    format!(
        "bound by latency, {one:.0} pages/s with one and {four:.0} with four: {:.2}x. At full speed with 40 links a page, \
         each page costs Redis {redis_cpu:.0} µs of CPU and {redis_bytes:.0} bytes, and its worker {worker_cpu:.0} µs",
        four / one
    )
}
