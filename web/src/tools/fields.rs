//! The field builder.

use dragline_core::extract::{Document, Field, Scope, Selector};
use dragline_core::page::{Wants, outline};
use dragline_core::{Config, Mode, WebUrl};
use encoding_rs::Encoding;
use serde_json::Value;
use yew::prelude::*;

use super::page_source::{self, Fetched};
use super::{text_area, text_box};
use crate::crawl::setup::{Draft, is_demo_url};
use crate::link::native::use_server;
use crate::link::{Link, Place};
use crate::shell::{Command, Icon, Lang, alert, icon, shortened, t, use_lang};

const MAX_ROWS: usize = 50;
const MAX_MATCHES: usize = 3;
const MAX_CHARS: usize = 400;

#[component]
pub fn FieldBuilder() -> Html {
    let (lang, server) = (use_lang(), use_server());
    let sample = use_memo((), |()| page_source::sample());
    let (url, encoding, source) =
        (use_state(|| sample.0.clone()), use_state(|| sample.1), use_state(|| sample.2.clone()));
    let each = use_state(|| "css:.product".to_owned());
    let fields = use_state(|| "name=css:.name\nprice=css:.price |number\nlink=css:a@href |url".to_owned());
    let next = use_state(|| "css:a.next".to_owned());
    let (fetching, problem) = (use_state(|| None::<Link>), use_state(|| None::<String>));

    let place = if is_demo_url(&url) { Place::Demo } else { server.real_place() };
    let done = {
        let setters = (url.setter(), encoding.setter(), source.setter(), fetching.setter(), problem.setter());
        Callback::from(move |result: Result<Fetched, String>| {
            let (url, encoding, source, fetching, problem) = &setters;
            problem.set(result.as_ref().err().cloned());
            if let Ok(page) = result {
                url.set(page.0);
                encoding.set(page.1);
                source.set(page.2);
            }
            fetching.set(None);
        })
    };
    let onsubmit = {
        let (url, fetching) = (url.clone(), fetching.setter());
        move |event: SubmitEvent| {
            event.prevent_default();
            fetching.set(Some(page_source::fetch(place, url.trim(), done.clone())));
        }
    };
    let mut draft =
        Draft::new(place).with("url", &url).with("each", &each).with("field", &fields).with("next", &next);
    // With no next page to go to, a crawl would follow every link instead.
    draft.mode = if next.trim().is_empty() { Mode::Fetch } else { Mode::Crawl };
    let job = draft.job().map_err(|error| error.0);
    let preview =
        job.as_ref().map_err(Clone::clone).and_then(|job| preview(lang, &job.config, &source, *encoding));
    let syntax = "css:SEL   css:SEL@attr   xpath:EXPR   re:REGEX   json:PATH   |number   |url   |re:REGEX";
    html! {
        <div class="split">
            <section class="card stack">
                <form class="beside" {onsubmit}>
                    { text_box(lang.pick("The page's URL", "页面的网址"), &url) }
                    <button>{ icon(Icon::Download) }{ if fetching.is_some() { lang.pick("Fetching…", "正在获取…") } else { lang.pick("Fetch", "获取") } }</button>
                </form>
                if let Some(cause) = &*problem {
                    { alert(&t!(lang, "No page: {cause}. You can paste its source below.", "未能获取：{cause}。可以把源代码粘贴到下面。")) }
                }
                { text_area(lang.pick("Its HTML or JSON, fetched or pasted", "页面的 HTML 或 JSON（获取或粘贴）"), 8, &source) }
                { text_box(lang.pick("A row for each", "每个匹配生成一行"), &each) }
                { text_area(lang.pick("Fields, one NAME=SELECTOR a line", "字段，每行一个 NAME=SELECTOR"), 4, &fields) }
                { text_box(lang.pick("The link to the next page", "下一页的链接"), &next) }
                <p class="muted mono syntax">{ syntax }</p>
            </section>
            <section class="card stack">
                { preview.clone().unwrap_or_else(|cause| alert(&cause)) }
                if let (Ok(job), Ok(_)) = (job, preview) {
                    <header>
                        <h2>{ "job.toml" }</h2>
                        <a class="button small primary" href={draft.address()}>{ lang.pick("Open in the crawler", "在抓取页打开") }</a>
                    </header>
                    <Command text={job_file(job.mode, job.config)} />
                }
            </section>
        </div>
    }
}

