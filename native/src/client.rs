//! Single requests, with the crawler's manners.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use dragline_core::request::RequestError;
use dragline_core::scope::Scope;
use dragline_core::{Action, Config, Fault, Handler, Mode, Reason, Request, Setup, TaskId};
use futures_util::stream::{self, BoxStream, StreamExt};
use hashbrown::HashMap;
use tokio::sync::{OnceCell, mpsc, oneshot};

use crate::engine::Engine;
use crate::net::Body;
use crate::{Crawl, CrawlBuilder, Error, Page};

type Answer = Result<(Page, Option<Box<Body>>), Error>;
type Order = (Request, oneshot::Sender<Answer>);

/// Makes requests that obey robots.txt, keep their distance, retry, follow redirects and keep cookies.
///
/// Clones share all of that. Nothing is global: another client has its own handlers, cookies and connections.
///
/// ```no_run
/// # async fn example() -> Result<(), dragline::Error> {
/// let client = dragline::Client::default();
/// let page = client.get("https://example.org").await?;
/// println!("{}", page.title().unwrap_or_default());
/// # Ok(()) }
/// ```
#[derive(Clone, Default)]
pub struct Client {
    config: Config,
    handlers: Vec<Arc<dyn Handler>>,
    orders: Arc<OnceCell<mpsc::UnboundedSender<Order>>>,
}

impl Client {
    /// A client with these settings. Those that choose links, limit pages or name outputs apply only to its crawls.
    pub fn new(config: Config) -> Self {
        Self { config, ..Self::default() }
    }

    /// A new client that also sends this header, to the origin of each request and never along a redirect to another.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.config.header.push(format!("{name}: {value}"));
        Self { orders: Arc::default(), ..self }
    }

    /// A new client with this handler after those already there.
    pub fn handler(mut self, handler: impl Handler + 'static) -> Self {
        self.handlers.push(Arc::new(handler));
        Self { orders: Arc::default(), ..self }
    }

    /// A crawl with this client's settings and handlers, and cookies of its own.
    pub fn crawl(&self, seed: impl Into<String>) -> CrawlBuilder {
        Crawl::builder(self.config.clone()).handlers(self.handlers.clone()).seed(seed)
    }

    /// Fetches a URL.
    pub async fn get(&self, url: impl AsRef<str>) -> Result<Page, Error> {
        self.send(Request::get(url)?).await
    }

    /// Sends a request. Anything but an `ok` outcome is [`Error::Failed`].
    pub async fn send(&self, request: Request) -> Result<Page, Error> {
        Ok(self.order(request).await?.0.ok()?)
    }

    /// Sends a request, and returns once the headers of its final response are there.
    pub async fn open(&self, request: Request) -> Result<Download, Error> {
        let patience = request.settings.timeout.unwrap_or(self.config.timeout);
        let (page, body) =
            self.order(request.with(|it| (it.headers_only, it.no_cache) = (true, true))).await?;
        Ok(Download { page: page.ok()?, body, patience })
    }

    async fn order(&self, request: Request) -> Answer {
        let orders = self.orders.get_or_try_init(|| async { self.launch() }).await?;
        let (reply, answer) = oneshot::channel();
        let gone =
            || Error::Stopped("the runtime on which this client was first used has shut down".to_owned());
        orders.send((request.with(|settings| settings.dont_filter = true), reply)).map_err(|_| gone())?;
        answer.await.map_err(|_| gone())?
    }

    fn launch(&self) -> Result<mpsc::UnboundedSender<Order>, Error> {
        let mut config = self.config.clone();
        (config.url, config.sitemap, config.follow, config.also_follow, config.check) = Default::default();
        (config.next, config.next_param, config.depth, config.max_pages, config.max_pages_per_host) =
            Default::default();
        config.scope = Scope::Any;
        if config.accept.is_empty() {
            config.accept.push("*/*".to_owned());
        }
        let setup = Setup {
            mode: Mode::Fetch,
            keep_responses: true,
            handlers: self.handlers.clone(),
            ..Setup::default()
        };
        let mut engine = Engine::new(&config, setup)?;
        engine.unread_bodies = Some(HashMap::new());
        let (orders, queue) = mpsc::unbounded_channel();
        tokio::spawn(serve(engine, queue));
        Ok(orders)
    }
}

/// Runs a client's engine for as long as a clone of the client is left.
async fn serve(mut engine: Engine, mut orders: mpsc::UnboundedReceiver<Order>) {
    let mut callers: HashMap<TaskId, oneshot::Sender<Answer>> = HashMap::new();
    let mut until = None;
    loop {
        tokio::select! {
            () = engine.wait(until) => {}
            order = orders.recv() => {
                let Some((request, caller)) = order else { return };
                let task = engine.crawler.add_request(request);
                match task.and_then(|task| task.ok_or_else(|| RequestError("the request was not queued".to_owned()))) {
                    Ok(task) => drop(callers.insert(task, caller)),
                    Err(error) => drop(caller.send(Err(error.into()))),
                }
            }
        }
        until = loop {
            match engine.crawler.poll_action(engine.now()) {
                Action::Fetch(fetch) => engine.send(fetch),
                Action::Wait(until) => break until,
                Action::Done => break None,
            }
        };
        while engine.crawler.poll_event().is_some() {}
        while let Some(commit) = engine.crawler.poll_commit() {
            let Some(task) = commit.task else { continue };
            let body = engine.unread_bodies.as_mut().and_then(|bodies| bodies.remove(&task));
            if let Some((page, caller)) = Page::of(&commit).zip(callers.remove(&task)) {
                let _ = caller.send(Ok((page, body)));
            }
        }
        if let Some(cause) = engine.crawler.failure() {
            callers.drain().for_each(|(_, caller)| drop(caller.send(Err(Error::Stopped(cause.to_owned())))));
        }
    }
}

/// A response whose body is still to come. Drop it to leave the body unread.
pub struct Download {
    /// The record and the response's head.
    pub page: Page,
    body: Option<Box<Body>>,
    patience: Duration,
}

impl Download {
    /// The next piece of the body, decompressed. There is no size limit, and the timeout applies to each piece.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        let Some(body) = &mut self.body else { return Ok(None) };
        let stalled = |_| Err(Fault::new(Reason::Timeout, "the body has stalled"));
        let piece = tokio::time::timeout(self.patience, body.next()).await.unwrap_or_else(stalled);
        piece.or_else(|fault| {
            let record = &mut self.page.record;
            (record.outcome, record.reason, record.message) =
                (fault.reason.outcome(), Some(fault.reason), Some(fault.message));
            Ok(self.page.clone().ok().map(|_| None)?)
        })
    }

    /// The body as a stream of pieces.
    pub fn into_stream(self) -> BoxStream<'static, Result<Bytes, Error>> {
        stream::try_unfold(self, |mut download| async {
            Ok(download.chunk().await?.map(|piece| (piece, download)))
        })
        .boxed()
    }
}
