//! A `Config`, checked and compiled: what stays the same for a whole crawl.

use std::sync::Arc;

use encoding_rs::Encoding;
use http::header::{ACCEPT, AUTHORIZATION, COOKIE, USER_AGENT};
use http::{HeaderMap, HeaderValue};

use crate::address::{SuffixList, WebUrl};
use crate::config::{Check, Config, ConfigError, Mode};
use crate::dedup::KeyRules;
use crate::extract::{Field, Markdown, Selector};
use crate::libraries::{Libraries, ToMarkdown, compile_all};
use crate::page::Accept;
use crate::request::{Request, RequestCookie, Settings, basic_auth, parse_header, parse_proxy};
use crate::robots::product_token;

/// The key of a row that holds the page it came from.
pub const PAGE_KEY: &str = "_page";
/// The key of a row that holds why its detail page is missing.
pub const DETAIL_KEY: &str = "_detail";

/// A checked job.
pub struct Plan {
    pub(crate) config: Config,
    pub(crate) suffixes: SuffixList,
    pub(crate) token: String,
    pub(crate) keys: KeyRules,
    pub(crate) accept: Accept,
    /// Whether a `json:` selector is in use, which admits JSON bodies.
    pub(crate) reads_json: bool,
    pub(crate) encoding: Option<&'static Encoding>,
    pub(crate) follows_all_links: bool,
    pub(crate) common_headers: HeaderMap,
    /// What only the seeds' origins get.
    pub(crate) seed_headers: HeaderMap,
    pub(crate) seed_cookies: Vec<RequestCookie>,
    pub(crate) proxies: Vec<Arc<str>>,
    pub(crate) recipe: Recipe,
    pub(crate) login: Option<Login>,
}

/// What to take from each page.
pub(crate) struct Recipe {
    pub fields: Vec<Field>,
    pub each: Option<Selector>,
    pub makes_rows: bool,
    pub follow: Vec<Selector>,
    pub next: Option<Selector>,
    pub next_param: Option<Field>,
    pub detail: Option<Selector>,
    pub detail_fields: Vec<Field>,
    pub markdown: Option<ToMarkdown>,
    pub content: Option<Selector>,
}

pub(crate) struct Login {
    pub url: WebUrl,
    pub fields: Vec<(String, String)>,
    pub check: Option<Selector>,
}

impl Plan {
    /// Checks every option that core understands.
    pub fn new(config: &Config, mode: Mode) -> Result<Self, ConfigError> {
        Self::with(Libraries::ALL, config, mode)
    }

    pub(crate) fn with(libraries: &Libraries, config: &Config, mode: Mode) -> Result<Self, ConfigError> {
        check_numbers_and_companions(config)?;
        let recipe = Recipe::new(libraries, config)?;
        let reads_json = recipe.selectors().any(Selector::is_json);
        let picks_links = !config.follow.is_empty() || config.next.is_some() || config.next_param.is_some();
        let encoding = config.encoding.as_ref().map(|label| {
            Encoding::for_label_no_replacement(label.as_bytes())
                .ok_or_else(|| ConfigError::of("encoding", format!("there is no charset `{label}`")))
        });
        let proxies = config.proxy.iter().map(|proxy| parse_proxy(proxy).map(|url| url.as_str().into()));
        let (seed_headers, seed_cookies) = credentials(config)?;
        Ok(Self {
            suffixes: libraries.suffixes,
            token: product_token(&config.user_agent).to_owned(),
            keys: KeyRules::new(&config.merge),
            accept: Accept::new(&config.accept).map_err(|cause| ConfigError::of("accept", cause))?,
            encoding: encoding.transpose()?,
            follows_all_links: mode == Mode::Crawl && !picks_links,
            common_headers: common_headers(config, reads_json)?,
            proxies: proxies.collect::<Result<_, _>>().map_err(|cause| ConfigError::of("proxy", cause))?,
            login: Login::new(libraries, config)?,
            config: config.clone(),
            reads_json,
            seed_headers,
            seed_cookies,
            recipe,
        })
    }

