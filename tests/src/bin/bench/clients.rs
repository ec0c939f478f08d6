//! The two programs that are measured beside the CLI: the library, and bare reqwest as the limit.

use std::sync::{Arc, Mutex};

use dragline::{Crawl, StreamExt};

const CONCURRENCY: usize = 32;

fn block_on(work: impl Future<Output = ()> + Send + 'static) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(runtime.spawn(work)).unwrap();
}

/// Takes every page of a job from the library's stream.
pub fn library(job: &str) {
    let pages = Crawl::builder(dragline::read_job(job).unwrap()).pages();
    block_on(pages.for_each(|page| async { drop(page.unwrap()) }));
}

/// Fetches a list of URLs, and discards the bodies without decompressing them.
#[expect(deprecated, reason = "the provider that the product uses")]
pub fn floor(list: &str, root: &str) {
    let urls: Vec<String> = std::fs::read_to_string(list).unwrap().lines().map(String::from).collect();
    let (urls, root) =
        (Arc::new(Mutex::new(urls)), reqwest::Certificate::from_pem(&std::fs::read(root).unwrap()).unwrap());
    let kx_groups = vec![rustls::crypto::ring::kx_group::X25519];
    rustls::crypto::CryptoProvider { kx_groups, ..rustls::crypto::ring::default_provider() }
        .install_default()
        .unwrap();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([root]).build().unwrap();
    block_on(async move {
        let mut fetchers = tokio::task::JoinSet::new();
        for (urls, client) in std::iter::repeat_n((urls, client), CONCURRENCY) {
            fetchers.spawn(async move {
                let next = || urls.lock().unwrap().pop();
                while let Some(url) = next() {
                    let mut response =
                        client.get(url).header("accept-encoding", "gzip, br").send().await.unwrap();
                    while response.chunk().await.unwrap().is_some() {}
                }
            });
        }
        fetchers.join_all().await;
    });
}
