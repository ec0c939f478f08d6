//! The proxies that the environment names. A malformed one is an error, never a direct connection.

use std::sync::Arc;

use dragline_core::WebUrl;
use dragline_core::request::parse_proxy;
use hyper_util::client::proxy::matcher::Matcher;

use crate::Error;

#[derive(Default)]
pub(super) struct EnvironmentProxies {
    http: Option<Arc<str>>,
    https: Option<Arc<str>>,
    /// Intercepts every URL that `NO_PROXY` does not exempt.
    not_exempt: Option<Matcher>,
}

impl EnvironmentProxies {
    pub fn read() -> Result<Self, Error> {
        let proxy = |name: &str| {
            let Some((name, text)) = variable(name).or_else(|| variable("all_proxy")) else {
                return Ok(None);
            };
            let url = parse_proxy(&text).map_err(|cause| Error::Usage(format!("{name}: {cause}")))?;
            Ok::<_, Error>(Some(url.as_str().into()))
        };
        let matcher =
            |(_, list)| Matcher::builder().all("http://proxy.invalid").no::<String>(list).build_lossy();
        Ok(Self {
            http: proxy("http_proxy")?,
            https: proxy("https_proxy")?,
            not_exempt: variable("no_proxy").map(matcher),
        })
    }

    pub fn for_url(&self, url: &WebUrl) -> Option<Arc<str>> {
        let proxy = if url.is_https() { &self.https } else { &self.http }.as_ref()?;
        let is_exempt =
            |matcher: &Matcher| url.origin().parse().is_ok_and(|uri| matcher.intercept(&uri).is_none());
        (!self.not_exempt.as_ref().is_some_and(is_exempt)).then(|| proxy.clone())
    }
}

/// The variable's name as set, and its value. Lower case wins, as in curl.
fn variable(name: &str) -> Option<(String, String)> {
    [name.to_owned(), name.to_ascii_uppercase()].into_iter().find_map(|name| {
        let value = std::env::var_os(&name)?.to_string_lossy().into_owned();
        (!value.trim().is_empty()).then_some((name, value))
    })
}
