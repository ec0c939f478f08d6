//! Naming the cause of a failed request.

use std::error::Error;
use std::io;

use dragline_core::{Fault, Reason, WebUrl};

use super::dns::PrivateAddress;

/// An error and all beneath it, those inside I/O errors included.
pub(super) fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error: &&'a (dyn Error + 'static)| {
        let inner = (*error).downcast_ref::<io::Error>().and_then(io::Error::get_ref);
        inner.map(|inner| inner as &'a (dyn Error + 'static)).or_else(|| (*error).source())
    })
}

/// The outer errors only name layers, and may repeat the URL.
pub(super) fn innermost(error: &(dyn Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

/// The fault of a request that got no response's head.
pub(super) fn classify(error: reqwest::Error, url: &WebUrl, is_proxied: bool) -> Fault {
    let error = error.without_url();
    let (host, cause) = (url.host(), innermost(&error));
    let io_kind = causes(&error).find_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind);
    let http = causes(&error).find_map(|cause| cause.downcast_ref::<hyper::Error>());
    if causes(&error).any(|cause| cause.is::<PrivateAddress>()) {
        Fault::private_address(host)
    } else if let Some(tls) = causes(&error).find_map(|cause| cause.downcast_ref::<rustls::Error>()) {
        let fault = Fault::new(Reason::Tls, format!("TLS with {host} failed: {cause}"));
        if matches!(tls, rustls::Error::DecryptError | rustls::Error::AlertReceived(_)) {
            fault
        } else {
            fault.lasting()
        }
    } else if error.is_builder() {
        Fault::new(Reason::Protocol, format!("HTTP cannot carry this URL: {cause}")).lasting()
    } else if error.is_connect() && is_proxied {
        Fault::new(Reason::Proxy, format!("the proxy made no connection to {host}: {cause}"))
    } else if error.is_dns() {
        Fault::new(Reason::Dns, format!("{host} does not resolve: {cause}"))
    } else if io_kind == Some(io::ErrorKind::TimedOut) {
        Fault::new(Reason::Timeout, format!("{host} did not answer: {cause}"))
    } else if error.is_connect() && cause.contains("tls handshake") {
        Fault::new(Reason::Tls, format!("{host} hung up during the TLS handshake"))
    } else if error.is_connect() {
        Fault::new(Reason::Connect, format!("cannot connect to {host}: {cause}"))
    } else if io_kind.is_some() || http.is_some_and(|http| http.is_incomplete_message() || http.is_canceled())
    {
        Fault::new(Reason::Connect, format!("{host} hung up before it answered: {cause}"))
    } else {
        Fault::new(Reason::Protocol, format!("the answer is not valid HTTP: {cause}"))
    }
}
