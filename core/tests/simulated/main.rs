//! The crawler against made-up sites, on the virtual clock.

mod discovery;
mod invariants;
mod politeness;
mod redirects;
mod requests;
mod scraping;
mod session;
mod trial;
