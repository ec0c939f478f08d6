//! The views of a session. They are the same wherever the job runs.

mod canvas;
mod detail;
mod graph;
mod grid;
mod notices;
mod overview;
mod selection;
mod sheet;
mod timeline;

use std::rc::Rc;

use dragline_core::WebUrl;
use yew::prelude::*;

use super::session::{Phase, Session};
use super::words;
use crate::link::Place;
use crate::shell::use_lang;
use grid::Grid;
use sheet::Sheet;

/// A session at one moment, with the URL that the user is looking into.
#[derive(Clone, PartialEq, Properties)]
pub struct Scene {
    session: Rc<Session>,
    /// Differs whenever the session has changed.
    version: u32,
    selected: Option<WebUrl>,
    on_select: Callback<Option<WebUrl>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Graph,
    Timeline,
    Sheet(Sheet),
}

#[derive(PartialEq, Properties)]
pub struct WorkspaceProps {
    pub session: Rc<Session>,
}

#[component]
pub fn Workspace(WorkspaceProps { session }: &WorkspaceProps) -> Html {
    let lang = use_lang();
    let tab = use_state(|| first_tab(session));
    let selected = use_state(|| None::<WebUrl>);
    let (version, redraw) = (use_mut_ref(|| 0), use_force_update());
    let counter = version.clone();
    session.on_change.replace(Callback::from(move |()| {
        *counter.borrow_mut() += 1;
        redraw.force_update();
    }));
    let on_select = use_callback(selected.setter(), |url, selected| selected.set(url));
    let scene = Scene {
        session: session.clone(),
        version: *version.borrow(),
        selected: (*selected).clone(),
        on_select,
    };

    let results = session.results.borrow();
    if matches!(session.phase(), Phase::BrokeOff(_)) && results.records.is_empty() {
        return overview::status(lang, session, &results);
    }
    let sheets =
        Sheet::ALL.into_iter().map(|sheet| (Tab::Sheet(sheet), sheet.name(lang), Some(sheet.len(&results))));
    let mut tabs: Vec<_> = sheets
        .filter(|&(it, _, len)| it == *tab || it == Tab::Sheet(Sheet::Pages) || len > Some(0))
        .collect();
    tabs.insert(0, (Tab::Graph, lang.pick("Graph", "链接图"), None));
    tabs.extend(session.job().map(|_| (Tab::Timeline, lang.pick("Timeline", "时间线"), None)));
    let button = |(target, name, count): (Tab, &'static str, Option<usize>)| {
        let setter = tab.setter();
        html! {
            <button key={name} role="tab" aria-selected={(*tab == target).to_string()} onclick={move |_| setter.set(target)}>
                { name }
                if let Some(count) = count { <span class="badge">{ words::count(count as u64) }</span> }
            </button>
        }
    };
    let onkeydown = {
        let on_select = scene.on_select.clone();
        move |event: KeyboardEvent| {
            if event.key() == "Escape" {
                on_select.emit(None);
            }
        }
    };
    html! {
        <>
            { overview::overview(lang, session, &results) }
            { notices::notices(lang, session, &results) }
            <div class="explorer" {onkeydown}>
                <section class="card views">
                    <div class="tabs" role="tablist">{ for tabs.into_iter().map(button) }</div>
                    <div role="tabpanel">{ match *tab {
                        Tab::Graph => graph::view(lang, &scene, &results),
                        Tab::Timeline => timeline::view(lang, &scene, &results),
                        Tab::Sheet(sheet) => html! { <Grid key={sheet as u8} {sheet} scene={scene.clone()} /> },
                    } }</div>
                </section>
                if let Some(url) = &*selected {
                    { detail::detail(lang, url, &results, &scene.on_select) }
                }
            </div>
        </>
    }
}

/// The view of what the job is for.
fn first_tab(session: &Session) -> Tab {
    match session.job() {
        Some((_, job)) if job.config.each.is_some() || job.config.detail.is_some() => Tab::Sheet(Sheet::Rows),
        Some((_, job)) if !job.config.check.is_empty() => Tab::Sheet(Sheet::Broken),
        Some((Place::Demo, job)) if job.config.changed().len() == 1 => Tab::Graph,
        _ => Tab::Sheet(Sheet::Pages),
    }
}