    /// The settings that it was made from.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The charset that overrides what pages declare.
    pub fn encoding(&self) -> Option<&'static Encoding> {
        self.encoding
    }

    /// The names in a record's `fields`.
    pub fn record_fields(&self) -> Vec<String> {
        self.recipe
            .fields
            .iter()
            .filter(|_| self.recipe.each.is_none())
            .map(|field| field.name.clone())
            .collect()
    }

    /// The keys of a row, in order.
    pub fn row_columns(&self) -> Vec<String> {
        let own = [PAGE_KEY].into_iter().chain(self.recipe.detail.as_ref().map(|_| DETAIL_KEY));
        self.recipe.names().chain(own).map(String::from).collect()
    }

    pub(crate) fn checks(&self, check: Check) -> bool {
        self.config.check.contains(&check)
    }

    /// Whether records hold their page's links.
    pub fn records_links(&self) -> bool {
        self.config.links || !self.config.check.is_empty()
    }

    /// Whether the user brought a session that a logout link would end.
    pub(crate) fn has_session(&self) -> bool {
        self.login.is_some() || !self.seed_cookies.is_empty() || self.config.cookies.is_some()
    }

    /// Whether pages need a DOM or a JSON tree, which costs far more than finding links.
    pub fn parses_documents(&self) -> bool {
        self.recipe.markdown.is_some() || self.recipe.selectors().next().is_some() || self.login.is_some()
    }
}

impl Recipe {
    fn new(libraries: &Libraries, config: &Config) -> Result<Self, ConfigError> {
        let &Libraries { selector, field, .. } = libraries;
        let strip = compile_all(selector, "strip", &config.strip)?;
        let content = compile_all(selector, "content", &config.content)?.pop();
        let markdown = (config.markdown || config.markdown_dir.is_some()).then(|| {
            Markdown::new(content.as_ref(), &strip)
                .and_then(libraries.markdown)
                .map_err(|cause| ConfigError::of("markdown", cause))
        });
        let mut follow = compile_all(selector, "follow", &config.follow)?;
        follow.extend(compile_all(selector, "also-follow", &config.also_follow)?);
        let recipe = Self {
            fields: compile_all(field, "field", &config.field)?,
            each: compile_all(selector, "each", &config.each)?.pop(),
            makes_rows: config.each.is_some() || config.items.is_some() || config.detail.is_some(),
            follow,
            next: compile_all(selector, "next", &config.next)?.pop(),
            next_param: compile_all(field, "next-param", &config.next_param)?.pop(),
            detail: compile_all(selector, "detail", &config.detail)?.pop(),
            detail_fields: compile_all(field, "detail-field", &config.detail_field)?,
            markdown: markdown.transpose()?,
            content,
        };
        let mut taken = vec![PAGE_KEY, DETAIL_KEY];
        for name in recipe.names() {
            if taken.contains(&name) {
                return Err(ConfigError::of("field", format!("the name `{name}` is taken")));
            }
            taken.push(name);
        }
        Ok(recipe)
    }

    /// The names of all fields, those of the detail page last.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().chain(&self.detail_fields).map(|field| field.name.as_str())
    }

    fn selectors(&self) -> impl Iterator<Item = &Selector> {
        let fields = self.fields.iter().chain(&self.detail_fields).chain(&self.next_param);
        fields
            .map(|field| &field.selector)
            .chain(&self.each)
            .chain(&self.follow)
            .chain(&self.next)
            .chain(&self.detail)
    }
}

impl Login {
    fn new(libraries: &Libraries, config: &Config) -> Result<Option<Self>, ConfigError> {
        let Some(url) = &config.login else { return Ok(None) };
        let fields = config.login_field.iter().map(|field| {
            let (name, value) =
                field.split_once('=').ok_or(ConfigError::of("login-field", "write it as NAME=VALUE"))?;
            Ok((name.to_owned(), value.to_owned()))
        });
        Ok(Some(Self {
            url: Request::get_with(libraries.suffixes, url)
                .map_err(|cause| ConfigError::of("login", cause))?
                .url,
            fields: fields.collect::<Result<_, _>>()?,
            check: compile_all(libraries.selector, "login-check", &config.login_check)?.pop(),
        }))
    }
}

