//! The closing summary, which accounts for every URL.

use std::collections::BTreeMap;
use std::time::Duration;

use dragline::core::Commit;
use dragline::core::config::Size;
use dragline::core::dedup::DedupKind;
use dragline::{Config, Outcome, Reason, Stats};

use crate::terminal::{grouped, say};

pub struct Summary<'a> {
    config: &'a Config,
    records_before: u64,
    /// The first URL and message for each reason that means a loss.
    examples: BTreeMap<Reason, String>,
}

impl<'a> Summary<'a> {
    pub fn new(config: &'a Config, stats: &Stats) -> Self {
        Self { config, records_before: stats.records(), examples: BTreeMap::new() }
    }

    pub fn note(&mut self, commit: &Commit) {
        if let Some(record) = &commit.record
            && let Some((reason, message)) = record.reason.zip(record.message.as_ref())
        {
            self.examples.entry(reason).or_insert_with(|| format!("{}: {message}", record.url));
        }
    }

    /// Whether an earlier run had left nothing to do.
    pub fn was_finished(&self, stats: &Stats) -> bool {
        self.records_before > 0
            && stats.records() == self.records_before
            && stats.requests == 0
            && stats.pending == 0
    }

    pub fn print(&self, stats: &Stats, bad_lines: u64, elapsed: Duration, is_interrupted: bool) {
        if !self.config.quiet || stats.ok == 0 {
            self.account(stats, elapsed, is_interrupted).iter().for_each(|line| say(line));
        }
        self.warnings(stats, bad_lines).iter().for_each(|line| say(&format!("warning: {line}")));
    }

    fn account(&self, stats: &Stats, elapsed: Duration, is_interrupted: bool) -> Vec<String> {
        let (records, seconds) = (grouped(stats.records()), elapsed.as_secs_f64());
        let cost = format!("{} requests, {}", grouped(stats.requests), Size(stats.bytes).rounded());
        let mut lines = vec![match () {
            () if is_interrupted => format!("Interrupted after {seconds:.1} s: {records} records ({cost})"),
            () if self.was_finished(stats) => {
                format!("This job has already finished, with {records} records")
            }
            () => format!("Finished in {seconds:.1} s: {records} records ({cost})"),
        }];
        let mut line =
            |count: u64, what: String| lines.push(format!("{:>11}  {what}", grouped(count).to_string()));
        line(stats.ok, Outcome::Ok.to_string());
        for (&reason, &count) in &stats.reasons {
            let example = self.examples.get(&reason).filter(|_| reason.is_loss() || stats.ok == 0);
            let example = example.map(|example| format!(", such as {example}")).unwrap_or_default();
            line(count, format!("{}: {reason}{example}", reason.outcome()));
        }
        if stats.pending > 0 {
            let is_kept = self.config.state.is_some() || self.config.redis.is_some();
            line(
                stats.pending,
                format!(
                    "not yet fetched; {}",
                    if is_kept { "the same command goes on" } else { "--state would keep them" }
                ),
            );
        }
        for (why, &count) in &stats.passed_over {
            line(count, format!("links passed over: {why}"));
        }
        if !stats.filled.is_empty() {
            let filled: Vec<String> =
                stats.filled.iter().map(|(name, count)| format!("{name} {}", grouped(*count))).collect();
            line(stats.rows, format!("rows; filled: {}", filled.join(", ")));
        }
        lines
    }

    fn warnings(&self, stats: &Stats, bad_lines: u64) -> Vec<String> {
        let empty = stats.filled.iter().filter(|(_, count)| *count == 0 && stats.rows > 0);
        let mut warnings: Vec<String> =
            empty.map(|(name, _)| format!("no row filled the field {name}")).collect();
        if stats.rows == 0 && stats.ok > 0 && !stats.filled.is_empty() {
            warnings.push("there are no rows: the selectors matched nothing; `dragline extract` tries them on a saved page".into());
        }
        if stats.lacking_content > 0 {
            let pages = grouped(stats.lacking_content);
            warnings.push(format!(
                "--content matched nothing on {pages} of the pages, which give their main content instead"
            ));
        }
        if bad_lines > 0 {
            warnings.push(format!("{} of the seed lines could not be used", grouped(bad_lines)));
        }
        if self.config.dedup != DedupKind::Exact {
            warnings.push(format!(
                "--dedup {} is expected to have lost about {:.1} URLs",
                self.config.dedup, stats.expected_loss
            ));
        }
        warnings
    }
}
