//! The web app of dragline, and the browser driver that it shares with the JS API.
//!
//! The whole of core is too large for a first load, so each section of the app is a wasm module that links only what it
//! calls. Crawls run in one more module, `engine`, in a Web Worker.

mod crawl;
pub mod driver;
mod learn;
pub mod link;
mod shell;
mod tools;

use shell::mount;
use shell::route::Section;
use yew::html;

/// Shows the crawl page. It stays mounted under other sections, so that its crawl goes on.
pub fn mount_crawl() {
    mount(Section::Crawl, |path| html! { <crawl::CrawlPage {path} /> });
}

/// Shows the tools.
pub fn mount_tools() {
    mount(Section::Tools, |path| html! { if let Some(path) = path { <main><tools::Tools {path} /></main> } });
}

/// Shows the lessons.
pub fn mount_learn() {
    mount(Section::Learn, |path| html! { if let Some(path) = path { <main><learn::Learn {path} /></main> } });
}
