//! A page's main content as Markdown.
//!
//! The content is rewritten as plain, shallow HTML that has only what Markdown can say, and `htmd` converts that.

mod code;
mod content;
mod inline;
mod simplify;
mod table;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use htmd::element_handler::Handlers;
use htmd::options::{BrStyle, BulletListMarker, HrStyle, Options};
use htmd::{Element, HtmlToMarkdown};

use super::Selector;
use super::dom::Dom;
use super::link::Base;
use content::Content;

/// The element that stands for a line break in a table cell, where Markdown has none of its own.
const CELL_BREAK: &str = "wbr";

static CONVERTER: LazyLock<HtmlToMarkdown> = LazyLock::new(|| {
    let options = Options {
        hr_style: HrStyle::Asterisks,
        br_style: BrStyle::TwoSpaces,
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        preformatted_code: true,
        ..Options::default()
    };
    let cell_break = |_: &dyn Handlers, _: &Element| Some("<br>".into());
    let enclosed = |handlers: &dyn Handlers, element: &Element| {
        let content = handlers.walk_children_content(element.node, element.context);
        Some(match element.tag {
            "s" => format!("~~{content}~~").into(),
            tag => format!("<{tag}>{content}</{tag}>").into(),
        })
    };
    let builder = HtmlToMarkdown::builder().options(options);
    builder
        .add_handler(vec![CELL_BREAK], cell_break)
        .add_handler(vec!["s", "del", "strong", "em", "sup", "sub"], enclosed)
        .build()
});

/// Which part of a page goes into its Markdown.
#[derive(Clone, Debug, Default)]
pub struct Markdown {
    content: Option<Selector>,
    strip: Vec<Selector>,
}

impl Markdown {
    /// Takes the elements to convert, and those to leave out. Where `content` is absent or matches
    /// nothing, the page's main content is converted.
    pub fn new(content: Option<&Selector>, strip: &[Selector]) -> Result<Self, String> {
        for selector in content.into_iter().chain(strip) {
            if !selector.query().gives_elements() || !selector.filters().is_empty() {
                return Err(format!(
                    "`{selector}` must select elements: css: or xpath:, with no attribute or filter"
                ));
            }
        }
        Ok(Self { content: content.cloned(), strip: strip.to_vec() })
    }

    pub(super) fn convert(&self, dom: &Dom, base: Base<'_>) -> String {
        let chosen = self.content.iter().flat_map(|selector| selector.query().nodes(dom)).collect();
        let stripped = self
            .strip
            .iter()
            .flat_map(|selector| selector.query().nodes(dom))
            .map(|node| node.id())
            .collect();
        let html = simplify::to_html(&Content::new(dom.root(), chosen, stripped), base);
        CONVERTER.convert(html.as_str()).expect("only a depth limit makes conversion fail")
    }
}
