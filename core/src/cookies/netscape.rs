//! The Netscape cookies.txt format, which browsers' export tools, curl and wget write.

use super::Cookie;
use crate::time::WallTime;

/// Reads a cookies.txt file. An error names the line and never its value.
pub fn parse_cookies_txt(text: &str) -> Result<Vec<Cookie>, String> {
    if text.trim_start().starts_with(['[', '{']) {
        return Err("this is JSON; export the cookies in the Netscape format".to_owned());
    }
    let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim_start);
    let lines = lines.map(|line| line.strip_prefix("#HttpOnly_").unwrap_or(line)).zip(1..);
    let cookies: Vec<Cookie> = lines
        .filter(|(line, _)| !line.trim().is_empty() && !line.starts_with('#'))
        .map(|(line, number)| {
            parse_line(line).ok_or_else(|| {
                format!(
                    "line {number} is not domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name and value"
                )
            })
        })
        .collect::<Result<_, _>>()?;
    // A failed export would otherwise give a crawl of what a stranger sees.
    if cookies.is_empty() { Err("it holds no cookies".to_owned()) } else { Ok(cookies) }
}

fn parse_line(line: &str) -> Option<Cookie> {
    // Editors and chat windows turn the tabs into spaces. Only the value, which comes last, may hold one.
    let mut rest = line;
    let mut next = || {
        let (word, after) = rest.split_once([' ', '\t']).unwrap_or((rest, ""));
        rest = after.trim_start_matches(' ');
        word
    };
    let [domain, subdomains, path, secure, expires, name] = std::array::from_fn(|_| next());
    let flag = |word: &str| word.to_ascii_lowercase().parse::<bool>().ok();
    let seconds: f64 = if expires.is_empty() { 0.0 } else { expires.parse().ok()? };
    let value = rest.trim();
    let host = crate::address::WebUrl::parse(&format!("http://{}", domain.trim_start_matches('.'))).ok()?;
    let is_sendable =
        !name.is_empty() && path.starts_with('/') && !line.contains(|c: char| c.is_control() && c != '\t');
    is_sendable.then_some(Cookie {
        name: encoding_rs::mem::decode_latin1(name.as_bytes()).into_owned(),
        value: value.into(),
        domain: host.host().to_owned(),
        host_only: !flag(subdomains)?,
        path: path.to_owned(),
        secure: flag(secure)?,
        expires: (seconds > 0.0).then_some(WallTime((seconds * 1e3) as u64)),
    })
}
