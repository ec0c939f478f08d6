//! JSON Lines, CSV, rows, order, and the checks that come before any request.

use std::time::Duration;

use dragline::Record;
use dragline_tests::{Reply, Server, Workspace};

/// The cells of a CSV text, header included.
pub fn cells(text: &str) -> Vec<Vec<String>> {
    assert_eq!(text.match_indices('\u{feff}').map(|(at, _)| at).collect::<Vec<_>>(), [0], "byte-order marks");
    let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    reader.into_deserialize().map(Result::unwrap).collect()
}

pub fn records(text: &str) -> Vec<Record> {
    assert!(text.is_empty() || text.ends_with('\n'), "a torn line");
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn targets(text: &str) -> Vec<String> {
    records(text).iter().map(|record| record.url.target().to_owned()).collect()
}

/// Each page is titled with its path, and `/slow…` takes its time.
fn site() -> Server {
    Server::start(|hit| match &*hit.target {
        "/robots.txt" | "/gone" => Reply::status(404),
        "/list" => Reply::html("<li><b>茶</b><i>-3</i><li><b>=cmd</b>"),
        slow if slow.starts_with("/slow") => Reply::leaf(slow).after(Duration::from_millis(150)),
        other => Reply::page(other, &["/gone"]),
    })
}

#[test]
fn several_outputs_get_the_same_records() {
    let (site, space) = (site(), Workspace::default());
    let args =
        ["crawl", &site.url("/"), "--field", "title=css:title", "-o", "a.JSONL", "-o", "b.csv", "-o", "-"];
    let run = space.run(&args).exits(0);
    assert_eq!((targets(&run.stdout), space.read("a.JSONL")), (vec!["/".into(), "/gone".into()], run.stdout));
    let (home, gone) = (site.url("/"), site.url("/gone"));
    assert_eq!(
        cells(&space.read("b.csv")),
        [
            ["url", "final_url", "outcome", "reason", "status", "title", "depth", "parent", "field_title"],
            [&home, &home, "ok", "", "200", "/", "0", "", "/"],
            [&gone, &gone, "failed", "http_status", "404", "", "1", &home, ""],
        ]
    );
}

#[test]
fn rows_go_to_their_own_file_and_records_to_standard_output() {
    let (site, space) = (site(), Workspace::default());
    let list = site.url("/list");
    let job = [
        "fetch",
        &list,
        "--each",
        "css:li",
        "--field",
        "name=css:b",
        "--field",
        "n=css:i |number",
        "--items",
    ];
    let run = |items| space.run(&[&job[..], &[items]].concat()).exits(0).stdout;
    assert_eq!(targets(&run("rows.csv")), ["/list"]);
    assert_eq!(
        cells(&space.read("rows.csv")),
        [["name", "n", "_page"], ["茶", "-3", &list], ["'=cmd", "", &list]]
    );
    let lines = format!(
        "{{\"name\":\"茶\",\"n\":-3,\"_page\":\"{list}\"}}\n{{\"name\":\"=cmd\",\"n\":null,\"_page\":\"{list}\"}}\n"
    );
    assert_eq!(run("-"), lines);
}

#[test]
fn a_list_keeps_its_order_and_its_columns() {
    let (site, space) = (site(), Workspace::default());
    let paths = ["/slow1", "/a", "/gone", "/slow2", "/a", "/b"];
    let rows: String =
        paths.iter().zip(0..).map(|(path, id)| format!("{id},{},名{id}\n", site.url(path))).collect();
    space.write("list.csv", format!("id,URL,title\n{rows}"));
    let args = ["fetch", "--urls", "list.csv", "--keep-columns", "--ordered", "-o", "out.csv", "-o", "-"];
    assert_eq!(targets(&space.run(&args).exits(0).stdout), paths);
    let table = cells(&space.read("out.csv"));
    assert_eq!((table.len(), &table[0][8..]), (7, &["id".to_owned(), "list_title".to_owned()][..]));
    for (id, (row, path)) in table[1..].iter().zip(paths).enumerate() {
        assert_eq!([&row[0], &row[8], &row[9]], [&site.url(path), &id.to_string(), &format!("名{id}")]);
    }
}

#[test]
fn order_does_not_wait_for_urls_that_are_over_budget() {
    let (site, other, space) = (site(), Server::on_host(2, |_| Reply::leaf("")), Workspace::default());
    let seeds = [site.url("/slow"), site.url("/never"), other.url("/last")];
    let run =
        space.run(&["fetch", &seeds[0], &seeds[1], &seeds[2], "--ordered", "--max-pages-per-host", "1"]);
    assert_eq!(targets(&run.exits(0).stdout), ["/slow", "/last"]);
}

#[test]
fn an_unusable_output_is_refused_before_anything_is_requested_or_changed() {
    let (site, space) = (site(), Workspace::default());
    let list = format!("url\n{}\n", site.url("/"));
    space.write("list.csv", &list);
    space.write("old.jsonl", "precious");
    std::fs::hard_link(space.path("old.jsonl"), space.path("twin.jsonl")).unwrap();
    std::fs::create_dir(space.path("folder.csv")).unwrap();
    for (args, code, message) in [
        ("fetch -o old.jsonl", 2, "old.jsonl is not empty"),
        ("fetch --overwrite -o old.jsonl -o out.xlsx", 2, "must end in .jsonl, .csv or .warc.gz"),
        (
            "fetch --overwrite -o old.jsonl --field a=css:a --items rows.warc.gz",
            2,
            "must end in .csv or .jsonl",
        ),
        ("fetch --overwrite -o old.jsonl -o twin.jsonl", 2, "twice"),
        ("fetch --field a=css:a --items ./new.csv", 2, "twice"),
        ("fetch -o - -o /dev/stdout", 2, "twice"),
        ("fetch --overwrite -o list.csv", 2, "the input of --urls"),
        ("fetch --each css:li --field a=css:a", 2, "--items"),
        ("fetch --overwrite -o old.jsonl --field a=css:[", 2, "--field"),
        ("crawl --ordered", 2, "--ordered"),
        ("crawl --keep-columns", 2, "--keep-columns"),
        ("fetch --overwrite -o old.jsonl -o missing/out.csv", 1, "cannot write missing/out.csv"),
        ("fetch --overwrite -o old.jsonl -o folder.csv", 1, "cannot write folder.csv"),
    ] {
        let mut args: Vec<&str> = args.split(' ').collect();
        args.splice(1..1, ["--urls", "list.csv", "--state", "state", "-o", "new.csv"]);
        let run = space.run(&args).exits(code);
        assert!(run.stderr.contains(message) && run.stderr.lines().count() == 1, "{args:?}: {}", run.stderr);
        assert_eq!((&*space.read("old.jsonl"), &space.read("list.csv")), ("precious", &list), "{args:?}");
        assert!(!space.path("new.csv").exists() && !space.path("state").exists(), "{args:?}");
    }
    assert!(site.hits().is_empty());
    space.run(&["fetch", "--urls", "list.csv", "--overwrite", "-o", "old.jsonl"]).exits(0);
    assert_eq!(targets(&space.read("old.jsonl")), ["/"]);
}

#[test]
#[cfg(unix)]
fn devices_and_pipes_are_outputs_too() {
    let (site, space) = (site(), Workspace::default());
    let pipe = space.path("pipe.csv");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn(|| std::fs::read_to_string(pipe).unwrap());
    let args = [
        "crawl",
        &site.url("/"),
        "--state",
        "state",
        "-o",
        "/dev/null",
        "-o",
        "/dev/stdout",
        "-o",
        "pipe.csv",
    ];
    assert_eq!(targets(&space.run(&args).exits(0).stdout), ["/", "/gone"]);
    assert_eq!(cells(&reader.join().unwrap()).len(), 3);
    assert_eq!(space.run(&args).exits(0).stdout, "");
}

#[test]
#[cfg(target_os = "linux")]
fn an_output_that_takes_no_bytes_ends_the_crawl() {
    let run = Workspace::default().run(&["crawl", &site().url("/"), "-o", "/dev/full"]).exits(1);
    assert!(run.stderr.contains("cannot write /dev/full"), "{}", run.stderr);
}
