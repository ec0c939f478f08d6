//! A control for each option, made from the engine's own table of them.

use dragline_core::config::{Arity, OPTIONS, OptionSpec, Trait};
use dragline_core::{Config, Mode};
use yew::prelude::*;

use super::{Draft, help};
use crate::driver::works_in_browser;
use crate::link::Place;
use crate::shell::{Lang, use_lang, value_of};

/// Whether the form has this option. Those that concern files or the terminal belong to the command line.
pub fn is_offered(option: &OptionSpec) -> bool {
    !option.is(Trait::Local) && option.group != "Output"
}

#[derive(PartialEq, Properties)]
pub struct SettingsProps {
    pub draft: Draft,
    pub on_change: Callback<Draft>,
}

#[component]
pub fn Settings(SettingsProps { draft, on_change }: &SettingsProps) -> Html {
    let lang = use_lang();
    // Chosen once, so that a group does not close while its last value is being changed.
    let opened = use_memo((), |()| {
        let given = OPTIONS.iter().filter(|option| option.key != "url" && !draft.text(option.key).is_empty());
        given.map(|option| option.group).chain(["What to crawl"]).collect::<Vec<_>>()
    });
    // What a browser cannot do is hidden there, unless it is set and so has to be cleared.
    let is_shown = |option: &&OptionSpec| {
        let works = draft.place != Place::Browser || works_in_browser(option);
        is_offered(option) && option.key != "url" && (works || !draft.text(option.key).is_empty())
    };
    let shown: Vec<&OptionSpec> = OPTIONS.iter().filter(is_shown).collect();
    let groups = shown.chunk_by(|a, b| a.group == b.group).map(|options| {
        let group = options[0].group;
        let given = options.iter().filter(|option| !draft.text(option.key).is_empty()).count();
        html! {
            <details key={group} open={opened.contains(&group)}>
                <summary>
                    { lang.pick(group, help::in_chinese(group).unwrap_or(group)) }
                    if given > 0 { <span class="badge info">{ given }</span> }
                </summary>
                <div class="options">
                    if group == "Seeds" { { mode(lang, draft, on_change) } }
                    { for options.iter().map(|option| field(lang, option, draft, on_change)) }
                </div>
            </details>
        }
    });
    html! { <div class="settings">{ for groups }</div> }
}

fn mode(lang: Lang, draft: &Draft, on_change: &Callback<Draft>) -> Html {
    let mut switched = draft.clone();
    switched.mode = if draft.mode == Mode::Crawl { Mode::Fetch } else { Mode::Crawl };
    let onchange = on_change.reform(move |_| switched.clone());
    let control =
        html! { <input id="fetch" type="checkbox" checked={draft.mode == Mode::Fetch} {onchange} /> };
    labelled(
        "fetch",
        lang.pick("Fetch the seeds only, and follow no links.", "只抓取种子，不跟随链接。"),
        control,
    )
}

fn field(lang: Lang, option: &'static OptionSpec, draft: &Draft, on_change: &Callback<Draft>) -> Html {
    let (id, value) = (option.name(), draft.text(option.key).to_owned());
    let default = option.values(&Config::default()).pop();
    let set = {
        let draft = draft.clone();
        on_change.reform(move |text: String| draft.clone().with(option.key, &text))
    };
    let oninput = set.reform(|event: InputEvent| value_of(&event));
    let control = match option.arity {
        Arity::Switch => {
            let checked = value == "true";
            let onchange = set.reform(move |_| if checked { String::new() } else { "true".to_owned() });
            html! { <input id={id.clone()} type="checkbox" {checked} {onchange} /> }
        }
        Arity::One if !option.choices.is_empty() => {
            let chosen = if value.is_empty() { default.clone().unwrap_or_default() } else { value };
            let onchange = set.reform(move |event: Event| {
                Some(value_of(&event)).filter(|choice| Some(choice) != default.as_ref()).unwrap_or_default()
            });
            let choice =
                |name: &&'static str| html! { <option selected={*name == chosen}>{ *name }</option> };
            html! { <select id={id.clone()} {onchange}>{ for option.choices.iter().map(choice) }</select> }
        }
        Arity::One => {
            let placeholder = default.unwrap_or(option.value_name.to_owned());
            html! { <input id={id.clone()} autocomplete="off" spellcheck="false" {placeholder} {value} {oninput} /> }
        }
        Arity::Many => {
            let one_a_line = format!("{}{}", option.value_name, lang.pick(", one a line", "，每行一个"));
            let placeholder = if option.choices.is_empty() { one_a_line } else { option.choices.join(",") };
            let rows = value.split('\n').count().min(8).to_string();
            html! { <textarea id={id.clone()} spellcheck="false" {rows} {placeholder} {value} {oninput} /> }
        }
    };
    labelled(
        &id,
        lang.pick(help::in_english(option), help::in_chinese(option.key).unwrap_or(option.help)),
        control,
    )
}

fn labelled(id: &str, help: &'static str, control: Html) -> Html {
    // The help text marks code as Markdown does.
    let parts = help.split('`').enumerate().map(|(index, part)| match index % 2 {
        0 => html! { part },
        _ => html! { <code>{ part }</code> },
    });
    html! { <div class="option"><label for={id.to_owned()}>{ id }</label>{ control }<p>{ for parts }</p></div> }
}
