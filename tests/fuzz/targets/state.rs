//! Stored state: a crawl that resumes after any commit loses no page and doubles none.
//!
//! The input chooses a site's answers and where its crawl is cut. Frames have checksums, so only the decoding of
//! a change meets arbitrary bytes.

#![no_main]

use std::collections::BTreeSet;

use dragline_core::commit::Change;
use dragline_core::sim::{Answer, Run, Simulation, Visit};
use dragline_core::{Config, Reason, Setup, Survey};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(change) = postcard::from_bytes::<Change>(data) {
        postcard::to_stdvec(&change).unwrap();
    }
    let [cut, options, pages @ ..] = data else { return };
    let whole = crawl(*options, pages, &[]);
    let kept = &whole.commits[..(usize::from(*cut) % whole.commits.len()) + 1];
    let changes = kept.iter().flat_map(|commit| &commit.changes);
    let stored: Vec<Vec<u8>> = changes.map(|change| postcard::to_stdvec(change).unwrap()).collect();
    let rest = crawl(*options, pages, &stored);
    let (mut urls, mut fetched) = (BTreeSet::new(), BTreeSet::new());
    for record in kept.iter().filter_map(|commit| commit.record.as_ref()).chain(rest.records()) {
        assert!(urls.insert(&record.url), "{} has two records", record.url);
        assert!(
            record.reason.is_some() || fetched.insert(&record.final_url),
            "{} is ok twice",
            record.final_url
        );
    }
    assert_eq!(rest.stats.pending, 0);
    // Where a limit is set, timing decides which of two ways to a page is taken.
    if options & 3 == 0 {
        let pages = whole.records().filter(|record| record.reason.is_none()).map(|record| &record.final_url);
        assert_eq!(fetched, pages.collect());
    }
});

fn crawl(options: u8, pages: &[u8], stored: &[Vec<u8>]) -> Run {
    let config = Config {
        url: vec![if options & 4 == 0 { "a.test/0" } else { "a.test/{0..3}" }.into()],
        depth: (options & 1 > 0).then_some(2),
        max_pages: (options & 2 > 0).then_some(5),
        ..Config::default()
    };
    let setup = Setup { journal: true, resuming: !stored.is_empty(), ..Setup::default() };
    let mut simulation = Simulation::new(&config, setup, |visit: &Visit| answer(pages, visit)).unwrap();
    let changes = || stored.iter().map(|bytes| postcard::from_bytes::<Change>(bytes).unwrap());
    let mut survey = Survey::default();
    changes().for_each(|change| survey.note(&change));
    changes().for_each(|change| simulation.crawler.restore(&survey, change));
    simulation.run()
}

/// Three bytes make each of eight pages: what it is, and two others that it leads to.
fn answer(pages: &[u8], visit: &Visit) -> Answer {
    let number = visit.url.path()[1..].parse::<usize>().ok();
    let Some(&[kind, first, second]) = number.and_then(|number| pages.as_chunks().0.get(number)) else {
        return Answer::status(404);
    };
    let links = [first, second].map(|page| format!("/{}", page % 8));
    let answer = match kind % 8 {
        0..4 => Answer::page("", links),
        4 | 5 => Answer::redirect(302, &links[0]),
        6 => Answer::status(503),
        _ => Answer::fault(Reason::Connect),
    };
    answer.after(std::time::Duration::from_millis(u64::from(kind / 8) * 20))
}
