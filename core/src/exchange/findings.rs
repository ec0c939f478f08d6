//! What a body holds that the job wants.

use serde_json::Value;

use super::Response;
use crate::address::WebUrl;
use crate::config::Check;
use crate::dedup::{Fingerprint, Merge};
use crate::extract::{Document, ExtractError, Fields, Form, Scope};
use crate::page::{self, Outline, Wants};
use crate::plan::{Login, Plan};
use crate::record::{Fault, Reason};
use crate::request::{Settings, encode_form};
use crate::robots::{self, Robots};
use crate::sitemap::{self, Sitemap};
use crate::task::{Purpose, Role};

const CONTENT_SALT: u64 = 1;

/// The job and the task that a body is read for.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub plan: &'a Plan,
    pub role: Role,
    pub settings: &'a Settings,
}

pub(crate) enum Content {
    Nothing,
    Robots(Box<Robots>),
    Sitemap(Result<Sitemap, String>),
    Page(Box<Findings>),
}

#[derive(Default)]
pub(crate) struct Findings {
    pub outline: Outline,
    /// Equal for pages that hold the same, where the job needs to know.
    pub content_key: Option<Fingerprint>,
    pub fields: Option<Fields>,
    /// Each with its detail page.
    pub rows: Vec<(Fields, Option<WebUrl>)>,
    /// What this page gives to rows whose detail page it is.
    pub detail: Option<Result<Fields, Fault>>,
    pub follow: Vec<WebUrl>,
    pub next: Option<WebUrl>,
    pub next_by_cursor: Option<WebUrl>,
    pub markdown: Option<String>,
    /// Whether `content` matches nothing, so that the Markdown is of the usual main content.
    pub lacks_content: bool,
    pub login_form: Option<Form>,
    /// Whether it shows what only a user who is logged in sees, where the job says what that is.
    pub shows_login_check: Option<bool>,
    /// Why values are missing.
    pub fault: Option<Fault>,
}

impl Content {
    pub(crate) fn of(reader: Reader, response: &Response) -> Self {
        match reader.role.purpose() {
            Purpose::Robots => Self::Robots(Box::new(Robots::parse(&response.body, &reader.plan.token))),
            Purpose::Sitemap => Self::Sitemap(sitemap::parse(&response.body, &response.url)),
            Purpose::Probe => Self::Nothing,
            Purpose::Page | Purpose::Detail | Purpose::Login => {
                // Several libraries see the page. A bug in one must cost that page, not the crawl and each resume of it.
                let read =
                    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| Findings::of(reader, response)));
                let fault = || Some(Fault::new(Reason::Protocol, "reading it met a bug in dragline"));
                Self::Page(
                    read.unwrap_or_else(|_| Box::new(Findings { fault: fault(), ..Findings::default() })),
                )
            }
        }
    }
}

impl From<ExtractError> for Fault {
    fn from(error: ExtractError) -> Self {
        let reason = if error.is_limit() { Reason::TooLarge } else { Reason::Protocol };
        Self::new(reason, error.to_string())
    }
}

impl Findings {
    fn of(reader: Reader, response: &Response) -> Box<Self> {
        let plan = reader.plan;
        let mut findings = Box::<Self>::default();
        let is_html = response.media.as_ref().is_some_and(|media| media.is_html());
        if let Some(encoding) = response.encoding {
            if is_html {
                let wants = Wants {
                    token: &plan.token,
                    links: plan.follows_all_links || plan.records_links(),
                    anchors: plan.records_links() || plan.has_session(),
                    assets: plan.checks(Check::Assets),
                    ids: plan.checks(Check::Fragments),
                };
                let is_xhtml = response.media.as_ref().is_some_and(|media| media.is_xhtml());
                let outline = if is_xhtml { page::outline_xhtml } else { page::outline };
                findings.outline = outline(&response.body, encoding, &response.url, wants);
            }
            if plan.parses_documents() {
                let text = response.text();
                let base = findings.outline.base.clone().unwrap_or_else(|| response.url.clone());
                let document = Document::new(&text, &base, encoding);
                findings.fault = findings.read(reader, response, &document, is_html).err().map(Fault::from);
            }
        }
        let mut robots_tags =
            response.headers.get_all("x-robots-tag").iter().filter_map(|value| value.to_str().ok());
        findings.outline.nofollow |=
            robots_tags.any(|value| robots::header_says_nofollow(value, &plan.token));
        findings.outline.nofollow &= !(plan.config.ignore_robots || reader.settings.ignore_robots);
        let is_range_item = reader.role.range().is_some();
        if plan.config.merge.contains(&Merge::Content) || (is_range_item && plan.recipe.each.is_some()) {
            findings.content_key = Some(Fingerprint::of(&response.body, CONTENT_SALT));
        }
        findings
    }

