//! The frame around every page.

use htmlize::escape_text;

use crate::sim::Answer;

const MENU: &str = r#"<header><a class="brand" href="/">Orb &amp; Leaf 蛛与叶</a>
<nav><a href="/shop/">Shop 茶铺</a> <a href="/blog/">Journal 日志</a> <a href="/about">About 关于</a>
<a href="/oddities">Odd corner 怪角落</a> <a href="/members/">Members 会员</a></nav></header>"#;

/// A whole document. An empty title is left out, as careless sites do.
pub fn document(language: &str, charset: &str, title: &str, main: &str) -> String {
    let title =
        if title.is_empty() { String::new() } else { format!("<title>{}</title>", escape_text(title)) };
    format!(
        r#"<!DOCTYPE html>
<html lang="{language}"><head><meta charset="{charset}">{title}
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="/style.css"><link rel="icon" href="/images/web.svg"></head>
<body>{MENU}
<main>
{main}
</main>
<footer>A made-up garden for crawlers to practise in. 一座供爬虫练习的虚构茶园。</footer></body></html>
"#
    )
}

pub fn page_in(language: &str, title: &str, main: &str) -> Answer {
    Answer::html(document(language, "utf-8", title, main))
}

pub fn page(title: &str, main: &str) -> Answer {
    page_in("en", title, main)
}

/// A page that is a heading and a paragraph of HTML.
pub fn note(title: &str, html: &str) -> Answer {
    page(title, &format!("<h1>{}</h1>\n<p>{html}</p>", escape_text(title)))
}

pub fn not_found() -> Answer {
    Answer {
        status: 404, ..note("Not found 找不到", "Only a loose thread here. 这里只剩一根断丝。")
    }
}

/// Links to the neighbours of page `number`, of `count`.
pub fn pager(number: usize, count: usize, href: impl Fn(usize) -> String) -> String {
    let link = |rel, to, text| format!(r#"<a class="{rel}" rel="{rel}" href="{}">{text}</a>"#, href(to));
    let previous = if number > 1 { link("prev", number - 1, "Previous 上一页") } else { String::new() };
    let next = if number < count { link("next", number + 1, "Next 下一页") } else { String::new() };
    format!(r#"<nav class="pager">{previous} <span>{number} / {count}</span> {next}</nav>"#)
}
