//! CSS selectors, with an optional `@attribute`.

use scraper::ElementRef;

use super::dom::{NodeRef, attribute};

#[derive(Debug)]
pub(super) struct Css {
    selector: scraper::Selector,
    pub(super) attribute: Option<String>,
    /// How many of a row's later siblings the selector can reach, as `+ dd` does.
    siblings: usize,
}

impl Css {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let is_name =
            |name: &str| name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | ':' | '.'));
        let (selector, attribute) = match text.rsplit_once('@') {
            Some((_, "")) => return Err("an attribute's name must follow the `@`".into()),
            Some((selector, name)) if is_name(name) && !selector.ends_with('\\') => {
                (selector.trim(), Some(name))
            }
            _ => (text, None),
        };
        let selector = if selector.is_empty() || selector.starts_with(['>', '+', '~']) {
            format!(":scope {selector}")
        } else {
            selector.to_owned()
        };
        let siblings = match selector.strip_prefix(":scope").map(str::trim_start) {
            Some(rest) if rest.starts_with(['+', '~']) && rest.contains('~') => usize::MAX,
            Some(rest) if rest.starts_with('+') => rest.matches('+').count(),
            _ => 0,
        };
        let parsed = scraper::Selector::parse(&selector).map_err(|_| advice(&selector))?;
        Ok(Self { selector: parsed, attribute: attribute.map(str::to_owned), siblings })
    }

    /// The matches inside `scope`, in page order. If there are none, `scope` itself may match.
    pub(super) fn select<'d>(&self, scope: NodeRef<'d>) -> impl Iterator<Item = NodeRef<'d>> {
        let is_page = !scope.value().is_element();
        let scope = ElementRef::wrap(scope).or_else(|| scope.children().find_map(ElementRef::wrap));
        scope.into_iter().flat_map(move |scope| {
            let has_attribute = |element: &ElementRef<'d>| {
                self.attribute.as_ref().is_none_or(|name| attribute(**element, name).is_some())
            };
            let matches = move |element: &ElementRef<'d>| {
                has_attribute(element) && self.selector.matches_with_scope(element, Some(scope))
            };
            let later = scope.next_siblings().filter_map(ElementRef::wrap).take(self.siblings);
            let beside = later.flat_map(|sibling| sibling.descendent_elements()).filter(matches);
            let mut others = scope.select(&self.selector).filter(has_attribute).chain(beside).peekable();
            let itself = (is_page || others.peek().is_none()).then_some(scope).filter(matches);
            itself.into_iter().chain(others).map(|element| *element)
        })
    }
}

fn advice(selector: &str) -> &'static str {
    if selector.contains("::text") {
        "leave out `::text`, since an element gives its text"
    } else if selector.contains("::attr") {
        "write `@name` in place of `::attr(name)`"
    } else if selector.contains(":contains") {
        "CSS cannot match text, so use xpath: with contains(., 'text')"
    } else if selector.starts_with(['/', '(']) || selector.starts_with("./") {
        "it looks like XPath, which starts with xpath:"
    } else if selector.contains('[') {
        "it is not valid CSS (a value in [ ] needs quotes unless it is one word)"
    } else {
        "it is not valid CSS"
    }
}
