//! The binary and the library, against servers on real loopback sockets.

mod archive;
mod cache;
mod command_line;
mod docs;
mod explain;
mod library;
mod limits;
mod network;
mod outputs;
mod report;
mod resume;
mod workers;
