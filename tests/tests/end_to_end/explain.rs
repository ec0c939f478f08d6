//! `dragline explain`.

use dragline_tests::{Reply, Server, Workspace};

fn site() -> Server {
    Server::start(|hit| match &*hit.target {
        "/robots.txt" => Reply::body("text/plain", "User-agent: *\nDisallow: /private"),
        "/" => Reply::page("", &["/old", "/gone", "/private", "/a.zip", "http://127.0.0.2:1/"]),
        "/old" => Reply::redirect(301, "/docs/"),
        "/docs/" => Reply::page("", &["/docs/install"]),
        "/docs/install" => Reply::page("", &["/docs/deep"]),
        _ => Reply::status(404),
    })
}

#[track_caller]
fn says(space: &Workspace, url: &str, evidence: &[&str], expected: &str) {
    let answer = space.run(&[&["explain", url], evidence].concat()).exits(0).stdout;
    assert!(answer.contains(expected), "`{expected}` is not in:\n{answer}");
}

#[test]
fn a_state_and_a_records_file_tell_each_fate() {
    let (site, space) = (site(), Workspace::default());
    space.write("job.toml", format!("url = '{}'\nexclude = 'zip$'\ndepth = 2", site.url("/")));
    space.run(&["crawl", "--job", "job.toml", "--links", "--state", "state", "-o", "out.jsonl"]).exits(0);
    space.write("out.jsonl", space.read("out.jsonl") + "{\"url\":\"ht");
    let requests = site.hits().len();
    let (state, records) = (["--state", "state"], ["--from", "out.jsonl", "--job", "job.toml"]);
    let path = format!("  {0}/\n  {0}/old -> {0}/docs/\n  {0}/docs/install\n", site.url(""));
    for evidence in [&state[..], &records] {
        let says = |target: &str, expected: &str| says(&space, &site.url(target), evidence, expected);
        says("/", "It was fetched.\nIt is a seed.");
        says("/docs/install#top", &path);
        says("/docs/", &format!("redirect from {}", site.url("/old")));
        says("/gone", "failed (http_status): the server answered 404");
        says("/private", "Disallow: /private");
        says("/a.zip", "--exclude `zip$`");
        says("/docs/deep", "beyond --depth 2");
        says("/docs/deep", &path);
        says("/Docs/install/", &format!("Known URLs like it:\n  {} (ok)", site.url("/docs/install")));
    }
    says(&space, "127.0.0.2:1", &state, "outside --scope host");
    says(&space, &site.url("/a.zip"), &records[..2], &format!("{} links to it", site.url("/")));
    assert_eq!(site.hits().len(), requests);
}

#[test]
fn a_spent_budget_is_named() {
    let (site, space) = (site(), Workspace::default());
    space.run(&["crawl", &site.url("/"), "--max-pages", "1", "--state", "state"]).exits(0);
    says(&space, &site.url("/old"), &["--state", "state"], "--max-pages 1 ran out");
}

#[test]
fn a_job_alone_takes_its_scope_from_its_seed_list() {
    let space = Workspace::default();
    space.write("list.txt", "https://a.example/docs/\nhttps://b.example/item/{1..}\n");
    space.write("job.toml", "urls = 'list.txt'\nscope = 'path'");
    let says = |url, expected| says(&space, url, &["--job", "job.toml"], expected);
    says("a.example/docs/", "It is a seed");
    says("a.example/docs/x", "would be followed");
    says("b.example/item/x", "would be followed");
    says("a.example/blog", "outside --scope path");
}

#[test]
fn missing_evidence_is_bad_usage() {
    let space = Workspace::default();
    space.write("out.csv", "url,final_url\n");
    for (args, message) in [
        (&[][..], "--state, --from or --job"),
        (&["--state", "nowhere"], "nowhere holds no crawl's state"),
        (&["--from", "out.csv"], "line 1 is not a record"),
    ] {
        let run = space.run(&[&["explain", "a.example"], args].concat()).exits(2);
        assert!(run.stderr.contains(message), "{}", run.stderr);
    }
}
