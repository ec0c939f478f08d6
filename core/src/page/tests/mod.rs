mod against_dom;
mod charsets;
mod media_types;
mod outlines;
mod urls;

use crate::address::WebUrl;

fn url(text: &str) -> WebUrl {
    WebUrl::parse(text).unwrap()
}

/// Up to `most` of the pieces, drawn at random and joined.
fn jumble(rng: &mut fastrand::Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}
