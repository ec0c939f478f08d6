//! The lessons: an index, and a player that draws each step of a run. The runs come from `dragline_core::lessons`.

mod canvas;
mod controls;
mod player;
mod scenes;

use dragline_core::lessons::{LESSONS, Language, Lesson, Settings};
use yew::prelude::*;
use yew::virtual_dom::VTag;

use crate::shell::use_lang;
use player::Player;

#[derive(PartialEq, Properties)]
pub struct LearnProps {
    /// All that follows `#/learn` in the address, such as `/robots?seed=7`.
    pub path: AttrValue,
}

#[component]
pub fn Learn(props: &LearnProps) -> Html {
    let lang = use_lang();
    let language = lang.pick(Language::English, Language::Chinese);
    let name = props.path.split('?').next().unwrap_or_default().trim_matches('/');
    if let Ok(lesson) = Lesson::find(name) {
        return html! { <Player key={&*props.path} {lesson} {language} path={&props.path} /> };
    }
    html! {
        <div class="learn">
            if !name.is_empty() {
                <p class="note warn" role="alert">{ lang.pick("There is no lesson called ", "没有这一课：") }{ name }</p>
            }
            <h1>{ lang.pick("How a crawler works", "爬虫是怎样工作的") }</h1>
            <p class="learn-lead">{ lang.pick(
                "Nine questions, each with something to break. Nothing here is a recording: every lesson runs dragline's real engine on a made-up site, inside this page.",
                "九个问题，每个都有可以亲手弄坏的东西。这里没有一段是录像：每一课都在这个页面里，用 dragline 真正的引擎抓取一个虚构的网站。",
            ) }</p>
            <ol class="learn-index">{ for LESSONS.into_iter().zip(1..).map(|(lesson, number)| card(lesson, number, language)) }</ol>
        </div>
    }
}

fn card(lesson: &'static Lesson, number: usize, language: Language) -> Html {
    let run = Settings::new(lesson, language).play().ok();
    html! {
        <li><a class="card" href={format!("#/learn/{}", lesson.name)}>
            <div class="learn-thumbnail" aria-hidden="true">{ run.map(|run| scenes::thumbnail(&run, language)) }</div>
            <small>{ format!("{number} · {}", lesson.topic.of(language)) }</small>
            <h2>{ lesson.title.of(language) }</h2>
        </a></li>
    }
}

/// An element, made without `html!`, which costs far more code.
fn element(tag: &'static str, class: &'static str, children: impl IntoIterator<Item = Html>) -> Html {
    let mut element = VTag::new(tag);
    if !class.is_empty() {
        element.add_attribute("class", class);
    }
    element.add_children(children);
    element.into()
}

/// Text in which backticks mark code.
fn marked(text: &str) -> Html {
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => Html::from(piece.to_owned()),
        _ => element("code", "", [piece.to_owned().into()]),
    };
    text.split('`').enumerate().map(piece).collect()
}

/// A paragraph for each line.
fn prose(text: &str) -> Html {
    text.lines().map(|line| element("p", "", [marked(line)])).collect()
}
