//! Several workers on one crawl, through a real Redis.

use std::process::Stdio;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use dragline::{Reason, Record};
use dragline_tests::{Certificates, Finished, Redis, Reply, Running, Server, Workspace, wait_until};

const HOSTS: usize = 20;
const PAGES: usize = 40;
const DELAY: Duration = Duration::from_millis(150);

/// Twenty hosts whose pages link to each other, with a redirect to the next host on each.
struct Crawl {
    redis: Redis,
    hosts: Vec<Server>,
    space: Workspace,
}

impl Crawl {
    fn new() -> Self {
        let origins: Arc<OnceLock<Vec<String>>> = Arc::default();
        let host = |host: usize| {
            let origins = origins.clone();
            Server::on_host(10 + host as u8, move |hit| {
                let url = |host: usize, target: String| format!("{}/{target}", origins.wait()[host % HOSTS]);
                match hit.target[1..].parse::<usize>() {
                    // Each page has one parent, so a lost link loses pages.
                    Ok(n) if n < PAGES => {
                        let mut links: Vec<_> = (1..=3)
                            .filter(|k| 3 * n + k < PAGES)
                            .map(|k| url(host + k, (3 * n + k).to_string()))
                            .collect();
                        links.extend(
                            (n == 0)
                                .then(|| [url(host + 1, "0".into()), url(host, "moved".into())])
                                .into_iter()
                                .flatten(),
                        );
                        Reply::page("page", &links).after(Duration::from_millis(20))
                    }
                    _ if hit.target == "/moved" => Reply::redirect(301, &url(host + 7, "landing".into())),
                    _ if hit.target == "/landing" => Reply::leaf("landing"),
                    _ => Reply::status(404),
                }
            })
        };
        let hosts: Vec<Server> = (0..HOSTS).map(host).collect();
        origins.set(hosts.iter().map(|host| host.url("")).collect()).unwrap();
        Self { redis: Redis::start(&[]), hosts, space: Workspace::default() }
    }

