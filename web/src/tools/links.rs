//! The link extractor.

use dragline_core::WebUrl;
use dragline_core::page::{Wants, outline};
use yew::prelude::*;

use super::{text_area, text_box};
use crate::shell::{CopyButton, Lang, alert, t, use_lang};

const SAMPLE: &str = r##"<title>Tea &amp; spiders</title>
<a href="brewing.html#water">Brewing</a>
<a href="../shop/?page=2&amp;sort=price">Shop</a>
<a href='/茶/龙井'>龙井</a>
<A HREF=brewing.html>Brewing again</A>
<a href="mailto:tea@example.org">Write to us</a>
<!-- <a href="/draft">Not yet</a> -->
<script>document.write('<a href="/hidden">')</script>
<iframe src="//maps.example.org/garden"></iframe>
"##;
const MAX_SHOWN: usize = 1000;

#[component]
pub fn LinkExtractor() -> Html {
    let lang = use_lang();
    let html = use_state(|| SAMPLE.to_owned());
    let base = use_state(|| "https://example.org/blog/index.html".to_owned());
    html! {
        <div class="split">
            <section class="card stack">
                { text_box(lang.pick("The page's URL", "页面的网址"), &base) }
                { text_area("HTML", 16, &html) }
            </section>
            <section class="card stack">{ match WebUrl::parse(base.trim()) {
                Ok(base) => found(lang, &html, &base),
                Err(cause) => alert(&cause.to_string()),
            } }</section>
        </div>
    }
}

fn found(lang: Lang, html: &str, base: &WebUrl) -> Html {
    let page = outline(
        html.as_bytes(),
        encoding_rs::UTF_8,
        base,
        Wants { token: "dragline", links: true, ..Wants::default() },
    );
    let links = page.links.distinct();
    let remarks = [
        page.title.as_ref().map(|title| t!(lang, "Title: {title}", "标题：{title}")),
        page.base.as_ref().map(|base| {
            t!(lang, "A base element makes links relative to {base}", "base 元素使链接相对于 {base}")
        }),
        page.nofollow.then(|| {
            t!(
                lang,
                "A robots meta tag says nofollow, so a crawl follows none.",
                "robots meta 标签声明了 nofollow，爬虫不会跟随任何链接。"
            )
        }),
        (page.unusable_links > 0).then(|| {
            t!(
                lang,
                "Left out as no http or https link: {}",
                "不是 http 或 https 链接而略去：{}",
                page.unusable_links
            )
        }),
        (links.len() > MAX_SHOWN).then(|| {
            t!(
                lang,
                "The first {MAX_SHOWN} are shown. Copy takes all.",
                "只显示前 {MAX_SHOWN} 个，复制则包含全部。"
            )
        }),
    ];
    html! {
        <>
            <header><h2 role="status">{ t!(lang, "Links: {}", "链接：{}", links.len()) }</h2><CopyButton text={links.join("\n")} /></header>
            <ol class="listing">{ for links.iter().take(MAX_SHOWN).map(|link| html! { <li>{ *link }</li> }) }</ol>
            { for remarks.into_iter().flatten().map(|remark| html! { <p class="muted">{ remark }</p> }) }
        </>
    }
}
