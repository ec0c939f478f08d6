//! What the end-to-end tests share: the real binary, and servers on real loopback sockets.

mod certificate;
mod program;
mod redis;
mod server;

pub use certificate::Certificates;
pub use program::{Finished, Workspace, binary};
pub use redis::{Redis, Running, free_port};
pub use server::{Hit, Reply, Server};

/// Waits for something that must come, and fails the test if two minutes pass first.
#[track_caller]
pub fn wait_until(what: &str, mut has_come: impl FnMut() -> bool) {
    let began = std::time::Instant::now();
    while !has_come() {
        assert!(began.elapsed().as_secs() < 120, "waited in vain for {what}");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
