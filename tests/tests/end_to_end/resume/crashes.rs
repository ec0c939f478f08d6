//! A crawl that is stopped at any moment ends with the results of one that never was.

use std::time::Duration;

use dragline::{Config, Crawl, Step};
use dragline_tests::Workspace;

use super::shop::{self, Results};
use super::{Snapshot, kill, lay_out, run, snapshot, spawn};
use crate::outputs::targets;

const JOURNAL: &str = "state/journal";
const OUTPUTS: [&str; 4] = ["out.jsonl", "out.csv", "out.warc.gz", "rows.csv"];

/// Where each frame of a journal ends.
fn frame_ends(journal: &[u8]) -> Vec<usize> {
    let next = |&end: &usize| Some(end + 12 + u32::from_le_bytes(*journal[end..].first_chunk()?) as usize);
    std::iter::successors(Some("dragline state 1\n".len()), next).collect()
}

fn with(files: &Snapshot, name: &str, content: &[u8]) -> Snapshot {
    let mut files = files.clone();
    files.insert(name.to_owned(), content.to_vec());
    files
}

/// The job of the shop, run by the library in one folder, where it can be stopped after any commit.
struct Bench {
    space: Workspace,
    config: Config,
}

impl Bench {
    fn new(seed: String) -> Self {
        let (space, mut config) = (Workspace::default(), Config { url: vec![seed], ..Config::default() });
        for [flag, value] in shop::JOB.split_whitespace().collect::<Vec<_>>().as_chunks().0 {
            match *flag {
                "-o" => config.output.push(space.path(value)),
                "--state" | "--items" => config.set(flag, &[space.path(value).to_str().unwrap()]).unwrap(),
                _ => config.set(flag, &[value]).unwrap(),
            }
        }
        Self { space, config }
    }

    /// The files after so many commits from these files on, and whether the crawl ended.
    async fn advance(&self, files: &Snapshot, mut commits: usize) -> (Snapshot, bool) {
        let folder = self.space.path("");
        snapshot(&folder).keys().for_each(|name| std::fs::remove_file(folder.join(name)).unwrap());
        lay_out(files, &folder);
        let (mut crawl, mut has_ended) = (Crawl::builder(self.config.clone()).start().unwrap(), false);
        while commits > 0 && !has_ended {
            match crawl.step().await.unwrap() {
                Some(step) => commits -= usize::from(matches!(step, Step::Commit(_))),
                None => has_ended = true,
            }
        }
        drop(crawl);
        (snapshot(&folder), has_ended)
    }

    async fn recovers(&self, crashes: Vec<Snapshot>, expected: &Results) {
        for (number, files) in crashes.iter().enumerate() {
            let (end, _) = self.advance(files, usize::MAX).await;
            assert_eq!(&Results::of(&self.space), expected, "crash {number}");
            assert_eq!(end.len(), OUTPUTS.len() + 1, "crash {number} left a draft");
        }
    }
}

/// The journal at the end of each new frame and inside it, where a loss of power may also leave zeros or noise.
fn journal_cuts(before: usize, journal: &[u8], chance: &mut fastrand::Rng) -> Vec<Vec<u8>> {
    let (mut cuts, mut start) = (Vec::new(), before);
    for end in frame_ends(journal).into_iter().filter(|&end| end > before) {
        let torn = &journal[..chance.usize(start + 1..end)];
        let filler = if chance.bool() { 0 } else { chance.u8(..) };
        cuts.extend([&journal[..start], torn].map(<[u8]>::to_vec));
        cuts.extend((start > 0).then(|| [torn, &vec![filler; end - torn.len()]].concat()));
        start = end;
    }
    cuts
}

#[tokio::test]
async fn a_cut_at_any_write_boundary_recovers() {
    let (shop, mut chance) = (shop::open(4, Duration::ZERO), fastrand::Rng::with_seed(5));
    let (bench, expected) = (Bench::new(shop.url("/list/0")), Results::undisturbed(&shop::command(&shop)));
    let (mut before, mut has_ended) = bench.advance(&Snapshot::new(), 0).await;

    // The outputs are still empty until the first frame is whole.
    let empty = OUTPUTS.map(|name| (name.to_owned(), Vec::new())).into();
    let first_frame = &before[JOURNAL][..frame_ends(&before[JOURNAL])[1]];
    let cuts = journal_cuts(0, first_frame, &mut chance);
    let mut crashes: Vec<_> = cuts.iter().map(|journal| with(&empty, JOURNAL, journal)).collect();
    crashes.push(with(&before, JOURNAL, first_frame));

    while !has_ended {
        let after;
        (after, has_ended) = bench.advance(&before, chance.usize(3..7)).await;
        let ends = frame_ends(&after[JOURNAL]);
        let resumed = ends.iter().find(|&&end| end > before[JOURNAL].len()).unwrap();
        let mut files = with(&before, JOURNAL, &after[JOURNAL][..*resumed]);
        for name in OUTPUTS {
            let (old, new) = (before[name].len(), &after[name]);
            crashes.push(with(&files, name, &new[..chance.usize(old..=new.len())]));
            files = with(&files, name, new);
        }
        let cuts = journal_cuts(before[JOURNAL].len(), &after[JOURNAL], &mut chance);
        crashes.extend(cuts.iter().map(|journal| with(&after, JOURNAL, journal)));
        before = after;
    }
    assert!(crashes.len() > 40);
    bench.recovers(crashes, &expected).await;
}

