//! The web app and the demo site, on loopback.

use crate::{Demo, Error};

/// Serves until the process ends.
pub async fn run(port: u16, _open: bool) -> Result<(), Error> {
    let demo = Demo::start_on(port).await?;
    println!("{}", demo.url("/"));
    std::future::pending().await
}