fn job_file(mode: Mode, mut config: Config) -> String {
    config.items = (!config.field.is_empty()).then(|| "rows.csv".into());
    format!("# dragline {mode} --job job.toml\n{}", config.job_file())
}

/// The matches and the rows that this job gives on this page.
fn preview(lang: Lang, config: &Config, source: &str, encoding: &'static Encoding) -> Result<Html, String> {
    let parse = |text: &Option<String>| text.as_deref().map(str::parse::<Selector>).transpose();
    let (each, next) = (parse(&config.each)?, parse(&config.next)?);
    let fields: Vec<Field> = config.field.iter().map(|field| field.parse()).collect::<Result<_, _>>()?;
    let typed = config.url.first().map_or("example.org", String::as_str);
    let url = WebUrl::parse(typed)
        .or_else(|_| WebUrl::parse(&format!("https://{typed}")))
        .map_err(|cause| cause.to_string())?;
    let base =
        outline(source.as_bytes(), encoding_rs::UTF_8, &url, Wants { links: true, ..Wants::default() })
            .base
            .unwrap_or(url);
    let document = Document::new(source, &base, encoding);
    let root = document.root();
    let matches = each.as_ref().map(|each| root.each(each)).transpose().map_err(|cause| cause.to_string())?;
    let scopes = matches.as_deref().unwrap_or(std::slice::from_ref(&root));
    let rows: Vec<_> = scopes
        .iter()
        .map(|scope| scope.fields(&fields))
        .collect::<Result<_, _>>()
        .map_err(|cause| cause.to_string())?;
    let next = next.map(|next| root.links(&next)).transpose().map_err(|cause| cause.to_string())?;

    let heading = |field: &Field| {
        let filled = rows.iter().filter(|row| !shown(&row[&field.name]).is_empty()).count();
        let tone = if filled == rows.len() && filled > 0 {
            "ok"
        } else if filled == 0 {
            "bad"
        } else {
            "warn"
        };
        html! { <th>{ &field.name }{ " " }<span class={classes!("badge", tone)}>{ format!("{filled}/{}", rows.len()) }</span></th> }
    };
    let line = |row: &dragline_core::extract::Fields| html! { <tr>{ for row.values().map(|value| html! { <td>{ shown(value) }</td> }) }</tr> };
    let markup = |scope: &Scope| html! { <li>{ shortened(&scope.markup(), MAX_CHARS) }</li> };
    Ok(html! {
        <>
            <h2 role="status">{ t!(lang, "Rows: {}", "数据行：{}", rows.len()) }</h2>
            <div class="preview" tabindex="0">
                <table>
                    <thead><tr>{ for fields.iter().map(heading) }</tr></thead>
                    <tbody>{ for rows.iter().take(MAX_ROWS).map(line) }</tbody>
                </table>
            </div>
            if let Some(links) = next {
                <p class="muted">{ match links.first() {
                    Some(link) => t!(lang, "Next page: {link}", "下一页：{link}"),
                    None => t!(lang, "No next page is found here.", "此页没有找到下一页。"),
                } }</p>
            }
            if let Some(matches) = matches.as_ref().filter(|matches| !matches.is_empty()) {
                <h2>{ lang.pick("The first matches", "前几个匹配") }</h2>
                <ol class="listing">{ for matches.iter().take(MAX_MATCHES).map(markup) }</ol>
            }
        </>
    })
}

fn shown(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Array(values) if values.is_empty() => String::new(),
        Value::String(text) => shortened(text, MAX_CHARS),
        other => shortened(&other.to_string(), MAX_CHARS),
    }
}
