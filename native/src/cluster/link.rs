//! The connection to Redis, and what a job keeps there. Every call blocks.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use dragline_core::config::without_login;
use dragline_core::{Reason, Stats};
use redis::{Client, Connection, ErrorKind, RedisError, RedisResult, Script, TlsCertificates};

use super::updates::Updates;
use crate::Error;

/// The version of the keys and of all that they hold.
const VERSION: u32 = 1;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
/// A worker that has not been heard from for this long loses its shards.
pub(super) const LEASE: Duration = Duration::from_secs(10);

static SYNC: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("sync.lua")));

pub(super) struct Link {
    client: Client,
    connection: Option<Connection>,
    prefix: String,
    /// The server's URL, fit for messages.
    pub shown: String,
}

/// The job's counters by name.
#[derive(Debug, Default, Clone)]
pub(super) struct Counts(pub BTreeMap<String, u64>);

/// What a turn brings back.
pub(super) struct Standing {
    /// New shards, each with whether another worker has held it.
    pub gained: Vec<(u16, bool)>,
    /// How many shards to give up.
    pub surplus: usize,
    pub counts: Counts,
}

/// Who takes a turn, and under which budgets. 0 is no limit.
#[derive(Clone)]
pub(super) struct Member {
    pub name: String,
    pub label: String,
    pub budgets: [u64; 2],
}

impl Counts {
    pub fn get(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }

    pub fn is_finished(&self) -> bool {
        self.get("seeded") > 0 && self.get("pending") == 0
    }

    /// Puts the whole job's figures in place of one worker's.
    pub fn apply(&self, stats: &mut Stats) {
        let reasons = Reason::ALL.iter().map(|&reason| (reason, self.get(&format!("record:{reason}"))));
        stats.reasons = reasons.filter(|&(_, count)| count > 0).collect();
        (stats.ok, stats.pending, stats.rows) =
            (self.get("record:ok"), self.get("pending"), self.get("rows"));
        for (index, (_, count)) in stats.filled.iter_mut().enumerate() {
            *count = self.get(&format!("filled:{index}"));
        }
        let budgeted = self
            .0
            .iter()
            .filter_map(|(name, &count)| Some((name.strip_prefix("passed:")?.parse().ok()?, count)));
        stats.passed_over.extend(budgeted.collect::<BTreeMap<_, _>>());
    }
}

impl Link {
    /// Connects at once, so that a wrong address or password is told before anything else happens.
    pub fn open(url: &str, name: &str, ca_cert: Option<&Path>) -> Result<Self, Error> {
        if name.is_empty() || name.contains(['{', '}']) {
            return Err(Error::Usage("--name: it must not be empty or hold braces".to_owned()));
        }
        let url = if url.contains("://") {
            url.replacen("valkey", "redis", usize::from(url.starts_with("valkey")))
        } else {
            format!("redis://{url}")
        };
        let client = match ca_cert.filter(|_| url.starts_with("rediss:")) {
            Some(path) => {
                let root_cert = Some(std::fs::read(path).map_err(|cause| Error::reading(path, cause))?);
                Client::build_with_tls(&*url, TlsCertificates { client_tls: None, root_cert })
            }
            None => Client::open(&*url),
        };
        let mut link = Self {
            client: client.map_err(|_| {
                Error::Usage("--redis: write it as redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DB]".into())
            })?,
            connection: None,
            // The braces keep all of a job's keys in one slot.
            prefix: format!("dragline:v{VERSION}:{{{name}}}:"),
            shown: without_login(&url).split('?').next().unwrap_or_default().to_owned(),
        };
        link.ask(|connection, _| redis::cmd("PING").exec(connection))?;
        Ok(link)
    }

    /// Runs commands on the connection, which is made again after a failure. They get the key prefix too.
    pub fn try_ask<T>(
        &mut self,
        commands: impl FnOnce(&mut Connection, &str) -> RedisResult<T>,
    ) -> RedisResult<T> {
        let mut connection = self.connection.take().map_or_else(|| self.connect(), Ok)?;
        let answer = commands(&mut connection, &self.prefix)?;
        self.connection = Some(connection);
        Ok(answer)
    }

    pub fn ask<T>(
        &mut self,
        commands: impl FnOnce(&mut Connection, &str) -> RedisResult<T>,
    ) -> Result<T, Error> {
        self.try_ask(commands).map_err(|cause| self.failure(&cause))
    }

    pub fn failure(&self, cause: &RedisError) -> Error {
        Error::Stopped(format!("Redis at {}: {cause}", self.shown))
    }

    fn connect(&self) -> RedisResult<Connection> {
        let connection = self.client.get_connection_with_timeout(CONNECT_TIMEOUT)?;
        connection.set_read_timeout(Some(ANSWER_TIMEOUT))?;
        connection.set_write_timeout(Some(ANSWER_TIMEOUT))?;
        Ok(connection)
    }

    /// Takes a turn: `seed`, `join` or `work`. `None` means that the lease was lost, and nothing was applied.
    pub fn sync(&mut self, turn: &str, member: &Member, updates: &Updates) -> RedisResult<Option<Standing>> {
        let answer: Option<(_, _, _)> = self.try_ask(|connection, prefix| {
            let mut call = SYNC.key(prefix);
            call.arg(turn)
                .arg(&member.name)
                .arg(&member.label)
                .arg(LEASE.as_millis() as u64)
                .arg(&member.budgets[..]);
            call.arg(updates.values()).invoke(connection)
        })?;
        Ok(answer.map(|(gained, surplus, counts)| Standing { gained, surplus, counts: Counts(counts) }))
    }

    pub fn counts(&mut self) -> Result<Counts, Error> {
        self.ask(|connection, prefix| {
            redis::cmd("HGETALL").arg(format!("{prefix}counts")).query(connection).map(Counts)
        })
    }
}

/// Whether waiting may help: the server is away, starting, busy, full or failing over.
pub(super) fn may_pass(error: &RedisError) -> bool {
    let is_passing_state =
        matches!(error.code(), Some("LOADING" | "BUSY" | "READONLY" | "MASTERDOWN" | "OOM" | "MISCONF"));
    error.is_io_error() || is_passing_state || error.kind() == ErrorKind::Parse
}
