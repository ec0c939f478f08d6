//! An element that counts the moves that CSS matching makes from it. `a ~ b` alone can make billions.

use scraper::ElementRef;
use scraper::selector::{CssLocalName, CssString, NonTSPseudoClass, PseudoElement, Simple};
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::matching::{ElementSelectorFlags, MatchingContext};
use selectors::{Element, OpaqueElement};

use super::effort::Effort;

#[derive(Clone, Copy, Debug)]
pub(super) struct Metered<'d>(pub ElementRef<'d>, pub &'d Effort);

macro_rules! moves {
    ($($name:ident),*) => {
        $(fn $name(&self) -> Option<Self> {
            self.1.spend(1);
            self.0.$name().map(|element| Self(element, self.1))
        })*
    };
}

macro_rules! delegate {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)?;)*) => {
        $(fn $name(&self, $($argument: $type),*) $(-> $output)? { Element::$name(&self.0, $($argument),*) })*
    };
}

impl Element for Metered<'_> {
    type Impl = Simple;

    moves!(
        parent_element,
        prev_sibling_element,
        next_sibling_element,
        first_element_child,
        containing_shadow_host
    );

    fn is_same_type(&self, other: &Self) -> bool {
        self.0.is_same_type(&other.0)
    }

    delegate! {
        fn opaque() -> OpaqueElement;
        fn parent_node_is_shadow_root() -> bool;
        fn is_pseudo_element() -> bool;
        fn is_html_element_in_html_document() -> bool;
        fn has_local_name(name: &CssLocalName) -> bool;
        fn has_namespace(namespace: &html5ever::Namespace) -> bool;
        fn attr_matches(
            namespace: &NamespaceConstraint<&html5ever::Namespace>,
            name: &CssLocalName,
            operation: &AttrSelectorOperation<&CssString>
        ) -> bool;
        fn match_non_ts_pseudo_class(class: &NonTSPseudoClass, context: &mut MatchingContext<Simple>) -> bool;
        fn match_pseudo_element(element: &PseudoElement, context: &mut MatchingContext<Simple>) -> bool;
        fn apply_selector_flags(flags: ElementSelectorFlags);
        fn is_link() -> bool;
        fn is_html_slot_element() -> bool;
        fn has_id(id: &CssLocalName, case: CaseSensitivity) -> bool;
        fn has_class(name: &CssLocalName, case: CaseSensitivity) -> bool;
        fn has_custom_state(name: &CssLocalName) -> bool;
        fn imported_part(name: &CssLocalName) -> Option<CssLocalName>;
        fn is_part(name: &CssLocalName) -> bool;
        fn is_empty() -> bool;
        fn is_root() -> bool;
        fn add_element_unique_hashes(filter: &mut BloomFilter) -> bool;
    }
}
