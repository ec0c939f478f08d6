//! Setting up a crawl. Everything that can be checked is checked here, before any request.

use std::sync::Arc;

use dragline_core::{Config, Handler, Mode, Request, Setup, Verbosity};
use futures_util::stream::{BoxStream, StreamExt, TryStreamExt};

use crate::cluster::Worker;
use crate::engine::Engine;
use crate::input::SeedFiles;
use crate::store::Opening;
use crate::{Crawl, Error, Page, Spider};

/// A crawl that has not started.
pub struct CrawlBuilder {
    config: Config,
    setup: Setup,
    requests: Vec<Request>,
    prints_records: bool,
}

impl CrawlBuilder {
    pub(crate) fn new(config: Config) -> Self {
        Self { config, setup: Setup::default(), requests: Vec::new(), prints_records: false }
    }

    /// Adds a seed: a URL, or a range such as `https://example.org/item/{1..500}`.
    pub fn seed(mut self, url: impl Into<String>) -> Self {
        self.config.url.push(url.into());
        self
    }

    /// Adds a seed with settings of its own.
    pub fn request(mut self, request: Request) -> Self {
        self.requests.push(request);
        self
    }

    /// Changes any option.
    pub fn configure(mut self, change: impl FnOnce(&mut Config)) -> Self {
        change(&mut self.config);
        self
    }

    /// Adds a handler after those already there.
    pub fn handler(self, handler: impl Handler + 'static) -> Self {
        self.handlers([Arc::new(handler) as Arc<dyn Handler>])
    }

    pub(crate) fn handlers(mut self, handlers: impl IntoIterator<Item = Arc<dyn Handler>>) -> Self {
        self.setup.handlers.extend(handlers);
        self
    }

    /// Chooses between following links, which is the default, and fetching the seeds only.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.setup.mode = mode;
        self
    }

    /// Chooses which events [`Crawl::step`] gives.
    pub fn verbosity(mut self, verbosity: Verbosity) -> Self {
        self.setup.verbosity = verbosity;
        self
    }

    /// Writes JSON Lines to standard output where the job names no output.
    pub fn print_records(mut self) -> Self {
        self.prints_records = true;
        self
    }

    pub(crate) fn keep_responses(mut self) -> Self {
        self.setup.keep_responses = true;
        self
    }

    /// Starts the crawl as a stream of pages, one for each record. Skipped and failed URLs are among them.
    pub fn pages(self) -> BoxStream<'static, Result<Page, Error>> {
        self.stream(Crawl::into_pages)
    }

    /// Starts the crawl as a stream of a spider's items. Only the requests that the spider makes are followed.
    pub fn spider<S: Spider>(self, spider: S) -> BoxStream<'static, Result<S::Item, Error>> {
        self.mode(Mode::Fetch).stream(|crawl| crate::spider::items(crawl, spider))
    }

    fn stream<T: Send + 'static>(
        mut self,
        of: impl FnOnce(Crawl) -> BoxStream<'static, Result<T, Error>> + Send + 'static,
    ) -> BoxStream<'static, Result<T, Error>> {
        self.setup.keep_responses = true;
        futures_util::stream::once(async { self.start().map(of) }).try_flatten().boxed()
    }

    /// Checks the job, reads its seed files, opens its outputs and restores its `state`.
    ///
    /// Must be called on a tokio runtime.
    pub fn start(self) -> Result<Crawl, Error> {
        let Self { config, mut setup, requests, prints_records } = self;
        let mut opening = Opening::check(&config, &mut setup, prints_records)?;
        let mode = setup.mode;
        setup.shared = config.redis.is_some();
        setup.journal |= setup.shared;
        let mut engine = Engine::new(&config, setup)?;
        let mut files = SeedFiles::open(&config, requests)?;
        files.skips_list = opening.holds_whole_list();
        let kept_columns = files.kept_columns();
        let mut worker = Worker::connect(&config, mode)?;
        let mut tally = files.add_to(&mut engine.crawler, |crawler| match &mut worker {
            Some(worker) => worker.take_seeds(crawler),
            None => opening.take_seeds(crawler),
        })?;
        if config.url.is_empty()
            && config.sitemap.is_empty()
            && tally.seeds == 0
            && !opening.holds_whole_list()
        {
            let why = tally
                .complaints
                .first()
                .map_or("give a URL, --urls, --requests or --sitemap", String::as_str);
            return Err(Error::Usage(format!("there is nothing to fetch: {why}")));
        }
        engine.notices.append(&mut tally.complaints);
        if let Some(worker) = &mut worker {
            worker.finish_seeds(&mut engine.crawler, &kept_columns, &tally.digests)?;
        }
        let store = opening.finish(&mut engine, kept_columns, &tally)?;
        Ok(Crawl::running(engine, store, worker, tally.bad_lines))
    }
}
