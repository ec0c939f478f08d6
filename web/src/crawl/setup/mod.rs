//! The form that sets a crawl up.

mod draft;
mod examples;
mod help;
mod options;

use dragline_core::demo::START;
use yew::prelude::*;

use crate::link::Place;
use crate::link::native::Server;
use crate::shell::{Command, CopyButton, Icon, icon, route, use_lang, value_of};
pub use draft::{Draft, is_demo_url};
pub use examples::Examples;

#[derive(PartialEq, Properties)]
pub struct FormProps {
    pub draft: Draft,
    pub server: Server,
    pub on_change: Callback<Draft>,
    pub on_start: Callback<Draft>,
    /// The control that opens a file instead.
    pub opener: Html,
}

/// The site that a place offers to begin with.
fn own_site(place: Place, server: &Server) -> String {
    match (place, server) {
        (Place::Demo, _) => START.to_owned(),
        (Place::Native, Server::Present(site)) => site.to_string(),
        _ => format!("{}practice/index.html", route::shareable("").trim_end_matches("index.html")),
    }
}

/// The draft in another place. A URL of the user's own goes along, unless the place cannot reach it.
fn moved(draft: &Draft, place: Place, server: &Server) -> Draft {
    let url = draft.text("url");
    let is_offered = url.is_empty() || is_demo_url(url) || url == own_site(draft.place, server);
    let url = if is_offered || place == Place::Demo { &own_site(place, server) } else { url };
    draft.clone().with("url", url).at(place)
}

#[component]
pub fn Form(props: &FormProps) -> Html {
    let lang = use_lang();
    let FormProps { draft, server, on_change, .. } = props;
    let is_open = use_state(|| false);
    let has_server = matches!(server, Server::Present(_));

    let onsubmit = {
        let (draft, on_start, is_open) = (draft.clone(), props.on_start.clone(), is_open.setter());
        move |event: SubmitEvent| {
            event.prevent_default();
            // The settings close to make room for the results, unless one of them needs mending.
            is_open.set(draft.settings() > 0 && draft.runnable_job(lang).is_err());
            on_start.emit(draft.clone());
        }
    };
    let oninput = {
        let (draft, real) = (draft.clone(), server.real_place());
        on_change.reform(move |event: InputEvent| {
            let url = value_of(&event);
            // Whoever types a real address means the real site.
            let is_real = url.contains(['.', ':']) && !is_demo_url(&url) && !START.contains(url.trim());
            let place = if draft.place == Place::Demo && is_real { real } else { draft.place };
            draft.clone().with("url", &url).at(place)
        })
    };
    let choice = |place: Place, name: &'static str| {
        let (draft_now, server) = (draft.clone(), server.clone());
        let onchange = on_change.reform(move |_| moved(&draft_now, place, &server));
        html! {
            <label><input type="radio" name="place" checked={draft.place == place} {onchange} />{ name }</label>
        }
    };
    let about = match draft.place {
        Place::Demo => lang.pick(
            "A made-up site with redirects, errors and a trap, crawled by the real engine. No network is used.",
            "真正的引擎抓取一个虚构的网站，其中有重定向、错误和陷阱。不使用网络。",
        ),
        Place::Browser => lang.pick(
            "Real requests, to sites that permit CORS. A browser sends no cookies or crawler name, shows only where a redirect ends, and may hide Retry-After.",
            "发出真实请求，仅限允许 CORS 的网站。浏览器不发送 Cookie 和爬虫名称，只显示重定向的终点，也可能隐藏 Retry-After。",
        ),
        Place::Native if has_server => lang.pick(
            "Any site at full speed, through the dragline serve on this machine.",
            "通过本机的 dragline serve 全速抓取任意网站。",
        ),
        Place::Native => lang.pick(
            "To crawl any site from this page, run dragline serve and open the address that it prints.",
            "要从本页抓取任意网站，请运行 dragline serve，并打开它输出的地址。",
        ),
    };
    let toggle = {
        let is_open = is_open.clone();
        move |_| is_open.set(!*is_open)
    };
    let job = draft.job().ok();
    html! {
        <form class="card launch" {onsubmit}>
            <div class="launch-bar">
                <label for="start-url">{ lang.pick("Start URL", "起始网址") }</label>
                <input id="start-url" type="text" inputmode="url" autocomplete="off" autocapitalize="off"
                    spellcheck="false" placeholder="https://example.org/" value={draft.text("url").to_owned()} {oninput} />
                <button class="primary" disabled={draft.place == Place::Native && !has_server}>
                    { icon(Icon::Play) }{ lang.pick("Start", "开始") }
                </button>
            </div>
            <div class="row">
                <div class="segments" role="radiogroup" aria-label={lang.pick("Where to run", "运行位置")}>
                    { choice(Place::Demo, lang.pick("Demo", "演示")) }
                    { choice(Place::Browser, lang.pick("This browser", "本浏览器")) }
                    { choice(Place::Native, lang.pick("Native", "本机程序")) }
                </div>
                <button type="button" class="small" aria-expanded={is_open.to_string()} onclick={toggle}>
                    { icon(Icon::Sliders) }{ lang.pick("Settings", "设置") }
                    if draft.settings() > 0 { <span class="badge info">{ draft.settings() }</span> }
                </button>
                if let Some(address) = draft.address() {
                    <CopyButton text={route::shareable(&address)} label={lang.pick("Copy link", "复制链接")} />
                }
                { props.opener.clone() }
            </div>
            <p class={classes!("about", (draft.place == Place::Demo).then_some("is-demo"))}>{ about }</p>
            if *is_open {
                <options::Settings draft={draft.clone()} {on_change} />
            }
            if let Some(job) = job.filter(|_| *is_open || draft.settings() > 0) {
                <Command text={job.config.command_line(job.mode)} />
            }
        </form>
    }
}
