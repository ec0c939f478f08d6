//! Everyday jobs on the demo site, each one click away.

use dragline_core::demo::START;
use yew::prelude::*;

use super::Draft;
use crate::link::Place;
use crate::link::native::Server;
use crate::shell::browser::window;
use crate::shell::use_lang;

struct Example {
    name: [&'static str; 2],
    about: [&'static str; 2],
    path: &'static str,
    /// A value that begins with a slash is a URL on the site.
    options: &'static [(&'static str, &'static str)],
}

const EXAMPLES: [Example; 6] = [
    Example {
        name: ["Map a site", "摸清整个网站"],
        about: ["Follow every link, and watch the graph grow.", "跟随每个链接，看链接图逐渐长成。"],
        path: "",
        options: &[],
    },
    Example {
        name: ["A shop into a table", "把商店变成表格"],
        about: ["A row for each product, joined with its detail page.", "每件商品一行，并合并详情页的数据。"],
        path: "shop/",
        options: &[
            ("each", "css:.product"),
            ("field", "name=css:.name\nprice=css:.price |number"),
            ("next", "css:a.next"),
            ("detail", "css:a.name"),
            ("detail_field", "origin=css:.origin"),
        ],
    },
    Example {
        name: ["Page through an API", "翻页读取接口"],
        about: ["Follow a JSON cursor to its end.", "沿着 JSON 游标读到最后一页。"],
        path: "api/feed",
        options: &[
            ("each", "json:$.items[*]"),
            ("field", "name=json:$.name\nprice=json:$.price"),
            ("next_param", "cursor=json:$.next_cursor"),
        ],
    },
    Example {
        name: ["Find broken links", "查找失效链接"],
        about: [
            "Each dead target, with each page that links to it.",
            "列出每个失效目标，以及链接到它的页面。",
        ],
        path: "",
        options: &[("check", "assets,fragments")],
    },
    Example {
        name: ["Articles into Markdown", "文章转 Markdown"],
        about: ["The main content only, with its code and tables.", "只保留正文，代码和表格原样保留。"],
        path: "blog/",
        options: &[("scope", "path"), ("markdown", "true")],
    },
    Example {
        name: ["Behind a login", "登录后抓取"],
        about: ["Submit the form, and leave the logout link alone.", "提交登录表单，并避开退出链接。"],
        path: "members/",
        options: &[
            ("depth", "1"),
            ("login", "/login"),
            ("login_field", "user=demo\npassword=demo"),
            ("login_check", "css:.account"),
        ],
    },
];

#[derive(PartialEq, Properties)]
pub struct ExamplesProps {
    pub place: Place,
    pub server: Server,
    pub on_start: Callback<Draft>,
}

#[component]
pub fn Examples(props: &ExamplesProps) -> Html {
    let lang = use_lang();
    let (place, site) = match (props.place, &props.server) {
        (Place::Native, Server::Present(site)) => (Place::Native, site.as_str()),
        _ => (Place::Demo, START),
    };
    let card = |example: &Example| {
        let mut draft = Draft::new(place).with("url", &format!("{site}{}", example.path));
        for (key, text) in example.options {
            draft = draft
                .with(key, &text.strip_prefix('/').map_or((*text).into(), |path| format!("{site}{path}")));
        }
        let onclick = props.on_start.reform(move |_| {
            window().scroll_to_with_x_and_y(0.0, 0.0);
            draft.clone()
        });
        let ([name, name_zh], [about, about_zh]) = (example.name, example.about);
        html! {
            <button class="card" {onclick}>
                <strong>{ lang.pick(name, name_zh) }</strong><span>{ lang.pick(about, about_zh) }</span>
            </button>
        }
    };
    html! {
        <section class="examples">
            <h2>{ lang.pick("Try a job on the demo site", "在演示网站上试一试") }</h2>
            <div>{ for EXAMPLES.iter().map(card) }</div>
        </section>
    }
}
