//! Progress on standard error: one live line on a terminal, and a plain line now and then elsewhere.

use std::collections::VecDeque;
use std::io::{IsTerminal, stderr, stdout};
use std::time::{Duration, Instant};

use dragline::core::Event;
use dragline::core::config::Size;
use dragline::{Config, Outcome, Stats};
use indicatif::{ProgressBar, ProgressStyle};

use crate::terminal::{grouped, say};

const PLAIN_LINE_EVERY: Duration = Duration::from_secs(5);
/// The rate is that of the last so many ticks.
const RATE_TICKS: usize = 30;

pub struct Progress {
    bar: Option<ProgressBar>,
    is_quiet: bool,
    last_line: Instant,
    samples: VecDeque<(Instant, u64)>,
}

impl Progress {
    pub fn new(config: &Config) -> Self {
        // Records that scroll by are their own progress, and would tear a live line.
        let shows_records = config.output.is_empty() && stdout().is_terminal();
        let bar = (stderr().is_terminal() && !shows_records && !config.quiet).then(|| {
            let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed:>3.dim} {wide_msg}");
            ProgressBar::new_spinner().with_style(style.expect("a valid template"))
        });
        Self { bar, is_quiet: config.quiet, last_line: Instant::now(), samples: VecDeque::new() }
    }

    pub fn tell(&self, event: &Event) {
        let line = match event.kind.is_warning() {
            true => format!("warning: {}", event.kind),
            false => format!("{:9.3} {}", event.at.0 as f64 / 1e6, event.kind),
        };
        match &self.bar {
            Some(bar) => bar.suspend(|| say(&line)),
            None => say(&line),
        }
    }

    pub fn show(&mut self, stats: &Stats) {
        self.samples.push_front((Instant::now(), stats.records()));
        self.samples.truncate(RATE_TICKS);
        if let Some(bar) = &self.bar {
            bar.set_message(self.line(stats));
            bar.tick();
        } else if !self.is_quiet && self.last_line.elapsed() >= PLAIN_LINE_EVERY {
            self.last_line = Instant::now();
            say(&self.line(stats));
        }
    }

    fn line(&self, stats: &Stats) -> String {
        let (since, before) = self.samples[self.samples.len() - 1];
        let rate = (stats.records() - before) as f64 / since.elapsed().as_secs_f64().max(0.1);
        let mut line = format!(
            "{} pages, {rate:.0}/s, {} queued, {} failed, {} skipped, {}",
            grouped(stats.ok),
            grouped(stats.pending),
            grouped(stats.count(Outcome::Failed)),
            grouped(stats.count(Outcome::Skipped)),
            Size(stats.bytes).rounded(),
        );
        match stats.slowed_hosts {
            0 => {}
            1 => line += ", 1 host slowed",
            hosts => line += &format!(", {hosts} hosts slowed"),
        }
        line
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
