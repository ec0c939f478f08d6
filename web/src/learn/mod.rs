//! The lessons.

use yew::prelude::*;

use crate::shell::use_lang;

#[derive(PartialEq, Properties)]
pub struct LearnProps {
    /// All that follows `#/learn` in the address, such as `/robots?seed=7`.
    pub path: AttrValue,
}

#[component]
pub fn Learn(props: &LearnProps) -> Html {
    let lang = use_lang();
    html! { <h1>{ lang.pick("Lessons", "课程") }{ &props.path }</h1> }
}
