//! Known URLs that someone may have meant by an unknown one.

use super::map::Node;
use crate::address::WebUrl;

const MAX_MATCHES: usize = 5;
/// So many characters in one place may differ.
const MAX_TYPO: usize = 3;

/// The nearest first.
pub(super) fn nearest<'a>(url: &WebUrl, nodes: &'a [Node]) -> Vec<&'a Node> {
    let wanted = Loose::of(url);
    let mut found: Vec<_> =
        nodes.iter().filter_map(|node| Some((wanted.distance(&Loose::of(&node.url))?, node))).collect();
    found.sort_by_key(|(distance, node)| (*distance, &node.url));
    found.dedup_by_key(|(_, node)| &node.url);
    found.into_iter().take(MAX_MATCHES).map(|(_, node)| node).collect()
}

/// A URL without what people get wrong: scheme, `www`, port, letter case and the end of a folder's name.
struct Loose<'a> {
    place: String,
    query: &'a str,
}

impl<'a> Loose<'a> {
    fn of(url: &'a WebUrl) -> Self {
        let path = url.path().to_ascii_lowercase();
        let page = [".html", ".htm", ".php"].iter().find_map(|end| path.strip_suffix(end)).unwrap_or(&path);
        let page = page.strip_suffix("/index").unwrap_or(page).trim_end_matches('/');
        let host = url.host().strip_prefix("www.").unwrap_or(url.host());
        Self { place: format!("{host}{page}"), query: &url.target()[path.len()..] }
    }

    fn distance(&self, other: &Self) -> Option<(usize, usize)> {
        let in_place = difference(&self.place, &other.place);
        (in_place <= MAX_TYPO).then(|| (in_place, difference(self.query, other.query)))
    }
}

/// The length of what is left of the longer text without the start and end that both share. It costs linear time.
fn difference(one: &str, other: &str) -> usize {
    let start = one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let (one, other) = (&one.as_bytes()[start..], &other.as_bytes()[start..]);
    let end = one.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
    one.len().max(other.len()) - end
}
