//! `dragline status` and `dragline export`: a crawl that workers share through Redis.

use std::path::PathBuf;
use std::process::ExitCode;

use dragline::{Config, Error, SharedJob};

use crate::terminal::{grouped, print, printable, say};

#[derive(clap::Args)]
pub struct JobArgs {
    /// The Redis or Valkey server.
    #[arg(long, value_name = "URL")]
    redis: String,
    /// The name of the shared crawl.
    #[arg(long, value_name = "JOB")]
    name: String,
    /// The root certificate of a rediss:// server, in PEM form.
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct ExportArgs {
    #[command(flatten)]
    job: JobArgs,
    /// Write records to a .jsonl or .csv file, instead of standard output.
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Write rows to a .csv or .jsonl file.
    #[arg(long, value_name = "FILE")]
    items: Option<PathBuf>,
    /// Replace output files that are not empty.
    #[arg(long)]
    overwrite: bool,
}

impl JobArgs {
    fn open(&self) -> Result<SharedJob, Error> {
        SharedJob::open(&self.redis, &self.name, self.ca_cert.as_deref())
    }
}

pub fn status(args: &JobArgs) -> Result<(), Error> {
    let status = args.open()?.status()?;
    let (stats, workers) = (&status.stats, status.workers.len());
    let state = match () {
        () if status.is_finished => "finished",
        () if workers == 0 => "waiting for workers",
        () => "running",
    };
    print(|out| {
        let (records, pending) = (grouped(stats.records()), grouped(stats.pending));
        writeln!(
            out,
            "{}: {state}; {records} records, {pending} pending, {} hosts",
            args.name,
            grouped(status.hosts)
        )?;
        writeln!(out, "{:>11}  ok", grouped(stats.ok).to_string())?;
        for (reason, &count) in &stats.reasons {
            writeln!(out, "{:>11}  {}: {reason}", grouped(count).to_string(), reason.outcome())?;
        }
        writeln!(out, "workers: {workers}")?;
        status.workers.iter().try_for_each(|worker| {
            let (label, seconds) = (printable(&worker.label), worker.silent_for.as_secs_f64());
            writeln!(out, "  {label}: {} shards, heard from {seconds:.1} s ago", worker.shards)
        })
    })
}

pub fn export(args: ExportArgs) -> Result<ExitCode, Error> {
    let mut job = args.job.open()?;
    let status = job.status()?;
    job.export(&Config {
        output: args.output,
        items: args.items,
        overwrite: args.overwrite,
        ..Config::default()
    })?;
    if !status.is_finished {
        say(&format!(
            "warning: the job has not finished; {} URLs were pending",
            grouped(status.stats.pending)
        ));
    }
    Ok(ExitCode::from(if status.is_finished { 0 } else { 3 }))
}
