//! `dragline estimate`: what each kind of dedup would cost and lose.

use dragline::core::config::Size;
use dragline::core::dedup::{DedupKind, Sizing};
use dragline::core::{EventKind, Purpose, Verbosity};
use dragline::{Config, Crawl, Error, Fetch, Handler, Mode, Reason, Refusal, Step};

use crate::terminal::{grouped, print, say};

#[derive(clap::Args)]
pub struct Args {
    /// A number of URLs, or a site or sitemap whose URLs are counted.
    #[arg(value_name = "N_OR_URL", required_unless_present_any = ["sitemap", "capacity"])]
    subject: Option<String>,
    /// Count the URLs of this sitemap, or of this site's sitemaps.
    #[arg(long, value_name = "URL", conflicts_with = "subject")]
    sitemap: Option<String>,
    /// Size the filters for this many URLs, instead of for the number given or counted.
    #[arg(long, value_name = "N")]
    capacity: Option<u64>,
    /// A full filter's chance of taking a new URL for a known one.
    #[arg(long, value_name = "RATE", default_value_t = Config::default().error_rate)]
    error_rate: f64,
}

struct SitemapsOnly;

impl Handler for SitemapsOnly {
    fn on_request(&self, request: &mut Fetch) -> Result<(), Refusal> {
        if request.purpose() == Purpose::Page { Err("it is only counted".into()) } else { Ok(()) }
    }
}

pub async fn run(args: Args) -> Result<(), Error> {
    let number = |text: &String| {
        text.replace([',', '_'], "").parse::<f64>().ok().filter(|count| (0.0..1e18).contains(count))
    };
    let urls = match args.subject.or(args.sitemap) {
        Some(subject) => match number(&subject) {
            Some(count) => count as u64,
            None => count_sitemaps(subject).await?,
        },
        None => args.capacity.unwrap_or_default(),
    };
    let size = |&kind| Ok((kind, Sizing::new(kind, args.capacity.unwrap_or(urls), args.error_rate)?));
    let sizings: Vec<_> = DedupKind::ALL.iter().map(size).collect::<Result<_, Error>>()?;
    print(|out| {
        writeln!(out, "For {} URLs, at an error rate of {}:", grouped(urls), args.error_rate)?;
        writeln!(out, "{:<8}{:>12}{:>22}", "dedup", "memory", "URLs expected lost")?;
        sizings.iter().try_for_each(|(kind, sizing)| {
            let loss = grouped(sizing.expected_loss(urls).round() as u64).to_string();
            writeln!(out, "{kind:<8}{:>12}{loss:>22}", Size(sizing.bytes(urls)).rounded())
        })
    })
}

async fn count_sitemaps(url: String) -> Result<u64, Error> {
    let config = Config { sitemap: vec![url], ..Config::default() };
    let mut crawl = Crawl::builder(config)
        .mode(Mode::Fetch)
        .verbosity(Verbosity::Decisions)
        .handler(SitemapsOnly)
        .start()?;
    let (mut urls, mut failure) = (0, None);
    while let Some(step) = crawl.step().await? {
        match step {
            Step::Event(event) if event.kind.is_warning() => say(&format!("warning: {}", event.kind)),
            Step::Event(event) => urls += u64::from(matches!(event.kind, EventKind::Queued { .. })),
            Step::Commit(commit) => {
                let lost = commit.record.as_ref().filter(|record| record.reason.is_some_and(Reason::is_loss));
                failure = failure.or(lost.map(|record| {
                    format!("{}: {}", record.url, record.message.as_deref().unwrap_or_default())
                }));
            }
            Step::Tick => {}
        }
    }
    match failure {
        Some(cause) if urls == 0 => return Err(Error::Stopped(cause)),
        Some(cause) => say(&format!("warning: the count may be short: {cause}")),
        None => {}
    }
    Ok(urls)
}
