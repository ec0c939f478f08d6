//! The pages that call the engine directly, and so live in its wasm module.
//!
//! They render into an element of their own beside the frame's, since two copies of yew cannot share a subtree.

use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::route::Page;
use super::{Lang, Theme, alert};
use crate::learn::Learn;
use crate::tools::Tools;

#[wasm_bindgen(raw_module = "./loader.js")]
extern "C" {
    #[wasm_bindgen(catch, js_name = showEnginePage)]
    async fn show_engine_page(is_needed: bool) -> Result<(), JsValue>;
}

/// In the frame: keeps the engine's pages in step, and gives what stands in for them until they are loaded.
#[hook]
pub(super) fn use_engine_pages(page: &Page, lang: Lang, theme: Theme) -> Html {
    let is_needed = !matches!(page, Page::Crawl(_));
    let has_loaded = use_state_eq(|| None);
    let setter = has_loaded.setter();
    use_effect_with((page.clone(), lang, theme), move |_| {
        spawn_local(async move {
            let result = show_engine_page(is_needed).await;
            if is_needed {
                setter.set(Some(result.is_ok()));
            }
        });
    });
    let failure = lang.pick("This page could not be loaded. Please reload.", "页面加载失败，请刷新重试。");
    match (is_needed, *has_loaded) {
        (true, None) => {
            html! { <main class="loading">{ lang.pick("Loading the engine…", "正在加载引擎…") }</main> }
        }
        (true, Some(false)) => html! { <main>{ alert(failure) }</main> },
        _ => Html::default(),
    }
}

/// What the frame shows, as the document tells it.
#[derive(PartialEq, Properties)]
pub struct EnginePagesProps {
    page: Page,
    lang: Lang,
    theme: Theme,
}

impl EnginePagesProps {
    /// Reads them from the address and the root element.
    pub fn current() -> Self {
        Self { page: Page::current(), lang: Lang::current(), theme: Theme::current() }
    }
}

/// The tools and the lessons.
#[component]
pub fn EnginePages(props: &EnginePagesProps) -> Html {
    let page = match &props.page {
        Page::Crawl(_) => return Html::default(),
        Page::Tools(path) => html! { <Tools {path} /> },
        Page::Learn(path) => html! { <Learn {path} /> },
    };
    html! {
        <ContextProvider<Lang> context={props.lang}>
            <ContextProvider<Theme> context={props.theme}><main>{ page }</main></ContextProvider<Theme>>
        </ContextProvider<Lang>>
    }
}
