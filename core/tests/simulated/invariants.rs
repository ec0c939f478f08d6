//! What holds for every crawl, on seeded random sites with latency, faults and redirects.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;

use dragline_core::sim::{Answer, Visit};
use dragline_core::{EventKind, Reason, Setup, Spill};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::trial::{Trial, crawl_with, millis};

const SITES: u64 = 60;
const DELAY: u64 = 30;
const CRAWL_DELAY: u64 = 70;

#[derive(Clone)]
enum Node {
    Page { links: Vec<usize>, failures: usize },
    Redirect(usize),
    Gone,
}

struct Web {
    nodes: Vec<Node>,
    hosts: usize,
    seed: u64,
}

impl Web {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let size = rng.usize(5..120);
        let node = |n| match rng.u8(..12) {
            0 if n > 0 => Node::Gone,
            1 | 2 if n > 0 => Node::Redirect(rng.usize(..size)),
            kind => {
                let links = (0..rng.usize(1..6)).map(|_| rng.usize(..size)).collect();
                Node::Page { links, failures: usize::from(kind % 4 == 3) * rng.usize(1..3) }
            }
        };
        Self { nodes: (0..size).map(node).collect(), hosts: 1 + seed as usize % 4, seed }
    }

    fn is_barred(n: usize) -> bool {
        n % 11 == 10
    }

    fn url(&self, n: usize) -> String {
        format!("http://h{}.test/{}/{n}", n % self.hosts, if Self::is_barred(n) { "no" } else { "p" })
    }

    fn answer(&self, visit: &Visit, earlier: usize, rng: &mut Rng) -> Answer {
        let node = visit.url.path().rsplit('/').next().unwrap().parse::<usize>().map(|n| &self.nodes[n]);
        let answer = match node {
            Err(_) if visit.url.host() == "h1.test" => {
                Answer::text("User-agent: *\nDisallow: /no\nCrawl-delay: 0.07")
            }
            Err(_) if earlier == 0 && rng.bool() => Answer::status(503),
            Err(_) => Answer::text("User-agent: *\nDisallow: /no"),
            Ok(Node::Gone) => Answer::status(404),
            Ok(Node::Redirect(to)) => Answer::redirect(301, &self.url(*to)),
            Ok(Node::Page { failures, .. }) if earlier < *failures => match rng.u8(..4) {
                0 => Answer::fault(Reason::Connect),
                1 => Answer::status(429).header("retry-after", "2"),
                2 => Answer::status(500),
                _ => Answer::status(200).after(millis(60_000)),
            },
            Ok(Node::Page { links, .. }) => Answer::page("page", links.iter().map(|&to| self.url(to))),
        };
        let slowness = if visit.url.host() == "h2.test" { 3000 } else { 200 };
        let latency = answer.latency + millis(rng.u64(..slowness));
        answer.after(latency)
    }

    fn crawl(&self, mut job: Value, setup: Setup) -> Trial {
        let common = json!({"url": self.url(0), "scope": "any", "delay": "30ms", "per_host": 3, "concurrency": 5, "retries": 9});
        job.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        let mut rng = Rng::with_seed(self.seed);
        crawl_with(
            job,
            Setup { seed: self.seed, ..setup },
            |_| (),
            |visit, earlier| self.answer(visit, earlier, &mut rng),
        )
    }

    /// The page that a URL leads to, if it leads to one.
    fn page_of(&self, mut n: usize) -> Option<usize> {
        for _ in 0..=10 {
            match self.nodes[n] {
                _ if Self::is_barred(n) => return None,
                Node::Page { .. } => return Some(n),
                Node::Redirect(to) => n = to,
                Node::Gone => return None,
            }
        }
        None
    }

    /// Each linked URL's distance from the seed, by a plain breadth-first search.
    fn distances(&self, limit: u32) -> BTreeMap<usize, u32> {
        let (mut found, mut queue) = (BTreeMap::from([(0, 0)]), VecDeque::from([(0, 0)]));
        while let Some((n, depth)) = queue.pop_front() {
            let Some(Node::Page { links, .. }) = self.page_of(n).map(|page| &self.nodes[page]) else {
                continue;
            };
            for &to in links.iter().filter(|_| depth < limit) {
                found.entry(to).or_insert_with(|| {
                    queue.push_back((to, depth + 1));
                    depth + 1
                });
            }
        }
        found
    }
}

fn webs() -> impl Iterator<Item = Web> {
    (0..SITES).map(Web::new)
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort();
    items
}

#[test]
fn each_linked_url_has_one_record_and_each_page_one_that_is_ok() {
    for web in webs() {
        let trial = web
            .crawl(json!({"order": if web.seed % 3 == 0 { "depth" } else { "breadth" }}), Setup::default());
        let linked = web.distances(u32::MAX);
        let recorded = sorted(trial.run.records().map(|record| record.url.to_string()));
        assert_eq!(recorded, sorted(linked.keys().map(|&n| web.url(n))), "seed {}", web.seed);
        let pages: BTreeSet<String> =
            linked.keys().filter_map(|&n| web.page_of(n)).map(|n| web.url(n)).collect();
        let ok = trial.run.records().filter(|record| record.reason.is_none());
        assert_eq!(
            sorted(ok.map(|record| record.final_url.to_string())),
            Vec::from_iter(pages),
            "seed {}",
            web.seed
        );
        assert_eq!((trial.run.stats.records(), trial.run.stats.pending), (recorded.len() as u64, 0));
    }
}

