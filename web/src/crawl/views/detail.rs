//! Why one URL was fetched or left, and the way to it.

use dragline_core::config::Size;
use dragline_core::{Record, WebUrl};
use yew::prelude::*;

use crate::crawl::results::Results;
use crate::crawl::words::{self, readable};
use crate::shell::{CopyButton, Icon, Lang, icon, shortened, t};

/// Of a longer path, only the two ends are shown.
const MAX_STEPS: usize = 12;
const MAX_TITLE_CHARS: usize = 300;
const MAX_TEXT_CHARS: usize = 20_000;

pub fn detail(lang: Lang, url: &WebUrl, results: &Results, on_select: &Callback<Option<WebUrl>>) -> Html {
    let (record, path) = (results.record(url), results.path_to(url));
    let (tone, verdict) = match (record, results.unfollowed(url)) {
        (Some(record), _) => (words::tone(record.outcome), words::ending(lang, record.reason)),
        (None, Some(link)) => ("", words::passed_over(lang, link.why)),
        (None, None) => ("", lang.pick("No record", "尚无记录")),
    };
    let why = match (record, results.unfollowed(url), path.len()) {
        (Some(Record { message: Some(message), .. }), ..) => message.clone(),
        (Some(_), _, 0) => t!(lang, "It is a seed.", "它是种子。"),
        (Some(_), ..) => {
            t!(
                lang,
                "A crawled page leads to it, and no rule or limit stood in the way.",
                "已抓取的页面指向它，且没有规则或限制阻止。"
            )
        }
        (None, Some(_), _) => {
            t!(
                lang,
                "A page links to it, but this rule kept it out of the queue.",
                "有页面链接到它，但这条规则使它未能入队。"
            )
        }
        (None, None, _) => {
            t!(
                lang,
                "It is still queued, or the crawl needed it for itself, as it does robots.txt.",
                "它仍在排队，或是爬虫自用的请求，例如 robots.txt。"
            )
        }
    };
    let step = |(index, url): (usize, &&WebUrl)| {
        let is_cut = path.len() > MAX_STEPS && (MAX_STEPS / 2..path.len() - MAX_STEPS / 2).contains(&index);
        let target = (*url).clone();
        let onclick = on_select.reform(move |_| Some(target.clone()));
        match is_cut {
            false => Some(
                html! { <li><button {onclick}>{ readable(results.short(url.as_str())).as_ref() }</button></li> },
            ),
            true => (index == MAX_STEPS / 2)
                .then(|| html! { <li>{ t!(lang, "{} more", "另有 {} 步", path.len() - MAX_STEPS) }</li> }),
        }
    };
    let story = results.story(record.map_or(url, |record| &record.url));
    let event = |event: &dragline_core::Event| {
        html! { <li><time>{ words::span(event.at.0 / 1000) }</time>{ words::step(lang, &event.kind) }</li> }
    };
    let close = lang.pick("Close", "关闭");
    html! {
        <aside class="card detail" aria-label={lang.pick("Details", "详情")}>
            <header>
                <span class={classes!("badge", tone)}>{ verdict }</span>
                <button class="quiet small" aria-label={close} onclick={on_select.reform(|_| None)}>{ icon(Icon::Close) }</button>
            </header>
            if let Some(title) = record.and_then(|record| record.title.as_deref()) { <h2>{ shortened(title, MAX_TITLE_CHARS) }</h2> }
            <a class="mono" href={url.to_string()} target="_blank" rel="noopener noreferrer">{ readable(url.as_str()).as_ref() }</a>
            <p class="note">{ why }</p>
            if !path.is_empty() {
                <h3>{ lang.pick("The way here", "到达路径") }</h3>
                <ol class="path">
                    { for path.iter().enumerate().filter_map(step) }
                    <li>{ readable(results.short(url.as_str())).as_ref() }</li>
                </ol>
            }
            if !story.is_empty() {
                <h3>{ lang.pick("What happened", "经过") }</h3>
                <ol class="story">{ for story.iter().map(event) }</ol>
            }
            { for record.map(|record| facts(lang, record)) }
        </aside>
    }
}

fn facts(lang: Lang, record: &Record) -> Html {
    let extras = &record.extras;
    let known = [
        (
            lang.pick("Ended at", "最终网址"),
            (record.final_url != record.url).then(|| readable(record.final_url.as_str()).into()),
        ),
        (lang.pick("Status", "状态码"), record.status.map(|status| status.to_string())),
        (lang.pick("Type", "类型"), record.content_type.clone()),
        (lang.pick("Charset", "字符集"), record.encoding.as_deref().map(String::from)),
        (lang.pick("Size", "大小"), record.bytes.map(|bytes| Size(bytes).rounded())),
        (lang.pick("Tries", "尝试次数"), Some(record.attempts.to_string())),
        (lang.pick("Links", "链接数"), extras.links.as_ref().map(|links| links.len().to_string())),
        (lang.pick("Rows", "数据行"), extras.rows.as_ref().map(|rows| rows.len().to_string())),
    ];
    let values = extras.fields.iter().chain(&extras.meta).flatten();
    let values = values
        .map(|(name, value)| (name.as_str(), Some(value.as_str().map_or(value.to_string(), String::from))));
    let fact = |(name, value): (&str, Option<String>)| {
        Some(html! { <><dt>{ name }</dt><dd>{ shortened(&value?, MAX_TEXT_CHARS) }</dd></> })
    };
    html! {
        <>
            <h3>{ lang.pick("Record", "记录") }</h3>
            <dl>{ for known.into_iter().chain(values).filter_map(fact) }</dl>
            if let Some(markdown) = &extras.markdown {
                <header><h3>{ "Markdown" }</h3><CopyButton text={markdown.clone()} /></header>
                <pre>{ shortened(markdown, MAX_TEXT_CHARS) }</pre>
            }
        </>
    }
}
