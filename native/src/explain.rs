//! Gathering what is known of a crawl, to tell why a URL was or was not fetched.

use std::io::BufRead;
use std::path::Path;

use dragline_core::commit::Change;
use dragline_core::explain::{Explanation, Inquiry, Source};
use dragline_core::{Config, Crawler, Mode, Setup, Time, WebUrl};

use crate::input::{SeedFiles, open_text};
use crate::{Error, store};

/// What to answer from.
#[derive(Debug, Clone, Copy)]
pub enum Evidence<'a> {
    /// A state folder. A crawl may be using it.
    State(&'a Path),
    /// A JSON Lines file of records, and the job that made them if it is at hand.
    Records(&'a Path, Option<&'a Config>),
    /// A job that has not run.
    Rules(&'a Config),
}

/// Tells why a URL was, was not or would not be fetched. It sends no request.
pub fn explain(url: WebUrl, evidence: Evidence<'_>) -> Result<Explanation, Error> {
    let inquiry = match evidence {
        Evidence::State(folder) => {
            let mut stored = store::StoredCrawl::open(folder)?;
            let source = Source::State { is_finished: stored.is_finished };
            let mut inquiry = Inquiry::new(url, source, Some((&stored.rules.config()?, stored.rules.mode)))?;
            stored.replay(|change| inquiry.note_change(change))?;
            inquiry
        }
        Evidence::Records(path, job) => {
            let mut inquiry = match job {
                Some(config) => under_rules(url, Source::Records, config)?,
                None => Inquiry::new(url, Source::Records, None)?,
            };
            read_records(path, &mut inquiry)?;
            inquiry
        }
        Evidence::Rules(config) => under_rules(url, Source::Rules, config)?,
    };
    Ok(inquiry.explain())
}

/// The job's seeds are read as a crawl would read them, since they set its scope.
fn under_rules(url: WebUrl, source: Source, config: &Config) -> Result<Inquiry, Error> {
    let mut inquiry = Inquiry::new(url, source, Some((config, Mode::Crawl)))?;
    let mut crawler = Crawler::new(config, Setup { journal: true, ..Setup::default() })?;
    let mut take_seeds = |crawler: &mut Crawler| {
        for change in std::iter::from_fn(|| crawler.poll_commit()).flat_map(|commit| commit.changes) {
            if let Change::Queued { task, .. } = change {
                inquiry.note_seed(&task.url);
            }
        }
        Ok(())
    };
    let tally = SeedFiles::open(config, Vec::new())?.add_to(&mut crawler, &mut take_seeds)?;
    if config.url.is_empty() && config.sitemap.is_empty() && tally.seeds == 0 {
        return Err(Error::Usage("the job names no seed, so it has no scope; add `url` to it".to_owned()));
    }
    // Ranges give their first IDs only now.
    crawler.poll_action(Time::ZERO);
    take_seeds(&mut crawler)?;
    Ok(inquiry)
}

fn read_records(path: &Path, inquiry: &mut Inquiry) -> Result<(), Error> {
    let (mut text, mut line) = (open_text(path)?, Vec::new());
    for number in 1.. {
        line.clear();
        if text.read_until(b'\n', &mut line).map_err(|cause| Error::reading(path, cause))? == 0 {
            break;
        }
        match serde_json::from_slice(&line) {
            Ok(record) => inquiry.note_record(record),
            // A crawl that is running, or was killed, leaves half a line.
            Err(cause) if line.trim_ascii().is_empty() || (cause.is_eof() && !line.ends_with(b"\n")) => {}
            Err(_) => {
                return Err(Error::reading(path, format!("line {number} is not a record in JSON Lines")));
            }
        }
    }
    Ok(())
}
