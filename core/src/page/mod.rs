//! What a response holds: its type, its charset, its title and its links. All pure functions.

mod charset;
mod links;
mod media;
mod microsyntax;
mod outline;
mod resolve;
mod scan;
#[cfg(test)]
mod tests;

pub use charset::{decode, detect_encoding};
pub use links::{Anchor, Links};
pub use media::{Accept, MediaType, SNIFF_BYTES};
pub use outline::{Outline, Wants, outline, outline_xhtml};
pub use resolve::resolve;
