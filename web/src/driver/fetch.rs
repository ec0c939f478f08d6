//! One request through the browser's `fetch`.

use std::pin::pin;

use dragline_core::{Fault, Fetch, Head, Reason, Reply, WebUrl};
use futures_util::future::{Either, select};
use gloo_net::http::{Request, Response};
use http::header::ACCEPT;
use http::{HeaderName, HeaderValue};
use wasm_bindgen::JsValue;
use web_sys::{ReferrerPolicy, RequestCache, RequestCredentials, RequestInit};

use super::sleep;
use super::stream::{AbortOnDrop, Pieces};

/// Sends the request, and reads as much of the body as the engine wants.
pub async fn send(fetch: &Fetch) -> Reply {
    let abort = AbortOnDrop::default();
    let mut deadline = pin!(sleep(fetch.timeout));
    let Ok(request) = request(fetch, &abort) else { return refused().into() };
    let response = match select(pin!(request.send()), &mut deadline).await {
        Either::Left((Ok(response), _)) => response,
        Either::Left((Err(_), _)) => return refused().into(),
        Either::Right(_) => return fetch.timed_out().into(),
    };
    let mut intake = fetch.intake(head(&response));
    let Some(mut body) = response.body().as_ref().map(Pieces::of) else { return intake.finish(None) };
    while intake.wants_more() {
        match select(pin!(body.next()), &mut deadline).await {
            Either::Left((Ok(Some(piece)), _)) => intake.push(piece.into()),
            Either::Left((Ok(None), _)) => {
                abort.disarm();
                break;
            }
            Either::Left((Err(_), _)) => {
                return intake.finish(Some(Fault::new(Reason::Truncated, "the body stopped short")));
            }
            Either::Right(_) => return intake.finish(Some(fetch.timed_out())),
        }
    }
    intake.finish(None)
}

/// A request with no credentials, no referrer and no header that would cause a preflight.
fn request(fetch: &Fetch, abort: &AbortOnDrop) -> Result<Request, JsValue> {
    let headers = web_sys::Headers::new()?;
    if let Some(accept) = fetch.headers.get(ACCEPT).and_then(|value| value.to_str().ok()) {
        headers.set(ACCEPT.as_str(), accept)?;
    }
    let init = RequestInit::new();
    init.set_method(fetch.method.as_str());
    init.set_headers(&headers);
    init.set_credentials(RequestCredentials::Omit);
    init.set_referrer_policy(ReferrerPolicy::NoReferrer);
    init.set_cache(RequestCache::NoStore);
    init.set_signal(abort.signal().as_ref());
    // gloo-net's builder would rewrite the query, and drop a bare `?`.
    web_sys::Request::new_with_str_and_init(fetch.url().as_str(), &init).map(Request::from)
}

fn head(response: &Response) -> Head {
    let headers = response.headers();
    let pairs = headers.entries().filter_map(|(name, value)| {
        // JavaScript gives each byte of a header as one character.
        let bytes: Vec<u8> = value.chars().map(|c| c as u8).collect();
        Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(bytes).ok()?))
    });
    Head {
        status: response.status(),
        headers: pairs.collect(),
        redirected_to: response.redirected().then(|| WebUrl::parse(&response.url()).ok()).flatten(),
    }
}

fn refused() -> Fault {
    Fault::new(Reason::CorsOrNetwork, "the browser could not read it (CORS or network)")
}
