use dragline_core::demo::{DemoSite, START};
use dragline_core::sim::Simulation;
use dragline_core::{Config, Setup, Verbosity};

use super::timeline::Activity;
use super::*;

fn demo() -> Results {
    let config = Config { url: vec![START.into()], ..Config::default() };
    let setup = Setup { verbosity: Verbosity::Links, ..Setup::default() };
    let run = Simulation::new(&config, setup, DemoSite::default()).unwrap().run();
    let mut results = Results::default();
    run.events.into_iter().for_each(|event| results.take(Update::Event(event)));
    let records = run.commits.into_iter().filter_map(|commit| commit.record);
    records.for_each(|record| results.take(Update::Record(Box::new(record))));
    results.take(Update::Stats(run.ended, run.stats));
    results
}

#[test]
fn every_path_begins_at_the_seed_and_is_as_long_as_the_depth() {
    let results = demo();
    for record in results.records.iter().filter(|record| record.outcome == Outcome::Ok) {
        let path = results.path_to(&record.url);
        assert_eq!(path.len(), record.depth as usize, "{}", record.url);
        assert!(path.first().is_none_or(|first| first.as_str() == START));
    }
}

#[test]
fn a_story_goes_on_through_redirects() {
    let results = demo();
    let story = results.story(&WebUrl::parse(&format!("{START}old-gate")).unwrap());
    let statuses = story.iter().filter_map(|event| match event.kind {
        EventKind::Answered { status, .. } => status,
        _ => None,
    });
    assert_eq!(statuses.take(2).collect::<Vec<_>>(), [301, 302]);
}

#[test]
fn the_timeline_has_every_request_and_none_overlap_in_a_lane() {
    let results = demo();
    let lanes = || results.timeline.hosts.iter().flat_map(|host| &host.lanes);
    assert_eq!(lanes().flatten().count() as u64, results.stats.requests);
    assert!(lanes().flatten().all(|span| span.activity != Activity::Sending));
    assert!(lanes().all(|lane| lane.windows(2).all(|pair| pair[0].end <= pair[1].start)));
}

#[test]
fn the_graph_puts_each_page_further_out_than_its_parent() {
    let graph = demo().graph;
    let (spots, _) = graph.layout();
    assert_eq!(graph.nodes.iter().filter(|node| node.parent.is_none()).count(), 1);
    for (node, spot) in graph.nodes.iter().zip(&spots) {
        assert!(spot.radius <= 1.0 && node.parent.is_none_or(|parent| spots[parent].radius < spot.radius));
    }
}
