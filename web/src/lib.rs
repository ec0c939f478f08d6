//! The web app of dragline, and the browser driver that it shares with the JS API.
//!
//! The engine is too large for a first load, so the app is two wasm modules. `app` is the [`shell`] and the crawl page.
//! `engine` is loaded on first use: in a Web Worker it runs crawls, and in the page it shows the tools and the lessons.

mod crawl;
pub mod driver;
mod learn;
pub mod link;
pub mod shell;
mod tools;
