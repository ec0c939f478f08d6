//! The first load: the frame and the crawl page. Nothing here may call the engine, or the linker brings it all in.

use dragline_web::shell::{App, browser};

fn main() {
    dragline_web::link::keep_token();
    yew::Renderer::<App>::with_root(browser::element("app")).render();
}
