//! A site and a job that use every kind of output, and what a run of that job comes to.

use std::io::Read;
use std::time::Duration;

use dragline_tests::{Reply, Server, Workspace};

use super::{run, sorted};
use crate::outputs::{cells, records};

/// A tree of listings, so that a lost link loses pages. Neighbours share an item, and every seventh item is gone.
pub fn page(listings: u32, target: &str) -> Reply {
    match target.rsplit_once('/').and_then(|(kind, number)| Some((kind, number.parse::<u32>().ok()?))) {
        Some(("/list", n)) => {
            let rows =
                (3 * n..3 * n + 4).map(|item| format!("<li><b>品 {item}</b><a href=/item/{item}></a></li>"));
            let children =
                (2 * n + 1..listings.min(2 * n + 3)).map(|n| format!("<a class=more href=/list/{n}></a>"));
            Reply::html(format!("<title>{target}</title>{}", rows.chain(children).collect::<String>()))
        }
        Some(("/item", n)) if n % 7 != 2 => Reply::html(format!("<title>{target}</title><p>{n}\n元</p>")),
        _ => Reply::status(404),
    }
}

pub fn open(listings: u32, latency: Duration) -> Server {
    Server::start(move |hit| page(listings, &hit.target).after(latency))
}

pub const JOB: &str = "--follow css:a.more --each css:li --field name=css:b --detail css:a@href --detail-field price=css:p \
    --state state --items rows.csv -o out.jsonl -o out.csv -o out.warc.gz";

pub fn command(shop: &Server) -> String {
    format!("crawl {} {JOB}", shop.url("/list/0"))
}

/// The outputs, less all that depends on timing.
#[derive(Debug, PartialEq)]
pub struct Results {
    pub lines: Vec<String>,
    table: Vec<Vec<String>>,
    rows: Vec<Vec<String>>,
    /// The URLs of the archive's successful responses.
    archived: Vec<String>,
}

impl Results {
    pub fn of(space: &Workspace) -> Self {
        let lines = records(&space.read("out.jsonl")).into_iter();
        let table = cells(&space.read("out.csv")).into_iter();
        let mut warc = String::new();
        let file = std::fs::File::open(space.path("out.warc.gz")).unwrap();
        flate2::read::MultiGzDecoder::new(file).read_to_string(&mut warc).unwrap();
        assert_eq!(warc.matches("WARC-Type: warcinfo").count(), 1);
        let responses = warc.split("WARC/1.1\r\n").filter(|record| record.contains("\r\n\r\nHTTP/1.1 200"));
        let uri = |record: &str| {
            record.lines().find(|line| line.starts_with("WARC-Target-URI")).unwrap().to_owned()
        };
        let results = Self {
            lines: sorted(lines.map(|it| format!("{} {} {:?}", it.url, it.outcome, it.title)).collect()),
            table: sorted(table.map(|row| row[..6].to_vec()).collect()),
            rows: sorted(cells(&space.read("rows.csv"))),
            archived: sorted(responses.map(uri).collect()),
        };
        assert_eq!(results.archived.len(), results.table.iter().filter(|row| row[2] == "ok").count());
        results
    }

    pub fn undisturbed(line: &str) -> Self {
        let space = Workspace::default();
        run(&space, line).exits(0);
        let results = Self::of(&space);
        assert!(results.rows.iter().any(|row| row[1].ends_with('元')));
        assert!(results.rows.iter().any(|row| row[3] == "http_status"));
        results
    }
}
