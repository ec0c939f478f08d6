//! A crawl that the caller's own code steers.

use dragline_core::Request;
use futures_util::stream::{self, BoxStream, StreamExt, TryStreamExt};

use crate::{Crawl, Error, Failure, Page};

/// Turns pages into typed items and further requests.
///
/// A request names its callback as a route and carries its data in `meta`, so both survive a restart under `state`.
pub trait Spider: Send + 'static {
    /// What the spider produces.
    type Item: Send + 'static;

    /// Receives a page on its request's `callback` route, or a failure on its `errback` route.
    ///
    /// A failure with no `errback` comes on the `callback` route, and the route of a request that names none is `""`.
    /// An error ends the crawl, and leaves this page pending.
    fn parse(
        &mut self,
        route: &str,
        page: Result<Page, Failure>,
        out: &mut Harvest<Self::Item>,
    ) -> Result<(), Error>;
}

/// What a [`Spider`] takes from one page.
#[derive(Debug)]
pub struct Harvest<T> {
    items: Vec<T>,
    requests: Vec<Request>,
}

impl<T> Harvest<T> {
    /// Yields an item.
    pub fn item(&mut self, item: T) {
        self.items.push(item);
    }

    /// Makes a request. It passes dedup, scope, filters and the depth limit, unless it has `dont_filter`.
    pub fn request(&mut self, request: Request) {
        self.requests.push(request);
    }

    /// Requests each URL, to be received on this route.
    pub fn follow(&mut self, urls: impl IntoIterator<Item = crate::WebUrl>, route: &str) {
        self.requests.extend(urls.into_iter().map(|url| Request::from(url).callback(route)));
    }
}

pub(crate) fn items<S: Spider>(crawl: Crawl, spider: S) -> BoxStream<'static, Result<S::Item, Error>> {
    let next = |(mut crawl, mut spider): (Crawl, S)| async {
        let Some((page, commit, crawler)) = crawl.next_page().await? else { return Ok::<_, Error>(None) };
        let (page, settings) = (page.ok(), commit.settings());
        let route = settings.errback.as_deref().filter(|_| page.is_err()).or(settings.callback.as_deref());
        let mut harvest = Harvest { items: Vec::new(), requests: Vec::new() };
        spider.parse(route.unwrap_or_default(), page, &mut harvest)?;
        for request in harvest.requests {
            crawler.add_follow_up(commit, request)?;
        }
        Ok(Some((stream::iter(harvest.items).map(Ok), (crawl, spider))))
    };
    stream::try_unfold((crawl, spider), next).try_flatten().fuse().boxed()
}
