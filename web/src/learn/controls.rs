//! The inputs for a lesson's controls.

use dragline_core::lessons::{Control, Input, Language, MAX_TEXT_CHARS};
use yew::prelude::*;

use super::element;
use crate::shell::value_of;

/// The input that suits a control. `set` is given its key and each new value.
pub fn control(
    control: &'static Control,
    value: &str,
    language: Language,
    set: &Callback<(&'static str, String)>,
) -> Html {
    let (key, label, text) = (control.key, control.label.of(language), value.to_owned());
    let oninput = set.reform(move |event: InputEvent| (key, value_of(&event)));
    let labelled = |class, input| element("label", class, [element("span", "", [label.into()]), input]);
    match control.input {
        Input::Choice(choices) => {
            let radios = choices.iter().map(|&(choice, name)| {
                let input = html! { <input type="radio" name={key} value={choice} checked={choice == value} oninput={&oninput} /> };
                element("label", "", [input, name.of(language).into()])
            });
            element(
                "fieldset",
                "",
                [element("legend", "", [label.into()]), element("div", "lesson-choices", radios)],
            )
        }
        Input::Number(least, most, step) => {
            let [min, max, step] = [least, most, step].map(|number| number.to_string());
            labelled(
                "lesson-number",
                html! { <>
                    <b aria-hidden="true">{ &text }</b>
                    <input type="range" {min} {max} {step} value={text.clone()} {oninput} />
                </> },
            )
        }
        Input::Switch => {
            let is_on = value == "on";
            let onchange = set.reform(move |_| (key, (!is_on).to_string()));
            labelled("lesson-switch", html! { <input type="checkbox" checked={is_on} {onchange} /> })
        }
        Input::Text(lines) => {
            let maxlength = MAX_TEXT_CHARS.to_string();
            let rows = (control.default.lines().count() + 1).to_string();
            labelled(
                "lesson-text",
                match lines {
                    1 => {
                        html! { <input value={text} {maxlength} spellcheck="false" autocapitalize="off" {oninput} /> }
                    }
                    _ => {
                        html! { <textarea value={text} {rows} {maxlength} wrap="off" spellcheck="false" autocapitalize="off" {oninput} /> }
                    }
                },
            )
        }
    }
}
