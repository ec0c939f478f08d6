//! The crawl page: a form that starts a [`Session`], and views of its [`results`].

mod files;
mod results;
mod session;
pub(crate) mod setup;
mod views;
mod words;

use std::rc::Rc;

use yew::prelude::*;

use crate::link::native::use_server;
use crate::shell::{Icon, alert, icon, route, use_lang};
use session::Session;
use setup::{Draft, Examples, Form};
use views::Workspace;

#[derive(PartialEq, Properties)]
pub struct CrawlPageProps {
    /// All that follows `#/`. While another page shows there is none, and a crawl goes on unseen.
    pub path: Option<AttrValue>,
}

#[component]
pub fn CrawlPage(props: &CrawlPageProps) -> Html {
    let (lang, server) = (use_lang(), use_server());
    let draft = use_state(Draft::default);
    let session = use_state(|| None::<Rc<Session>>);
    let problem = use_state(|| None::<String>);

    let (set_draft, set_problem) = (draft.setter(), problem.setter());
    use_effect_with(props.path.clone(), move |path| {
        if let Some(path) = path.as_ref().filter(|path| path.contains('?')) {
            let (draft, problem) = Draft::from_address(path);
            set_draft.set(draft);
            set_problem.set(problem);
        }
    });
    let address = draft.address().filter(|_| props.path.is_some() && *draft != Draft::default());
    use_effect_with((address, props.path.clone()), |(address, _)| {
        address.iter().for_each(|it| route::replace(it))
    });

    // A crawl that another replaces must send nothing more, whatever still refers to it.
    use_effect_with((*session).clone(), |session| {
        let session = session.clone();
        move || session.iter().filter(|session| session.is_live()).for_each(Session::stop)
    });

    let on_change = {
        let (draft, problem) = (draft.setter(), problem.setter());
        Callback::from(move |changed| {
            draft.set(changed);
            problem.set(None);
        })
    };
    let on_start = {
        let (on_change, session, problem) = (on_change.clone(), session.setter(), problem.setter());
        Callback::from(move |draft: Draft| {
            on_change.emit(draft.clone());
            match draft.runnable_job(lang) {
                Ok(job) => session.set(Some(Session::run(draft.place, job))),
                Err(cause) => problem.set(Some(cause)),
            }
        })
    };
    let open = {
        let session = session.setter();
        Callback::from(move |files: Option<web_sys::FileList>| {
            if let Some(file) = files.and_then(|files| files.get(0)) {
                session.set(Some(Session::open(file)));
            }
        })
    };
    if props.path.is_none() {
        return Html::default();
    }

    let ondragover = |event: DragEvent| event.prevent_default();
    let ondrop = open.reform(|event: DragEvent| {
        let files = event.data_transfer().and_then(|data| data.files()).filter(|files| files.length() > 0);
        files.inspect(|_| event.prevent_default())
    });
    let onchange = move |event: Event| {
        let input: web_sys::HtmlInputElement = event.target_unchecked_into();
        open.emit(input.files());
        input.set_value("");
    };
    let opener = html! {
        <label class="button small">
            { icon(Icon::Upload) }{ lang.pick("Open .jsonl", "打开 .jsonl") }
            <input class="visually-hidden" type="file" accept=".jsonl,.ndjson,.json" {onchange} />
        </label>
    };
    let lead = lang.pick(
        "Watch a polite crawler work, and see why each URL was fetched or skipped. Nothing to install, and nothing is uploaded.",
        "看一只守规矩的爬虫如何工作，弄清每个网址为何被抓取或跳过。无需安装，也不上传任何数据。",
    );
    html! {
        <main class={classes!("crawl", session.is_none().then_some("is-fresh"))} {ondragover} {ondrop}>
            <div class="hero">
                <h1>{ lang.pick("Crawl a site. Account for every URL.", "抓取网站，每个网址都有交代。") }</h1>
                <p>{ lead }</p>
            </div>
            <Form draft={(*draft).clone()} server={server.clone()} {on_change} on_start={&on_start} {opener} />
            if let Some(problem) = &*problem {
                { alert(problem) }
            }
            if let Some(session) = &*session {
                <Workspace key={session.id} session={session.clone()} />
            }
            <Examples place={draft.place} {server} {on_start} />
        </main>
    }
}
