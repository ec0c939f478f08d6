//! A request as one JSON object: a line of a `--requests` file.

use encoding_rs::Encoding;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{OkStatuses, Request, RequestError};
use crate::address::SuffixList;
use crate::config::Scalar;
use crate::extract::Fields;

impl Request {
    /// Reads a request from a JSON object, whose keys `docs/requests.md` lists.
    pub fn from_json(text: &str) -> Result<Self, RequestError> {
        Self::from_json_with(SuffixList::PUBLIC, text)
    }

    pub(crate) fn from_json_with(suffixes: SuffixList, text: &str) -> Result<Self, RequestError> {
        if text.trim_start().starts_with(['[', ']']) {
            return Err(RequestError("this is a JSON array; write one object a line instead".to_owned()));
        }
        // Lines that were copied out of an array keep their comma.
        let object: Fields = match serde_json::from_str(text.trim_end().trim_end_matches(',')) {
            Ok(Value::Object(object)) => object,
            Ok(Value::String(url)) => return Self::get_with(suffixes, &url),
            Ok(_) => return Err(RequestError("this is not a JSON object".to_owned())),
            Err(cause) => {
                return Err(RequestError(format!("this is not JSON from column {}", cause.column())));
            }
        };
        let keys = object.into_iter().filter(|(_, value)| !value.is_null());
        read(suffixes, keys.map(|(key, value)| (key.to_ascii_lowercase().replace('-', "_"), value)).collect())
            .map_err(RequestError)
    }
}

fn read(suffixes: SuffixList, mut object: Fields) -> Result<Request, String> {
    let url = object.shift_remove("url").ok_or("`url` is missing")?;
    let mut request = Request::get_with(suffixes, &text(url)?).map_err(|error| error.0)?;
    match ["body", "form", "json"].iter().filter(|key| object.contains_key(**key)).count() {
        0 => {}
        1 => request = request.method("POST"),
        _ => return Err("give only one of `body`, `form` and `json`".to_owned()),
    }
    if let Some(method) = object.shift_remove("method") {
        request = request.method(&text(method)?);
    }
    let label = object.shift_remove("encoding").map_or(Ok("utf-8".to_owned()), text)?;
    let encoding = Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| format!("`encoding`: there is no charset `{label}`"))?;
    // Headers go last, so that they win over the Content-Type of a form.
    let headers = object.shift_remove_entry("headers");
    for (key, value) in object.into_iter().chain(headers) {
        request = set(request, &key, value, encoding).map_err(|cause| format!("`{key}`: {cause}"))?;
    }
    request.settings.validate().map(|()| request)
}

fn set(
    mut request: Request,
    key: &str,
    value: Value,
    encoding: &'static Encoding,
) -> Result<Request, String> {
    let settings = &mut request.settings;
    match key {
        "body" => return Ok(request.body(encoding.encode(&text(value)?).0)),
        "form" => return Ok(request.form_in(encoding, pairs(value)?)),
        "json" => return Ok(request.json(&value)),
        "headers" => {
            let given = pairs(value)?;
            settings
                .headers
                .retain(|(name, _)| !given.iter().any(|(other, _)| other.eq_ignore_ascii_case(name)));
            settings.headers.extend(given);
        }
        "cookies" if value.is_array() => {
            settings.cookies = typed(value, "a list of objects with name, value, domain and path")?;
        }
        "cookies" => {
            return Ok(pairs(value)?
                .iter()
                .fold(request, |request, (name, value)| request.cookie(name, value)));
        }
        "priority" => {
            settings.priority = setting_text(value)?.parse().map_err(|_| "it takes a whole number")?
        }
        "meta" => settings.meta = typed(value, "an object")?,
        "flags" if value.is_string() => settings.flags = vec![text(value)?],
        "flags" => settings.flags = typed(value, "a list of labels")?,
        "ok_statuses" if value == "all" => settings.ok_statuses = OkStatuses::All,
        "ok_statuses" => {
            settings.ok_statuses = OkStatuses::Also(typed(value, "a list of statuses, or \"all\"")?)
        }
        "max_body" => settings.max_body = Some(scalar::<crate::config::Size>(value)?.0),
        "dont_filter" => settings.dont_filter = scalar(value)?,
        "callback" => settings.callback = Some(text(value)?),
        "errback" => settings.errback = Some(text(value)?),
        "proxy" => settings.proxy = Some(text(value)?),
        "timeout" => settings.timeout = Some(scalar(value)?),
        "retries" => settings.retries = Some(scalar(value)?),
        "backoff" => settings.backoff = Some(scalar(value)?),
        "no_redirects" => settings.no_redirects = scalar(value)?,
        "cookie_jar" => settings.cookie_jar = Some(text(value)?),
        "no_cookie_merge" => settings.no_cookie_merge = scalar(value)?,
        "no_cache" => settings.no_cache = scalar(value)?,
        "ignore_robots" => settings.ignore_robots = scalar(value)?,
        "accept_truncated" => settings.accept_truncated = scalar(value)?,
        "headers_only" => settings.headers_only = scalar(value)?,
        "bind" => settings.bind = Some(scalar(value)?),
        "referrer_policy" => settings.referrer_policy = Some(scalar(value)?),
        _ => return Err("a request has no such key; put your own values in `meta`".to_owned()),
    }
    Ok(request)
}

