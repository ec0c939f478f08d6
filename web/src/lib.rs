//! The web app of dragline.

mod learn;
pub mod shell;

/// Replaces the page's placeholder with the app.
pub fn start() {
    let root = shell::browser::document().get_element_by_id("app").expect("index.html has an #app");
    yew::Renderer::<shell::App>::with_root(root).render();
}
