//! The crawl page. Nothing here may call the `Crawler`, or the linker brings it all in.

fn main() {
    dragline_web::mount_crawl();
}
