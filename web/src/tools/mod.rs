//! Parts of the engine to try by hand. What is pasted or fetched here is only ever shown as text.

mod fields;
mod links;
mod page_source;
mod robots;

use yew::prelude::*;

use crate::shell::{store_in, use_lang};

#[derive(PartialEq, Properties)]
pub struct ToolsProps {
    /// All that follows `#/tools`.
    pub path: AttrValue,
}

#[component]
pub fn Tools(props: &ToolsProps) -> Html {
    let lang = use_lang();
    let tools = [
        (
            "/fields",
            lang.pick("Field builder", "字段构建器"),
            lang.pick(
                "Try selectors on a page, see the rows that they give, and take the job with you.",
                "在页面上试验选择器，预览得到的数据行，再把任务带走。",
            ),
            html! { <fields::FieldBuilder /> },
        ),
        (
            "/robots",
            lang.pick("robots.txt tester", "robots.txt 测试"),
            lang.pick(
                "The longest matching rule wins, and Allow wins a tie, as RFC 9309 has it.",
                "按 RFC 9309：最长的匹配规则胜出，等长时 Allow 优先。",
            ),
            html! { <robots::RobotsTester /> },
        ),
        (
            "/links",
            lang.pick("Link extractor", "链接提取"),
            lang.pick(
                "The links that a crawl would take from a page: absolute, without fragments, each once.",
                "爬虫会从页面中取出的链接：绝对网址，去掉锚点，每个一次。",
            ),
            html! { <links::LinkExtractor /> },
        ),
    ];
    let chosen = tools.iter().position(|(path, ..)| props.path.starts_with(path)).unwrap_or(0);
    let link = |(index, (path, name, ..)): (usize, &(&str, &'static str, &str, Html))| {
        html! { <a href={format!("#/tools{path}")} aria-current={(index == chosen).then_some("page")}>{ *name }</a> }
    };
    let (_, name, about, tool) = &tools[chosen];
    html! {
        <div class="tools">
            <nav class="segments" aria-label={lang.pick("Tools", "工具")}>{ for tools.iter().enumerate().map(link) }</nav>
            <h1>{ *name }</h1>
            <p class="muted">{ *about }</p>
            { tool.clone() }
        </div>
    }
}

/// A labelled line of code-like text.
fn text_box(label: &'static str, state: &UseStateHandle<String>) -> Html {
    html! {
        <label class="stack">{ label }
            <input class="mono" autocomplete="off" autocapitalize="off" spellcheck="false" value={(**state).clone()} oninput={store_in(state)} />
        </label>
    }
}

fn text_area(label: &'static str, rows: u32, state: &UseStateHandle<String>) -> Html {
    html! {
        <label class="stack">{ label }
            <textarea spellcheck="false" wrap="off" rows={rows.to_string()} value={(**state).clone()} oninput={store_in(state)} />
        </label>
    }
}
