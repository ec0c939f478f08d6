//! `dragline report`.

use std::fs;
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use dragline::Error;
use dragline::core::config::parse_duration;
use dragline::core::report::{Report, Site};

use crate::terminal::{grouped, print, printable, say};

const MAX_LINE_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dragline crawl example.org --check external,assets,fragments -o pages.jsonl
  dragline report pages.jsonl -o report.html -o broken.csv
  dragline report pages.jsonl --strict")]
pub struct Args {
    /// A crawl's records in JSON Lines; `-` is standard input. Crawl with --links to learn every source of a broken link.
    #[arg(value_name = "FILE.jsonl")]
    records: PathBuf,
    /// Write the report to an .html file, or the broken links to a .csv file, instead of listing them.
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Replace output files that are not empty.
    #[arg(long)]
    overwrite: bool,
    /// Exit with status 3 if anything is broken.
    #[arg(long)]
    strict: bool,
    /// Call a page slow if it took this long.
    #[arg(long, value_name = "DURATION", default_value = "1s", value_parser = parse_duration)]
    slow: Duration,
}

type Render = fn(&Report) -> Vec<u8>;

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let renderers = args.output.iter().map(|path| check_output(path, args)).collect::<Result<Vec<_>, _>>()?;
    let site = read(&args.records, args.strict)?;
    let report = site.report(args.slow);
    if report.records() == 0 {
        return Err(Error::reading(&args.records, "it holds no records"));
    }
    for (path, render) in args.output.iter().zip(renderers) {
        fs::write(path, render(&report)).map_err(|cause| Error::writing(path, cause))?;
    }
    if args.output.is_empty() {
        list(&report)?;
    }
    let links = report.broken.iter().map(|target| target.sources.len()).sum();
    let [records, broken, links, untested] =
        [report.records(), report.broken.len(), links, report.untested.len()]
            .map(|count| grouped(count as u64));
    say(&format!(
        "Records: {records}. Broken targets and fragments: {broken}. Links to them: {links}. Not tested: {untested}."
    ));
    if !report.knows_links() {
        say(
            "warning: the records hold no links, so each target has only its first source; crawl with --links for all",
        );
    }
    Ok(ExitCode::from(if args.strict && !report.broken.is_empty() { 3 } else { 0 }))
}

fn check_output(path: &Path, args: &Args) -> Result<Render, Error> {
    let refuse = |why: &str| Err(Error::Usage(format!("{} {why}", path.display())));
    if path.canonicalize().is_ok_and(|path| args.records.canonicalize().is_ok_and(|records| path == records))
    {
        return refuse("is the records file itself");
    }
    let render: Render = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("html" | "htm") => |report| report.to_html().into(),
        Some("csv") => |report| report.to_csv(),
        _ => return refuse("must end in .html or .csv"),
    };
    if !args.overwrite && path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0) {
        return refuse("is not empty; --overwrite replaces it");
    }
    Ok(render)
}

fn read(path: &Path, is_strict: bool) -> Result<Site, Error> {
    let (mut reader, mut line, mut site) = (dragline::open_text(path)?, Vec::new(), Site::default());
    for number in 1_u64.. {
        line.clear();
        let length = reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
        match length.map_err(|cause| Error::reading(path, cause))? as u64 {
            0 => break,
            MAX_LINE_BYTES => {
                return Err(Error::reading(path, format!("line {number} is longer than 1 GiB")));
            }
            _ if line.trim_ascii().is_empty() => continue,
            _ => {}
        }
        let json = str::from_utf8(&line).map_or_else(|_| String::from_utf8_lossy(&line), Into::into);
        match site.add(&json) {
            Ok(()) => {}
            // The crawl was killed, or is still running.
            Err(cause) if cause.is_eof() && !line.ends_with(b"\n") && !is_strict => {
                say(&format!("warning: the last line of {} is cut short, and is left out", path.display()));
            }
            Err(cause) => {
                let cause = cause.to_string();
                let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
                return Err(Error::reading(
                    path,
                    format!("line {number} is not a crawl's record in JSON: {cause}"),
                ));
            }
        }
    }
    Ok(site)
}

/// A line for each broken link: source, target, reason and status, with tabs between.
fn list(report: &Report) -> Result<(), Error> {
    print(|out| {
        for target in &report.broken {
            let status = target.status.map(|status| status.to_string()).unwrap_or_default();
            let rest = format!("{}\t{}\t{status}", printable(&target.url), target.problem.as_str());
            for source in target.sources_or_blank() {
                writeln!(out, "{}\t{rest}", printable(source.page))?;
            }
        }
        Ok(())
    })
}
