//! What the end-to-end tests share: the real binary, and servers on real loopback sockets.

mod program;
mod server;

pub use program::{Finished, Workspace, binary};
pub use server::{Hit, Reply, Server};