    fn worker(&self) -> Running {
        let (seed, redis) = (self.hosts[0].url("/0"), self.redis.url());
        let args = [
            "crawl",
            &seed,
            "--scope",
            "any",
            "--allow-private",
            "--delay",
            "150ms",
            "--redis",
            &redis,
            "--name",
            "job",
        ];
        Running(self.space.command(&args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    fn ask(&self, command: &str) -> Finished {
        self.space.run(&[command, "--redis", &self.redis.url(), "--name", "job"])
    }

    fn reach(&self, requests: usize, workers: usize) {
        let is_sharing = || {
            self.ask("status")
                .stdout
                .lines()
                .filter(|line| line.contains(" shards") && !line.contains(": 0 "))
                .count()
                >= workers
        };
        wait_until("the crawl to be under way", || {
            self.hosts.iter().map(|host| host.hits().len()).sum::<usize>() >= requests && is_sharing()
        });
    }

    fn ends_whole(&self, workers: impl IntoIterator<Item = Running>) {
        for mut worker in workers {
            assert_eq!(worker.exit_code(), Some(0));
            assert!(self.ask("status").stdout.contains("finished"), "no worker leaves early");
        }
        let records = self.ask("export").exits(0).records();
        let mut exported: Vec<_> =
            records.iter().map(|record| (record.url.to_string(), record.reason)).collect();
        let targets = || (0..PAGES).map(|n| format!("/{n}")).chain(["/moved".to_owned()]);
        let mut expected: Vec<_> =
            self.hosts.iter().flat_map(|host| targets().map(|target| (host.url(&target), None))).collect();
        exported.sort();
        expected.sort();
        assert_eq!(exported, expected);
        for host in &self.hosts {
            let mut times: Vec<_> = host.hits().iter().map(|hit| hit.at).collect();
            times.sort();
            // A busy test machine may log a request late, which shortens the next gap. Two owners would halve them all.
            let short = times.windows(2).filter(|pair| pair[1] - pair[0] < DELAY / 2).count();
            assert!(
                short <= 1 && times.windows(5).all(|five| five[4] - five[0] > DELAY * 3),
                "{} was asked too often: {:?}",
                host.address,
                Vec::from_iter(times.windows(2).map(|pair| (pair[1] - pair[0]).as_millis()))
            );
        }
    }
}

#[test]
fn a_killed_workers_hosts_are_taken_over() {
    let crawl = Crawl::new();
    let [victim, second, third] = [(); 3].map(|()| crawl.worker());
    crawl.reach(200, 3);
    drop(victim);
    crawl.ends_whole([second, third]);
}

#[test]
fn a_worker_frozen_past_its_lease_commits_nothing_twice() {
    let crawl = Crawl::new();
    let workers = [(); 3].map(|()| crawl.worker());
    crawl.reach(100, 3);
    workers[0].signal("STOP");
    wait_until("its lease to end", || crawl.ask("status").stdout.contains("workers: 2"));
    std::thread::sleep(DELAY * 4);
    workers[0].signal("CONT");
    crawl.ends_whole(workers);
}

#[test]
fn late_joiners_get_their_share_and_one_may_leave() {
    let crawl = Crawl::new();
    let mut first = crawl.worker();
    crawl.reach(60, 1);
    let later = [(); 2].map(|()| crawl.worker());
    crawl.reach(200, 3);
    first.signal("INT");
    assert_eq!(first.exit_code(), Some(130));
    crawl.ends_whole(later);
}

#[test]
fn workers_wait_out_a_restart_of_redis() {
    let mut crawl = Crawl::new();
    let workers = [(); 3].map(|()| crawl.worker());
    crawl.reach(200, 3);
    crawl.redis.process = None;
    std::thread::sleep(Duration::from_secs(1));
    crawl.redis.restart();
    crawl.ends_whole(workers);
}

/// Runs two workers to the end, and gives the export.
fn share(redis: &Redis, space: &Workspace, name: &str, job: &[&str]) -> Vec<Record> {
    let url = redis.url();
    let at = ["--redis", &url, "--name", name];
    let start = || {
        Running(
            space.command(&[job, &at].concat()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(),
        )
    };
    assert_eq!([start(), start()].map(|mut worker| worker.exit_code()), [Some(0); 2]);
    space.run(&[&["export"][..], &at].concat()).exits(0).records()
}

#[test]
fn budgets_ranges_redirects_and_rows_hold_across_workers() {
    let (redis, space) = (Redis::start(&[]), Workspace::default());
    let site = Server::start(|hit| match &*hit.target {
        "/list" => Reply::html("<li><a href=/1>a</a><li><a href=/1>b</a><li><a href=/2>c</a>"),
        "/" => Reply::page("home", &["/old", "/1"]),
        "/old" => Reply::redirect(301, "/1"),
        "/1" | "/4" | "/9" => Reply::leaf("item"),
        _ => Reply::status(404),
    });
    assert_eq!(
        share(&redis, &space, "vast", &["fetch", &site.url("/{1..2000000000}"), "--max-pages", "300"]).len(),
        300
    );
    assert_eq!(share(&redis, &space, "open", &["fetch", &site.url("/{1..}")]).len(), 14);
    let records = share(&redis, &space, "alias", &["crawl", &site.url("/")]);
    assert_eq!(Vec::from_iter(records.iter().filter_map(|record| record.reason)), [Reason::Duplicate]);

    let job = [
        "fetch",
        &site.url("/list"),
        "--each",
        "css:li",
        "--field",
        "n=css:a",
        "--detail",
        "css:a",
        "--detail-field",
        "t=css:title",
    ];
    share(&redis, &space, "rows", &job);
    space.run(&["export", "--redis", &redis.url(), "--name", "rows", "--items", "rows.csv"]).exits(0);
    let page = site.url("/list");
    assert_eq!(
        space.read("rows.csv"),
        format!("\u{feff}n,t,_page,_detail\r\na,item,{page},\r\nb,item,{page},\r\nc,,{page},http_status\r\n")
    );
}

#[test]
fn a_post_that_a_dead_worker_may_have_sent_is_not_sent_again() {
    let (redis, space) = (Redis::start(&[]), Workspace::default());
    let site = Server::start(|hit| {
        Reply::leaf("ok").after(Duration::from_secs(if hit.method == "POST" { 20 } else { 0 }))
    });
    space.write(
        "requests.jsonl",
        format!("{{\"url\": \"{}\", \"body\": \"1\"}}\n\"{}\"", site.url("/buy"), site.url("/")),
    );
    let job = ["fetch", "--requests", "requests.jsonl", "--redis", &redis.url(), "--name", "job"];
    let victim = Running(space.command(&job).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    wait_until("the POST", || !site.hits_of("/buy").is_empty());
    drop(victim);
    assert_eq!(
        (space.run(&job).exits(0).reason("/buy"), site.hits_of("/buy").len()),
        (Some(Reason::Indeterminate), 1)
    );
}

#[test]
fn a_password_and_tls_work_and_other_rules_are_refused() {
    let (space, site, certificates) =
        (Workspace::default(), Server::start(|_| Reply::leaf("ok")), Certificates::new("127.0.0.1"));
    let [root, leaf, key] =
        [("root", certificates.root), ("leaf", certificates.leaf), ("key", certificates.key)].map(
            |(name, pem)| {
                space.write(name, pem);
                space.path(name).display().to_string()
            },
        );
    let tls = [
        "--port",
        "0",
        "--tls-port",
        "PORT",
        "--tls-cert-file",
        &leaf,
        "--tls-key-file",
        &key,
        "--tls-auth-clients",
        "no",
    ];
    let redis = Redis::start(&[&tls[..], &["--requirepass", "sesame"]].concat());
    let run = |password: &str, more: &[&str]| {
        let url = format!("rediss://:{password}@127.0.0.1:{}", redis.port);
        let finished = space.run(
            &[&["crawl", &site.url("/"), "--redis", &url, "--name", "job", "--ca-cert", &root], more]
                .concat(),
        );
        assert!(!finished.stderr.contains(password), "{}", finished.stderr);
        finished
    };
    assert!(run("guessed", &[]).exits(1).stderr.contains("Redis at rediss://127.0.0.1"));
    assert_eq!(run("sesame", &[]).exits(0).records().len(), 1);
    assert!(run("sesame", &[]).exits(0).stderr.contains("already finished"));
    assert!(run("sesame", &["--depth", "1"]).exits(2).stderr.contains("--depth was not set"));
    assert_eq!(site.hits_of("/").len(), 1);
}
