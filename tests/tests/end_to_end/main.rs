//! The binary and the library, against servers on real loopback sockets.

mod archive;
mod cache;
mod explain;
mod outputs;
mod report;
mod resume;
