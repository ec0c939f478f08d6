//! What `loader.js` loads on first use: the engine, and the pages that call it directly.

use std::cell::RefCell;

use dragline_web::shell::{EnginePages, EnginePagesProps, browser};
use wasm_bindgen::prelude::*;
use yew::{AppHandle, Renderer};

thread_local! {
    static PAGES: RefCell<Option<AppHandle<EnginePages>>> = const { RefCell::new(None) };
}

fn main() {}

/// Shows the page that the address names, in the frame's language and theme.
#[wasm_bindgen(js_name = showPage)]
pub fn show_page() {
    let props = EnginePagesProps::current();
    PAGES.with_borrow_mut(|pages| match pages {
        Some(pages) => pages.update(props),
        None => *pages = Some(Renderer::with_root_and_props(browser::element("engine"), props).render()),
    });
}

/// Makes this Web Worker run the job that it is sent.
#[wasm_bindgen]
pub fn work() {
    dragline_web::link::worker::await_job();
}
