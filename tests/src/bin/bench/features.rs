//! What each feature costs, through the CLI and the library, at one size and at ten times it.

use dragline_tests::Workspace;

use crate::Filter;
use crate::measure::{self, print_header};
use crate::synthetic::{Shape, Web};

const SIZES: [u64; 2] = [2000, 20_000];

/// A name, the lines of its job file, and how often the job has run before the run that counts.
const JOBS: [(&str, &str, usize); 16] = [
    ("plain", "", 0),
    ("CSS fields", "field = ['a=css:h1', 'b[]=css:.price', 'c=css:.name@href']", 0),
    (
        "XPath fields",
        "field = ['a=xpath://h1', 'b[]=xpath://b[@class=\"price\"]', 'c=xpath://li/a/@href']",
        0,
    ),
    ("regex fields", "field = ['a=re:<h1>(.*?)<', 'b[]=re:\\$([\\d.]+)']", 0),
    ("rows", "each = 'css:.item'\nfield = ['a=css:.name', 'b=css:.price |number']\nitems = 'rows.csv'", 0),
    ("Markdown", "markdown = true", 0),
    ("links", "links = true", 0),
    ("CSV", "output = 'pages.csv'", 0),
    ("WARC", "output = 'pages.warc.gz'", 0),
    ("saved files", "save = 'saved'", 0),
    ("state", "state = 'state'", 0),
    ("cache, first crawl", "cache = 'cache'", 0),
    ("cache, recrawl", "cache = 'cache'", 1),
    ("sitemap", "sitemap = 'ORIGIN/sitemap.xml'", 0),
    ("500 KiB robots.txt", "", 0),
    ("Bloom filter", "dedup = 'bloom'", 0),
];

fn web(name: &str, pages: u64) -> Web {
    Web::start(Shape {
        pages,
        rows: 40,
        robots_rules: if name.contains("robots") { 11_000 } else { 0 },
        ..Shape::default()
    })
}

pub fn run(is_wanted: Filter) {
    print_header(&[
        "µs of CPU a page",
        "CLI, 2,000 pages",
        "CLI, 20,000",
        "library, 2,000",
        "library, 20,000",
    ]);
    for (name, lines, earlier_runs) in JOBS.into_iter().filter(|job| is_wanted(job.0)) {
        let cost = |(command, pages): (&str, u64)| {
            let (web, space) = (web(name, pages), Workspace::default());
            let (seed, output) =
                (web.url(0), if lines.starts_with("output") { "" } else { "output = 'pages.jsonl'" });
            let lines = lines.replace("ORIGIN", seed.split("/catalogue").next().unwrap());
            space.write(
                "job.toml",
                format!("url = '{seed}'\nper-host = 32\noverwrite = true\n{output}\n{lines}"),
            );
            let costs: Vec<_> = (0..=earlier_runs).map(|_| measure::run(command, &space.path(""))).collect();
            format!("{:.0}", costs[earlier_runs].cpu * 1e6 / web.take_page_count() * costs.len() as f64)
        };
        let runs = ["dragline crawl --job job.toml", "bench --library job.toml"]
            .into_iter()
            .flat_map(|command| SIZES.map(|pages| (command, pages)));
        println!("| {name} | {} |", runs.map(cost).collect::<Vec<_>>().join(" | "));
    }
    for name in ["report", "explain"].into_iter().filter(|name| is_wanted(name)) {
        let cost = |pages: u64| {
            let (web, space) = (web(name, pages), Workspace::default());
            measure::run(
                &format!("dragline crawl {} --per-host 32 --links --state state -o pages.jsonl", web.url(0)),
                &space.path(""),
            );
            let explain = format!("dragline explain {} --state state", web.url(pages - 1));
            let command =
                if name == "report" { "dragline report pages.jsonl -o report.html" } else { &explain };
            format!("{:.1}", measure::run(command, &space.path("")).cpu * 1e6 / pages as f64)
        };
        println!("| {name} | {} | | |", SIZES.map(cost).join(" | "));
    }
}
