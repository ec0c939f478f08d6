//! `dragline crawl` and `dragline fetch`.

use std::process::ExitCode;
use std::time::Instant;

use dragline::core::Verbosity;
use dragline::{Config, Control, Crawl, Demo, Error, Mode, Outcome, Step};

use crate::options::Job;
use crate::progress::Progress;
use crate::summary::Summary;

const DEMO_PORT: u16 = 8642;
const INTERRUPTED: u8 = 130;

pub async fn run(job: Job, mode: Mode) -> Result<ExitCode, Error> {
    let mut config = job.config()?;
    let demo = if job.is_demo { Some(start_demo().await?) } else { None };
    if let Some(demo) = &demo {
        aim_at(demo, &mut config);
    }
    if config.detail.is_some() && config.items.is_none() && config.redis.is_none() {
        return Err(Error::Usage("--detail: it needs --items, the file for the joined rows".to_owned()));
    }
    let (began, verbosity) =
        (Instant::now(), if config.verbose { Verbosity::Decisions } else { Verbosity::Warnings });
    let mut crawl = Crawl::builder(config.clone()).mode(mode).verbosity(verbosity).print_records().start()?;
    let control = crawl.control();
    stop_on_signal(control.clone());
    let (mut progress, mut summary) = (Progress::new(&config), Summary::new(&config, &crawl.stats()));
    while let Some(step) = crawl.step().await? {
        match step {
            Step::Commit(commit) => summary.note(commit),
            Step::Event(event) => progress.tell(&event),
            Step::Tick => progress.show(&crawl.stats()),
        }
    }
    drop(progress);
    let (stats, bad_lines) = (crawl.stats(), crawl.bad_lines());
    summary.print(&stats, bad_lines, began.elapsed(), control.is_stopped());
    // All is written, and freeing millions of URLs one by one would only delay the exit.
    std::mem::forget(crawl);
    Ok(ExitCode::from(match () {
        () if control.is_stopped() => INTERRUPTED,
        () if stats.count(Outcome::Ok) == 0 && !summary.was_finished(&stats) => 1,
        () if config.strict && (stats.has_losses() || bad_lines > 0) => 3,
        () => 0,
    }))
}

/// The same port on each run lets a state or a cache recognise the site.
async fn start_demo() -> Result<Demo, Error> {
    match Demo::start_on(DEMO_PORT).await {
        Err(_) => Demo::start().await,
        demo => demo,
    }
}

/// Turns the paths that stand for URLs into URLs of the demo site.
fn aim_at(demo: &Demo, config: &mut Config) {
    if config.url.is_empty() && config.sitemap.is_empty() {
        config.url.push("/".to_owned());
    }
    let texts = config.url.iter_mut().chain(&mut config.sitemap).chain(&mut config.login);
    texts.filter(|text| text.starts_with('/')).for_each(|path| *path = demo.url(path));
}

/// The first signal stops the crawl cleanly, and a second ends the process at once.
fn stop_on_signal(control: Control) {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        [SignalKind::interrupt(), SignalKind::terminate()].map(signal)
    };
    #[cfg(windows)]
    let signals = [tokio::signal::windows::ctrl_c()];
    for mut signal in signals.into_iter().flatten() {
        let control = control.clone();
        tokio::spawn(async move {
            while signal.recv().await.is_some() {
                if control.is_stopped() {
                    std::process::exit(INTERRUPTED.into());
                }
                control.stop();
            }
        });
    }
}
