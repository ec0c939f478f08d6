//! A spider that receives failures on a route of their own, and tells them apart by type.

use dragline::{Config, Crawl, Demo, Error, Failure, Harvest, Page, Reason, Request, Spider, StreamExt};

struct Checker;

impl Spider for Checker {
    type Item = String;

    fn parse(
        &mut self,
        route: &str,
        page: Result<Page, Failure>,
        out: &mut Harvest<String>,
    ) -> Result<(), Error> {
        out.item(match (route, page) {
            (_, Ok(page)) => format!("{} is fine after {} tries", page.url().path(), page.record.attempts),
            ("trouble", Err(Failure { reason: Reason::HttpStatus, page, .. })) => {
                format!(
                    "{} answered {} with {} bytes",
                    page.url().path(),
                    page.status().unwrap_or(0),
                    page.body().len()
                )
            }
            (_, Err(Failure { reason, page, .. })) => format!("{} ended as {reason}", page.url().path()),
        });
        Ok(())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let site = Demo::start().await?;
    let mut crawl = Crawl::builder(Config::default());
    for path in ["/flaky", "/price-list", "/shed/tools"] {
        crawl = crawl.request(Request::get(site.url(path))?.errback("trouble"));
    }
    let mut lines = crawl.spider(Checker);
    while let Some(line) = lines.next().await.transpose()? {
        println!("{line}");
    }
    Ok(())
}
