//! The reader's language and theme.

use yew::prelude::*;

use super::browser::{document, recall, remember, window};

/// A language of the app.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Lang {
    /// English.
    #[default]
    English,
    /// Simplified Chinese.
    Chinese,
}

impl Lang {
    /// The one of the two that is in this language.
    pub fn pick<T>(self, english: T, chinese: T) -> T {
        match self {
            Self::English => english,
            Self::Chinese => chinese,
        }
    }

    pub(super) fn preferred() -> Self {
        let tag = recall("dragline.lang").or_else(|| window().navigator().language());
        if tag.is_some_and(|tag| tag.starts_with("zh")) { Self::Chinese } else { Self::English }
    }

    /// The other language, which is then remembered.
    pub(super) fn switched(self) -> Self {
        let other = self.pick(Self::Chinese, Self::English);
        remember("dragline.lang", other.tag());
        other
    }

    /// The language that was last applied.
    pub(super) fn current() -> Self {
        let tag = document().document_element().and_then(|root| root.get_attribute("lang"));
        if tag.as_deref() == Some(Self::Chinese.tag()) { Self::Chinese } else { Self::English }
    }

    pub(super) fn apply(self) {
        if let Some(root) = document().document_element() {
            root.set_attribute("lang", self.tag()).ok();
        }
    }

    fn tag(self) -> &'static str {
        self.pick("en", "zh-Hans")
    }
}

/// `format!` in the reader's language: `t!(lang, "{n} pages", "{n} 个页面")`.
macro_rules! t {
    ($lang:expr, $english:literal, $chinese:literal $(, $($argument:tt)*)?) => {
        match $lang {
            $crate::shell::Lang::English => format!($english $(, $($argument)*)?),
            $crate::shell::Lang::Chinese => format!($chinese $(, $($argument)*)?),
        }
    };
}
pub(crate) use t;

/// The reader's language.
#[hook]
pub fn use_lang() -> Lang {
    use_context().unwrap_or_default()
}

/// A set of colours. Style sheets see it as `data-theme` on the root, which `theme.js` sets before the first paint.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Theme {
    /// Dark on light.
    #[default]
    Light,
    /// Light on dark.
    Dark,
}

impl Theme {
    pub(super) fn current() -> Self {
        let name = document().document_element().and_then(|root| root.get_attribute("data-theme"));
        if name.as_deref() == Some("dark") { Self::Dark } else { Self::Light }
    }

    /// The other theme, which is then applied and remembered.
    pub(super) fn switched(self) -> Self {
        let (other, name) = match self {
            Self::Light => (Self::Dark, "dark"),
            Self::Dark => (Self::Light, "light"),
        };
        remember("dragline.theme", name);
        if let Some(root) = document().document_element() {
            root.set_attribute("data-theme", name).ok();
        }
        other
    }
}

/// The theme, for what is drawn on a canvas. Elements take it from the style sheet's variables.
#[hook]
pub fn use_theme() -> Theme {
    use_context().unwrap_or_default()
}
