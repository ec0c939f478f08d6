//! One exchange with Redis: hand in commits, renew the lease, and fetch tasks and news.

use redis::RedisResult;

use super::link::{Link, Member, Standing};
use super::updates::Updates;

/// The most tasks that one turn takes from one shard.
const READ_COUNT: usize = 500;

pub(super) struct Turn {
    pub is_joining: bool,
    pub member: Member,
    pub updates: Updates,
    /// The shards that have room for tasks, each with the last entry taken.
    pub cursors: Vec<(u16, String)>,
    pub news_read: usize,
}

pub(super) struct Entry {
    pub shard: u16,
    pub id: String,
    pub is_known: bool,
    pub task: Vec<u8>,
}

pub(crate) struct Answer {
    pub(super) standing: Standing,
    /// For each shard gained, its notes by name.
    pub(super) notes: Vec<Vec<(String, Vec<u8>)>>,
    pub(super) entries: Vec<Entry>,
    pub(super) news: Vec<Vec<u8>>,
}

impl Turn {
    /// `None` means that the lease was lost.
    pub fn take(self, link: &mut Link) -> RedisResult<Option<Answer>> {
        let turn = if self.is_joining { "join" } else { "work" };
        let Some(standing) = link.sync(turn, &self.member, &self.updates)? else { return Ok(None) };
        link.try_ask(|connection, prefix| {
            let mut notes = redis::pipe();
            for (shard, _) in &standing.gained {
                notes.cmd("HGETALL").arg(format!("{prefix}notes:{shard}"));
            }
            let notes = if standing.gained.is_empty() { Vec::new() } else { notes.query(connection)? };
            let entries =
                if self.cursors.is_empty() { Vec::new() } else { self.read_entries(connection, prefix)? };
            // After the tasks, so that whatever was announced with one of them is here too.
            let news = redis::cmd("LRANGE")
                .arg(format!("{prefix}news"))
                .arg(self.news_read)
                .arg(-1)
                .query(connection)?;
            Ok(Some(Answer { standing, notes, entries, news }))
        })
    }

    fn read_entries(&self, connection: &mut redis::Connection, prefix: &str) -> RedisResult<Vec<Entry>> {
        type Stream = (String, Vec<((String, (String, Vec<u8>)),)>);
        let (keys, ids): (Vec<_>, Vec<_>) =
            self.cursors.iter().map(|(shard, id)| (format!("{prefix}queue:{shard}"), id)).unzip();
        let mut read = redis::cmd("XREAD");
        let streams: Option<Vec<(Stream,)>> =
            read.arg("COUNT").arg(READ_COUNT).arg("STREAMS").arg(keys).arg(ids).query(connection)?;
        let entries = streams.into_iter().flatten().flat_map(|((key, entries),)| {
            let shard = key
                .rsplit(':')
                .next()
                .and_then(|shard| shard.parse().ok())
                .expect("a key that was asked for");
            entries.into_iter().map(move |((id, (kind, task)),)| Entry {
                shard,
                id,
                is_known: kind == "known",
                task,
            })
        });
        Ok(entries.collect())
    }
}
