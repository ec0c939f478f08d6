//! A request and the settings that belong to it alone.

mod line;
mod referrer;

use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use base64::Engine;
use encoding_rs::Encoding;
use http::{HeaderName, HeaderValue, Method};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use referrer::ReferrerPolicy;

use crate::address::{SuffixList, WebUrl};
use crate::extract::Fields;
use crate::seeds::{Target, parse_seed_with};

/// A URL to fetch, and how. To copy one with changes, clone it and call more of its methods.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    /// What to fetch.
    pub url: WebUrl,
    /// How to fetch it.
    pub settings: Settings,
}

/// A request that cannot be made, in one line that says why.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RequestError(pub String);

/// The statuses beyond 2xx that count as success.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum OkStatuses {
    /// No others.
    #[default]
    Usual,
    /// These too. A redirect's status here is not followed.
    Also(Vec<u16>),
    /// Every status. Redirects are still followed.
    All,
}

/// A cookie that one request and the requests that it leads to carry.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequestCookie {
    /// Its name.
    pub name: String,
    /// Its value.
    pub value: String,
    /// The domain that gets it, subdomains included. Without one, only the request's origin does.
    pub domain: Option<String>,
    /// The path that gets it, with those below.
    pub path: Option<String>,
}

/// What one request may set for itself. Where a setting is `None`, the crawl's applies.
///
/// Stored state holds these by position: a change here is a change of format.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The method, unless it is GET.
    pub method: Option<String>,
    /// Headers for the request's own origin. A redirect to another origin does not get them.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Vec<u8>,
    /// Cookies beside those of the jar.
    pub cookies: Vec<RequestCookie>,
    /// Higher goes first.
    pub priority: i32,
    /// Carried to the record, and to the requests that this one leads to.
    #[serde(with = "crate::commit::as_json_text")]
    pub meta: Fields,
    /// Labels for the log and the record.
    pub flags: Vec<String>,
    /// Fetch it even if it is known already, or outside the scope.
    pub dont_filter: bool,
    /// The route on which a spider receives the page.
    pub callback: Option<String>,
    /// The route on which a spider receives a failure.
    pub errback: Option<String>,
    /// The proxy to use.
    pub proxy: Option<String>,
    /// The time limit of one attempt.
    pub timeout: Option<Duration>,
    /// Tries after the first. Setting it lets a POST be retried.
    pub retries: Option<u32>,
    /// The longest wait before the first retry.
    pub backoff: Option<Duration>,
    /// Take a redirect as the answer.
    pub no_redirects: bool,
    /// The statuses that count as success.
    pub ok_statuses: OkStatuses,
    /// The name of the cookie jar, for several sessions in one crawl.
    pub cookie_jar: Option<String>,
    /// Neither send the jar's cookies nor keep those that the response sets.
    pub no_cookie_merge: bool,
    /// Neither read nor write the cache.
    pub no_cache: bool,
    /// Disregard robots.txt.
    pub ignore_robots: bool,
    /// The largest body, after decompression.
    pub max_body: Option<u64>,
    /// Keep a body that stopped short.
    pub accept_truncated: bool,
    /// Leave the body unread, whatever its type.
    pub headers_only: bool,
    /// The local address to connect from.
    pub bind: Option<IpAddr>,
    /// How much the `Referer` header tells.
    pub referrer_policy: Option<ReferrerPolicy>,
    /// The origin that `headers` and domainless `cookies` belong to.
    pub(crate) home: Option<String>,
}

impl Settings {
    pub(crate) fn method(&self) -> Method {
        self.method.as_ref().and_then(|name| name.parse().ok()).unwrap_or_default()
    }

    pub(crate) fn accepts_status(&self, status: u16) -> bool {
        (200..300).contains(&status)
            || (self.no_redirects && is_redirect(status))
            || match &self.ok_statuses {
                OkStatuses::Usual => false,
                OkStatuses::Also(statuses) => statuses.contains(&status),
                OkStatuses::All => !is_redirect(status),
            }
    }

