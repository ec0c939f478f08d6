//! The frame around every page: navigation, language, theme and the controls that pages share.

pub mod browser;
mod controls;
mod preferences;
pub mod route;

use yew::prelude::*;

pub use controls::{Command, CopyButton, Icon, icon, value_of};
pub(crate) use preferences::t;
pub use preferences::{Lang, Theme, use_lang, use_theme};

use crate::learn::Learn;
use route::Page;

/// The whole app.
#[component]
pub fn App() -> Html {
    let page = route::use_page();
    let (lang, theme) = (use_state(Lang::preferred), use_state(Theme::preferred));
    let switch_lang = {
        let lang = lang.clone();
        move |_| lang.set(lang.switched())
    };
    let switch_theme = {
        let theme = theme.clone();
        move |_| theme.set(theme.switched())
    };
    let (lang, theme) = (*lang, *theme);
    use_effect_with(lang, |lang| lang.apply());

    let link = |href: &'static str, label: &'static str, is_current: bool| {
        html! { <a {href} aria-current={is_current.then_some("page")}>{ label }</a> }
    };
    let (theme_icon, theme_label) = match theme {
        Theme::Light => (Icon::Moon, lang.pick("Dark theme", "深色主题")),
        Theme::Dark => (Icon::Sun, lang.pick("Light theme", "浅色主题")),
    };
    html! {
        <ContextProvider<Lang> context={lang}>
        <ContextProvider<Theme> context={theme}>
            <header class="masthead">
                <a class="brand" href="#/"><img src="icon.svg" alt="" />{ "dragline" }</a>
                <nav aria-label={lang.pick("Pages", "页面")}>
                    { link("#/", lang.pick("Crawl", "抓取"), matches!(page, Page::Crawl(_))) }
                    { link("#/tools", lang.pick("Tools", "工具"), matches!(page, Page::Tools(_))) }
                    { link("#/learn", lang.pick("Learn", "课程"), matches!(page, Page::Learn(_))) }
                </nav>
                <button class="quiet" lang={lang.pick("zh-Hans", "en")} onclick={switch_lang}>
                    { lang.pick("中文", "English") }
                </button>
                <button class="quiet" aria-label={theme_label} title={theme_label} onclick={switch_theme}>
                    { icon(theme_icon) }
                </button>
            </header>
            <main>
                if let Page::Learn(path) = &page {
                    <Learn path={path.clone()} />
                }
            </main>
        </ContextProvider<Theme>>
        </ContextProvider<Lang>>
    }
}