/// Refuses a zero that would stop all work, and an option that would silently do nothing.
fn check_numbers_and_companions(config: &Config) -> Result<(), ConfigError> {
    let zeros = [
        ("concurrency", config.concurrency == 0),
        ("per-host", config.per_host == 0),
        ("max-misses", config.max_misses == 0),
        ("max-pages", config.max_pages == Some(0)),
        ("max-pages-per-host", config.max_pages_per_host == Some(0)),
        ("timeout", config.timeout.is_zero()),
        ("max-body", config.max_body.0 == 0),
        ("capacity", config.capacity == 0),
    ];
    if let Some((option, _)) = zeros.iter().find(|(_, is_zero)| *is_zero) {
        return Err(ConfigError::of(option, "it must be above 0"));
    }
    let has_fields = !config.field.is_empty() || !config.detail_field.is_empty();
    let has_markdown = config.markdown || config.markdown_dir.is_some();
    let lone = [
        ("each", config.each.is_some() && !has_fields, "field"),
        ("items", config.items.is_some() && !has_fields, "field"),
        ("detail", config.detail.is_some() && config.detail_field.is_empty(), "detail-field"),
        ("detail-field", !config.detail_field.is_empty() && config.detail.is_none(), "detail"),
        ("login", config.login.is_some() && config.login_field.is_empty(), "login-field"),
        ("login-field", !config.login_field.is_empty() && config.login.is_none(), "login"),
        ("login-check", config.login_check.is_some() && config.login.is_none(), "login"),
        ("content", config.content.is_some() && !has_markdown, "markdown"),
        ("strip", !config.strip.is_empty() && !has_markdown, "markdown"),
        ("retry-failed", config.retry_failed && config.state.is_none(), "state"),
        ("offline", config.offline && config.cache.is_none(), "cache"),
        ("keep-columns", config.keep_columns && config.urls.is_none(), "urls"),
        ("redis", config.redis.is_some() && config.name.is_none(), "name"),
        ("name", config.name.is_some() && config.redis.is_none(), "redis"),
    ];
    match lone.iter().find(|(_, is_lone, _)| *is_lone) {
        Some((option, _, companion)) => Err(ConfigError::of(option, format!("it needs --{companion}"))),
        None => Ok(()),
    }
}

fn common_headers(config: &Config, reads_json: bool) -> Result<HeaderMap, ConfigError> {
    let (_, agent) = parse_header("user-agent", &config.user_agent)
        .map_err(|cause| ConfigError::of("user-agent", cause))?;
    let accept = if reads_json || !config.accept.is_empty() {
        "*/*"
    } else {
        "text/html,application/xhtml+xml,*/*;q=0.8"
    };
    Ok(HeaderMap::from_iter([(USER_AGENT, agent), (ACCEPT, HeaderValue::from_static(accept))]))
}

fn credentials(config: &Config) -> Result<(HeaderMap, Vec<RequestCookie>), ConfigError> {
    let mut headers = HeaderMap::new();
    let mut cookie_lines: Vec<&str> = config.cookie.iter().map(String::as_str).collect();
    for line in &config.header {
        let (name, text) =
            line.split_once(':').ok_or(ConfigError::of("header", "write it as 'Name: value'"))?;
        match parse_header(name, text).map_err(|cause| ConfigError::of("header", cause))? {
            (COOKIE, _) => cookie_lines.push(text),
            (name, value) => drop(headers.append(name, value)),
        }
    }
    if let Some(login) = &config.auth {
        let value =
            login.contains(':').then(|| parse_header("authorization", &basic_auth(login)).ok()).flatten();
        headers.insert(AUTHORIZATION, value.ok_or(ConfigError::of("auth", "write it as USER:PASSWORD"))?.1);
    }
    let pairs = cookie_lines.iter().flat_map(|line| line.split(';')).filter(|pair| !pair.trim().is_empty());
    let cookies = pairs.map(|pair| {
        let (name, value) =
            pair.split_once('=').ok_or(ConfigError::of("cookie", "write it as NAME=VALUE"))?;
        Ok(RequestCookie {
            name: name.trim().to_owned(),
            value: value.trim().to_owned(),
            domain: None,
            path: None,
        })
    });
    let settings = Settings { cookies: cookies.collect::<Result<_, _>>()?, ..Settings::default() };
    settings.validate().map_err(|cause| ConfigError::of("cookie", cause))?;
    Ok((headers, settings.cookies))
}
