//! A handler that signs each request and keeps the client from following a redirect to the login page.

use dragline::http::HeaderValue;
use dragline::{Client, Demo, Error, Fetch, Handler, Refusal, Response, WebUrl};

struct Guest;

impl Handler for Guest {
    fn on_request(&self, request: &mut Fetch) -> Result<(), Refusal> {
        request.headers.insert("x-purpose", HeaderValue::from_static("audit"));
        Ok(())
    }

    fn on_redirect(&self, _response: &Response, to: &WebUrl) -> Result<(), Refusal> {
        if to.path() == "/login" { Err("it is for members only".into()) } else { Ok(()) }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let site = Demo::start().await?;
    let client = Client::default().handler(Guest);
    let echo = client.get(site.url("/echo")).await?;
    println!("the site saw {:?}", echo.select(|page| page.text("css:#x-purpose"))?);
    if let Err(Error::Failed(failure)) = client.get(site.url("/members/")).await {
        println!("{}: {failure}", failure.reason);
    }
    Ok(())
}