#[test]
fn no_request_breaks_robots_txt_the_delay_or_the_caps() {
    for web in webs() {
        let trial = web.crawl(json!({}), Setup::default());
        assert!(trial.log.iter().all(|visit| !visit.url.path().starts_with("/no")), "seed {}", web.seed);
        for host in (0..web.hosts).map(|n| format!("h{n}.test")) {
            let visits: Vec<_> = trial.log.iter().filter(|visit| visit.url.host() == host).collect();
            let least = millis(if host == "h1.test" { CRAWL_DELAY } else { DELAY });
            assert!(visits.windows(2).all(|pair| pair[1].at - pair[0].at >= least), "seed {}", web.seed);
        }
        let (mut in_flight, mut held_until) = (BTreeMap::new(), BTreeMap::new());
        for event in &trial.run.events {
            match &event.kind {
                EventKind::Started { url, .. } => {
                    *in_flight.entry(url.host()).or_insert(0) += 1;
                    assert!(
                        held_until.get(url.host()).is_none_or(|&until| event.at >= until),
                        "seed {}",
                        web.seed
                    );
                }
                EventKind::Answered { url, status, .. } => {
                    *in_flight.entry(url.host()).or_insert(0) -= 1;
                    held_until.extend((*status == Some(429)).then(|| (url.host(), event.at + millis(2000))));
                }
                _ => {}
            }
            assert!(in_flight.values().all(|&count| count <= 3) && in_flight.values().sum::<i32>() <= 5);
        }
    }
}

#[test]
fn the_depth_limit_equals_a_breadth_first_search() {
    for web in webs() {
        let limit = web.seed as u32 % 5;
        let trial = web.crawl(
            json!({"depth": limit, "order": if web.seed % 2 == 0 { "depth" } else { "breadth" }}),
            Setup::default(),
        );
        let recorded = sorted(trial.run.records().map(|record| (record.url.to_string(), record.depth)));
        assert_eq!(
            recorded,
            sorted(web.distances(limit).into_iter().map(|(n, depth)| (web.url(n), depth))),
            "seed {}",
            web.seed
        );
    }
}

#[test]
fn budgets_are_met_exactly_and_a_duplicate_always_has_its_page() {
    for web in webs() {
        let requested = |trial: &Trial| trial.run.records().filter(|record| record.attempts > 0).count();
        let trial = web.crawl(json!({"max_pages": 9}), Setup::default());
        assert!(
            requested(&trial) == 9 || (requested(&trial) < 9 && trial.run.stats.passed_over.is_empty()),
            "seed {}",
            web.seed
        );
        for twin in trial.run.records().filter(|record| record.reason == Some(Reason::Duplicate)) {
            let is_its_page = |other: &&dragline_core::Record| {
                other.url != twin.url && [&other.url, &other.final_url].contains(&&twin.final_url)
            };
            assert!(trial.run.records().any(|other| is_its_page(&other)), "seed {}: {twin:?}", web.seed);
        }
        let trial = web.crawl(json!({"max_pages_per_host": 3}), Setup::default());
        for host in (0..web.hosts).map(|n| format!("h{n}.test")) {
            assert!(
                trial.run.records().filter(|record| record.attempts > 0 && record.url.host() == host).count()
                    <= 3
            );
        }
        let queued = trial.count_events(|event| matches!(event, EventKind::Queued { .. })) as u64;
        assert_eq!(trial.run.stats.records() + trial.run.stats.passed_over.values().sum::<u64>(), queued);
    }
}

struct Shelf(Vec<Option<Vec<u8>>>, std::sync::mpsc::Sender<()>);

impl Spill for Shelf {
    fn store(&mut self, bytes: &[u8]) -> io::Result<u64> {
        self.0.push(Some(bytes.to_vec()));
        self.1.send(()).map_err(io::Error::other)?;
        Ok(self.0.len() as u64 - 1)
    }

    fn load(&mut self, place: u64, bytes: &mut [u8]) -> io::Result<()> {
        bytes.copy_from_slice(&self.0[place as usize].take().expect("each place is loaded once"));
        Ok(())
    }
}

#[test]
fn spilling_changes_nothing_and_a_failing_spill_stops_the_crawl() {
    let (stored, stores) = std::sync::mpsc::channel();
    let spilling = || Setup {
        spill: Some(Box::new(Shelf(Vec::new(), stored.clone()))),
        max_resident: 4,
        ..Setup::default()
    };
    for web in webs() {
        let job = [json!({}), json!({"order": "depth"}), json!({"depth": 4})][web.seed as usize % 3].clone();
        assert!(
            web.crawl(job.clone(), spilling()).run.events == web.crawl(job, Setup::default()).run.events,
            "seed {}",
            web.seed
        );
    }
    for web in webs() {
        let [spilled, whole] =
            [spilling(), Setup::default()].map(|setup| web.crawl(json!({"max_pages": 12}), setup).run);
        assert!(spilled.records().eq(whole.records()) && spilled.stats == whole.stats, "seed {}", web.seed);
    }
    assert!(stores.try_iter().count() > 100);
    drop(stores);
    let failures = webs().filter_map(|web| web.crawl(json!({}), spilling()).failure);
    assert!(failures.filter(|failure| failure.contains("overflow file")).count() > 10);
}
