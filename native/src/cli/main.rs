//! The `dragline` command.

mod crawl;
mod estimate;
mod explain;
mod inspect;
mod lesson;
mod options;
mod progress;
mod report;
mod shared;
mod summary;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use dragline::{Error, Mode};

use options::Job;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  dragline crawl --demo                          try it on the built-in demo site, with no network
  dragline crawl example.org -o pages.jsonl      a record for every page of a site
  dragline fetch --urls list.csv -o titles.csv   the title of each URL in a list
  dragline crawl example.org --state job -o pages.jsonl
                                                 stop it at any time; the same command goes on

Exit status: 0 finished, 1 nothing could be fetched or written, 2 bad usage, 3 see --strict, 130 interrupted.";

/// A fast, polite web crawler that accounts for every URL.
#[derive(Parser)]
#[command(name = "dragline", version, after_help = EXAMPLES, arg_required_else_help = true, max_term_width = 110)]
enum Command {
    /// Fetch the seeds and follow their links.
    #[command(after_help = options::CRAWL_EXAMPLES)]
    Crawl(Job),
    /// Fetch the seeds only: titles or fields for a list of URLs.
    #[command(after_help = options::FETCH_EXAMPLES)]
    Fetch(Job),
    /// Tell which rule of a robots.txt allows or disallows each URL.
    Robots(inspect::RobotsArgs),
    /// List the links that a crawl would take from a saved page.
    Links(inspect::PageArgs),
    /// Try selectors on a saved page.
    Extract(inspect::ExtractArgs),
    /// Tell why a URL was or was not fetched, and the path to it from a seed.
    Explain(explain::Args),
    /// Make a report of broken links, redirects and titles from a records file.
    Report(report::Args),
    /// Compare the memory and the losses of each way to remember URLs.
    Estimate(estimate::Args),
    /// Show the progress and the workers of a crawl on Redis.
    Status(shared::JobArgs),
    /// Write out the records and rows of a crawl on Redis.
    Export(shared::ExportArgs),
    /// Serve the web app and the demo site on loopback.
    Serve {
        /// The port; 0 takes a free one.
        #[arg(long, default_value_t = 0, value_name = "N")]
        port: u16,
        /// Open the app in the browser.
        #[arg(long)]
        open: bool,
    },
    /// Run a narrated lesson on how a crawler works.
    Demo(lesson::Args),
    /// Print completions for a shell.
    Completions {
        /// The shell.
        shell: clap_complete::Shell,
    },
    /// Print the manual page.
    Man,
}

fn main() -> ExitCode {
    let result = match Command::try_parse() {
        Ok(command) => run(command),
        Err(error) => terminal::explain_usage(&error),
    };
    result.unwrap_or_else(|error| {
        terminal::say(&format!("error: {error}"));
        ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 1 })
    })
}

fn run(command: Command) -> Result<ExitCode, Error> {
    match command {
        Command::Crawl(job) => return block_on(crawl::run(job, Mode::Crawl)),
        Command::Fetch(job) => return block_on(crawl::run(job, Mode::Fetch)),
        Command::Robots(args) => block_on(inspect::robots(args)),
        Command::Links(args) => inspect::links(&args),
        Command::Extract(args) => inspect::extract(args),
        Command::Explain(args) => explain::run(&args),
        Command::Report(args) => return report::run(&args),
        Command::Estimate(args) => block_on(estimate::run(args)),
        Command::Status(args) => shared::status(&args),
        Command::Export(args) => return shared::export(args),
        Command::Serve { port, open } => block_on(dragline::serve::run(port, open)),
        Command::Demo(args) => lesson::run(&args),
        Command::Completions { shell } => {
            terminal::print(|out| clap_complete::Generator::try_generate(&shell, &built_command(), out))
        }
        Command::Man => terminal::print(write_manual),
    }
    .map(|()| ExitCode::SUCCESS)
}

fn built_command() -> clap::Command {
    let mut command = Command::command().bin_name("dragline");
    command.build();
    command
}

/// One page for all commands, since those of `crawl` and `fetch` would be the same.
fn write_manual(out: &mut dyn std::io::Write) -> std::io::Result<()> {
    let command = built_command();
    clap_mangen::Man::new(command.clone()).render(out)?;
    for command in
        command.get_subcommands().filter(|command| !matches!(command.get_name(), "fetch" | "help" | "man"))
    {
        let mut section = Vec::new();
        clap_mangen::Man::new(command.clone()).render_options_section(&mut section)?;
        let name = if command.get_name() == "crawl" { "crawl, fetch" } else { command.get_name() };
        writeln!(out, ".SH \"DRAGLINE {}\"", name.to_uppercase())?;
        out.write_all(String::from_utf8_lossy(&section).replace(".SH ", ".SS ").as_bytes())?;
    }
    Ok(())
}

/// One thread is enough: the engine opens more where the work calls for them.
fn block_on<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Result<T, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|cause| Error::Stopped(format!("cannot start: {cause}")))?;
    // As a task, it is woken without a system call.
    let result = runtime.block_on(runtime.spawn(work));
    // Dropping it would wait for name lookups that nobody needs any more.
    std::mem::forget(runtime);
    result.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
