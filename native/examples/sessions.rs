//! Two cookie sessions on one client.

use dragline::{Client, Demo, Error, Request};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let (site, client) = (Demo::start().await?, Client::default());
    for jar in ["red", "blue", "red", "blue"] {
        let page = client.send(Request::get(site.url("/visitor"))?.cookie_jar(jar)).await?;
        println!("{jar} is visitor {}", page.select(|page| page.text("css:#visitor"))?.unwrap_or_default());
    }
    Ok(())
}
