//! A shared crawl as a whole: its rules, its progress and its results.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use dragline_core::commit::Row;
use dragline_core::plan::Plan;
use dragline_core::{Commit, Config, Mode, Stats, join_row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::link::{LEASE, Link};
use super::updates::NO_DETAIL;
use crate::Error;
use crate::store::{Columns, Outputs, Rules, Targets};

const EXPORT_BATCH: usize = 2000;

/// The rules that all workers must share. Where each keeps its files is its own affair.
pub(super) fn shared_rules(config: &Config, mode: Mode) -> Result<Rules, Error> {
    let clashes = [
        ("state", config.state.is_some(), "Redis holds the state"),
        ("ordered", config.ordered, "workers finish in any order"),
        ("offline", config.offline, "workers would each have a part of the cache"),
        ("dedup", config.dedup != Config::default().dedup, "Redis keeps the exact set"),
        (
            "items",
            config.items.is_some() && config.detail.is_some(),
            "with --detail, give it to `dragline export`",
        ),
    ];
    if let Some((option, _, why)) = clashes.iter().find(|(_, is_set, _)| *is_set) {
        return Err(Error::Usage(format!("--{option}: it does not go with --redis: {why}")));
    }
    let mut shared = config.clone();
    (shared.output, shared.save, shared.markdown_dir, shared.urls, shared.requests) = Default::default();
    shared.items = config.items.as_ref().map(|_| "a file".into());
    Ok(Rules::of(&shared, mode))
}

/// Stores `ours` under this name unless another worker was first, and gives what is stored.
pub(super) fn first_word<T: Serialize + DeserializeOwned>(
    link: &mut Link,
    name: &str,
    ours: &T,
) -> Result<T, Error> {
    let text = serde_json::to_string(ours).expect("rules are valid JSON");
    link.ask(|connection, prefix| {
        redis::cmd("HSETNX").arg(format!("{prefix}job")).arg(name).arg(text).exec(connection)
    })?;
    stored(link, name)?.ok_or_else(|| Error::Stopped("the job has been deleted from Redis".to_owned()))
}

fn stored<T: DeserializeOwned>(link: &mut Link, name: &str) -> Result<Option<T>, Error> {
    let text: Option<Vec<u8>> = link.ask(|connection, prefix| {
        redis::cmd("HGET").arg(format!("{prefix}job")).arg(name).query(connection)
    })?;
    text.as_deref().map(from_json).transpose()
}

fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(bytes).map_err(super::damaged)
}

/// A crawl that workers share through Redis, seen from outside. Every call blocks.
pub struct SharedJob {
    link: Link,
    config: Config,
    mode: Mode,
}

/// How far a shared crawl has come.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct JobStatus {
    /// Whether every URL has its record.
    pub is_finished: bool,
    /// The counters of the whole job.
    pub stats: Stats,
    /// The hosts that have had a task.
    pub hosts: u64,
    /// The workers that hold a lease.
    pub workers: Vec<WorkerStatus>,
}

/// One worker of a shared crawl.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct WorkerStatus {
    /// Its machine and process.
    pub label: String,
    /// The shards of hosts that it holds.
    pub shards: u64,
    /// The time since Redis last heard from it.
    pub silent_for: Duration,
}

impl SharedJob {
    /// Connects to the job of this name, which must exist.
    pub fn open(url: &str, name: &str, ca_cert: Option<&Path>) -> Result<Self, Error> {
        let mut link = Link::open(url, name, ca_cert)?;
        let absent = Error::Usage(format!("--name: there is no job `{name}` at {}", link.shown));
        let rules: Rules = stored(&mut link, "rules")?.ok_or(absent)?;
        // These say only how pages were fetched, and the secrets and files that they go with are not stored.
        Ok(Self {
            link,
            config: Config { login: None, keep_columns: false, ..rules.config()? },
            mode: rules.mode,
        })
    }

