//! The sections of the app. Each is a wasm module of its own, so that a visit loads only what it shows.
//!
//! A section renders into an element beside the frame's, since two copies of yew cannot share a subtree.

use gloo_events::EventListener;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use yew::Renderer;
use yew::prelude::*;

use super::browser::{element, window};
use super::route::{Page, Section, scroll_up_on_navigation, use_page};
use super::{Frame, Lang, Theme, alert};

/// The event by which the frame tells the sections that the language or the theme has changed.
const CHANGED: &str = "dragline-preferences";

#[wasm_bindgen(raw_module = "./loader.js")]
extern "C" {
    #[wasm_bindgen(catch, js_name = loadSection)]
    async fn load_section(name: &str) -> Result<(), JsValue>;
}

/// Shows a section from now on. The first to be loaded shows the frame as well.
///
/// `view` gets the rest of the address, or nothing while another section is shown.
pub(crate) fn mount(section: Section, view: fn(Option<AttrValue>) -> Html) {
    let frame = element("frame");
    if frame.has_attribute("data-is-waiting") {
        frame.remove_attribute("data-is-waiting").ok();
        crate::link::keep_token();
        Lang::preferred().apply();
        scroll_up_on_navigation();
        Renderer::<Frame>::with_root(frame).render();
    }
    let props = RootProps { section, view: view.into() };
    Renderer::<Root>::with_root_and_props(element(section.name()), props).render();
}

#[derive(PartialEq, Properties)]
struct RootProps {
    section: Section,
    view: Callback<Option<AttrValue>, Html>,
}

#[component]
fn Root(props: &RootProps) -> Html {
    let (Page(shown, path), redraw) = (use_page(), use_force_update());
    use_effect_with((), move |()| {
        let listener = EventListener::new(&window(), CHANGED, move |_| redraw.force_update());
        move || drop(listener)
    });
    html! {
        <ContextProvider<Lang> context={Lang::current()}>
            <ContextProvider<Theme> context={Theme::current()}>
                { props.view.emit((shown == props.section).then_some(path)) }
            </ContextProvider<Theme>>
        </ContextProvider<Lang>>
    }
}

/// In the frame: keeps the sections in step, and gives what stands in for one until it is loaded.
#[hook]
pub(super) fn use_sections(section: Section, lang: Lang, theme: Theme) -> Html {
    use_effect_with((lang, theme), |(lang, _)| {
        lang.apply();
        Event::new(CHANGED).and_then(|event| window().dispatch_event(&event)).ok();
    });
    let (loaded, latest) = (use_state_eq(|| (section, true)), use_mut_ref(|| section));
    let setter = loaded.setter();
    use_effect_with(section, move |_| {
        latest.replace(section);
        spawn_local(async move {
            let is_loaded = load_section(section.name()).await.is_ok();
            if *latest.borrow() == section {
                setter.set((section, is_loaded));
            }
        });
    });
    let failure = lang.pick("This page could not be loaded. Please reload.", "页面加载失败，请刷新重试。");
    match *loaded {
        (other, _) if other != section => {
            html! { <main class="loading">{ lang.pick("Loading…", "正在加载…") }</main> }
        }
        (_, false) => html! { <main>{ alert(failure) }</main> },
        (_, true) => Html::default(),
    }
}