#[tokio::test]
async fn a_cut_at_any_step_of_withdrawing_lines_recovers() {
    let (shop, mut chance) = (shop::open(4, Duration::ZERO), fastrand::Rng::with_seed(6));
    let (mut bench, expected) =
        (Bench::new(shop.url("/list/0")), Results::undisturbed(&shop::command(&shop)));
    let (mut files, _) = bench.advance(&Snapshot::new(), usize::MAX).await;
    bench.config.retry_failed = true;
    let (after, _) = bench.advance(&files, 0).await;
    let rewritten: Vec<&str> = OUTPUTS.into_iter().filter(|&name| after[name] != files[name]).collect();
    assert_eq!(rewritten, ["out.jsonl", "out.csv", "rows.csv"]);
    let draft = |name: &str| format!(".dragline-{:08x}.draft", crc32fast::hash(name.as_bytes()));

    let (mut crashes, finished) = (Vec::new(), files[JOURNAL].len());
    for &name in &rewritten {
        crashes.push(with(&files, &draft(name), &after[name][..chance.usize(..after[name].len())]));
        files = with(&files, &draft(name), &after[name]);
    }
    let intent = frame_ends(&after[JOURNAL]).into_iter().find(|&end| end > finished).unwrap();
    let cuts = journal_cuts(finished, &after[JOURNAL][..intent], &mut chance);
    crashes.extend(cuts.iter().map(|journal| with(&files, JOURNAL, journal)));
    files = with(&files, JOURNAL, &after[JOURNAL][..intent]);
    for &name in &rewritten {
        crashes.push(files.clone());
        let content = files.remove(&draft(name)).unwrap();
        files = with(&files, name, &content);
    }
    let cuts = journal_cuts(intent, &after[JOURNAL], &mut chance);
    crashes.extend(cuts.iter().map(|journal| with(&files, JOURNAL, journal)));

    for retry_failed in [true, false] {
        bench.config.retry_failed = retry_failed;
        // A finished job that is not retried changes nothing, and so leaves a stray draft alone.
        crashes.retain(|files| retry_failed || files[JOURNAL].starts_with(&after[JOURNAL][..intent]));
        bench.recovers(crashes.clone(), &expected).await;
    }
}

/// Kills a job 50 times. Whenever it gets to its end, `check` looks at its folder, and it starts over in another.
fn soak(line: &str, seed: u64, check: impl Fn(&Workspace)) {
    let (mut chance, mut space, mut kills) = (fastrand::Rng::with_seed(seed), Workspace::default(), 0);
    while kills < 50 {
        let child = spawn(&space, line);
        // Many die young, while they mend what the last one left.
        let lifetime = if chance.u8(..3) == 0 { 40_000 } else { 800_000 };
        std::thread::sleep(Duration::from_micros(chance.u64(..lifetime)));
        let end = kill(child);
        if end.code.is_none() {
            kills += 1;
        } else {
            end.exits(0);
            check(&std::mem::take(&mut space));
        }
    }
    run(&space, line).exits(0);
    check(&space);
}

#[test]
#[cfg(unix)]
fn two_hundred_kills_lose_and_double_nothing() {
    let shop = shop::open(60, Duration::from_millis(15));
    let line = shop::command(&shop);
    let expected = Results::undisturbed(&line);
    assert_eq!(expected.lines.len(), 60 + 181);
    let is_whole = |space: &Workspace| assert_eq!(Results::of(space), expected);
    let has_files = |space: &Workspace| {
        is_whole(space);
        let records = crate::outputs::records(&space.read("out.jsonl"));
        let named =
            records.iter().filter_map(|record| record.extras.file.as_ref().zip(record.title.as_ref()));
        let whole = named
            .filter(|(file, title)| space.read(&format!("files/{file}")).contains(&format!(">{title}<")));
        let fetched = records.iter().filter(|record| record.reason.is_none()).count();
        assert_eq!((whole.count(), snapshot(&space.path("files")).len()), (fetched, fetched));
    };
    let items: Vec<String> = (0..250).map(|number| format!("/item/{number}")).collect();
    let is_in_order = |space: &Workspace| assert_eq!(targets(&space.read("out.jsonl")), items);
    let ordered =
        format!("fetch {} --ordered --retry-failed --state state -o out.jsonl", shop.url("/item/{0..249}"));
    std::thread::scope(|scope| {
        scope.spawn(|| soak(&line, 1, is_whole));
        scope.spawn(|| soak(&format!("{line} --retry-failed"), 2, is_whole));
        scope.spawn(|| soak(&format!("{line} --save files"), 3, has_files));
        scope.spawn(|| soak(&ordered, 4, is_in_order));
    });
}
