//! Posting a form, in UTF-8 and in GBK.

use dragline::encoding_rs::GBK;
use dragline::{Client, Demo, Error, Request};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let (site, client) = (Demo::start().await?, Client::default());
    let post = Request::post(site.url("/echo"))?;
    for request in [post.clone().form([("q", "绿茶")]), post.form_in(GBK, [("q", "绿茶")])] {
        let page = client.send(request).await?;
        println!("the site got {}", page.select(|page| page.text("css:#body"))?.unwrap_or_default());
    }
    Ok(())
}