fn text(value: Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err("text or a number was expected".to_owned()),
    }
}

/// Data frames write 2 as `2.0` in a column that has gaps.
fn setting_text(value: Value) -> Result<String, String> {
    match value.as_f64().filter(|_| value.is_f64()) {
        Some(number) => Ok(number.to_string()),
        None => text(value),
    }
}

fn scalar<T: Scalar>(value: Value) -> Result<T, String> {
    T::read(&setting_text(value)?)
}

/// The error does not repeat the value, which may be a secret.
fn typed<T: DeserializeOwned>(value: Value, expected: &str) -> Result<T, String> {
    serde_json::from_value(value).map_err(|_| format!("it takes {expected}"))
}

/// An object's entries, or a list of `[name, value]`. A list as a value repeats its name.
fn pairs(value: Value) -> Result<Vec<(String, String)>, String> {
    let entries: Vec<(String, Value)> = match value {
        Value::Object(object) => object.into_iter().collect(),
        other => typed(other, "an object, or a list of [name, value] pairs")?,
    };
    let mut pairs = Vec::new();
    for (name, value) in entries {
        let values = match value {
            Value::Array(values) => values,
            Value::Null => vec![],
            one => vec![one],
        };
        for value in values {
            pairs.push((name.clone(), text(value)?));
        }
    }
    Ok(pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_form_is_posted_in_its_charset() {
        let line = r#"{"url": "a.test/s", "form": {"q": "中 文", "n": [1, 2]}, "encoding": "gbk"}"#;
        let settings = Request::from_json(line).unwrap().settings;
        assert_eq!(
            (settings.method.as_deref(), &*settings.body),
            (Some("POST"), &b"q=%D6%D0+%CE%C4&n=1&n=2"[..])
        );
    }

    #[test]
    fn a_get_form_joins_the_query() {
        let request =
            Request::from_json(r#"{"URL": "a.test/s?p=1", "method": "get", "form": {"q": "é"}}"#).unwrap();
        assert_eq!((request.url.as_str(), request.settings.body.len()), ("https://a.test/s?p=1&q=%C3%A9", 0));
    }

    #[test]
    fn a_line_reads_the_same_as_other_tools_write_it() {
        let settings =
            Request::from_json(r#"{"url": "a.test", "priority": 2.0, "retries": 1.0},"#).unwrap().settings;
        assert_eq!((settings.priority, settings.retries), (2, Some(1)));
        assert!(Request::from_json(r#"[{"url": "a.test"}]"#).unwrap_err().0.contains("one object a line"));
    }

    #[test]
    fn errors_name_the_key_and_not_its_value() {
        for (rest, message) in [
            (r#""hedaers": {}"#, "`hedaers`: a request has no such key; put your own values in `meta`"),
            (r#""headers": {"k": "hush\nX: 1"}"#, "the value of the header k holds a control character"),
            (r#""proxy": "ftp://u:hush@p""#, "the proxy's scheme is not http, https, socks5 or socks5h"),
            (r#""body": "a", "json": 1"#, "give only one of `body`, `form` and `json`"),
        ] {
            assert_eq!(
                Request::from_json(&format!(r#"{{"url": "a.test", {rest}}}"#)).unwrap_err().0,
                message
            );
        }
    }
}
