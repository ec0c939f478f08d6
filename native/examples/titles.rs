//! The title of each URL in a list. A download in the list is dropped after its headers.

use dragline::{Config, Crawl, Demo, Error, Mode, StreamExt};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let site = Demo::start().await?;
    let paths = ["/", "/gbk", "/old-gate", "/downloads/night.wav", "/item/{4..6}"];
    let config = Config { url: paths.map(|path| site.url(path)).into(), ..Config::default() };
    let mut pages = Crawl::builder(config).mode(Mode::Fetch).pages();
    while let Some(page) = pages.next().await.transpose()? {
        let text = page.title().or(page.record.message.as_deref()).unwrap_or_default();
        println!("{} {} {text}", page.record.url.path(), page.record.outcome);
    }
    Ok(())
}
