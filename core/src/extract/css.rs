//! CSS selectors, with an optional `@attribute`.

use scraper::ElementRef;
use scraper::selector::{Parser, Simple};
use selectors::matching::{
    MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode, SelectorCaches,
    matches_selector_list,
};
use selectors::parser::ParseRelative;
use selectors::{Element, SelectorList};

use super::dom::{Dom, NodeRef, attribute};
use super::metered::Metered;

#[derive(Debug)]
pub(super) struct Css {
    selector: SelectorList<Simple>,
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
        let parsed = SelectorList::parse(&Parser, &mut cssparser::Parser::new(&selector), ParseRelative::No)
            .map_err(|_| advice(&selector))?;
        Ok(Self { selector: parsed, attribute: attribute.map(str::to_owned), siblings })
    }

    /// The matches inside `scope`, in page order. If there are none, `scope` itself may match.
    pub(super) fn select<'d>(&self, dom: &'d Dom, scope: NodeRef<'d>) -> impl Iterator<Item = NodeRef<'d>> {
        let is_page = !scope.value().is_element();
        let scope = ElementRef::wrap(scope).or_else(|| scope.children().find_map(ElementRef::wrap));
        scope.into_iter().flat_map(move |scope| {
            let later = scope.next_siblings().filter_map(ElementRef::wrap).take(self.siblings);
            let beside = later.flat_map(|sibling| sibling.descendent_elements());
            let candidates = scope.descendent_elements().skip(1).chain(beside);
            let affordable = candidates.take_while(|_| dom.effort.spend(1));
            let mut others = affordable.filter(self.matcher(dom, scope)).peekable();
            let itself =
                (is_page || others.peek().is_none()).then_some(scope).filter(self.matcher(dom, scope));
            itself.into_iter().chain(others).map(|element| *element)
        })
    }

    fn matcher<'d>(&self, dom: &'d Dom, scope: ElementRef<'d>) -> impl FnMut(&ElementRef<'d>) -> bool {
        let mut caches = SelectorCaches::default();
        move |&element| {
            if self.attribute.as_ref().is_some_and(|name| attribute(*element, name).is_none()) {
                return false;
            }
            // Counting a row's siblings anew for each row would be quadratic. The other caches depend on the scope.
            std::mem::swap(&mut caches.nth_index, &mut dom.nth_index.borrow_mut());
            let mut context = MatchingContext::new(
                MatchingMode::Normal,
                None,
                &mut caches,
                QuirksMode::NoQuirks,
                NeedsSelectorFlags::No,
                MatchingForInvalidation::No,
            );
            context.scope_element = Some(scope.opaque());
            let matches = matches_selector_list(&self.selector, &Metered(element, &dom.effort), &mut context);
            std::mem::swap(&mut caches.nth_index, &mut dom.nth_index.borrow_mut());
            matches
        }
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