    /// The job's progress and its workers.
    pub fn status(&mut self) -> Result<JobStatus, Error> {
        let (counts, mut stats) = (self.link.counts()?, Stats::default());
        counts.apply(&mut stats);
        let workers = self.link.ask(|connection, prefix| {
            let mut ask = redis::pipe();
            ask.cmd("TIME").cmd("HGETALL").arg(format!("{prefix}labels"));
            ask.cmd("ZRANGE").arg(format!("{prefix}workers")).arg(0).arg(-1).arg("WITHSCORES");
            let ((seconds, micros), labels, leases): (_, HashMap<String, String>, Vec<_>) =
                ask.query(connection)?;
            let now = Duration::from_secs(seconds) + Duration::from_micros(micros);
            let worker = |(name, expires): (String, f64)| {
                Ok(WorkerStatus {
                    shards: redis::cmd("SCARD").arg(format!("{prefix}held:{name}")).query(connection)?,
                    label: labels.get(&name).cloned().unwrap_or(name),
                    silent_for: (now + LEASE).saturating_sub(Duration::from_millis(expires as u64)),
                })
            };
            leases.into_iter().map(worker).collect::<redis::RedisResult<Vec<_>>>()
        })?;
        let mut workers: Vec<_> = workers.into_iter().filter(|worker| worker.silent_for < LEASE).collect();
        workers.sort_by(|one, other| one.label.cmp(&other.label));
        Ok(JobStatus { is_finished: counts.is_finished(), hosts: counts.get("hosts"), stats, workers })
    }

    /// Writes the records and rows so far to the `output` and `items` of `files`, or the records to standard output.
    pub fn export(&mut self, files: &Config) -> Result<(), Error> {
        if files.output.iter().any(|path| crate::archive::is_warc(path)) {
            return Err(Error::Usage(
                "-o: Redis holds no bodies; give each worker a .warc.gz of its own".to_owned(),
            ));
        }
        let targets = Targets::check(files, self.mode, files.items.is_none())?;
        if !files.overwrite {
            targets.check_empty()?;
        }
        let kept = stored(&mut self.link, "columns")?.unwrap_or_default();
        let mut outputs =
            Outputs::create(&targets, files, Columns::new(&Plan::new(&self.config, self.mode)?, kept))?;
        let mut commit = Commit::default();
        self.each_batch("records", |_, records| {
            for record in records {
                commit.record = Some(from_json(&record)?);
                outputs.write(&commit, &[]);
            }
            outputs.flush()
        })?;
        commit.record = None;
        if files.items.is_some() {
            self.each_batch("rows", |link, rows| {
                commit.rows = join(link, &rows)?;
                outputs.write(&commit, &[]);
                outputs.flush()
            })?;
        }
        outputs.flush()
    }

    fn each_batch(
        &mut self,
        list: &str,
        mut take: impl FnMut(&mut Link, Vec<Vec<u8>>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        for start in (0..).step_by(EXPORT_BATCH) {
            let batch: Vec<Vec<u8>> = self.link.ask(|connection, prefix| {
                redis::cmd("LRANGE")
                    .arg(format!("{prefix}{list}"))
                    .arg(start)
                    .arg(start + EXPORT_BATCH - 1)
                    .query(connection)
            })?;
            let is_last = batch.len() < EXPORT_BATCH;
            if !batch.is_empty() {
                take(&mut self.link, batch)?;
            }
            if is_last {
                break;
            }
        }
        Ok(())
    }
}

/// Joins stored rows, each of which begins with its detail page's key, with those pages.
fn join(link: &mut Link, stored: &[Vec<u8>]) -> Result<Vec<Row>, Error> {
    let (keys, rows): (Vec<&[u8]>, Vec<&[u8]>) =
        stored.iter().map(|row| row.split_at(NO_DETAIL.len().min(row.len()))).unzip();
    let details: Vec<Option<Vec<u8>>> = link.ask(|connection, prefix| {
        redis::cmd("HMGET").arg(format!("{prefix}details")).arg(&keys).query(connection)
    })?;
    let joined = |((key, row), detail): ((&[u8], _), Option<Vec<u8>>)| {
        let row = from_json(row)?;
        let values =
            if key == NO_DETAIL { row } else { join_row(row, detail.as_deref().map(from_json).transpose()?) };
        Ok(Row { values, redo: None })
    };
    keys.into_iter().zip(rows).zip(details).map(joined).collect()
}