    /// The way out to the network, which even the request's robots.txt must take.
    pub(crate) fn route(&self) -> Self {
        Self { proxy: self.proxy.clone(), bind: self.bind, ..Self::default() }
    }

    /// What the links on this request's page take over from it.
    pub(crate) fn inherited(&self) -> Self {
        Self {
            meta: self.meta.clone(),
            cookies: self.cookies.clone(),
            home: self.home.clone().filter(|_| !self.cookies.is_empty()),
            cookie_jar: self.cookie_jar.clone(),
            referrer_policy: self.referrer_policy,
            ..self.route()
        }
    }

    /// Refuses what could not be sent. The messages name no value, which may be a secret.
    pub(crate) fn validate(&self) -> Result<(), String> {
        if let Some(name) = self.method.as_ref().filter(|name| name.parse::<Method>().is_err()) {
            return Err(format!("`{name}` is not a method"));
        }
        for (name, value) in &self.headers {
            parse_header(name, value)?;
        }
        for cookie in &self.cookies {
            let is_bad = |text: &str| text.contains(|c: char| c.is_control() || c == ';');
            if is_bad(&cookie.name) || cookie.name.contains('=') || is_bad(&cookie.value) {
                return Err(format!("the cookie {:?} holds a character that cookies cannot", cookie.name));
            }
        }
        self.proxy.as_deref().map_or(Ok(()), |proxy| parse_proxy(proxy).map(drop))
    }
}

impl fmt::Debug for Settings {
    /// Headers, cookies, the body and the proxy may be secrets, so they are left out.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Settings");
        shown.field("method", &self.method()).field("priority", &self.priority).field("meta", &self.meta);
        shown.field("callback", &self.callback).finish_non_exhaustive()
    }
}

pub(crate) fn is_redirect(status: u16) -> bool {
    matches!(status, 301 | 302 | 303 | 307 | 308)
}

pub(crate) fn parse_header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    let name: HeaderName =
        name.trim().parse().map_err(|_| "a header's name holds a character that it cannot")?;
    if matches!(name.as_str(), "content-length" | "transfer-encoding") {
        return Err(format!("the header {name} comes from the body, and cannot be set"));
    }
    let mut value = HeaderValue::from_bytes(value.trim().as_bytes())
        .map_err(|_| format!("the value of the header {name} holds a control character"))?;
    value.set_sensitive(!is_public_header(&name));
    Ok((name, value))
}

/// Any other header that a user sets may hold a key, so archives leave its value out.
fn is_public_header(name: &HeaderName) -> bool {
    matches!(name.as_str(), "accept" | "accept-encoding" | "accept-language" | "content-type" | "user-agent")
}

pub(crate) fn basic_auth(login: &str) -> String {
    format!("Basic {}", base64::engine::general_purpose::STANDARD.encode(login))
}

/// Reads a proxy's URL; `host:port` alone means HTTP. The error does not repeat the text, which may hold a login.
pub fn parse_proxy(text: &str) -> Result<url::Url, String> {
    let text = text.trim();
    let whole = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let url = url::Url::parse(&whole).map_err(|cause| format!("the proxy is not a URL: {cause}"))?;
    if !matches!(url.scheme(), "http" | "https" | "socks5" | "socks5h") {
        return Err("the proxy's scheme is not http, https, socks5 or socks5h".to_owned());
    }
    if url.host().is_none() || url.path().len() > 1 || url.query().is_some() || url.fragment().is_some() {
        return Err(
            "the proxy must be [SCHEME://][USER:PASSWORD@]HOST:PORT, with / ? # in a login escaped".into()
        );
    }
    Ok(url)
}

/// Encodes a form as a browser does for a page in this charset.
pub(crate) fn encode_form<K: AsRef<str>, V: AsRef<str>>(
    pairs: impl IntoIterator<Item = (K, V)>,
    encoding: &'static Encoding,
) -> String {
    let encode: &dyn Fn(&str) -> std::borrow::Cow<'_, [u8]> = &|text| encoding.encode(text).0;
    url::form_urlencoded::Serializer::new(String::new())
        .encoding_override(Some(encode))
        .extend_pairs(pairs)
        .finish()
}

