//! The commands that answer from one file: `robots`, `links` and `extract`.

use std::io::Read;
use std::path::{Path, PathBuf};

use dragline::core::Setup;
use dragline::core::page::{self, MediaType, Wants};
use dragline::core::robots::{self, Robots, product_token};
use dragline::core::sim::{Answer, Simulation, Visit};
use dragline::{Client, Config, Error, Mode, Reason, Request, WebUrl};

use crate::terminal::{print, say};

#[derive(clap::Args)]
pub struct RobotsArgs {
    /// A robots.txt file, `-` for standard input, or a URL of the site.
    #[arg(value_name = "FILE_OR_URL")]
    source: String,
    /// The crawler's name or whole User-Agent.
    #[arg(long, default_value = "dragline", value_name = "NAME")]
    agent: String,
    /// The URLs or paths to test.
    #[arg(required = true, value_name = "URL")]
    urls: Vec<String>,
}

#[derive(clap::Args)]
pub struct PageArgs {
    /// The saved page, or `-` for standard input.
    file: PathBuf,
    /// The URL that the page came from.
    #[arg(long, value_name = "URL")]
    base: String,
    /// Read the page in this charset, whatever it declares.
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

#[derive(clap::Args)]
pub struct ExtractArgs {
    /// The saved page, or `-` for standard input.
    file: PathBuf,
    /// The URL that the page came from.
    #[arg(long, value_name = "URL", default_value = "https://example.invalid/")]
    base: String,
    /// Read the page in this charset, whatever it declares.
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Take the selectors from a job file. Flags win.
    #[arg(long, value_name = "FILE")]
    job: Option<PathBuf>,
    /// A value to extract, as in `crawl`.
    #[arg(long, value_name = "NAME=SELECTOR")]
    field: Vec<String>,
    /// Print a row for each match.
    #[arg(long, value_name = "SELECTOR")]
    each: Option<String>,
    /// Print the main content as Markdown.
    #[arg(long)]
    markdown: bool,
    /// What goes into Markdown.
    #[arg(long, value_name = "SELECTOR")]
    content: Option<String>,
    /// What stays out of Markdown.
    #[arg(long, value_name = "SELECTOR")]
    strip: Vec<String>,
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read = if path == "-" {
        std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(path)
    };
    read.map_err(|cause| Error::reading(path, cause))
}

pub async fn robots(args: RobotsArgs) -> Result<(), Error> {
    let target = |text: &String| {
        let text = if text.starts_with('/') { format!("http://localhost{text}") } else { text.clone() };
        Ok(Request::get(text)?.url)
    };
    let urls: Vec<WebUrl> = args.urls.iter().map(target).collect::<Result<_, Error>>()?;
    let path = Path::new(&args.source);
    let is_url = args.source.contains("://")
        || (!path.exists() && args.source.contains('.') && path.extension() != Some("txt".as_ref()));
    let bytes = if is_url { download_robots(&args).await? } else { read(path)? };
    let robots = Robots::parse(&bytes, product_token(&args.agent));
    print(|out| {
        args.urls.iter().zip(&urls).try_for_each(|(text, url)| {
            let verdict = robots.check(url.target());
            let rule = verdict.rule.map_or("no rule matches".to_owned(), ToString::to_string);
            writeln!(out, "{}\t{text}\t{rule}", if verdict.allowed { "allow" } else { "disallow" })
        })
    })
}

async fn download_robots(args: &RobotsArgs) -> Result<Vec<u8>, Error> {
    let mut request = Request::get(&args.source)?
        .with(|it| (it.max_body, it.accept_truncated) = (Some(robots::MAX_BYTES as u64 + 1), true));
    if !request.url.path().ends_with(".txt") {
        request.url = request.url.join("/robots.txt").map_err(|cause| Error::Usage(cause.to_string()))?;
    }
    match Client::new(Config { ignore_robots: true, ..Config::default() }).send(request).await {
        Ok(page) if page.record.extras.truncated && page.body().len() <= robots::MAX_BYTES => {
            Err(Error::Stopped(format!("{} stopped short", page.url())))
        }
        Ok(page) => Ok(page.body().to_vec()),
        Err(Error::Failed(failure)) if robots::is_absent(failure.reason, failure.page.status()) => {
            say(&format!("{failure}, which allows everything"));
            Ok(Vec::new())
        }
        Err(Error::Failed(failure)) if failure.reason == Reason::HttpStatus => {
            Err(Error::Stopped(format!("{failure}, so a crawl would fetch nothing there")))
        }
        Err(error) => Err(error),
    }
}

pub fn links(args: &PageArgs) -> Result<(), Error> {
    let base = Request::get(&args.base)?.url;
    let plan = dragline::core::plan::Plan::new(
        &Config { encoding: args.encoding.clone(), ..Config::default() },
        Mode::Crawl,
    )?;
    let body = read(&args.file)?;
    let html = MediaType { essence: "text/html".to_owned(), charset: None };
    let encoding = page::detect_encoding(&body, &html, plan.encoding(), &base);
    let outline =
        page::outline(&body, encoding, &base, Wants { token: "dragline", links: true, ..Wants::default() });
    if outline.nofollow {
        say("warning: the page says nofollow, so a crawl takes these links only with --ignore-robots");
    }
    print(|out| outline.links.distinct().iter().try_for_each(|link| writeln!(out, "{link}")))
}

/// Runs the real engine with the saved page as the whole web, so the values are those that a crawl would give.
pub fn extract(args: ExtractArgs) -> Result<(), Error> {
    let job = args.job.as_ref().map_or_else(|| Ok(Config::default()), dragline::read_job)?;
    let or = |flags: Vec<String>, job| if flags.is_empty() { job } else { flags };
    let config = Config {
        url: vec![args.base],
        ignore_robots: true,
        accept: vec!["*/*".to_owned()],
        encoding: args.encoding.or(job.encoding),
        field: or(args.field, job.field),
        each: args.each.or(job.each),
        markdown: args.markdown || job.markdown || job.markdown_dir.is_some(),
        content: args.content.or(job.content),
        strip: or(args.strip, job.strip),
        ..Config::default()
    };
    if config.field.is_empty() && !config.markdown {
        return Err(Error::Usage("give --field, --markdown, or a --job that has one of them".to_owned()));
    }
    let body = read(&args.file)?;
    let kind = if MediaType::sniff(&body).is_json() { "application/json" } else { "text/html" };
    let answer = Answer::body(kind, body);
    let run = Simulation::new(&config, Setup { mode: Mode::Fetch, ..Setup::default() }, |_: &Visit| {
        answer.clone()
    })?
    .run();
    let Some(record) = run.records().next() else { return Ok(()) };
    if let Some(message) = &record.message {
        return Err(Error::Extract(format!("{}: {message}", args.file.display())));
    }
    let extras = &record.extras;
    if extras.rows.as_ref().is_some_and(Vec::is_empty) {
        say("warning: --each matches nothing");
    }
    print(|out| {
        for row in extras.rows.iter().flatten().chain(&extras.fields) {
            writeln!(out, "{}", serde_json::to_string(row)?)?;
        }
        extras.markdown.iter().try_for_each(|markdown| writeln!(out, "{}", markdown.trim_end()))
    })
}
