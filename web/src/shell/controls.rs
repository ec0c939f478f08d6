//! Small controls that several pages use.

use gloo_timers::future::TimeoutFuture;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use yew::prelude::*;

use super::browser::window;
use super::{t, use_lang};

/// A line drawing on a grid of 24.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is named after what it shows")]
pub enum Icon {
    Play,
    Pause,
    Stop,
    Copy,
    Check,
    Close,
    Download,
    Upload,
    Plus,
    Minus,
    Fit,
    Sliders,
    Sun,
    Moon,
}

/// An icon the size of the text, hidden from screen readers.
pub fn icon(icon: Icon) -> Html {
    let path = match icon {
        Icon::Play => "M7 4.5v15l12-7.5z",
        Icon::Pause => "M8 5v14M16 5v14",
        Icon::Stop => "M6 6h12v12H6z",
        Icon::Copy => "M9 9h11v11H9zM5 15H4V4h11v1",
        Icon::Check => "m5 13 4.5 4.5L19 7",
        Icon::Close => "m6 6 12 12M18 6 6 18",
        Icon::Download => "M12 4v11m-5-5 5 5 5-5M5 20h14",
        Icon::Upload => "M12 15V4M7 9l5-5 5 5M5 20h14",
        Icon::Plus => "M12 5v14M5 12h14",
        Icon::Minus => "M5 12h14",
        Icon::Fit => "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
        Icon::Sliders => "M4 7h9m4 0h3M4 17h3m4 0h9M13 4v6M11 14v6",
        Icon::Sun => {
            "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8M12 2v2m0 16v2M2 12h2m16 0h2M5 5l1.4 1.4m11.2 11.2L19 19M5 19l1.4-1.4M17.6 6.4 19 5"
        }
        Icon::Moon => "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5",
    };
    html! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d={path} /></svg> }
}

/// The value of the input, text area or select that an event came from.
pub fn value_of(event: &Event) -> String {
    let value = event.target().and_then(|target| js_sys::Reflect::get(&target, &"value".into()).ok());
    value.and_then(|value| value.as_string()).unwrap_or_default()
}

/// A handler that keeps a control's value in a piece of state.
pub fn store_in(state: &UseStateHandle<String>) -> Callback<InputEvent> {
    let state = state.setter();
    Callback::from(move |event: InputEvent| state.set(value_of(&event)))
}

/// At most so many characters of a text, since a page may hold megabytes where a line is expected.
pub fn shortened(text: &str, limit: usize) -> String {
    text.char_indices().nth(limit).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// A sentence that says what went wrong.
pub fn alert(message: &str) -> Html {
    html! { <p class="note bad" role="alert">{ message }</p> }
}

#[derive(PartialEq, Properties)]
pub struct CopyProps {
    /// What goes to the clipboard.
    pub text: AttrValue,
    /// What the button says, if not "Copy".
    #[prop_or_default]
    pub label: Option<AttrValue>,
}

/// A button that copies text, and says that it did.
#[component]
pub fn CopyButton(props: &CopyProps) -> Html {
    let lang = use_lang();
    let is_copied = use_state(|| false);
    let onclick = {
        let (text, is_copied) = (props.text.clone(), is_copied.setter());
        move |_| {
            let (text, is_copied) = (text.clone(), is_copied.clone());
            spawn_local(async move {
                // Pages on plain HTTP have no clipboard, so there the reader copies from a prompt.
                let clipboard = window().is_secure_context().then(|| window().navigator().clipboard());
                match clipboard {
                    Some(clipboard) if JsFuture::from(clipboard.write_text(&text)).await.is_ok() => {
                        is_copied.set(true);
                        TimeoutFuture::new(1500).await;
                        is_copied.set(false);
                    }
                    _ => {
                        let message = t!(lang, "Copy this:", "请复制：");
                        window().prompt_with_message_and_default(&message, &text).ok();
                    }
                }
            });
        }
    };
    html! {
        <button type="button" class="small" {onclick}>
            { icon(if *is_copied { Icon::Check } else { Icon::Copy }) }
            { props.label.clone().unwrap_or(lang.pick("Copy", "复制").into()) }
        </button>
    }
}

#[derive(PartialEq, Properties)]
pub struct CommandProps {
    /// The command, or any other text to copy.
    pub text: AttrValue,
}

/// A shell command with a button to copy it.
#[component]
pub fn Command(props: &CommandProps) -> Html {
    html! { <div class="command"><code>{ &props.text }</code><CopyButton text={&props.text} /></div> }
}
