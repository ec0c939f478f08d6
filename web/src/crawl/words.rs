//! The engine's terms, numbers and URLs as people read them.

use std::borrow::Cow;

use dragline_core::scope::PassedOver;
use dragline_core::{EventKind, Outcome, Reason};

use crate::shell::{Lang, t};

/// The style class of an outcome.
pub fn tone(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Ok => "ok",
        Outcome::Skipped => "warn",
        Outcome::Failed => "bad",
    }
}

pub fn outcome(lang: Lang, outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Ok => lang.pick("Fetched", "已抓取"),
        Outcome::Skipped => lang.pick("Skipped", "已跳过"),
        Outcome::Failed => lang.pick("Failed", "失败"),
    }
}

/// How a URL ended: its reason, or that it was fetched.
pub fn ending(lang: Lang, reason: Option<Reason>) -> &'static str {
    let Some(reason) = reason else { return outcome(lang, Outcome::Ok) };
    let (english, chinese) = match reason {
        Reason::Robots => ("robots.txt", "robots.txt 禁止"),
        Reason::RobotsUnreachable => ("No robots.txt access", "robots.txt 不可读"),
        Reason::HostParked => ("Host parked", "主机已搁置"),
        Reason::ContentType => ("Other type", "类型不符"),
        Reason::Duplicate => ("Duplicate", "重复页面"),
        Reason::OutOfScope => ("Left the scope", "跳出范围"),
        Reason::PrivateAddress => ("Private address", "内网地址"),
        Reason::Refused => ("Refused", "被拒绝"),
        Reason::HttpStatus => ("HTTP error", "HTTP 错误"),
        Reason::Timeout => ("Timeout", "超时"),
        Reason::Dns => ("DNS", "域名解析失败"),
        Reason::Connect => ("No connection", "连接失败"),
        Reason::Tls => ("TLS", "TLS 错误"),
        Reason::Proxy => ("Proxy", "代理错误"),
        Reason::Protocol => ("Malformed answer", "响应格式错误"),
        Reason::Truncated => ("Cut off", "正文被截断"),
        Reason::TooLarge => ("Too large", "超出大小限制"),
        Reason::ContentEncoding => ("Bad compression", "解压失败"),
        Reason::TooManyRedirects => ("Too many redirects", "重定向过多"),
        Reason::Indeterminate => ("Indeterminate", "结果不确定"),
        Reason::CorsOrNetwork => ("CORS or network", "CORS 或网络"),
        Reason::NotCached => ("Not in the cache", "缓存中没有"),
        Reason::SessionLost => ("Session lost", "登录失效"),
    };
    lang.pick(english, chinese)
}

pub fn passed_over(lang: Lang, why: PassedOver) -> &'static str {
    let (english, chinese) = match why {
        PassedOver::OutOfScope => ("Out of scope", "超出范围"),
        PassedOver::Excluded => ("Excluded", "匹配排除规则"),
        PassedOver::NotIncluded => ("Not included", "不匹配包含规则"),
        PassedOver::Depth => ("Too deep", "超出深度"),
        PassedOver::Trap => ("Trap", "爬虫陷阱"),
        PassedOver::Nofollow => ("nofollow", "nofollow"),
        PassedOver::Logout => ("Logout link", "退出登录链接"),
        PassedOver::MaxPages => ("Page limit", "页数已达上限"),
        PassedOver::MaxPagesPerHost => ("Host's page limit", "主机页数已达上限"),
        PassedOver::Unusable => ("Not a web link", "不是网页链接"),
    };
    lang.pick(english, chinese)
}

/// One step in the story of a URL.
pub fn step(lang: Lang, event: &EventKind) -> String {
    match event {
        EventKind::RobotsRuled { allowed: true, pattern, line, .. } => {
            t!(
                lang,
                "Line {line} of robots.txt allows it: {pattern}",
                "robots.txt 第 {line} 行允许：{pattern}"
            )
        }
        EventKind::RobotsRuled { pattern, line, .. } => {
            t!(
                lang,
                "Line {line} of robots.txt disallows it: {pattern}",
                "robots.txt 第 {line} 行禁止：{pattern}"
            )
        }
        EventKind::Started { method, attempt, .. } => {
            t!(lang, "Sent {method}, try {attempt}", "发出 {method} 请求，第 {attempt} 次")
        }
        EventKind::Answered { fault: Some(fault), elapsed_ms, .. } => {
            t!(lang, "{} after {}", "{}，用时 {}", ending(lang, Some(*fault)), span(*elapsed_ms))
        }
        EventKind::Answered { status, elapsed_ms, .. } => {
            t!(lang, "Answered {} in {}", "返回 {}，用时 {}", status.unwrap_or_default(), span(*elapsed_ms))
        }
        EventKind::Redirected { to, .. } => {
            t!(lang, "Redirected to {}", "重定向到 {}", readable(to.as_str()))
        }
        EventKind::RetryPlanned { wait_ms, .. } => {
            t!(lang, "Waits {} to try again", "等待 {} 后重试", span(*wait_ms))
        }
        EventKind::CookieStored { name, .. } => t!(lang, "Set the cookie {name}", "设置了 Cookie {name}"),
        other => other.to_string(),
    }
}

/// `12,345`.
pub fn count(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", count(number / 1000), number % 1000) }
}

/// Milliseconds as `250 ms`, `4.2 s` or `3 min 20 s`.
pub fn span(ms: u64) -> String {
    match ms {
        ..1000 => format!("{ms} ms"),
        1000..60_000 => format!("{}.{} s", ms / 1000, ms % 1000 / 100),
        _ => format!("{} min {} s", ms / 60_000, ms % 60_000 / 1000),
    }
}

/// A URL with its escaped letters spelled out, as an address bar shows it. Anything else stays escaped.
pub fn readable(url: &str) -> Cow<'_, str> {
    let is_harmless = |text: &Cow<str>| text.chars().all(|c| c.is_ascii_graphic() || c.is_alphanumeric());
    let decoded = percent_encoding::percent_decode_str(url).decode_utf8().ok();
    decoded.filter(|text| !text.is_ascii() && is_harmless(text)).unwrap_or(url.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_letters_are_unescaped() {
        assert_eq!(readable("/%E8%8C%B6?q=1"), "/茶?q=1");
        for kept in ["/a%2Fb", "/%E2%80%AEfdp.exe", "/%B2%E8"] {
            assert_eq!(readable(kept), kept);
        }
    }

    #[test]
    fn numbers_are_grouped() {
        assert_eq!([999, 1000, 1_002_030].map(count), ["999", "1,000", "1,002,030"]);
    }
}
