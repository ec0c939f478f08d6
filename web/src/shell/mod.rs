//! The frame around every page: navigation, language, theme and the controls that pages share.

pub mod browser;
mod controls;
mod engine_pages;
mod preferences;
pub mod route;

use yew::prelude::*;

pub use controls::{Command, CopyButton, Icon, alert, icon, shortened, store_in, value_of};
pub use engine_pages::{EnginePages, EnginePagesProps};
pub(crate) use preferences::t;
pub use preferences::{Lang, Theme, use_lang, use_theme};

use crate::crawl::CrawlPage;
use route::Page;

/// The frame and the crawl page.
#[component]
pub fn App() -> Html {
    let page = route::use_page();
    let (lang, theme) = (use_state(Lang::preferred), use_state(Theme::current));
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
    let engine = engine_pages::use_engine_pages(&page, lang, theme);
    let crawl_path = if let Page::Crawl(path) = &page { Some(path.clone()) } else { None };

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
            <CrawlPage path={crawl_path} />
            { engine }
        </ContextProvider<Theme>>
        </ContextProvider<Lang>>
    }
}
