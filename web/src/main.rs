//! The web app's entry point.

fn main() {
    dragline_web::start();
}
