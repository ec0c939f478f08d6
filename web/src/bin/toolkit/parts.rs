//! The engine's parts, each usable alone.

use dragline_core::config::Config;
use dragline_core::dedup::{KeyRules, Seen, Sizing};
use dragline_core::page::{self, MediaType, Wants};
use dragline_core::{WebUrl, retry, robots};
use js_sys::Uint8Array;
use serde_json::{Map, Value, json};
use wasm_bindgen::prelude::*;

use super::{from_js, to_js};

fn parse_url(text: &str) -> Result<WebUrl, JsError> {
    WebUrl::parse(text).map_err(|cause| JsError::new(&format!("`{text}`: {cause}")))
}

fn bytes_of(input: &JsValue) -> Result<Vec<u8>, JsError> {
    let bytes = input.as_string().map(String::into_bytes).or_else(|| input.dyn_ref().map(Uint8Array::to_vec));
    bytes.ok_or_else(|| JsError::new("expected a string or a Uint8Array"))
}

/// Reads options as a crawl would, and refuses any but these.
fn config_of(options: JsValue, allowed: &[&str]) -> Result<Config, JsError> {
    let mut config = Config::default();
    config.apply(&from_js::<Map<String, Value>>(options)?)?;
    match config.changed().iter().find(|(option, _)| !allowed.contains(&option.key)) {
        Some((option, _)) => Err(JsError::new(&format!("`{}` does not apply here", option.name()))),
        None => Ok(config),
    }
}

/// What one robots.txt asks of one agent.
#[wasm_bindgen]
pub struct Robots(robots::Robots);

#[wasm_bindgen]
impl Robots {
    #[wasm_bindgen(constructor)]
    pub fn new(file: &JsValue, agent: Option<String>) -> Result<Robots, JsError> {
        let agent = agent.unwrap_or_else(|| Config::default().user_agent);
        Ok(Self(robots::Robots::parse(&bytes_of(file)?, robots::product_token(&agent))))
    }

    pub fn check(&self, url: &str) -> Result<JsValue, JsError> {
        let url = if url.starts_with('/') { parse_url(&format!("http://any{url}")) } else { parse_url(url) }?;
        let verdict = self.0.check(url.target());
        let rule =
            verdict.rule.map(|rule| json!({"allow": rule.allow, "pattern": rule.pattern, "line": rule.line}));
        to_js(&json!({"allowed": verdict.allowed, "rule": rule}))
    }

    #[wasm_bindgen(getter, js_name = crawlDelayMs)]
    pub fn crawl_delay_ms(&self) -> Option<f64> {
        self.0.crawl_delay().map(|delay| delay.as_secs_f64() * 1e3)
    }

    #[wasm_bindgen(getter)]
    pub fn sitemaps(&self) -> Vec<String> {
        self.0.sitemaps().to_vec()
    }
}

/// A page's title, and the links that a crawl would take from it.
#[wasm_bindgen(js_name = extractLinks)]
pub fn extract_links(html: &JsValue, url: &str, content_type: Option<String>) -> Result<JsValue, JsError> {
    let (body, url) = (bytes_of(html)?, parse_url(url)?);
    let declared = MediaType::parse(content_type.as_deref().unwrap_or("text/html").as_bytes());
    let media = declared.unwrap_or_else(|| MediaType::sniff(&body));
    let encoding = page::detect_encoding(&body, &media, html.is_string().then_some(encoding_rs::UTF_8), &url);
    let read = if media.is_xhtml() { page::outline_xhtml } else { page::outline };
    let outline = read(&body, encoding, &url, Wants { token: "dragline", links: true, ..Wants::default() });
    to_js(&json!({
        "title": outline.title,
        "links": outline.links.distinct(),
        "nofollow": outline.nofollow,
        "encoding": encoding.name(),
    }))
}

/// Exponential backoff with jitter.
#[wasm_bindgen]
pub struct RetryPolicy(retry::RetryPolicy);

#[wasm_bindgen]
impl RetryPolicy {
    #[wasm_bindgen(constructor)]
    pub fn new(options: JsValue) -> Result<RetryPolicy, JsError> {
        let Config { retries, backoff, jitter, .. } = config_of(options, &["retries", "backoff", "jitter"])?;
        Ok(Self(retry::RetryPolicy { retries, backoff, jitter }))
    }

    #[wasm_bindgen(js_name = waitMs)]
    pub fn wait_ms(&self, retry: u32, chance: Option<f64>) -> Result<Option<f64>, JsError> {
        let chance = chance.unwrap_or_else(js_sys::Math::random);
        if !(0.0..=1.0).contains(&chance) {
            return Err(JsError::new("chance must be from 0 to 1"));
        }
        Ok(self.0.wait(retry, chance).map(|wait| wait.as_secs_f64() * 1e3))
    }

    #[wasm_bindgen(js_name = retriesStatus)]
    pub fn retries_status(&self, status: u16) -> bool {
        retry::status_may_pass(status)
    }
}

/// A set of URLs that knows two spellings of one URL for the same.
#[wasm_bindgen]
pub struct SeenUrls {
    keys: KeyRules,
    seen: Seen,
}

#[wasm_bindgen]
impl SeenUrls {
    #[wasm_bindgen(constructor)]
    pub fn new(options: JsValue) -> Result<SeenUrls, JsError> {
        let config = config_of(options, &["dedup", "capacity", "error_rate", "merge"])?;
        let seen = Seen::new(Sizing::new(config.dedup, config.capacity, config.error_rate)?)?;
        Ok(Self { keys: KeyRules::new(&config.merge), seen })
    }

    pub fn add(&mut self, url: &str) -> Result<bool, JsError> {
        Ok(self.seen.insert(self.keys.fingerprint(parse_url(url)?.as_str(), 0)))
    }

    pub fn has(&self, url: &str) -> Result<bool, JsError> {
        Ok(self.seen.contains(self.keys.fingerprint(parse_url(url)?.as_str(), 0)))
    }

    pub fn key(&self, url: &str) -> Result<String, JsError> {
        Ok(self.keys.key(parse_url(url)?.as_str()))
    }

    #[wasm_bindgen(getter)]
    pub fn size(&self) -> f64 {
        self.seen.count() as f64
    }

    #[wasm_bindgen(getter, js_name = expectedLoss)]
    pub fn expected_loss(&self) -> f64 {
        self.seen.expected_loss()
    }
}