impl From<WebUrl> for Request {
    fn from(url: WebUrl) -> Self {
        Self { url, settings: Settings::default() }
    }
}

impl Request {
    /// A GET request. The URL is read as a seed is, and a login in it becomes Basic authentication.
    pub fn get(url: impl AsRef<str>) -> Result<Self, RequestError> {
        Self::get_with(SuffixList::PUBLIC, url.as_ref())
    }

    pub(crate) fn get_with(suffixes: SuffixList, url: &str) -> Result<Self, RequestError> {
        let seed = parse_seed_with(suffixes, url).map_err(RequestError)?;
        let Target::Url(url) = seed.target else {
            return Err(RequestError("a request is for one URL, not for a range".to_owned()));
        };
        Ok(match seed.login {
            Some((user, password)) => Self::from(url).basic_auth(&user, &password),
            None => url.into(),
        })
    }

    /// A POST request.
    pub fn post(url: impl AsRef<str>) -> Result<Self, RequestError> {
        Ok(Self::get(url)?.method("POST"))
    }

    /// Changes any of the [`Settings`].
    pub fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// Sets the method.
    pub fn method(self, name: &str) -> Self {
        self.with(|settings| {
            settings.method = Some(name.trim().to_ascii_uppercase()).filter(|name| name != "GET")
        })
    }

    /// Sets a header, in place of any of that name.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.settings.headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        self.with(|settings| settings.headers.push((name.to_owned(), value.into())))
    }

    /// Logs in with HTTP Basic authentication.
    pub fn basic_auth(self, user: &str, password: &str) -> Self {
        self.header("authorization", basic_auth(&format!("{user}:{password}")))
    }

    /// Sets the body.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        self.with(|settings| settings.body = body.into())
    }

    /// Sends a form in UTF-8: as the query of a GET or HEAD request, else as the body.
    pub fn form<K: AsRef<str>, V: AsRef<str>>(self, pairs: impl IntoIterator<Item = (K, V)>) -> Self {
        self.form_in(encoding_rs::UTF_8, pairs)
    }

    /// Like [`form`](Self::form), in another charset, such as GBK.
    pub fn form_in<K: AsRef<str>, V: AsRef<str>>(
        mut self,
        encoding: &'static Encoding,
        pairs: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let form = encode_form(pairs, encoding);
        if !matches!(self.settings.method(), Method::GET | Method::HEAD) {
            return self.header("content-type", "application/x-www-form-urlencoded").body(form);
        }
        let mut url = self.url.to_url();
        let kept = url.query().filter(|query| !query.is_empty()).map(|query| format!("{query}&"));
        url.set_query(Some(&(kept.unwrap_or_default() + &form)));
        self.url = WebUrl::from_normal(url.as_str());
        self
    }

    /// Sends JSON as the body.
    pub fn json(self, value: &Value) -> Self {
        self.header("content-type", "application/json").body(value.to_string())
    }

    /// Adds a cookie for the request's origin.
    pub fn cookie(self, name: &str, value: &str) -> Self {
        let cookie =
            RequestCookie { name: name.to_owned(), value: value.to_owned(), domain: None, path: None };
        self.with(|settings| settings.cookies.push(cookie))
    }

    /// Uses the cookie jar of this name.
    pub fn cookie_jar(self, name: &str) -> Self {
        self.with(|settings| settings.cookie_jar = Some(name.to_owned()))
    }

    /// Sets the priority; higher goes first.
    pub fn priority(self, priority: i32) -> Self {
        self.with(|settings| settings.priority = priority)
    }

    /// Adds a value to `meta`.
    pub fn meta(self, key: &str, value: impl Into<Value>) -> Self {
        self.with(|settings| drop(settings.meta.insert(key.to_owned(), value.into())))
    }

    /// Names the route on which a spider receives the page.
    pub fn callback(self, route: &str) -> Self {
        self.with(|settings| settings.callback = Some(route.to_owned()))
    }

    /// Names the route on which a spider receives a failure.
    pub fn errback(self, route: &str) -> Self {
        self.with(|settings| settings.errback = Some(route.to_owned()))
    }
}
