//! The headers of each hop, built afresh so that no secret travels to another origin.

use hashbrown::HashMap;
use http::header::{AUTHORIZATION, CONTENT_TYPE, COOKIE, REFERER, SET_COOKIE};
use http::{HeaderMap, HeaderValue};

use super::Crawler;
use super::dispatch::shown_url;
use crate::address::WebUrl;
use crate::commit::Change;
use crate::cookies::{Cookie, Jar, domain_matches, path_matches};
use crate::event::EventKind;
use crate::exchange::Response;
use crate::plan::Plan;
use crate::request::{RequestCookie, basic_auth, parse_header};
use crate::task::Task;

/// The seeds' origins, where the job has something that only they may get. Each with the login in its seed's URL.
#[derive(Default)]
pub(super) struct Credentials(HashMap<String, Option<HeaderValue>>);

impl Credentials {
    pub fn add_seed(&mut self, plan: &Plan, url: &WebUrl, login: Option<&(String, String)>) {
        if let Some((user, password)) = login {
            let header = parse_header("authorization", &basic_auth(&format!("{user}:{password}")));
            self.0.insert(url.origin().into(), header.ok().map(|(_, value)| value));
        } else if !plan.seed_headers.is_empty() || !plan.seed_cookies.is_empty() {
            self.0.entry_ref(url.origin()).or_default();
        }
    }
}

impl Crawler {
    /// Puts cookies, such as those of a cookies.txt file, in the default jar.
    pub fn add_cookies(&mut self, cookies: impl IntoIterator<Item = Cookie>) {
        let now = self.wall();
        let jar = self.jar("");
        for cookie in cookies {
            jar.store(cookie, now);
        }
    }

    pub(super) fn jar(&mut self, name: &str) -> &mut Jar {
        self.jars.entry_ref(name).or_insert_with(|| Jar::new(self.plan.suffixes))
    }

    pub(super) fn headers_for(&self, task: &Task) -> HeaderMap {
        let (url, settings) = (task.current_url(), task.settings());
        // Room for those that the driver and its HTTP library add, so that the map is allocated once.
        let mut headers = HeaderMap::with_capacity(6);
        for (name, value) in &self.plan.common_headers {
            headers.insert(name, value.clone());
        }
        let policy = settings.referrer_policy.unwrap_or(self.plan.config.referrer_policy);
        let referrer = task.parent.as_ref().and_then(|parent| policy.referrer(parent, url));
        if let Some(value) = referrer.and_then(|referrer| HeaderValue::from_str(&referrer).ok()) {
            headers.insert(REFERER, value);
        }
        let seed_login = self.credentials.0.get(url.origin());
        if let Some(login) = seed_login {
            headers.extend(self.plan.seed_headers.clone());
            headers.extend(login.iter().map(|login| (AUTHORIZATION, login.clone())));
        }
        let is_home = settings.home.as_deref() == Some(url.origin());
        if !settings.headers.is_empty() {
            let own = settings.headers.iter().filter_map(|(name, value)| parse_header(name, value).ok());
            // The type belongs to the body, and goes wherever that does.
            let own = own
                .filter(|(name, _)| if name == CONTENT_TYPE { !task.is_turned_into_get() } else { is_home });
            headers.extend(own.collect::<HeaderMap>());
        }
        if !self.jars.is_empty() || !settings.cookies.is_empty() || seed_login.is_some() {
            self.add_cookie_header(&mut headers, task, is_home, seed_login.is_some());
        }
        headers
    }

    fn add_cookie_header(&self, headers: &mut HeaderMap, task: &Task, is_home: bool, is_seed_origin: bool) {
        let (url, settings) = (task.current_url(), task.settings());
        let jar = self
            .jars
            .get(settings.cookie_jar.as_deref().unwrap_or_default())
            .filter(|_| !settings.no_cookie_merge);
        let stored = jar.map(|jar| jar.matching(url, self.wall())).unwrap_or_default();
        let stored = stored.iter().map(|cookie| cookie.pair()).collect();
        let is_for_url = |cookie: &&RequestCookie| {
            let domain =
                cookie.domain.as_ref().map(|domain| domain.trim_start_matches('.').to_ascii_lowercase());
            domain.map_or(is_home, |domain| domain_matches(url.host(), &domain))
                && cookie.path.as_ref().is_none_or(|path| path_matches(url.path(), path))
        };
        fn pair(cookie: &RequestCookie) -> (std::borrow::Cow<'_, [u8]>, &[u8]) {
            (cookie.name.as_bytes().into(), cookie.value.as_bytes())
        }
        let own = settings.cookies.iter().filter(is_for_url).map(pair).collect();
        let of_job = self.plan.seed_cookies.iter().filter(|_| is_seed_origin).map(pair).collect();
        // A request's own cookies win at first. Later, what the site has set in answer is the newer.
        let is_first = task.parent.is_none() && task.hops().is_empty();
        let sources: [Vec<_>; 3] = if is_first { [own, stored, of_job] } else { [stored, own, of_job] };
        let mut line: Vec<Vec<u8>> =
            headers.get_all(COOKIE).iter().map(|value| value.as_bytes().to_vec()).collect();
        for (rank, source) in sources.iter().enumerate() {
            let is_unnamed =
                |name: &[u8]| sources[..rank].iter().flatten().all(|(earlier, _)| &**earlier != name);
            let fresh = source.iter().filter(|(name, _)| is_unnamed(name));
            line.extend(fresh.map(|(name, value)| [name, &b"="[..], value].concat()));
        }
        if let Ok(mut value) = HeaderValue::from_bytes(&line.join(&b"; "[..]))
            && !value.is_empty()
        {
            value.set_sensitive(true);
            headers.insert(COOKIE, value);
        }
    }

    /// Keeps the cookies that a response sets, and tells whether that changes what is sent.
    pub(super) fn store_cookies(&mut self, task: &Task, response: &Response) -> bool {
        let (settings, now) = (task.settings(), self.wall());
        let headers = response.headers.get_all(SET_COOKIE).into_iter().filter(|_| !settings.no_cookie_merge);
        let mut has_changed = false;
        let suffixes = self.plan.suffixes;
        for cookie in
            headers.filter_map(|header| Cookie::parse(header.as_bytes(), &response.url, now, suffixes))
        {
            let jar = settings.cookie_jar.as_deref().unwrap_or_default();
            let is_news = self.jar(jar).store(cookie.clone(), now);
            if is_news {
                let name = || cookie.name.clone();
                self.tell(|| EventKind::CookieStored {
                    url: shown_url(task),
                    jar: settings.cookie_jar.clone(),
                    name: name(),
                });
            }
            // A login's cookies are as good as its password. A resumed crawl logs in again instead.
            if self.plan.login.is_none() && (is_news || !self.setup.shared) {
                self.journal(|| Change::Cookie { jar: jar.to_owned(), cookie });
            }
            has_changed |= is_news;
        }
        has_changed
    }
}
