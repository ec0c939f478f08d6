//! The Rust API.

use std::time::Duration;

use dragline::{Client, Config, Crawl, Error, Failure, Harvest, Page, Reason, Request, Spider, StreamExt};
use dragline_tests::{Reply, Server, Workspace};

fn failure(result: Result<Page, Error>) -> Failure {
    match result {
        Err(Error::Failed(failure)) => failure,
        other => panic!("{other:?} is no failure"),
    }
}

#[tokio::test]
async fn a_client_is_polite_retries_follows_and_keeps_cookies_between_calls() {
    let site = Server::start(|hit| match (&*hit.target, hit.earlier) {
        ("/robots.txt", _) => Reply::body("text/plain", "User-agent: *\nDisallow: /closed"),
        ("/old", 0) => Reply::status(503),
        ("/old", _) => Reply::redirect(301, "/new").header("Set-Cookie", "k=v"),
        _ => Reply::body(
            "application/json",
            format!("[\"{}\", \"{}\"]", hit.header("cookie"), hit.header("x-team")),
        ),
    });
    let client = Client::new(Config { backoff: Duration::from_millis(10), ..Config::default() })
        .header("X-Team", "red");
    let page = client.get(site.url("/old")).await.unwrap();
    assert_eq!((page.url().path(), page.record.attempts, page.redirects()[0].status), ("/new", 2, Some(301)));
    let (again, closed) = tokio::join!(client.get(site.url("/new")), client.get(site.url("/closed")));
    assert_eq!(again.unwrap().json::<[String; 2]>().unwrap(), ["k=v", "red"]);
    assert_eq!((failure(closed).reason, site.hits_of("/robots.txt").len()), (Reason::Robots, 1));
    assert_eq!(
        Client::default().get(site.url("/new")).await.unwrap().text(),
        "[\"\", \"\"]",
        "nothing is global"
    );
}

#[tokio::test]
async fn a_failure_is_typed_and_keeps_its_response() {
    let site = Server::start(|_| {
        Reply::status(422)
            .header("X-Why", "taken")
            .with_body("name is taken")
            .after(Duration::from_millis(30))
    });
    let client = Client::new(Config { retries: 0, ..Config::default() });
    let original = Request::post(site.url("/a")).unwrap().json(&serde_json::json!({"n": 1}));
    let Failure { reason, page, .. } = failure(client.send(original.clone().method("PUT")).await);
    assert_eq!((reason, page.status(), &*page.text()), (Reason::HttpStatus, Some(422), "name is taken"));
    assert!(page.headers()["x-why"] == "taken" && page.latency() >= Duration::from_millis(30));
    let hit = &site.hits_of("/a")[0];
    assert_eq!(
        (&*hit.method, &*hit.body, hit.header("content-type")),
        ("PUT", &b"{\"n\":1}"[..], "application/json")
    );
    assert_eq!(original.settings.method.as_deref(), Some("POST"));
    assert_eq!(
        failure(client.get(format!("127.0.0.1:{}", dragline_tests::free_port())).await).reason,
        Reason::Connect
    );
    assert!(matches!(client.send(original.header("bad name", "x")).await, Err(Error::Usage(_))));
}

#[tokio::test]
async fn headers_come_first_and_then_the_body_as_a_stream() {
    let site = Server::start(|hit| match &*hit.target {
        "/get" => Reply::redirect(302, "/file"),
        "/cut" => Reply::raw("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc"),
        _ => Reply::body("application/zip", vec![7; 3 << 20]),
    });
    let client = Client::new(Config { max_body: "1KB".parse().unwrap(), ..Config::default() });
    let download = client.open(Request::get(site.url("/get")).unwrap()).await.unwrap();
    assert_eq!((download.page.url().path(), download.page.body().len()), ("/file", 0));
    let pieces: Vec<_> = download.into_stream().map(Result::unwrap).collect().await;
    assert!(pieces.len() > 1 && pieces.concat() == vec![7; 3 << 20]);
    let cut = client
        .open(Request::get(site.url("/cut")).unwrap())
        .await
        .unwrap()
        .into_stream()
        .collect::<Vec<_>>()
        .await;
    assert!(matches!(cut.last(), Some(Err(Error::Failed(Failure { reason: Reason::Truncated, .. })))));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_crawl_is_a_stream_of_pages_and_a_bad_job_is_its_one_error() {
    let site = Server::start(|hit| {
        if hit.target == "/" { Reply::page("home", &["/a", "/b"]) } else { Reply::leaf("leaf") }
    });
    let pages: Vec<Page> =
        tokio::spawn(Crawl::of(site.url("/")).pages().map(Result::unwrap).collect()).await.unwrap();
    assert_eq!((pages.len(), pages[0].title(), pages[0].links().len()), (3, Some("home"), 2));
    assert_eq!(pages[0].select(|page| page.texts("css:a@href")).unwrap(), ["/a", "/b"]);
    let results: Vec<_> = Crawl::of("not a url").pages().collect().await;
    assert!(matches!(results[..], [Err(Error::Usage(_))]));
}

struct Shelves {
    fails_on: &'static str,
}

impl Spider for Shelves {
    type Item = String;

    fn parse(
        &mut self,
        route: &str,
        page: Result<Page, Failure>,
        out: &mut Harvest<String>,
    ) -> Result<(), Error> {
        match (route, page) {
            ("", Ok(page)) => {
                for (url, shelf) in page.links().into_iter().zip(1..) {
                    out.request(Request::from(url).meta("shelf", shelf).callback("book").errback("missing"));
                }
            }
            ("book", Ok(page)) if page.url().path() == self.fails_on => {
                return Err(Error::Extract("no".to_owned()));
            }
            ("book", Ok(page)) => {
                out.item(format!("{} on {}", page.url().path(), page.meta("shelf").unwrap()))
            }
            ("missing", Err(failure)) => {
                out.item(format!("{} on {}", failure.reason, failure.page.meta("shelf").unwrap()))
            }
            (route, page) => panic!("{page:?} came on the route {route}"),
        }
        Ok(())
    }
}

#[tokio::test]
async fn a_spiders_routes_and_meta_survive_a_restart() {
    let site = Server::start(|hit| match &*hit.target {
        "/" => Reply::page("index", &["/a", "/b", "/gone", "http://outside.test/"]),
        "/a" | "/b" => Reply::page("book", &["/unwanted"]),
        _ => Reply::status(404),
    });
    let space = Workspace::default();
    let config = Config { state: Some(space.path("state")), per_host: 1, ..Config::default() };
    let run = |fails_on| {
        Crawl::builder(config.clone())
            .seed(site.url("/"))
            .spider(Shelves { fails_on })
            .map(Result::ok)
            .collect::<Vec<_>>()
    };
    assert_eq!(run("/b").await, [Some("/a on 1".to_owned()), None]);
    assert_eq!(run("").await, ["/b on 2", "http_status on 3"].map(|item| Some(item.to_owned())));
    assert_eq!((site.hits_of("/").len(), site.hits_of("/unwanted").len()), (1, 0));
}

#[tokio::test]
async fn a_paused_crawl_sends_nothing() {
    let site = Server::start(|_| Reply::leaf("ok"));
    let mut crawl = Crawl::of(site.url("/")).start().unwrap();
    crawl.control().pause();
    for _ in 0..3 {
        assert!(matches!(crawl.step().await, Ok(Some(dragline::Step::Tick))));
    }
    assert!(site.hits().is_empty());
    crawl.control().resume();
    assert_eq!(crawl.run().await.unwrap().ok, 1);
}
