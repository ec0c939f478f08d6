//! `dragline explain`.

use std::path::PathBuf;

use dragline::core::explain::Explanation;
use dragline::{Error, Evidence, Request};

use crate::terminal::{print, printable};

#[derive(clap::Args)]
pub struct Args {
    /// The URL in question.
    url: String,
    /// Answer from a crawl's state folder, which tells the most.
    #[arg(long, value_name = "DIR", conflicts_with = "from")]
    state: Option<PathBuf>,
    /// Answer from a crawl's records.
    #[arg(long, value_name = "FILE.jsonl")]
    from: Option<PathBuf>,
    /// Test the URL against this job's rules. A state folder holds its own.
    #[arg(long, value_name = "FILE")]
    job: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<(), Error> {
    let url = Request::get(&args.url)?.url;
    let job = args.job.as_ref().map(dragline::read_job).transpose()?;
    let evidence = match (&args.state, &args.from, &job) {
        (Some(folder), ..) => Evidence::State(folder),
        (None, Some(records), job) => Evidence::Records(records, job.as_ref()),
        (None, None, Some(job)) => Evidence::Rules(job),
        (None, None, None) => return Err(Error::Usage("give --state, --from or --job".to_owned())),
    };
    let Explanation { verdict, notes, path, near } = dragline::explain(url.clone(), evidence)?;
    let mut lines = vec![url.to_string(), verdict];
    lines.extend(notes);
    for (heading, list) in [("The path from a seed:", path), ("Known URLs like it:", near)] {
        if !list.is_empty() {
            lines.extend([String::new(), heading.to_owned()]);
            lines.extend(list.iter().map(|entry| format!("  {entry}")));
        }
    }
    print(|out| lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line))))
}
