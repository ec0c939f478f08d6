//! The robots.txt tester.

use dragline_core::WebUrl;
use dragline_core::config::show_duration;
use dragline_core::robots::{Robots, product_token};
use yew::prelude::*;

use super::{text_area, text_box};
use crate::shell::{Lang, alert, t, use_lang};

const SAMPLE: &str = "# A sample. Paste any robots.txt over it.
User-agent: *
Disallow: /shop/
Allow: /shop/tea/
Disallow: /*?sort=
Crawl-delay: 2

User-agent: greedybot
Disallow: /

Sitemap: https://example.org/sitemap.xml
";
/// Of a longer file, only the lines around those that matter are shown.
const MAX_LINES: usize = 300;

#[component]
pub fn RobotsTester() -> Html {
    let lang = use_lang();
    let file = use_state(|| SAMPLE.to_owned());
    let agent = use_state(|| "dragline".to_owned());
    let url = use_state(|| "https://example.org/shop/tea/7".to_owned());
    let robots = use_memo(((*file).clone(), (*agent).clone()), |(file, agent)| {
        Robots::parse(file.as_bytes(), product_token(agent))
    });
    let whole_url = match url.trim() {
        path if path.starts_with('/') => format!("https://example.org{path}"),
        url if !url.contains("://") => format!("https://{url}"),
        url => url.to_owned(),
    };
    html! {
        <div class="split">
            <section class="card stack">
                { text_box(lang.pick("URL or path", "网址或路径"), &url) }
                { text_box(lang.pick("Agent", "爬虫名称"), &agent) }
                { text_area("robots.txt", 14, &file) }
            </section>
            <section class="card stack">{ match WebUrl::parse(&whole_url) {
                Ok(url) => verdict(lang, &robots, &file, &url),
                Err(cause) => alert(&cause.to_string()),
            } }</section>
        </div>
    }
}

fn verdict(lang: Lang, robots: &Robots, file: &str, url: &WebUrl) -> Html {
    let (verdict, matching) = (robots.check(url.target()), robots.matching(url.target()));
    let (tone, word) = if verdict.allowed {
        ("ok", lang.pick("Allowed", "允许"))
    } else {
        ("bad", lang.pick("Disallowed", "禁止"))
    };
    let reason = match verdict.rule {
        Some(rule) => t!(lang, "Line {} decides.", "由第 {} 行决定。", rule.line),
        None => t!(lang, "No rule matches.", "没有规则匹配。"),
    };
    let delay = robots
        .crawl_delay()
        .map(|delay| t!(lang, " Requests must be {} apart.", "请求需间隔 {}。", show_duration(delay)));
    let focus = verdict.rule.map_or(0, |rule| rule.line as usize);
    let lines = (1..).zip(file.lines()).skip(focus.saturating_sub(MAX_LINES / 2)).take(MAX_LINES);
    let line = |(number, text): (u32, &str)| {
        let remark = match matching.iter().position(|rule| rule.line == number) {
            Some(0) => {
                return html! { <li value={number.to_string()} class={tone}><mark>{ text }</mark><i>{ lang.pick("decides", "胜出") }</i></li> };
            }
            Some(_) => lang.pick("matches, and loses", "匹配，但落选"),
            None if robots.group_lines().contains(&number) => lang.pick("your group", "适用的分组"),
            None => "",
        };
        html! { <li value={number.to_string()}>{ text }<i>{ remark }</i></li> }
    };
    html! {
        <>
            <p role="status" class={classes!("note", tone)}><b>{ word }</b>{ " " }{ reason }{ delay }</p>
            <ol class="listing">{ for lines.map(line) }</ol>
        </>
    }
}
