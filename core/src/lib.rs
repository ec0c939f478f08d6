//! The crawl logic of dragline, with no I/O and no clock.

pub mod address;
pub mod extract;
pub mod page;
pub mod robots;
pub mod seeds;
pub mod sitemap;
