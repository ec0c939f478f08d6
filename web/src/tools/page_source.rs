//! Getting one page's text for a tool, by the same rules as a crawl.

use dragline_core::demo::{DemoSite, START};
use dragline_core::feed::{Job, Update};
use dragline_core::page::decode;
use dragline_core::sim::{Site, Visit};
use dragline_core::{Config, EventKind, Mode, WebUrl};
use encoding_rs::{Encoding, UTF_8};
use yew::Callback;

use crate::link::{Link, Place};

/// A fetched page: its final URL, its charset and its text.
pub type Fetched = (String, &'static Encoding, String);

/// The first page of the demo site's shop.
pub fn sample() -> Fetched {
    let url = format!("{START}shop/");
    let visit = WebUrl::parse(&url).map(Visit::from).expect("the demo site's address is a URL");
    (url, UTF_8, decode(&DemoSite::default().answer(&visit).body, UTF_8).into())
}

/// Fetches a page, unless the link is dropped first.
pub fn fetch(place: Place, url: &str, done: Callback<Result<Fetched, String>>) -> Link {
    let accept = ["text/*", "application/*"].map(String::from).into();
    let config =
        Config { url: vec![url.into()], accept, retries: 1, max_pages: Some(1), ..Config::default() };
    let mut page = None;
    Link::open(place, Job { mode: Mode::Fetch, config, with_text: true }, move |update| match update {
        Update::Text(url, charset, text) => {
            page = Some((url.to_string(), Encoding::for_label(charset.as_bytes()).unwrap_or(UTF_8), text));
        }
        Update::Record(record) => {
            let page = page.take().ok_or_else(|| "it is not text".to_owned());
            done.emit(record.message.map_or(page, Err));
        }
        Update::Event(event) if matches!(event.kind, EventKind::RobotsUnreadable { .. }) => {
            done.emit(Err(format!("{} (CORS or network)", event.kind)));
        }
        Update::End(Some(cause)) => done.emit(Err(cause)),
        _ => {}
    })
}
