//! The frame around every page: navigation, language, theme and the controls that pages share.

pub mod browser;
mod controls;
mod preferences;
pub mod route;
mod section;

use yew::prelude::*;

pub use controls::{Command, CopyButton, Icon, alert, icon, shortened, store_in, value_of};
pub(crate) use preferences::t;
pub use preferences::{Lang, Theme, use_lang, use_theme};
pub(crate) use section::mount;

use route::Section;

#[component]
fn Frame() -> Html {
    let page = route::use_page();
    let (lang, theme) = (use_state(Lang::current), use_state(Theme::current));
    let switch_lang = {
        let lang = lang.clone();
        move |_| lang.set(lang.switched())
    };
    let switch_theme = {
        let theme = theme.clone();
        move |_| theme.set(theme.switched())
    };
    let (lang, theme) = (*lang, *theme);
    let stand_in = section::use_sections(page.0, lang, theme);

    let link = |href: &'static str, label: &'static str, section: Section| {
        html! { <a {href} aria-current={(page.0 == section).then_some("page")}>{ label }</a> }
    };
    let (theme_icon, theme_label) = match theme {
        Theme::Light => (Icon::Moon, lang.pick("Dark theme", "深色主题")),
        Theme::Dark => (Icon::Sun, lang.pick("Light theme", "浅色主题")),
    };
    html! {
        <>
            <header class="masthead">
                <a class="brand" href="#/"><img src="icon.svg" alt="" />{ "dragline" }</a>
                <nav aria-label={lang.pick("Pages", "页面")}>
                    { link("#/", lang.pick("Crawl", "抓取"), Section::Crawl) }
                    { link("#/tools", lang.pick("Tools", "工具"), Section::Tools) }
                    { link("#/learn", lang.pick("Learn", "课程"), Section::Learn) }
                </nav>
                <button class="quiet" lang={lang.pick("zh-Hans", "en")} onclick={switch_lang}>
                    { lang.pick("中文", "English") }
                </button>
                <button class="quiet" aria-label={theme_label} title={theme_label} onclick={switch_theme}>
                    { icon(theme_icon) }
                </button>
            </header>
            { stand_in }
        </>
    }
}