    fn read(
        &mut self,
        reader: Reader,
        response: &Response,
        document: &Document,
        is_html: bool,
    ) -> Result<(), ExtractError> {
        let (plan, root) = (reader.plan, document.root());
        if let Some(login) = &plan.login {
            self.read_login(login, reader.role.purpose() == Purpose::Login, response, document, is_html)?;
        }
        if reader.role.purpose() == Purpose::Login {
            return Ok(());
        }
        if plan.recipe.detail.is_some() {
            let detail = root.fields(&plan.recipe.detail_fields);
            self.detail = Some(detail.clone().map_err(Fault::from));
            if reader.role.purpose() == Purpose::Detail {
                return detail.map(drop);
            }
        }
        self.read_links(plan, response, &root)?;
        self.read_rows(plan, &root)?;
        if let Some(to_markdown) = plan.recipe.markdown.as_ref().filter(|_| is_html) {
            self.markdown = Some(to_markdown(document)?);
            if let Some(content) = &plan.recipe.content {
                self.lacks_content = root.each(content)?.is_empty();
            }
        }
        Ok(())
    }

    fn read_login(
        &mut self,
        login: &Login,
        is_login_step: bool,
        response: &Response,
        document: &Document,
        is_html: bool,
    ) -> Result<(), ExtractError> {
        let is_json = response.media.as_ref().is_some_and(|media| media.is_json());
        if let Some(check) =
            login.check.as_ref().filter(|check| if check.is_json() { is_json } else { is_html })
        {
            let found = document.root().first(check)?;
            self.shows_login_check = Some(!matches!(found, None | Some(Value::Null | Value::Bool(false))));
        }
        if is_html && (is_login_step || memchr::memmem::find(&response.body, b"assword").is_some()) {
            let names: Vec<&str> = login.fields.iter().map(|(name, _)| name.as_str()).collect();
            self.login_form = document.form(&response.url, &names)?;
        }
        Ok(())
    }

    fn read_links(&mut self, plan: &Plan, response: &Response, root: &Scope) -> Result<(), ExtractError> {
        for selector in &plan.recipe.follow {
            self.follow.extend(root.links(selector)?);
        }
        if let Some(selector) = &plan.recipe.next {
            self.next = root.links(selector)?.into_iter().find(|url| *url != response.url);
        }
        if let Some(parameter) = &plan.recipe.next_param {
            let cursor = match root.first(&parameter.selector)? {
                Some(Value::String(text)) => Some(text).filter(|text| !text.is_empty()),
                Some(Value::Number(number)) => Some(number.to_string()),
                _ => None,
            };
            self.next_by_cursor = cursor.map(|cursor| with_parameter(response, &parameter.name, &cursor));
        }
        Ok(())
    }

    fn read_rows(&mut self, plan: &Plan, root: &Scope) -> Result<(), ExtractError> {
        let recipe = &plan.recipe;
        let row = |scope: &Scope| {
            let detail = recipe.detail.as_ref().map(|selector| scope.links(selector)).transpose()?;
            Ok((scope.fields(&recipe.fields)?, detail.and_then(|links| links.into_iter().next())))
        };
        if let Some(each) = &recipe.each {
            self.rows = root.each(each)?.iter().map(row).collect::<Result<_, _>>()?;
        } else if recipe.makes_rows || !recipe.fields.is_empty() {
            let (fields, detail) = row(root)?;
            if recipe.makes_rows && (detail.is_some() || fields.values().any(is_filled)) {
                self.rows.push((fields.clone(), detail));
            }
            self.fields = Some(fields);
        }
        Ok(())
    }
}

pub(crate) fn is_filled(value: &Value) -> bool {
    !(value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty))
}

/// The response's URL with one query parameter set. The others keep their bytes and their order.
fn with_parameter(response: &Response, name: &str, value: &str) -> WebUrl {
    let pair = encode_form([(name, value)], response.encoding.unwrap_or(encoding_rs::UTF_8));
    let mut url = response.url.to_url();
    let mut pairs: Vec<&str> =
        url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty()).collect();
    let is_named = |pair: &&str| url::form_urlencoded::parse(pair.as_bytes()).any(|(key, _)| key == name);
    match pairs.iter().position(is_named) {
        Some(index) => pairs[index] = &pair,
        None => pairs.push(&pair),
    }
    let query = pairs.join("&");
    url.set_query(Some(&query));
    WebUrl::from_normal(url.as_str())
}
